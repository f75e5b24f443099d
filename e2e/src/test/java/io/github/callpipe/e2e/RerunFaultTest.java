package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Kills of a command whose checkpoint has no name, and which a scheduler repeats with {@code --resume}. */
class RerunFaultTest {
    private static final int KILLS = Integer.getInteger("callpipe.kills", 20);
    private static final int ROWS = 1500;
    private static final List<String> OUTPUTS =
            List.of("--out out.csv", "", "--out out.parquet", "--out out.csv --parallel 3", "--commit 70");
    private static final Pattern IN_DOUBT =
            Pattern.compile("the outcome of rows? ([\\d,]+)(?: to ([\\d,]+))? is unknown");

    @TempDir
    Path folder;

    private final Random random = new Random(Long.getLong("callpipe.seed", 1));
    private int kills;

    /** Odd numbers, so that no row fails; with the rows whose numbers are hundreds as they are, if those are to fail. */
    private static String input(boolean withFailures) {
        return IntStream.rangeClosed(1, ROWS)
                .mapToObj(row -> (withFailures && row % 100 == 0 ? row : 2 * row + 1) + "\n")
                .collect(joining("", "n\n", ""));
    }

    private Shell.Result runOrKill(Shell shell, Network network, String line, int wanted) throws Exception {
        CompletableFuture<Process> victim = new CompletableFuture<>();
        network.decide(
                kills < wanted
                        ? Strike.onProcess(random, line.contains("--parallel") ? 3 : 1, victim)
                        : message -> Network.Fate.PASS);
        victim.complete(shell.start(line));
        Shell.Result result = shell.finish(victim.get());
        kills += result.exit() == 137 ? 1 : 0;
        return result;
    }

    /** Each job ends with rejects, which are then corrected and retried. Kills land in both parts. */
    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledForARoleThatInitHasPrepared() throws Exception {
        int wanted = KILLS / 5;
        int afterTheEnd = 0;
        for (int job = 0; kills < wanted; job++) {
            Database database = Shell.puts(Engine.POSTGRESQL);
            String caller = Shell.asCaller(database);
            Shell.on(folder, database.url())
                    .run("init --grant-to caller_" + database.name())
                    .exits(0);
            Path own = Files.createTempDirectory(folder, "job");
            String flags = OUTPUTS.get(job % OUTPUTS.size());
            String line = "call put --in in.csv --rejects bad.csv --batch 40 --resume " + flags;
            try (Network network = new Network(database.port())) {
                String url = caller.replace(":" + database.port(), ":" + network.port());
                Shell.Result result = null;
                for (int expected : List.of(3, 0)) {
                    do {
                        String home = Files.createTempDirectory(folder, "home").toString();
                        Shell shell = new Shell(own, Map.of("CALLPIPE_DB", url, "HOME", home, "XDG_STATE_HOME", home))
                                .write("in.csv", input(expected == 3));
                        result = runOrKill(
                                shell, network, expected == 3 ? line : line + retryUnlessFinished(database), wanted);
                        assertThat(result.exit()).as(result.err()).isIn(expected, 137);
                        assertThat(database.value("SELECT count(*) - count(DISTINCT n) FROM t"))
                                .isEqualTo("0");
                    } while (result.exit() == 137 && !(expected == 0 && hasEnded(database)));
                }
                afterTheEnd += result.exit() == 137 ? 1 : 0;
                assertUndisturbed(Shell.on(own, "demo"), flags, result.out(), database);
            }
        }
        System.out.println("With --resume alone: " + kills + " kills, of which " + afterTheEnd
                + " came after a run had removed its record");
    }

    private static String retryUnlessFinished(Database database) {
        return database.value("SELECT count(*) FROM callpipe.callpipe_checkpoint WHERE finished = 1 AND rejected = 0")
                        .equals("0")
                ? " --retry-rejects"
                : "";
    }

    /** Once the record is removed the run is over, even if its process is killed before it can say so. */
    private static boolean hasEnded(Database database) throws InterruptedException {
        Shell.await(
                "the killed run's connections are gone",
                () -> database.rows("SELECT 1 FROM pg_stat_activity WHERE usename = 'caller_" + database.name() + "'")
                        .isEmpty());
        return database.value("SELECT count(*) FROM callpipe.callpipe_checkpoint")
                .equals("0");
    }

