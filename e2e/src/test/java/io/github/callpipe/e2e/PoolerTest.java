package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.PgBouncer;
import io.github.callpipe.testkit.Sql;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Behind PgBouncer, in transaction mode unless a test says otherwise. */
class PoolerTest {
    private static final String LEFT =
            "SELECT (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),"
                    + " (SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()), current_setting('lock_timeout'), current_setting('search_path'),"
                    + " current_setting('client_connection_check_interval'), coalesce(current_setting('app.who', true), ''), current_user";

    @TempDir
    Path folder;

    private final Database database = Shell.puts(Engine.POSTGRESQL);

    private Shell through(int connections) {
        return Shell.on(folder, PgBouncer.before(database, connections).url()).write("in.csv", Shell.numbers(350));
    }

    private String left(int connections) {
        return new Sql(PgBouncer.before(database, connections).jdbcUrl() + "&prepareThreshold=0")
                .rows(LEFT)
                .get(0);
    }

    @Test
    void runsLeaveNothingOnThePoolersConnection() {
        Shell shell = through(1);
        String before = left(1);
        database.run(
                "CREATE FUNCTION messy(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_lock(n), set_config('app.who', 'me', false);"
                        + " CREATE TEMP TABLE IF NOT EXISTS s (); RETURN n; END $$");
        for (int run = 0; run < 2; run++) {
            shell.run("call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --batch 20 --checkpoint c" + run)
                    .exits(3);
            shell.run("script --sql '' --query 'SELECT 1 AS n'").exits(0);
            shell.write("job.yaml", "{query: SELECT 1 AS n, steps: [{call: put}]}")
                    .run("check ~/job.yaml")
                    .exits(0);
            shell.run("call messy --in ~/in.csv --limit 5").exits(0).says("temporary tables are dropped");
            assertThat(left(1)).isEqualTo(before);
        }
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo("694");
    }

    @Test
    void aHooksSettingsHoldInEachTransactionOnAnyConnection() throws SQLException {
        Shell shell = through(2);
        try (Connection one = PgBouncer.before(database, 2).connect();
                Statement statement = one.createStatement()) {
            // Makes the pooler open both of its connections.
            statement.execute("BEGIN");
            left(2);
            statement.execute("ROLLBACK");
        }
        String before = left(2);
        database.run(
                "CREATE SCHEMA own",
                "CREATE FUNCTION own.seen(n int) RETURNS text LANGUAGE sql"
                        + " AS $$ SELECT concat_ws(' ', current_setting('lock_timeout'), current_setting('app.' || 'who'), current_setting('transaction_isolation'), current_setting('TimeZone')) $$");
        shell.write("job.yaml", """
                        in: in.csv
                        out: out.csv
                        hooks:
                          after-open: SET lock_timeout = '5s'; SET search_path = own, public; SET app.who = 'me'; SET default_transaction_isolation = serializable
                        steps: [{call: seen}]
                        """)
                .run("run ~/job.yaml --batch 50 --checkpoint c --time-zone Asia/Tokyo")
                .exits(0);
        assertThat(shell.read("out.csv").lines().skip(1))
                .hasSize(350)
                .allMatch(line -> line.endsWith(",5s me serializable Asia/Tokyo"));
        assertThat(database.value("SELECT last_row FROM own.callpipe_checkpoint"))
                .isEqualTo("350");
        shell.run("check ~/job.yaml").exits(0);
        assertThat(List.of(left(2), left(2))).containsOnly(before);
    }

