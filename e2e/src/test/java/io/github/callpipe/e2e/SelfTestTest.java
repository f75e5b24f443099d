package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.Callpipe;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Dialects;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.selftest.SelfTest;
import io.github.callpipe.internal.selftest.SelfTestFixture;
import io.github.callpipe.internal.selftest.SelfTestOutcome;
import io.github.callpipe.internal.sql.ScriptSplitter;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.MySql;
import io.github.callpipe.testkit.Sql;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SelfTestTest {
    private static final String IN_POSTGRESQL =
            "SELECT relname FROM pg_class WHERE relname LIKE 'callpipe%' AND relkind = 'r'"
                    + " UNION SELECT proname FROM pg_proc WHERE proname LIKE 'callpipe%'";
    private static final String IN_MARIADB =
            "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
                    + " UNION SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()";

    @TempDir
    Path folder;

    private void passes(String url, int atLeast) {
        Shell shell = Shell.on(folder, url);
        Shell.Result result = shell.run("selftest --yes --report ~/report.txt");
        assertThat(result.out()).doesNotContain("failed ");
        assertThat(result.out().lines().filter(line -> line.startsWith("passed")))
                .hasSizeGreaterThanOrEqualTo(atLeast);
        result.exits(0).says("0 failed", "Nothing is left");
        assertThat(shell.read("report.txt")).contains(result.out()).doesNotContain("127.0.0.1", "cannot read");
    }

    @Test
    void itPassesOnPostgresqlAndSparesOtherCheckpoints() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        passes(database.url(), 26);
        assertThat(database.rows(IN_POSTGRESQL)).isEmpty();
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(3));
        shell.run("call put --in ~/in.csv --checkpoint mine --out ~/out.csv").exits(0);
        passes(database.url(), 26);
        assertThat(database.rows("SELECT name FROM callpipe_checkpoint UNION SELECT name FROM callpipe_run"))
                .containsExactly("mine");
    }

    @Test
    void itPassesOnMariaDb() {
        Database database = Database.fresh(Engine.MARIADB);
        passes(database.url(), 23);
        assertThat(database.rows(IN_MARIADB)).isEmpty();
    }

    @Test
    void itPassesOnMySql() {
        Database database = MySql.fresh();
        passes(database.url(), 23);
        assertThat(database.rows(IN_MARIADB)).isEmpty();
    }

    @Test
    void itPassesOnFirebird() {
        Sql database = Firebird.fresh();
        passes(database.url(), 20);
        assertThat(Shell.on(folder, "").read("report.txt")).doesNotContain(Firebird.PASSWORD);
        assertThat(database.rows("SELECT RDB$RELATION_NAME FROM RDB$RELATIONS WHERE RDB$SYSTEM_FLAG = 0"
                        + " UNION SELECT RDB$FUNCTION_NAME FROM RDB$FUNCTIONS UNION SELECT RDB$PROCEDURE_NAME FROM RDB$PROCEDURES"
                        + " UNION SELECT RDB$EXCEPTION_NAME FROM RDB$EXCEPTIONS"))
                .isEmpty();
    }

    @Test
    void itPassesOnHsqldb() {
        Sql database = new Sql("jdbc:hsqldb:mem:selftest");
        passes(database.url(), 23);
        assertThat(
                        database.rows(
                                "SELECT table_name FROM information_schema.tables WHERE table_schema = 'PUBLIC'"
                                        + " UNION SELECT routine_name FROM information_schema.routines WHERE routine_schema = 'PUBLIC'"))
                .isEmpty();
    }

    @Test
    void itAsksFirst() {
        Database database = Database.fresh(Engine.POSTGRESQL);
        Shell shell = Shell.on(folder, database.url());
        shell.run("selftest --report ~/report.txt").exits(2).says("1 table", "callpipe_checkpoint", "--yes");
        shell.run("selftest --yes --report ~/no/report.txt").exits(2).says("Cannot write the report");
        shell.run("selftest --yes --db jdbc:h2:mem:").exits(2).says("no self-test for H2");
        assertThat(database.rows(IN_POSTGRESQL)).isEmpty();
        assertThat(folder).isEmptyDirectory();
    }

    /** The dialect for any JDBC database is wrong for this one: it calls a procedure as the driver calls functions. */
    @Test
    void itFailsOnAWrongDialectAndStillClearsUp() {
        Database database = Database.fresh(Engine.POSTGRESQL);
        Callpipe disguised = Callpipe.on(new Sql(database.jdbcUrl()).dataSourceOf("Unheard-of"));
        SelfTest.SelfTestResult selfTestResult =
                new SelfTest(disguised, SelfTestFixture.of("PostgreSQL")).run(selfTestOutcome -> {});
        assertThat(selfTestResult.findings())
                .filteredOn(selfTestOutcome -> selfTestOutcome.verdict() == SelfTestOutcome.Verdict.FAILED)
                .extracting(SelfTestOutcome::capability)
                .contains("a failure leaves exactly the rows before it");
        assertThat(selfTestResult.count(SelfTestOutcome.Verdict.PASSED)).isPositive();
        assertThat(database.rows(IN_POSTGRESQL)).isEmpty();
    }

    @Test
    void missingPrivilegesAreNamed() {
        Database database = Database.fresh(Engine.MARIADB);
        String user = "u" + database.name();
        database.run(
                "CREATE USER " + user + "@localhost IDENTIFIED BY 'hunter2'",
                "GRANT CREATE, DROP, SELECT, INSERT, DELETE ON " + database.name() + ".* TO " + user + "@localhost");
        Shell shell = Shell.on(folder, database.url().replace("root@", user + ":hunter2@"));
        Shell.Result result = shell.run("selftest --yes --report ~/report.txt").exits(1);
        result.says("0 failed", "Privileges are missing", "CREATE ROUTINE", "Nothing is left");
        assertThat(shell.read("report.txt"))
                .contains("passed   a script", "lacks a privilege for CREATE FUNCTION")
                .doesNotContain("hunter2");
        assertThat(database.rows(IN_MARIADB)).isEmpty();
    }

    @Test
    void aSignalLeavesNothingBehind() throws Exception {
        Database database = Database.fresh(Engine.POSTGRESQL);
        Shell shell = new Shell(folder, Map.of("CALLPIPE_DB", database.url()));
        Process process = shell.start("selftest --yes --report ~/report.txt");
        Shell.await("the first routine", () -> !database.rows(IN_POSTGRESQL).isEmpty());
        process.destroy();
        shell.finish(process).exits(130).says("Stopped.", "Nothing is left");
        assertThat(database.rows(IN_POSTGRESQL)).isEmpty();
    }

    /** No more can be shown of these here. */
    @ParameterizedTest
    @ValueSource(strings = {"Microsoft SQL Server", "Oracle", "DB2/LINUXX8664", "EXASolution"})
    void eachObjectOfADatabaseWithoutAServerIsOneStatement(String product) throws SQLException {
        Dialect dialect = Dialects.all().stream()
                .filter(one -> one.handles(product))
                .findFirst()
                .orElseThrow();
        SelfTestFixture selfTestFixture = SelfTestFixture.of(product);
        assertThat(selfTestFixture.createStatements()).containsKeys("t", "add_up", "put", "upto");
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
            for (String sql : selfTestFixture.createStatements().values()) {
                assertThat(ScriptSplitter.split(
                                sql.replace("{own}", "x_"),
                                dialect.scripts(new TrackedConnection(connection))
                                        .syntax()))
                        .as(sql)
                        .hasSize(1);
            }
        }
    }
}
