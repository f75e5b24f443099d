package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Kills and lost connections, while files keep arriving. Each row takes effect once, and stands once in the output. */
class NightlyFaultTest {
    private static final int FILES = 6;
    private static final int ROWS = 250;
    private static final String FOLDER = "call put --in ~/inbox --out ~/out.csv --rejects ~/bad.csv --checkpoint c";
    private static final List<String> MODES = List.of(
            " --batch 40", " --batch 20 --parallel 3", " --commit 110 --batch 30", " --batch 25 --parallel 2 --key n");

    @TempDir
    Path home;

    private final Random random = new Random(Long.getLong("callpipe.seed", 1));

    private Shell shell(Database database, Network network) throws IOException {
        // With this, PostgreSQL's driver spells out each COMMIT, for the proxy to see.
        return Shell.on(
                Files.createTempDirectory(home, "job"),
                database.through(network.port()).url() + database.engine().pick("&prepareThreshold=0", ""));
    }

    /** Names do not follow the order of arrival. With overlap, a file begins with rows of the one before. */
    private static void deliver(Shell shell, int file, int rows, boolean overlaps) {
        shell.write(
                "inbox/" + (file * 5 % FILES) + ".csv",
                IntStream.rangeClosed(Math.max(1, file * ROWS + 1 - (overlaps ? 60 : 0)), file * ROWS + rows)
                        .mapToObj(n -> n + "\n")
                        .collect(Collectors.joining("", "n\n", "")));
    }

