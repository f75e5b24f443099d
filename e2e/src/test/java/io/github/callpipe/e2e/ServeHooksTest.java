package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The loop's hooks of a served job take effect once for each key. */
class ServeHooksTest {
    private static final String KEY = "Idempotency-Key";
    private static final String REPLAYED = "Idempotent-Replayed";
    private static final String JOB = "/jobs/hooked";
    private static final String FIRED = "SELECT hook FROM fired ORDER BY hook";
    private static final String VERSION = "SELECT format_version FROM callpipe_request";

    @TempDir
    Path folder;

    private Served serve(Database database) throws Exception {
        database.run("CREATE TABLE fired (hook varchar(10))", "CREATE TABLE gate (n int PRIMARY KEY)");
        return new Served(Shell.on(folder, database.url()).write("hooked.yaml", """
                in: unused.csv
                hooks:
                  before-loop: INSERT INTO fired VALUES ('before')
                  after-loop: INSERT INTO fired VALUES ('after'); INSERT INTO gate VALUES (1)
                steps: [{call: put}]
                """), "--job hooked.yaml");
    }

    @ParameterizedTest
    @EnumSource
    void aRepeatRunsTheAfterLoopHookThatIsStillOwed(Engine engine) throws Exception {
        Database database = Shell.puts(engine);
        try (Served api = serve(database)) {
            database.run("INSERT INTO gate VALUES (1)");
            api.post(JOB, "[{'n':1}]", KEY, "k").is(422, "after-loop");
            api.post(JOB, "[{'n':1}]", KEY, "k").is(422, "after-loop", "committed by an earlier request");
            api.post(JOB, "[{'n':2}]", KEY, "k").is(409);
            assertThat(database.value(VERSION)).isEqualTo("3");
            assertThat(database.rows(FIRED)).containsExactly("before");

            database.run("DELETE FROM gate");
            for (int repeat = 0; repeat < 2; repeat++) {
                Served.Reply reply = api.post(JOB, "[{'n':1}]", KEY, "k").is(200, "\"twice\":2");
                assertThat(reply.headers().firstValue(REPLAYED)).hasValue("true");
            }
            assertThat(database.value(VERSION)).isEqualTo("1");
            assertThat(database.rows(FIRED)).containsExactly("after", "before");
            assertThat(database.rows("SELECT n FROM t")).containsExactly("1");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRequestFiresItsHooksOnceWithOrWithoutRows(Engine engine) throws Exception {
        Database database = Shell.puts(engine);
        try (Served api = serve(database)) {
            for (String body : new String[] {"[]", "[{'n':1}]"}) {
                database.run("DELETE FROM gate", "DELETE FROM fired");
                String key = "k" + body.length();
                Served.Reply first = api.post(JOB, body, KEY, key).is(200);
                Served.Reply second = api.post(JOB, body, KEY, key).is(200);
                assertThat(second.body()).isEqualTo(first.body());
                assertThat(second.headers().firstValue(REPLAYED)).hasValue("true");
                assertThat(database.rows(FIRED)).containsExactly("after", "before");
            }
            assertThat(database.rows(VERSION)).containsExactly("1", "1");
        }
    }
}