    private static void assertUndisturbed(Shell shell, String flags, String printed, Database database) {
        List<Integer> numbers = IntStream.concat(
                        IntStream.rangeClosed(1, ROWS).filter(row -> row % 100 != 0),
                        IntStream.rangeClosed(1, ROWS / 100).map(row -> 100 * row))
                .mapToObj(row -> 2 * row + 1)
                .toList();
        String output = flags.contains("parquet")
                ? shell.run("script --sql 'VALUES 1' --counts '' --in ~/out.parquet")
                        .exits(0)
                        .out()
                : flags.contains("out.csv") ? shell.read("out.csv") : printed;
        assertThat(output)
                .isEqualTo(numbers.stream().map(n -> n + "," + 2 * n + "\n").collect(joining("", "n,twice\n", "")));
        assertThat(shell.wholeLines("bad.csv")).hasSize(1);
        assertThat(database.rows("SELECT n FROM t")).map(Integer::valueOf).containsExactlyInAnyOrderElementsOf(numbers);
    }

    /** The user does what the message says: looks in the database, and resumes after the last row that is there. */
    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilledWithoutAnyTable() throws Exception {
        int wanted = Math.max(3, KILLS / 20);
        int refusals = 0;
        for (int job = 0; kills < wanted; job++) {
            Database database = Shell.puts(Engine.POSTGRESQL);
            String caller = Shell.asCaller(database);
            try (Network network = new Network(database.port())) {
                Shell shell = Shell.on(
                                Files.createTempDirectory(folder, "job"),
                                caller.replace(":" + database.port(), ":" + network.port()))
                        .write("in.csv", input(false));
                String line =
                        "call put --in in.csv --out out.csv --resume" + (job % 2 == 0 ? " --batch 40" : " --commit 70");
                Set<Long> named = new HashSet<>();
                String from = "";
                int firstRow = 1;
                boolean startsOver = false;
                for (Shell.Result result = null; result == null || result.exit() != 0; ) {
                    result = runOrKill(
                            shell,
                            network,
                            (startsOver ? line.replace("--resume", "--start-over") : line) + from,
                            result != null && result.exit() == 137 ? 0 : wanted);
                    startsOver = false;
                    assertThat(result.exit()).as(result.err()).isIn(0, 2, 137);
                    Shell.await(
                            "the run's connection is gone",
                            () -> database.rows("SELECT 1 FROM pg_stat_activity WHERE usename = 'caller_"
                                            + database.name() + "'")
                                    .isEmpty());
                    List<String> booked = database.rows("SELECT (n - 1) / 2 FROM t ORDER BY 1");
                    assertThat(booked).doesNotHaveDuplicates();
                    if (result.exit() == 137 && booked.size() == ROWS && !hasRecord(shell, from)) {
                        break;
                    } else if (result.exit() == 2) {
                        named.addAll(rowsInDoubt(result.err()));
                        startsOver = booked.size() + 1 == firstRow;
                        if (startsOver) {
                            assertThat(result.err()).contains("if none of that work is there, pass --start-over");
                        }
                        firstRow = booked.size() + 1;
                        from = " --from-row " + firstRow;
                        refusals++;
                    }
                }
                List<Long> written = shell.wholeLines("out.csv").stream()
                        .skip(1)
                        .map(row -> Long.parseLong(row.split(",", -1)[0]) / 2)
                        .toList();
                assertThat(written).isSorted().doesNotHaveDuplicates();
                assertThat(LongStream.rangeClosed(1, ROWS).boxed().filter(row -> !named.contains(row)))
                        .isSubsetOf(written);
                assertThat(database.value("SELECT count(*) FROM t")).isEqualTo(Integer.toString(ROWS));
            }
        }
        assertThat(refusals).isPositive();
        System.out.println(
                "Without tables: " + kills + " kills, of which " + refusals + " left rows in doubt and named them");
    }

    private static boolean hasRecord(Shell shell, String from) throws IOException {
        String firstRow = from.isEmpty() ? "1" : from.substring(from.lastIndexOf(' ') + 1);
        try (Stream<Path> files = Files.walk(shell.folder().resolve(".state"))) {
            return files.anyMatch(file -> file.toString().matches(".*-" + firstRow + "/\\w+/record"));
        }
    }

    private static List<Long> rowsInDoubt(String message) {
        Matcher rows = IN_DOUBT.matcher(message);
        assertThat(rows.find()).as(message).isTrue();
        long first = Long.parseLong(rows.group(1).replace(",", ""));
        return LongStream.rangeClosed(
                        first,
                        rows.group(2) == null
                                ? first
                                : Long.parseLong(rows.group(2).replace(",", "")))
                .boxed()
                .toList();
    }
}