    private static void assertEachOnce(Database database, Shell shell, boolean byKeys) {
        List<Integer> good = IntStream.rangeClosed(1, FILES * ROWS)
                .filter(n -> n % 100 != 0)
                .boxed()
                .toList();
        assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                .isEqualTo(good.stream().map(String::valueOf).toList());
        assertThat(shell.read("out.csv").lines().skip(1).sorted().toList())
                .isEqualTo(good.stream().map(n -> n + "," + 2 * n).sorted().toList());
        // A rejected key is tried again by each run.
        Stream<String> rejects =
                shell.read("bad.csv").lines().skip(1).map(line -> line.substring(0, line.indexOf(',')));
        assertThat(byKeys ? rejects.distinct() : rejects)
                .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, FILES * ROWS / 100)
                        .mapToObj(k -> k + "00")
                        .toList());
    }

    static Stream<Arguments> killed() {
        return Stream.of(
                        Arguments.of(Engine.POSTGRESQL, false),
                        Arguments.of(Engine.MARIADB, true),
                        Arguments.of(Engine.POSTGRESQL, true),
                        Arguments.of(Engine.MARIADB, false))
                .limit(Integer.getInteger("callpipe.kills") == null ? 2 : 4);
    }

    @ParameterizedTest
    @MethodSource("killed")
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilled(Engine engine, boolean byKeys) throws Exception {
        int wanted = Math.max(2, Integer.getInteger("callpipe.kills", 8) / 10);
        int kills = 0;
        int jobs = 0;
        for (; kills < wanted; jobs++) {
            Database database = Shell.puts(engine);
            try (Network network = new Network(database.port())) {
                Shell shell = shell(database, network);
                String line = FOLDER + (byKeys ? " --once-per n" : "");
                for (int file = 0; file < FILES; file++) {
                    for (int rows : new int[] {ROWS / 2, ROWS}) {
                        deliver(shell, file, rows, byKeys);
                        if (file > 0 && kills < wanted) {
                            kills += isKilled(shell, network, line, database) ? 1 : 0;
                        }
                    }
                }
                network.decide(message -> Network.Fate.PASS);
                assertThat(shell.run(line).exit()).isIn(0, 3);
                assertEachOnce(database, shell, byKeys);
            }
        }
        System.out.println(engine + (byKeys ? " by keys: " : " by files: ") + kills + " kills in " + jobs
                + " jobs, in which each row took effect once");
    }

    /** The first row waits, so the other connections commit rows whose output cannot be written yet. */
    @ParameterizedTest
    @CsvSource({"'',false", "'',true", "--once-per n,true"})
    void whatOtherConnectionsCommittedReachesTheOutput(String flags, boolean fileGoes) throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END $$",
                        "CREATE TRIGGER hold BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.n = 1) EXECUTE FUNCTION hold()");
        Shell shell = Shell.on(home, database.url())
                .write("inbox/b.csv", "n,x\n1,a\n")
                .write("inbox/c.csv", "n,x\n2,b\n100,c\n");
        try (Connection holder = database.connect();
                Statement statement = holder.createStatement()) {
            statement.execute("SELECT pg_advisory_lock(7)");
            Process process = shell.start(FOLDER + " --parallel 3 " + flags);
            Shell.await(
                    "two outcomes are stored",
                    () -> database.value("SELECT COUNT(*) FROM t").equals("1")
                            && database.value("SELECT COUNT(*) FROM callpipe_journal WHERE entry > 1")
                                    .equals("2"));
            process.destroyForcibly().waitFor();
        }
        if (fileGoes) {
            Files.delete(home.resolve("inbox/c.csv"));
        }
        shell.write("inbox/a.csv", "x,n\nd,3\n").run(FOLDER + " " + flags).exits(3);
        assertThat(shell.read("out.csv"))
                .isEqualTo("n,x,twice\n" + (fileGoes ? "2,b,4\n3,d,6\n1,a,2\n" : "3,d,6\n1,a,2\n2,b,4\n"));
        assertThat(shell.read("bad.csv"))
                .hasLineCount(2)
                .endsWith("100,c,2,45000,no hundreds,true,,c.csv," + (fileGoes ? "" : "3") + ",\n");
        shell.write("inbox/c.csv", "n,x\n2,b\n100,c\n").run(FOLDER + " " + flags);
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void reconnectsWhereverTheConnectionIsCut(Engine engine) throws IOException {
        for (int job = 0; job < Integer.getInteger("callpipe.cutJobs", 2); job++) {
            Database database = Shell.puts(engine);
            try (Network network = new Network(database.port())) {
                Shell shell = shell(database, network);
                boolean byKeys = job % 3 == 1;
                IntStream.range(0, FILES).forEach(file -> deliver(shell, file, ROWS, byKeys));
                network.decide(cutsNowAndThen());
                String line =
                        job % 3 == 2 ? FOLDER.replace("inbox", "all.csv") : FOLDER + (byKeys ? " --once-per n" : "");
                shell.write("all.csv", Shell.numbers(FILES * ROWS))
                        .run(line + MODES.get(job % MODES.size()) + " --reconnect 30")
                        .exits(3)
                        .says("Reconnected");
                assertEachOnce(database, shell, byKeys);
            }
        }
    }

    /** Once rows are being committed: one commit in eight, and one in sixty of all else, a new connection's first words too. */
    private Function<String, Network.Fate> cutsNowAndThen() {
        AtomicInteger commits = new AtomicInteger();
        return message -> {
            boolean isCommit = FaultTest.isCommit(message);
            int seen = isCommit ? commits.incrementAndGet() : commits.get();
            return seen < 6 || random.nextInt(isCommit ? 8 : 60) > 0
                    ? Network.Fate.PASS
                    : random.nextBoolean() ? Network.Fate.CUT_BEFORE : Network.Fate.CUT_AFTER;
        };
    }

    @ParameterizedTest
    @EnumSource
    void outlastsARestartOfTheServer(Engine engine) throws IOException {
        try (Server server = new Server(engine)) {
            Database database = Shell.puts(server, engine);
            try (Network network = new Network(database.port())) {
                Shell shell = shell(database, network);
                IntStream.range(0, FILES).forEach(file -> deliver(shell, file, ROWS, true));
                network.decide(FaultTest.at(12, FaultTest::isCommit, () -> {
                    server.kill();
                    new Thread(() -> assertThatCode(server::restart).doesNotThrowAnyException()).start();
                    return Network.Fate.PASS;
                }));
                shell.run(FOLDER + " --once-per n --reconnect 50 --batch 40" + engine.pick(" --parallel 2", ""))
                        .exits(3)
                        .says("Reconnected");
                assertEachOnce(database, shell, true);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void withoutACheckpointItContinuesUnlessACommitIsInDoubt(Engine engine) throws IOException {
        Database database = Shell.puts(engine).run("CREATE TABLE hooks (n int)");
        try (Network network = new Network(database.port())) {
            Shell shell = shell(database, network)
                    .write(
                            "job.yaml",
                            "in: '-'\nbatch: 20\ncommit: end\nreconnect: 30\nhooks: {after-open: INSERT INTO hooks VALUES (1), before-loop: INSERT INTO hooks VALUES (10)}\nsteps: [{call: put}]");
            AtomicBoolean once = new AtomicBoolean();
            network.decide(message -> FaultTest.carries(message, 50) && !once.getAndSet(true)
                    ? Network.Fate.CUT_AFTER
                    : Network.Fate.PASS);
            assertThat(shell.run("run ~/job.yaml", Shell.numbers(99))
                            .exits(0)
                            .says("Reconnected")
                            .out())
                    .hasLineCount(100);
            assertThat(database.value("SELECT COUNT(*), (SELECT SUM(n) FROM hooks) FROM t"))
                    .isEqualTo("99|12");

            network.decide(FaultTest.at(1, FaultTest::isCommit, () -> Network.Fate.CUT_AFTER));
            shell.run("call put --in - --commit 30 --reconnect 30", Shell.numbers(99))
                    .exits(1)
                    .says("rows 1 to 30 is unknown", "did not reconnect");

            network.decide(message -> FaultTest.carries(message, 50) ? Network.Fate.CUT_BEFORE : Network.Fate.PASS);
            shell.run("call put --in - --batch 20 --commit 20 --reconnect 0.5", Shell.numbers(99))
                    .exits(1)
                    .says("Reconnecting failed", "Committed: rows 1 to 40");
        }
    }

    /** A sender writes each file twice, the second time with more rows. Now and then it also sends a copy, or a file that cannot be read. */
    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledWhileItMovesFiles(Engine engine) throws Exception {
        int wanted = Math.max(2, Integer.getInteger("callpipe.kills", 8) / 20);
        int kills = 0;
        while (kills < wanted) {
            Database database = Shell.puts(engine);
            try (Network network = new Network(database.port())) {
                Shell shell = shell(database, network);
                String line = FOLDER.replace("--checkpoint c", "--archive ~/done --quarantine ~/faulty");
                for (int file = 0; file < FILES; file++) {
                    for (int rows : new int[] {ROWS / 2, ROWS}) {
                        deliver(shell, file, rows, false);
                        if (rows == ROWS && file % 2 == 1) {
                            shell.write(
                                    "inbox/copy of " + file + ".csv",
                                    shell.read("inbox/" + (file * 5 % FILES) + ".csv"));
                            shell.write("inbox/broken " + file + ".xlsx", "no workbook");
                            Files.setLastModifiedTime(
                                    shell.folder().resolve("inbox/broken " + file + ".xlsx"), FileTime.fromMillis(0));
                        }
                        if (file > 0 && kills < wanted) {
                            kills += isKilled(shell, network, line, database) ? 1 : 0;
                        }
                    }
                }
                network.decide(message -> Network.Fate.PASS);
                assertThat(shell.run(line).exit()).isIn(0, 3);
                assertEachOnce(database, shell, false);
                assertThat(shell.folder().resolve("inbox")).isEmptyDirectory();
                try (Stream<Path> faulty = Files.list(shell.folder().resolve("faulty"))) {
                    assertThat(faulty.map(path -> path.getFileName().toString()))
                            .hasSize(2 * FILES)
                            .allMatch(name -> name.matches("(copy|broken) .*"));
                }
            }
        }
        System.out.println(
                engine + " with an archive and a quarantine: " + kills + " kills, and each row took effect once");
    }

    private boolean isKilled(Shell shell, Network network, String line, Database database) throws Exception {
        CompletableFuture<Process> victim = new CompletableFuture<>();
        String mode = MODES.get(random.nextInt(MODES.size()));
        network.decide(Strike.onProcess(random, mode.contains("parallel") ? 3 : 1, victim));
        victim.complete(shell.start(line + mode));
        Shell.Result result = shell.finish(victim.get());
        assertThat(result.exit()).as(result.err()).isIn(0, 3, 137);
        FaultTest.assertTheOutputsHoldOnlyCommittedRows(shell, database);
        return result.exit() == 137;
    }
}
