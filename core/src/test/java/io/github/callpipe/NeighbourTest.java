package io.github.callpipe;

import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.on;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Other connections that want the same rows. */
@Tag("server")
class NeighbourTest {
    private static Database counters(Engine engine, String handler) {
        return Database.fresh(
                engine,
                "CREATE TABLE t (k int PRIMARY KEY, hits int)",
                engine.pick(
                        "INSERT INTO t SELECT k, 0 FROM generate_series(1, 500) k",
                        "INSERT INTO t SELECT seq, 0 FROM seq_1_to_500"),
                engine.pick(
                        "CREATE PROCEDURE hit(n int) LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET hits = hits + 1 WHERE k = n; "
                                + handler + " END $$",
                        "CREATE PROCEDURE hit(n int) BEGIN " + handler
                                + " UPDATE t SET hits = hits + 1 WHERE k = n; END"));
    }

    @ParameterizedTest
    @EnumSource
    void noRowFailsForHavingBeenInABatch(Engine engine) throws Exception {
        Database database = counters(engine, "").findingDeadlocksAfter("100ms");
        ExecutorService threads = Executors.newFixedThreadPool(3);
        List<Future<Summary>> runs = IntStream.range(0, 3)
                .mapToObj(seed -> threads.submit(() -> TestCall.of(on(database), "hit")
                        .retries(0)
                        .run(Fixtures.column(
                                "n", new Random(seed).ints(1200, 1, 200).boxed().toArray()))))
                .toList();
        threads.shutdown();
        for (Future<Summary> run : runs) {
            assertThat(run.get().rowsRead()).isEqualTo(1200);
        }
        assertThat(database.value("SELECT SUM(hits) FROM t")).isEqualTo("3600");
    }

    /** The neighbour holds row 3, and asks for row 1 once the batch waits. Alone, no call would hold one while it waited. */
    @ParameterizedTest
    @CsvSource({"POSTGRESQL,false", "MARIADB,false", "MARIADB,true"})
    void aDeadlockThatTheRoutineSwallowsLosesNothing(Engine engine, boolean checkpoint) throws Exception {
        Database database = counters(
                engine, engine.pick("EXCEPTION WHEN OTHERS THEN NULL;", "DECLARE EXIT HANDLER FOR SQLEXCEPTION DO 0;"));
        try (Connection neighbour = database.connect();
                Statement statement = neighbour.createStatement()) {
            neighbour.setAutoCommit(false);
            // PostgreSQL picks the one that looks first, and InnoDB the one that has done less.
            statement.execute(engine.pick("SET deadlock_timeout = '1min'", "UPDATE t SET hits = -1 WHERE k > 100"));
            statement.execute("UPDATE t SET hits = hits + 10 WHERE k = 3");
            TestCall call =
                    checkpoint ? TestCall.of(on(database), "hit").checkpoint("c") : TestCall.of(on(database), "hit");
            CompletableFuture<Summary> run = CompletableFuture.supplyAsync(() -> call.run(numbers(5)));
            while (!run.isDone()
                    && database.rows(
                                    engine.pick(
                                            "SELECT 1 FROM pg_locks WHERE NOT granted",
                                            "SELECT 1 FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'INNODB_ROW_LOCK_CURRENT_WAITS' AND VARIABLE_VALUE > 0"))
                            .isEmpty()) {
                Thread.sleep(10);
            }
            statement.execute("UPDATE t SET hits = hits + 10 WHERE k = 1");
            neighbour.commit();
            assertThat(run.get().rowsRead()).isEqualTo(5);
        }
        assertThat(database.rows("SELECT hits FROM t WHERE k <= 5 ORDER BY k"))
                .containsExactly("11", "1", "11", "1", "1");
    }

    @ParameterizedTest
    @EnumSource
    void aSlowIterableOrConsumerHoldsNoTransactionOpen(Engine engine) {
        Database database = counters(engine, "");
        List<String> open = new ArrayList<>();
        Runnable look = () -> open.addAll(database.rows(engine.pick(
                "SELECT 500 - count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'",
                "SELECT COUNT(*) FROM t FOR UPDATE SKIP LOCKED")));
        List<Long> commits = new ArrayList<>();
        Iterable<Map<String, Object>> slow = () -> numbers(6).stream()
                .peek(row -> {
                    look.run();
                    commits.add(Long.valueOf(database.value("SELECT SUM(hits) FROM t")));
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(120));
                })
                .iterator();
        TestCall.of(on(database), "hit").run(slow, row -> look.run());
        assertThat(open).hasSize(12).containsOnly("500");
        assertThat(commits.get(5)).as("rows committed before the last was read").isGreaterThanOrEqualTo(3);
    }
}