    @Test
    void whatOthersKeepOnTheConnectionStays() throws SQLException {
        Database pooled =
                new PgBouncer(1, "transaction", "SET work_mem = '7MB'; SET pool.name = 'blue'").before(database);
        database.run("""
                CREATE FUNCTION messy(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
                  PERFORM pg_advisory_lock(-n), pg_advisory_lock(-n), pg_advisory_lock_shared(-n, n), set_config('lock_timeout', '9s', false);
                  CREATE TEMP TABLE IF NOT EXISTS ours (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, other serial);
                  CREATE OR REPLACE FUNCTION pg_temp.ours() RETURNS int RETURN 1;
                  EXECUTE format('PREPARE ours%s AS SELECT 1; DECLARE ours%s CURSOR WITH HOLD FOR SELECT 1; LISTEN ours', n, n);
                  RETURN current_setting('work_mem') || 1 / (4 - n); END $$""");
        String holdings =
                "SELECT current_setting('work_mem'), current_setting('pool.name'), current_setting('lock_timeout'), current_setting('app.late'),"
                        + " ARRAY(SELECT name FROM pg_prepared_statements), ARRAY(SELECT name FROM pg_cursors WHERE is_holdable), ARRAY(SELECT pg_listening_channels()),"
                        + " ARRAY(SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),"
                        + " ARRAY(SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()), to_regproc('pg_temp.ours')";
        String simple = pooled.jdbcUrl() + "&prepareThreshold=0";
        try (Connection other = DriverManager.getConnection(simple);
                Statement statement = other.createStatement()) {
            statement.execute(
                    "SET lock_timeout = '3s'; SET app.late = 'theirs'; PREPARE theirs AS SELECT 1; LISTEN theirs; CREATE TEMP TABLE theirs ();"
                            + " DECLARE theirs CURSOR WITH HOLD FOR SELECT 1; SELECT pg_advisory_lock(77)");
            Shell shell = Shell.on(folder, pooled.url()).write("in.csv", Shell.numbers(5));
            shell.write("job.yaml", """
                            in: in.csv
                            out: out.csv
                            rejects: bad.csv
                            hooks: {before-commit: SET app.late = 'ours'}
                            steps: [{call: messy}]
                            """).run("run ~/job.yaml --batch 1").exits(3);
            assertThat(shell.read("out.csv")).contains("1,7MB0", "5,7MB-1");
            assertThat(new Sql(simple).rows(holdings))
                    .containsExactly("7MB|blue|3s|theirs|{theirs}|{theirs}|{theirs}|{77}|{theirs}|null");
        }
    }

    /** Makes the pooler open both of its connections, and leaves a setting on one of them. */
    private void setOnOneOfTwo(String setting) throws SQLException {
        try (Connection one = PgBouncer.before(database, 2).connect();
                Statement statement = one.createStatement()) {
            statement.execute("BEGIN; SET " + setting);
            left(2);
            statement.execute("COMMIT");
        }
    }

    @Test
    void anotherClientsSettingIsNotSpread() throws SQLException {
        database.run(
                "CREATE FUNCTION seen(n int) RETURNS text RETURN pg_backend_pid() || ' ' || current_setting('lock_timeout')");
        setOnOneOfTwo("lock_timeout = '3s'");
        Shell shell = through(2);
        shell.run("call seen --in ~/in.csv --out ~/out.csv --limit 20 --commit 1")
                .exits(0);
        assertThat(shell.read("out.csv")
                        .lines()
                        .skip(1)
                        .map(line -> line.split(",", -1)[1])
                        .distinct())
                .extracting(seen -> seen.split(" ", -1)[1])
                .containsExactlyInAnyOrder("0", "3s");
        Database pooled = PgBouncer.before(database, 2);
        try (Connection one = pooled.connect();
                Statement statement = one.createStatement()) {
            statement.execute("BEGIN");
            ResultSet first = statement.executeQuery("SHOW lock_timeout");
            first.next();
            assertThat(List.of(first.getString(1), pooled.value("SHOW lock_timeout")))
                    .containsExactlyInAnyOrder("0", "3s");
            statement.execute("ROLLBACK");
        }
    }

    @Test
    void aHooksSettingIsCarriedThoughTheConnectionHadTheSame() throws SQLException {
        database.run("CREATE FUNCTION seen(n int) RETURNS text RETURN current_setting('lock_timeout')");
        setOnOneOfTwo("lock_timeout = '3s'");
        // The connections are lent in turn, so one more transaction gives the hook the other one.
        for (String first : List.of("", "after-open: SELECT 1, ")) {
            String job = "{rows: [{n: 1}, {n: 2}], hooks: {" + first
                    + "before-loop: SET lock_timeout = '3s'}, steps: [{call: seen}]}";
            Shell shell = through(2).write("job.yaml", job);
            for (int run = 0; run < 2; run++) {
                shell.run("run ~/job.yaml --commit 1 --out ~/out.csv").exits(0);
                assertThat(shell.read("out.csv").lines().skip(1)).containsExactly("1,3s", "2,3s");
            }
        }
    }

