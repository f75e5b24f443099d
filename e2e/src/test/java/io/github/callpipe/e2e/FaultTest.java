package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.PgBouncer;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Crashes a run at any point. After it resumes, the database, the output and the rejects are those of an undisturbed
 * run.
 */
class FaultTest {
    private static final int ROWS = 1500;
    static final String LINE = "call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.jsonl --checkpoint c";
    private static final List<String> MODES = List.of(" --batch 70", " --commit 250 --batch 60", " --commit 130", "");

    @TempDir
    Path folder;

    private Shell shell(Database database) {
        return shell(folder, database);
    }

    static Shell shell(Path folder, Database database) {
        // With this, PostgreSQL's driver spells out each COMMIT, for the proxy to see.
        return Shell.on(folder, database.url() + database.engine().pick("&prepareThreshold=0", ""))
                .write("in.csv", Shell.numbers(ROWS));
    }

    /** The files are read first, so that a commit which is still under way has the least time to cover for them. */
    static void assertTheOutputsHoldOnlyCommittedRows(Shell shell, Database database) {
        List<String> output = shell.wholeLines("out.csv");
        int lastReject = shell.wholeLines("bad.jsonl").stream()
                .mapToInt(reject -> Integer.parseInt(reject.replaceFirst(".*\"error_row\":(\\d+).*", "$1")))
                .max()
                .orElse(0);
        Set<String> committed = Set.copyOf(database.rows("SELECT CONCAT(n, ',', 2 * n) FROM t"));
        assertThat(output.stream().skip(1).filter(row -> !committed.contains(row)))
                .as("rows of the output that the database lacks")
                .isEmpty();
        // A reject leaves nothing in the database, but the rows before it must be there.
        assertThat(IntStream.range(1, lastReject).filter(n -> n % 100 != 0 && !committed.contains(n + "," + 2 * n)))
                .as("rows before the last reject that the database lacks")
                .isEmpty();
    }

    private void assertUndisturbed(Database database) {
        assertUndisturbed(folder, database);
    }

    static void assertUndisturbed(Path folder, Database database) {
        List<Integer> good =
                IntStream.rangeClosed(1, ROWS).filter(n -> n % 100 != 0).boxed().toList();
        Shell shell = shell(folder, database);
        assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                .isEqualTo(good.stream().map(String::valueOf).toList());
        assertThat(shell.read("out.csv"))
                .isEqualTo(good.stream().map(n -> n + "," + 2 * n + "\n").collect(joining("", "n,twice\n", "")));
        assertThat(shell.read("bad.jsonl"))
                .isEqualTo(IntStream.rangeClosed(1, ROWS / 100)
                        .mapToObj(k -> "{\"n\":\"" + k + "00\",\"error_row\":" + k
                                + "00,\"error_code\":\"45000\",\"error_message\":\"no hundreds\",\"error_undone\":true,\"error_raw\":null,\"error_line\":"
                                + k + "01,\"error_types\":null}\n")
                        .collect(joining()));
    }

    /** Does something to the nth message that passes the filter, counted from the first that touches the checkpoint. */
    static Function<String, Network.Fate> at(int nth, Predicate<String> filter, Supplier<Network.Fate> fault) {
        AtomicBoolean begun = new AtomicBoolean();
        AtomicInteger seen = new AtomicInteger();
        return message -> {
            begun.compareAndSet(
                    false,
                    message.contains("callpipe_checkpoint")
                            || message.contains("callpipe.calls")
                            || message.contains("callpipe_fence"));
            return begun.get() && filter.test(message) && seen.incrementAndGet() == nth
                    ? fault.get()
                    : Network.Fate.PASS;
        };
    }

    /** Whether a batch has this row, at whatever place. */
    static boolean carries(String message, int row) {
        return Pattern.compile("[{,]" + row + "[,}]|\"" + row + "\"")
                .matcher(message)
                .find();
    }

    private static boolean isBatch(String message) {
        return message.contains("callpipe.calls") || message.contains("BEGIN NOT ATOMIC");
    }

