package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Kills a run inside a procedure that commits by itself. The row that was running cannot be rolled back, so it becomes
 * a reject and is not run again. Every other row is complete.
 */
class InnerCommitFaultTest {
    private static final int ROWS = 400;

    @TempDir
    Path home;

    private static Database committing(Engine engine) {
        String work = "INSERT INTO t VALUES (n, 1); COMMIT; INSERT INTO t VALUES (n, 2); ";
        return Database.fresh(
                engine,
                "CREATE TABLE t (n int, half int)",
                "CREATE PROCEDURE put(n int, OUT twice int) "
                        + engine.pick(
                                "LANGUAGE plpgsql AS $$ BEGIN " + work + "twice := 2 * n; END $$",
                                "BEGIN " + work + "SET twice = 2 * n; END"));
    }

    /** Each job is killed once, so that its rejects are those of that one kill. */
    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void theProcessIsKilled(Engine engine) throws Exception {
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        int wanted = Math.max(2, Integer.getInteger("callpipe.kills", 8) / 10);
        int kills = 0;
        int rejects = 0;
        while (kills < wanted) {
            int connections = kills % 2 == 0 ? 1 : 3;
            String line = FaultTest.LINE + " --batch 25" + (connections == 1 ? "" : " --parallel " + connections);
            Database database = committing(engine);
            try (Network network = new Network(database.port())) {
                Shell shell = FaultTest.shell(Files.createTempDirectory(home, "job"), database.through(network.port()))
                        .write("in.csv", Shell.numbers(ROWS));
                CompletableFuture<Process> victim = new CompletableFuture<>();
                network.decide(Strike.onProcess(random, connections, victim));
                victim.complete(shell.start(line));
                Shell.Result result = shell.finish(victim.get());
                assertThat(result.exit()).as(result.err()).isIn(0, 137);
                assertThat(shell.wholeLines("out.csv").stream().skip(1))
                        .as("the output after a kill")
                        .isSubsetOf(database.rows("SELECT CONCAT(n, ',', 2 * n) FROM t WHERE half = 2"));
                boolean killed = result.exit() == 137;
                if (killed) {
                    kills++;
                    network.decide(message -> Network.Fate.PASS);
                    result = shell.run(line);
                }
                List<Integer> rejected = rejectedRows(shell);
                result.exits(rejected.isEmpty() ? 0 : 3);
                assertThat(rejected).doesNotHaveDuplicates().hasSizeLessThanOrEqualTo(killed ? connections : 0);
                assertAllOthersAreComplete(rejected, shell, database);
                rejects += rejected.size();
            }
        }
        System.out.println(engine + " with inner commits: " + kills + " kills left " + rejects + " rejects");
    }

    private static List<Integer> rejectedRows(Shell shell) {
        List<String> rejects = shell.wholeLines("bad.jsonl");
        assertThat(rejects).allSatisfy(reject -> assertThat(reject).contains("\"error_undone\":false"));
        return rejects.stream()
                .map(reject -> Integer.valueOf(reject.replaceFirst(".*\"error_row\":(\\d+).*", "$1")))
                .toList();
    }

    private static void assertAllOthersAreComplete(List<Integer> rejected, Shell shell, Database database) {
        List<Integer> others = IntStream.rangeClosed(1, ROWS)
                .filter(n -> !rejected.contains(n))
                .boxed()
                .toList();
        assertThat(database.rows("SELECT n, half FROM t"))
                .doesNotHaveDuplicates()
                .containsAll(others.stream()
                        .flatMap(n -> List.of(n + "|1", n + "|2").stream())
                        .toList());
        assertThat(shell.read("out.csv").lines().skip(1))
                .containsExactlyElementsOf(
                        others.stream().map(n -> n + "," + 2 * n).toList());
    }
}
