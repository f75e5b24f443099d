package io.github.callpipe;

import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.on;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Which row a notice of a batch is put down to. */
@Tag("server")
class NoticesTest {
    private static List<String> notices(Database database, Job job, int rows) {
        List<String> notices = new ArrayList<>();
        on(database)
                .listener(new Listener() {
                    @Override
                    public void notice(long row, String text) {
                        notices.add(row + " " + text);
                    }
                })
                .prepare(job)
                .run(Source.of(numbers(rows)));
        return notices;
    }

    @ParameterizedTest
    @EnumSource
    void noticesFindTheirRows(Engine engine) {
        Database database = Database.fresh(
                engine,
                engine.pick(
                        "CREATE PROCEDURE loud(n int) LANGUAGE plpgsql AS $$ BEGIN IF n % 2 = 0 THEN RAISE WARNING 'even'; END IF; END $$",
                        "CREATE PROCEDURE loud(n int) IF n % 2 = 0 THEN SIGNAL SQLSTATE '01000' SET MESSAGE_TEXT = 'even'; END IF"));
        for (int batch : new int[] {1, 10}) {
            List<String> messages = new ArrayList<>();
            TestCall.of(on(database), "loud")
                    .batch(batch)
                    .messages(messages::add)
                    .run(numbers(5));
            assertThat(messages).containsExactly("row 2: WARNING: even", "row 4: WARNING: even");
        }
    }

    static Stream<Job> jobsThatInsert() {
        return Stream.of(
                Job.of(Step.call("put")),
                Job.of(Step.script("INSERT INTO t (n) VALUES (:n)")),
                Job.of(Step.select("SELECT 1 AS one"), Step.call("put")));
    }

    @ParameterizedTest
    @MethodSource("jobsThatInsert")
    void soDoesOneAfterQuietBatches(Job job) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (id serial, n int)",
                "CREATE FUNCTION mind() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.n IN (25, 75, 4500) THEN RAISE WARNING 'mind'; END IF; RETURN NEW; END $$",
                "CREATE TRIGGER mind BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION mind()",
                "CREATE PROCEDURE put(n int) LANGUAGE sql AS 'INSERT INTO t (n) VALUES (n)'");
        assertThat(notices(database, job.batch(10), 100)).containsExactly("25 WARNING: mind", "75 WARNING: mind");
        assertThat(database.value("SELECT count(*), max(id) FROM t"))
                .as("no call is made again")
                .isEqualTo("100|100");

        database.run("TRUNCATE t");
        assertThat(notices(database, job.batch(100), 4600))
                .containsExactly("25 WARNING: mind", "75 WARNING: mind", "4500 WARNING: mind");
        assertThat(database.value("SELECT count(*), count(DISTINCT n) FROM t")).isEqualTo("4600|4600");
    }
}