    @Test
    void aHookCanChooseItsIsolationLevel() {
        through(1)
                .write(
                        "job.yaml",
                        "{rows: [{n: 9}], hooks: {after-open: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE}, steps: [{call: put}]}")
                .run("run ~/job.yaml")
                .exits(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"session", "transaction"})
    void aHooksTemporaryTableLastsOnlyWhereSessionsAreLent(String mode) {
        database.run(
                "CREATE FUNCTION seen(n int) RETURNS boolean RETURN to_regclass('pg_temp.' || 'mine') IS NOT NULL");
        Database pooled = new PgBouncer(2, mode, "").before(database);
        Shell shell = Shell.on(folder, pooled.url())
                .write("in.csv", Shell.numbers(3))
                .write(
                        "job.yaml",
                        "{in: in.csv, out: out.csv, hooks: {after-open: CREATE TEMP TABLE mine ()}, steps: [{call: seen}]}");
        Shell.Result result =
                shell.run("run ~/job.yaml --commit 1 --checkpoint c").exits(0);
        boolean lasts = mode.equals("session");
        assertThat(shell.read("out.csv").lines().skip(1)).hasSize(3).allMatch(line -> line.endsWith("," + lasts));
        assertThat(result.err().contains("were dropped")).isEqualTo(!lasts);
        assertThat(database.rows("SELECT 1 FROM pg_class WHERE relname = 'mine' AND " + !lasts))
                .isEmpty();
    }

    @Test
    void aRoutineThatCommitsWorks() {
        database.run(
                "CREATE PROCEDURE save(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); COMMIT; IF n = 2 THEN RAISE 'late'; END IF; END $$");
        Shell shell = through(2);
        shell.run("call save --in ~/in.csv --limit 3 --rejects ~/bad.csv").exits(3);
        assertThat(shell.read("bad.csv")).contains("2,2,P0001,late,false");
        shell.write("job.yaml", "{rows: [{n: 9}], hooks: {after-open: SET lock_timeout = 9}, steps: [{call: save}]}")
                .run("run ~/job.yaml")
                .exits(1)
                .says("lock_timeout", "on the role");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
    }

    @Test
    void aSecondRunOfACheckpointIsRefusedWhileTheFirstWaitsForInput() throws Exception {
        Shell shell = through(1);
        Process first = shell.start("call put --in - --out out.csv --checkpoint c");
        try (OutputStream rows = first.getOutputStream()) {
            rows.write("n\n1\n".getBytes(StandardCharsets.UTF_8));
            rows.flush();
            Shell.await(
                    "the row is committed",
                    () -> !database.rows("SELECT n FROM t").isEmpty());
            shell.run("call put --in ~/in.csv --out ~/other.csv --checkpoint c --start-over")
                    .exits(2)
                    .says("Checkpoint c is in use");
            rows.write("2\n".getBytes(StandardCharsets.UTF_8));
        }
        shell.finish(first).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n1,2\n2,4\n");
    }

    @Test
    void aLongCallOnThePoolersOnlyConnectionIsNotTakenForAFrozenOne() throws Exception {
        Shell shell = through(1);
        shell.finish(shell.start("call put --arg n=-8", "-Dcallpipe.patience=6"))
                .exits(0);
    }

    @Test
    void scriptsAndFailuresLeaveNothingEither() {
        Shell shell = through(1);
        String before = left(1);
        database.run("CREATE ROLE " + database.name());
        for (String sql : List.of(
                "SELECT set_config('app.who', :n, false)",
                "SET SESSION AUTHORIZATION " + database.name() + "; PREPARE p AS SELECT 1",
                "SELECT pg_advisory_lock(7); SELECT 1 / 0")) {
            shell.run("script --in ~/in.csv --limit 3 --sql \"" + sql + "\"").exits(sql.endsWith("0") ? 1 : 0);
            assertThat(left(1)).as(sql).isEqualTo(before);
        }
    }
}
