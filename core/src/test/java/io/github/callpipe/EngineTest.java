package io.github.callpipe;

import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.FakeDatabase.CommitFate;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The run loop on a fake database, where time passes only when a call or a pause moves the clock. */
class EngineTest {
    static final Job WORK = Job.of(Step.call("work").arg("fault", "NONE"));

    private final FakeDatabase database = new FakeDatabase();

    private Summary run(Job job, int rows) {
        return database.callpipe().newRun(job).from(Source.of(numbers(rows))).execute();
    }

    @Test
    void anyRunEndsAsOneCallAfterAnotherWould() {
        Set<Integer> raced = new HashSet<>();
        database.body = (connection, n, name) -> {
            RunModel.Fault fault = RunModel.Fault.valueOf(name);
            long count = FakeDatabase.insert(connection, n, fault == RunModel.Fault.AT_COMMIT);
            if (fault == RunModel.Fault.ERROR || (fault == RunModel.Fault.RACE && raced.add(n))) {
                throw new SQLException("refused", fault == RunModel.Fault.ERROR ? "45000" : "40001");
            }
            return fault == RunModel.Fault.BAD_RESULT ? 100_000 : count;
        };
        for (int seed = 0; seed < 200; seed++) {
            raced.clear();
            RunModel.check(seed, database.callpipe(), database.sql, true);
        }
        assertThat(database.batchSizes).anyMatch(size -> size > 10);
    }

    @Test
    void aCommitThatIsRefusedIsTracedToItsRow() {
        database.body = (connection, n, fault) -> FakeDatabase.insert(connection, n, n == 7);
        assertThat(failure(() -> run(WORK, 20)).row()).isEqualTo(7);
        assertThat(database.stored()).containsExactly(1, 2, 3, 4, 5, 6);
    }

    @Test
    void batchesGrowForQuickCallsAndStayShortForSlowOnes() {
        run(WORK, 2000);
        assertThat(database.batchSizes).hasSizeLessThan(10);
        database.batchSizes.clear();
        database.body = (connection, n, fault) -> {
            database.clock.advance(Duration.ofMillis(50));
            return n;
        };
        run(WORK, 200);
        assertThat(database.batchSizes.subList(1, database.batchSizes.size()))
                .hasSizeGreaterThan(30)
                .allMatch(size -> size <= 10);
    }

    @Test
    void aRateLimitSpacesOutTheCalls() {
        List<Duration> starts = new ArrayList<>();
        database.body = (connection, n, fault) -> {
            starts.add(database.clock.elapsed());
            return n;
        };
        run(WORK.rate(10), 600);
        assertThat(database.clock.elapsed()).isBetween(Duration.ofSeconds(59), Duration.ofSeconds(61));
        for (int call = 11; call < starts.size(); call++) {
            assertThat(starts.get(call).minus(starts.get(call - 11))).isGreaterThanOrEqualTo(Duration.ofSeconds(1));
        }
    }

    @Test
    void aDeadlockIsRetriedAfterAPauseAsOftenAsAllowed() {
        List<Duration> attempts = new ArrayList<>();
        database.body = (connection, n, fault) -> {
            attempts.add(database.clock.elapsed());
            throw new SQLException("deadlock", "40001");
        };
        assertThat(failure(() -> run(WORK.retries(4), 1)).code()).isEqualTo(CallpipeException.Code.CONFLICT);
        assertThat(attempts).hasSize(5).isSorted().doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({"60, true", "10, false"})
    void reconnectingOutlastsAnOutageOnlyWithinItsTime(int seconds, boolean finishes) {
        database.outage = Duration.ofSeconds(30);
        database.body = (connection, n, fault) -> {
            database.commitFate = number ->
                    n == 20 && database.clock.elapsed().isZero() ? CommitFate.LOST_AFTER : CommitFate.SUCCEEDS;
            return FakeDatabase.insert(connection, n, false);
        };
        Job job = WORK.batch(10).checkpoint("c").reconnect(Duration.ofSeconds(seconds));
        if (finishes) {
            assertThat(run(job, 50).rowsRead()).isEqualTo(50);
        } else {
            assertThat(failure(() -> run(job, 50))).hasMessageContaining("the server is down");
        }
        assertThat(database.stored()).hasSize(finishes ? 50 : 20).doesNotHaveDuplicates();
        assertThat(database.clock.elapsed().toSeconds()).isBetween(finishes ? 30L : 10L, finishes ? 33L : 11L);
    }

    @Test
    void reconnectingStopsAtARoutineThatHasChanged() {
        database.body = (connection, n, fault) -> {
            database.commitFate = number -> CommitFate.LOST_BEFORE;
            return n;
        };
        Listener replacing = new Listener() {
            @Override
            public void note(Message note) {
                if (database.commitFate.apply(0) == CommitFate.LOST_BEFORE) {
                    database.commitFate = number -> CommitFate.SUCCEEDS;
                    database.sql.run(
                            "DROP FUNCTION work",
                            "CREATE FUNCTION work(n bigint, fault varchar(20)) RETURNS bigint RETURN 0");
                }
            }
        };
        Run run = database.callpipe().newRun(WORK.checkpoint("c").reconnect(Duration.ofSeconds(5)));
        assertThat(failure(run.from(Source.of(numbers(5))).listener(replacing)::execute))
                .hasMessageContaining("no longer as they were");
    }
}