    static boolean isCommit(String message) {
        return message.contains("COMMIT");
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilled(Engine engine) throws Exception {
        kill(
                engine.toString(),
                engine,
                Integer.getInteger("callpipe.kills", 8) / Engine.values().length,
                database -> database);
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledBehindAPooler() throws Exception {
        kill(
                "PgBouncer",
                Engine.POSTGRESQL,
                Math.max(2, Integer.getInteger("callpipe.kills", 8) / 10),
                database -> PgBouncer.before(database, 2));
    }

    /** Each try has a number of connections of its own. */
    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledOnSeveralConnections(Engine engine) throws Exception {
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        kill(
                engine + " in parallel",
                engine,
                Math.max(2, Integer.getInteger("callpipe.kills", 8) / 10),
                database -> database,
                job -> " --batch 25 --parallel " + List.of(1, 2, 3, 3, 5).get(random.nextInt(5))
                        + (random.nextBoolean() ? " --key n" : ""));
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledAmidGroupsOfSeveralSteps(Engine engine) throws Exception {
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        int wanted = Math.max(2, Integer.getInteger("callpipe.kills", 8) / 10);
        String job =
                "per: id\nsteps: [{call: store, map: {doc: '*'}}, {script: , sql: 'INSERT INTO heads VALUES (:id, :size)', counts: ''}]";
        for (int kills = 0; kills < wanted; ) {
            Database database = GroupsTest.orders(engine).run("CREATE TABLE heads (id int, size int)");
            try (Network network = new Network(database.port())) {
                Shell shell = Shell.on(
                                Files.createTempDirectory(folder, "job"),
                                database.through(network.port()).url())
                        .write("in.csv", GroupsTest.lines(200))
                        .write("job.yaml", job);
                String line = "run job.yaml --in in.csv --out out.csv --rejects bad.csv --checkpoint c"
                        + (kills % 2 == 0 ? " --batch 16" : " --commit 33");
                for (Shell.Result result = null; result == null || result.exit() != 3; ) {
                    CompletableFuture<Process> victim = new CompletableFuture<>();
                    network.decide(kills < wanted ? Strike.onProcess(random, 1, victim) : message -> Network.Fate.PASS);
                    victim.complete(shell.start(line));
                    result = shell.finish(victim.get());
                    assertThat(result.exit()).as(result.err()).isIn(3, 137);
                    kills += result.exit() == 137 ? 1 : 0;
                    assertThat(shell.wholeLines("out.csv").stream().skip(1))
                            .as("the output after a kill")
                            .isSubsetOf(database.rows("SELECT CONCAT(id, ',1,', size) FROM heads"));
                    assertThat(database.rows("SELECT COALESCE(SUM(size), 0) - (SELECT COUNT(*) FROM t) FROM heads"))
                            .as("lines without their order")
                            .containsExactly("0");
                }
                assertThat(shell.read("out.csv").lines().skip(1))
                        .hasSize(180)
                        .containsExactlyElementsOf(
                                database.rows("SELECT CONCAT(id, ',1,', size) FROM heads ORDER BY id"));
                assertThat(shell.read("bad.csv").lines().filter(reject -> reject.matches("\\d+0,.*")))
                        .hasSize(40);
                assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("460");
            }
        }
    }

    private void kill(String where, Engine engine, int wanted, UnaryOperator<Database> way) throws Exception {
        kill(where, engine, wanted, way, job -> MODES.get(job % MODES.size()));
    }

    /** @param flags gives those of each try of the nth job */
    private void kill(String where, Engine engine, int wanted, UnaryOperator<Database> way, IntFunction<String> flags)
            throws Exception {
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        int kills = 0;
        int jobs = 0;
        for (; kills < wanted; jobs++) {
            Database database = Shell.puts(engine);
            // In a shared folder, an early kill would leave the last job's output beside this job's database.
            Path own = Files.createTempDirectory(folder, "job");
            try (Network network = new Network(way.apply(database).port())) {
                Shell shell = shell(own, database.through(network.port()));
                for (Shell.Result result = null; result == null || result.exit() != 3; ) {
                    CompletableFuture<Process> victim = new CompletableFuture<>();
                    String line = LINE + flags.apply(jobs);
                    network.decide(
                            kills < wanted
                                    ? Strike.onProcess(random, line.contains("--parallel") ? 5 : 1, victim)
                                    : message -> Network.Fate.PASS);
                    victim.complete(shell.start(line));
                    result = shell.finish(victim.get());
                    assertThat(result.exit()).as(result.err()).isIn(3, 137);
                    kills += result.exit() == 137 ? 1 : 0;
                    assertTheOutputsHoldOnlyCommittedRows(shell, database);
                }
            }
            assertUndisturbed(own, database);
            assertThat(own.resolve("tmp")).isEmptyDirectory();
        }
        System.out.println(where + ": " + kills + " kills in " + jobs + " jobs, each of which ended as if undisturbed");
    }

    /**
     * A row waits for a lock, so the kill is sure to come in the middle of a batch. The server may then continue that
     * batch while the next run starts.
     */
    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledWhileTheServerIsAmidABatch(Engine engine) throws Exception {
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        String waiting = engine.pick(
                "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()",
                "SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock' AND DB = DATABASE()");
        for (int job = 0; job < Math.max(1, Integer.getInteger("callpipe.kills", 8) / 20); job++) {
            Database database = holdingUpRow(1 + random.nextInt(ROWS), Shell.puts(engine));
            Shell shell = shell(Files.createTempDirectory(folder, "job"), database);
            String line = LINE + MODES.get(job % MODES.size());
            try (Connection holder = database.connect();
                    Statement statement = holder.createStatement()) {
                statement.execute(engine.pick("SELECT pg_advisory_lock(1)", "DO GET_LOCK(DATABASE(), 0)"));
                Process victim = shell.start(line);
                try {
                    Shell.await("the row waits", () -> !database.rows(waiting).isEmpty() || !victim.isAlive());
                } finally {
                    victim.destroyForcibly();
                }
                shell.finish(victim).exits(137);
                assertTheOutputsHoldOnlyCommittedRows(shell, database);
            }
            shell.run(line).exits(3);
            assertUndisturbed(shell.folder(), database);
        }
    }

    private static Database holdingUpRow(int row, Database database) {
        return database.run(database.engine()
                .pick(
                        "CREATE FUNCTION hold_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                                + " PERFORM pg_advisory_lock(1); PERFORM pg_advisory_unlock(1); RETURN NULL; END $$;"
                                + " CREATE TRIGGER hold_up AFTER INSERT ON t FOR EACH ROW WHEN (NEW.n = " + row
                                + ") EXECUTE FUNCTION hold_up()",
                        "CREATE TRIGGER hold_up AFTER INSERT ON t FOR EACH ROW IF NEW.n = " + row
                                + " THEN DO GET_LOCK(DATABASE(), 120); DO RELEASE_LOCK(DATABASE()); END IF"));
    }

    /** Random kills seldom meet this moment, at which an output that is written ahead of its commit shows. */
    @ParameterizedTest
    @EnumSource
    void aKillJustBeforeACommitLeavesNoneOfItsRowsInTheOutputs(Engine engine) throws Exception {
        Database database = Shell.puts(engine);
        try (Network network = new Network(database.port())) {
            Shell shell = shell(database.through(network.port()));
            CompletableFuture<Process> victim = new CompletableFuture<>();
            AtomicBoolean sent = new AtomicBoolean();
            network.decide(message -> {
                sent.compareAndSet(false, carries(message, 777));
                if (!sent.get() || !isCommit(message)) {
                    return Network.Fate.PASS;
                }
                victim.join().destroyForcibly().onExit().join();
                return Network.Fate.CUT_BEFORE;
            });
            victim.complete(shell.start(LINE + " --commit 250"));
            shell.finish(victim.get()).exits(137);
            assertTheOutputsHoldOnlyCommittedRows(shell, database);
        }
        shell(database).run(LINE).exits(3);
        assertUndisturbed(database);
    }

    @ParameterizedTest
    @EnumSource
    void theConnectionIsCut(Engine engine) throws IOException {
        Random random = new Random(2);
        for (String mode : MODES) {
            Database database = Shell.puts(engine);
            try (Network network = new Network(database.port())) {
                Shell shell = shell(database.through(network.port()));
                Shell.Result result;
                do {
                    Network.Fate fate = random.nextBoolean() ? Network.Fate.CUT_BEFORE : Network.Fate.CUT_AFTER;
                    network.decide(at(1 + random.nextInt(100), message -> true, () -> fate));
                    result = shell.run(LINE + mode);
                    assertThat(result.exit()).as(result.err()).isIn(1, 3);
                } while (result.exit() != 3);
            }
            assertUndisturbed(database);
        }
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL,CUT_BEFORE", "POSTGRESQL,CUT_AFTER", "MARIADB,CUT_BEFORE", "MARIADB,CUT_AFTER"})
    void aCommitThatIsCutOffIsUnknownUntilTheNextRun(Engine engine, Network.Fate fate) throws IOException {
        Database database = Shell.puts(engine);
        try (Network network = new Network(database.port())) {
            Shell shell = shell(database.through(network.port()));
            network.decide(at(2, FaultTest::isCommit, () -> fate));
            shell.run("call put --in ~/in.csv --out ~/out.csv --commit 30 --no-checkpoint")
                    .exits(1)
                    .says("during a commit", "rows 31 to 60 is unknown", "Committed: rows 1 to 30");
            assertThat(shell.read("out.csv")).hasLineCount(31);
            assertThat(database.value("SELECT COUNT(*) FROM t"))
                    .isEqualTo(fate == Network.Fate.CUT_AFTER ? "60" : "30");

            database.run("DELETE FROM t");
            // The checkpoint's first record takes a commit too.
            network.decide(at(3, FaultTest::isCommit, () -> fate));
            shell.run(LINE + " --commit 30").exits(1).says("rows 31 to 60 is unknown", "finds out what was committed");
            shell.run(LINE).exits(3).says("after row " + (fate == Network.Fate.CUT_AFTER ? 60 : 30));
        }
        assertUndisturbed(database);
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL,FREEZE_BEFORE,true",
        "POSTGRESQL,FREEZE_AFTER,false",
        "MARIADB,FREEZE_AFTER,true",
        "MARIADB,FREEZE_BEFORE,false"
    })
    void theConnectionFreezes(Engine engine, Network.Fate fate, boolean atCommit) throws Exception {
        Database database = Shell.puts(engine);
        try (Network network = new Network(database.port())) {
            Shell shell = shell(database.through(network.port()));
            network.decide(
                    at(atCommit ? 3 : 1, message -> atCommit ? isCommit(message) : carries(message, 250), () -> fate));
            shell.finish(shell.start(LINE + " --batch 70", "-Dcallpipe.patience=2"))
                    .exits(1)
                    .says("frozen");
            shell.run(LINE).exits(3);
        }
        assertUndisturbed(database);
    }

    @ParameterizedTest
    @EnumSource
    void aLongCallIsNotTakenForAFrozenConnection(Engine engine) throws Exception {
        Shell shell = shell(Shell.puts(engine));
        shell.finish(shell.start("call put --arg n=-7", "-Dcallpipe.patience=5"))
                .exits(0);
    }

    @ParameterizedTest
    @EnumSource
    void theServerIsKilled(Engine engine) throws IOException {
        try (Server server = new Server(engine)) {
            Database database = Shell.puts(server, engine);
            try (Network network = new Network(database.port())) {
                Shell shell = shell(database.through(network.port()));
                for (boolean atCommit : new boolean[] {true, false}) {
                    network.decide(at(atCommit ? 4 : 1, atCommit ? FaultTest::isCommit : FaultTest::isBatch, () -> {
                        server.kill();
                        return Network.Fate.PASS;
                    }));
                    shell.run(LINE + " --batch 70").exits(1).says("connection");
                    server.restart();
                    assertTheOutputsHoldOnlyCommittedRows(shell, database);
                }
                shell.run(LINE).exits(3);
            }
            assertUndisturbed(database);
        }
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL,cancel", "POSTGRESQL,abort", "MARIADB,cancel", "MARIADB,abort"})
    void aSignalEndsALongCallOnBothSides(Engine engine, String onStop) throws Exception {
        // Row 4 never ends by itself, and does not notice that its client has gone.
        Database database = Shell.puts(engine)
                .run(
                        engine.pick(
                                "CREATE PROCEDURE slow(n int, OUT twice int) LANGUAGE plpgsql AS $$ BEGIN CALL put(n, twice); WHILE n = 4 LOOP PERFORM pg_sleep(0.2); END LOOP; END $$",
                                "CREATE PROCEDURE slow(n int, OUT twice int) BEGIN CALL put(n, twice); WHILE n = 4 DO DO SLEEP(0.2); END WHILE; END"));
        Shell shell = shell(database).write("in.csv", Shell.numbers(5));
        String sleeping = engine.pick(
                "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
                "SELECT ID FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep' AND DB = DATABASE()");
        Process process = shell.start("call slow --in in.csv --batch 2 --commit 2 --on-stop " + onStop);
        List<String> sessions = new ArrayList<>();
        Shell.await("the call is running", () -> sessions.addAll(database.rows(sleeping)));
        process.destroy();
        String session = engine.pick(
                        "SELECT 1 FROM pg_stat_activity WHERE pid = ",
                        "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ")
                + sessions.get(0);
        Shell.await(
                "the server has ended the call", () -> database.rows(session).isEmpty());
        shell.finish(process)
                .exits(130)
                .prints("n,twice\n1,2\n2,4\n")
                .says("Stopped", "Committed: rows 1 to 2", "--resume");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2");
    }

    @Test
    void aFullDiskUnderACheckpointLosesNothing() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = shell(database);
        shell.finish(shell.startWithFileLimit(8, LINE + " --batch 70"))
                .exits(1)
                .says("Cannot write", "are missing from", "run the same command again");
        assertThat(shell.wholeLines("out.csv")).hasSizeGreaterThan(1);
        assertTheOutputsHoldOnlyCommittedRows(shell, database);
        shell.run(LINE).exits(3);
        assertUndisturbed(database);
    }
}
