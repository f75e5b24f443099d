package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Firebird's own example, databases without a dialect, and drivers that are missing. */
class OtherDatabasesTest {
    @TempDir
    Path folder;

    @Test
    void firebirdsExampleDatabaseLoadsAndAnswers() throws IOException {
        Sql database = Firebird.fresh();
        Shell shell = Shell.on(
                folder,
                database.url().replace("jdbc:firebird://", "firebird://SYSDBA@").replace("user=SYSDBA&", ""));
        try (InputStream script = new GZIPInputStream(Files.newInputStream(Firebird.EXAMPLE))) {
            shell.write(
                    "employee.sql",
                    new String(script.readAllBytes(), StandardCharsets.UTF_8)
                            .replaceFirst("(?i)create database .*", ""));
        }
        shell.write("scripts.csv", "file\nemployee.sql\n")
                .run("script --in ~/scripts.csv --sql-field file --from-file")
                .exits(0);
        assertThat(shell.run("list").exits(0).out())
                .contains("GET_EMP_PROJ(EMP_NO smallint) -> set of (PROJ_ID char(5))");
        shell.run("call get_emp_proj --query 'SELECT emp_no FROM employee WHERE emp_no = 4'")
                .exits(0)
                .prints("EMP_NO,PROJ_ID\n4,VBASE\n4,MAPDB\n");
        shell.run("call add_emp_proj --in - --rejects ~/bad.csv", "emp_no,proj_id\n999,VBASE\n2,VBASE\n")
                .exits(3)
                .prints("emp_no,proj_id\n2,VBASE\n");
        assertThat(shell.read("bad.csv")).contains("Invalid employee number");
        shell.run("execute \"add_emp_proj(2, 'MAPDB')\"").exits(0);
        assertThat(database.rows("SELECT COUNT(*) FROM employee_project WHERE emp_no = 2"))
                .containsExactly("2");
    }

    @Test
    void onFirebirdARollbackUndoesTheStatementsBeforeIt() {
        Sql database = Firebird.fresh("CREATE TABLE t (n INT)");
        Shell shell = Shell.on(folder, database.url());
        String script = "script --in - --sql 'INSERT INTO t VALUES (-1); ROLLBACK; INSERT INTO t VALUES (:n)'";
        shell.run(script, "n\n1\n2\n").exits(0);
        shell.run(script + " --dry-run", "n\n3\n").exits(2).says("ends the transaction");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1", "2");
    }

    @Test
    void h2WorksThroughTheGenericDialect() {
        String url = "jdbc:h2:" + folder.resolve("h2");
        new Sql(url)
                .run(
                        "CREATE TABLE t (n INT PRIMARY KEY)",
                        "CREATE ALIAS twice AS 'int twice(int n) { if (n == 2) throw new RuntimeException(\"no twos\"); return 2 * n; }'",
                        "CREATE ALIAS put AS 'void put(Connection c, int n) throws SQLException { c.createStatement().execute(\"INSERT INTO t VALUES \" + n); }'",
                        "CREATE ALIAS below AS 'ResultSet below(Connection c, int n) throws SQLException { return c.createStatement().executeQuery(\"SELECT n AS m FROM t WHERE n < \" + n); }'");
        Shell shell = Shell.on(folder, url).write("in.csv", "n\n1\n2\n3\n2\n");
        assertThat(shell.run("list").exits(0).out()).contains("PUBLIC.TWICE(");
        shell.run("call twice --in ~/in.csv --map 1=n --rejects ~/bad.csv")
                .exits(3)
                .prints("n,result\n1,2\n3,6\n");
        shell.run("call put --in ~/in.csv --map 1=n --commit end").exits(1).says("row 4", "23505");
        shell.run("call put --in ~/in.csv --map 1=n --limit 3 --checkpoint a --out ~/out.csv")
                .exits(0);
        shell.run("call below --arg 1=3").exits(0).prints("M\n1\n2\n");
        shell.run("script --in ~/in.csv --sql 'DELETE FROM t WHERE n = :n' --counts deleted")
                .exits(0)
                .prints("n,deleted\n1,1\n2,1\n3,1\n2,0\n");
    }

    @Test
    void sqliteHasNoRoutinesAndRunsScripts() {
        Sql database = new Sql("jdbc:sqlite:" + folder.resolve("lite.db"));
        Shell shell = Shell.on(folder, database.url());
        shell.run("call abs --arg 1=1").exits(2).says("has no stored routines", "callpipe script");
        shell.run("script --sql 'CREATE TABLE t (n INT PRIMARY KEY); CREATE TABLE u (n INT)'")
                .exits(0);
        shell.run(
                        "script --in - --sql 'INSERT INTO u VALUES (:n); INSERT INTO t VALUES (:n)' --rejects ~/bad.csv --commit end --counts inserted",
                        "n\n1\n1\n2\n")
                .exits(3)
                .prints("n,inserted\n1,2\n2,2\n");
        assertThat(database.rows("SELECT n FROM u")).containsExactly("1", "2");
        shell.run("script --query 'SELECT n FROM t' --sql 'SELECT * FROM u WHERE n <= :n' --counts read")
                .exits(0)
                .prints("n,read\n1,1\n2,2\n");
    }

    @ParameterizedTest
    @CsvSource({
        "jdbc:db2://127.0.0.1:1/x:password=hunter2;,com.ibm.db2:jcc",
        "jdbc:exa:127.0.0.1:1,com.exasol:exasol-jdbc",
        "jdbc:duckdb:,org.duckdb:duckdb_jdbc",
        "jdbc:unheard:x,JDBC driver"
    })
    void aMissingDriverIsNamed(String url, String artifact) {
        assertThat(Shell.on(folder, url)
                        .run("list")
                        .exits(2)
                        .says(artifact, "drivers/", "--driver-jar")
                        .err())
                .doesNotContain("hunter2");
    }
}
