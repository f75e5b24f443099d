package io.github.callpipe;

import static io.github.callpipe.EngineTest.WORK;
import static io.github.callpipe.Fixtures.column;
import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.callpipe.FakeDatabase.CommitFate;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The journal on a fake database: whichever commit is lost, each row is done once and appears in the output once. */
class JournalTest {
    private FakeDatabase database = new FakeDatabase();

    /** Keeps the first field of each committed row, and can be cut back as a file can. */
    private static class Output implements Sink.Resumable {
        private final String name;
        private final List<Object> values = new ArrayList<>();
        private final List<Object> prepared = new ArrayList<>();
        private List<String> names;
        private int kept;

        Output(String name) {
            this.name = name;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public String identity() {
            return name;
        }

        @Override
        public void resumeAt(String mark) {
            kept = mark == null ? 0 : Integer.parseInt(mark);
        }

        @Override
        public void resumeAtEnd() {
            kept = values.size();
        }

        @Override
        public String mark() {
            return Integer.toString(values.size());
        }

        @Override
        public List<String> open() {
            values.subList(kept, values.size()).clear();
            prepared.clear();
            return kept == 0 ? null : names;
        }

        @Override
        public void prepare(List<Field> fields, Iterable<Object[]> rows) {
            names = Field.names(fields);
            prepared.clear();
            rows.forEach(row -> prepared.add(((Number) row[0]).intValue()));
        }

        @Override
        public void committed() {
            values.addAll(prepared);
            prepared.clear();
        }

        @Override
        public void undone() {
            prepared.clear();
        }
    }

    @ParameterizedTest
    @CsvSource({"LOST_BEFORE, false", "LOST_AFTER, false", "LOST_BEFORE, true", "LOST_AFTER, true"})
    void aRunResumesAfterTheLossOfAnyOneCommit(CommitFate fate, boolean byKey) {
        Job job = (byKey ? WORK.oncePer("n") : WORK).batch(7).checkpoint("c");
        List<Integer> good =
                IntStream.rangeClosed(1, 40).filter(n -> n % 9 != 0).boxed().toList();
        int losses = 0;
        for (int lost = 1; lost == losses + 1; lost++) {
            database = new FakeDatabase();
            database.body = (connection, n, fault) -> {
                database.clock.advance(Duration.ofMillis(30));
                long count = FakeDatabase.insert(connection, n, false);
                if (n % 9 == 0) {
                    throw new SQLException("no nines", "45000");
                }
                return count;
            };
            int doomed = lost;
            AtomicBoolean wasLost = new AtomicBoolean();
            database.commitFate = number -> number == doomed && !wasLost.getAndSet(true) ? fate : CommitFate.SUCCEEDS;
            Output output = new Output("out");
            Output rejects = new Output("rejects");
            Runnable run = () -> database.callpipe()
                    .newRun(job)
                    .from(Source.of(numbers(40)))
                    .to(output)
                    .rejects(rejects)
                    .execute();
            if (catchThrowableOfType(CallpipeException.class, run::run) != null) {
                assertThat(output.values).isSubsetOf(database.stored().toArray());
                run.run();
            }
            losses += wasLost.get() ? 1 : 0;
            assertThat(database.stored()).as("commit " + lost).isEqualTo(good);
            assertThat(output.values).as("commit " + lost).isEqualTo(good);
            // A rejected key is not recorded, so each run tries it again.
            assertThat(byKey ? rejects.values.stream().distinct().toList() : rejects.values)
                    .as("commit " + lost)
                    .containsExactly(9, 18, 27, 36);
        }
        assertThat(losses).isGreaterThan(6);
    }

    /** One connection of a parallel run fails early, so the other connection's rows are left in the journal. */
    @Test
    void recoveredRowsWaitUntilTheRowsBeforeThemAreWritten() {
        List<Map<String, Object>> rows = IntStream.rangeClosed(1, 600)
                .mapToObj(n -> row("n", n, "half", n > 300 ? 1 : 0))
                .toList();
        database.body = (connection, n, fault) -> {
            while (n == 1 && !database.stored().contains(600)) {
                LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
            }
            if (n == 1) {
                throw new SQLException("not now", "45000");
            }
            return FakeDatabase.insert(connection, n, false);
        };
        Job job = WORK.checkpoint("c");
        Output output = new Output("out") {
            @Override
            public boolean takesAnyRow(List<Field> fields) {
                return true;
            }

            @Override
            public void committed() {
                LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
                super.committed();
            }
        };
        failure(database.callpipe()
                .newRun(job.parallel(2).key("half"))
                .from(Source.of(rows))
                .to(output)::execute);
        assertThat(database.stored()).contains(301, 600).doesNotContain(1);

        database.body = (connection, n, fault) -> FakeDatabase.insert(connection, n, false);
        database.callpipe()
                .newRun(job.batch(150))
                .from(Source.of(rows))
                .to(output)
                .execute();
        assertThat(output.values)
                .isEqualTo(IntStream.rangeClosed(1, 600).boxed().toList());
    }

    @Test
    void aResumeThatEndsBeforeItHasReadTheJournalNamesNoNextRow() {
        Job job = WORK.batch(5).checkpoint("c");
        database.commitFate = number -> database.batchSizes.size() >= 2 ? CommitFate.LOST_AFTER : CommitFate.SUCCEEDS;
        failure(database.callpipe().newRun(job).from(Source.of(numbers(20))).to(new Output("out"))::execute);
        database.commitFate = number -> CommitFate.SUCCEEDS;
        assertThat(database.stored()).isNotEmpty();

        Run stopped =
                database.callpipe().newRun(job).from(Source.of(numbers(20))).to(new Output("out"));
        stopped.cancel();
        CallpipeException stop = failure(stopped::execute);
        assertThat(stop.nextRow()).isZero();
        assertThat(stop)
                .hasMessageContaining("No row has run this time.")
                .hasMessageNotContaining("Nothing is committed");
    }

    @Test
    void theJournalIsPrunedAsTimePasses() {
        List<Long> entries = new ArrayList<>();
        database.body = (connection, n, fault) -> {
            database.clock.advance(Duration.ofMillis(20));
            entries.add(FakeDatabase.count(connection, "callpipe_journal"));
            return n;
        };
        database.callpipe()
                .newRun(WORK.batch(5).checkpoint("c"))
                .from(Source.of(numbers(500)))
                .to(new Output("out"))
                .execute();
        assertThat(Collections.max(entries)).isBetween(1L, 10L);
        assertThat(database.sql.rows("SELECT 1 FROM callpipe_journal")).isEmpty();
    }

    @Test
    void aCheckpointRefusesAnInputWhoseDoneRowsHaveChanged() {
        Job job = WORK.checkpoint("c");
        failure(database.callpipe().newRun(job).from(Source.of(column("n", 1, 2, "x", 4)))::execute);
        assertThat(failure(database.callpipe().newRun(job).from(Source.of(column("n", 1, 9, 3, 4)))::execute)
                        .isRefused())
                .isTrue();
        database.callpipe().newRun(job).from(Source.of(column("n", 1, 2, 3, 4))).execute();
        assertThat(database.stored()).containsExactly(1, 2, 3, 4);
    }

    @Test
    void aRequestKeyHoldsForADay() {
        for (int hours : new int[] {0, 23, 2}) {
            database.clock.advance(Duration.ofHours(hours));
            database.callpipe()
                    .newRun(WORK.commitAtEnd())
                    .from(Source.of(numbers(1)))
                    .idempotencyKey("key", "request")
                    .execute();
            assertThat(database.stored()).hasSize(hours == 2 ? 2 : 1);
        }
    }
}
