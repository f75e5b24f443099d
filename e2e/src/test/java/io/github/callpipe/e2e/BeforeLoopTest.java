package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What comes before the rows takes effect once, and the input is read from the work that is committed. */
class BeforeLoopTest {
    @TempDir
    Path folder;

    private Shell.Result run(Database database, String job, String flags) {
        return Shell.on(folder, database.url())
                .write("in.csv", Shell.numbers(3))
                .write("job.yaml", job)
                .run("run ~/job.yaml --out ~/out.csv " + flags);
    }

    /** Row 2 fails only at its commit, so a shared transaction is replayed. */
    @ParameterizedTest
    @ValueSource(strings = {"", "--checkpoint c", "--commit 2", "--commit end", "--commit end --checkpoint c"})
    void theQueryReadsTheWorkThatIsCommitted(String flags) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE imports (id serial)",
                "CREATE TABLE known (n int PRIMARY KEY)",
                "INSERT INTO known VALUES (1), (3)",
                "CREATE TABLE lines (n int REFERENCES known DEFERRABLE INITIALLY DEFERRED, import int)");
        run(database, """
                        hooks:
                          before-loop: INSERT INTO imports DEFAULT VALUES
                        query: SELECT n, id FROM imports, generate_series(1, 3) n ORDER BY n
                        steps:
                          - script:
                            sql: INSERT INTO lines VALUES (:n, :id)
                        """, "--rejects ~/bad.csv " + flags).exits(3);
        assertThat(database.rows("SELECT id FROM imports")).containsExactly("1");
        assertThat(database.rows("SELECT import FROM lines")).containsExactly("1", "1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--checkpoint c", "--commit end --checkpoint c"})
    void anInputCallKeepsWhatItWrote(String flags) {
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "CREATE TABLE queue AS SELECT generate_series(1, 3) AS n",
                        "CREATE FUNCTION drain() RETURNS TABLE (n int) LANGUAGE sql AS 'DELETE FROM queue RETURNING n'");
        run(database, """
                        hooks:
                          before-loop: DELETE FROM t
                        query: "{call drain()}"
                        steps: [{call: put}]
                        """, flags).exits(0);
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
        assertThat(database.rows("SELECT n FROM queue")).isEmpty();
    }

    @Test
    void aConnectionThatIsLostAgainWhileItIsSetUpStillGetsTheHook() {
        String cut = "pg_terminate_backend(pg_backend_pid())";
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t AS SELECT 99 AS n",
                "CREATE SEQUENCE connections",
                "CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n);"
                        + " IF currval('connections') = 1 THEN PERFORM " + cut + ", pg_sleep(5); END IF; END $$");
        run(database, """
                        hooks:
                          after-open: SELECT %s FROM nextval('connections') AS count WHERE count = 2
                          before-loop: DELETE FROM t
                        steps: [{call: put}]
                        """.formatted(cut), "--in ~/in.csv --commit end --reconnect 30")
                .exits(0);
        assertThat(database.value("SELECT last_value FROM connections")).isEqualTo("3");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
    }

    @Test
    void aTemporaryTableDoesNotCommitTheHookOnMariaDb() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int CHECK (n <> 3))",
                "INSERT INTO t VALUES (99)",
                "CREATE PROCEDURE put(n int) INSERT INTO t VALUES (n)");
        run(database, """
                        hooks:
                          before-loop: CREATE TEMPORARY TABLE backup SELECT n FROM t; DELETE FROM t
                        steps: [{call: put}]
                        """, "--in ~/in.csv --commit end").exits(1).says("Nothing is committed");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("99");
    }
}
