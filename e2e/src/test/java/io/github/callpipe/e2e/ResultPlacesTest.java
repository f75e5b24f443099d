package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cursors, columns and marks in the less usual places where they can stand. */
class ResultPlacesTest {
    @TempDir
    Path folder;

    private Shell on(Database fresh) {
        return Shell.on(folder, fresh.url()).write("in.csv", "n\n1\n2\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "RETURNS TABLE (a refcursor, b refcursor) | a := x; b := y; RETURN NEXT; | 'xs':[{'x':1}],'ys':[{'y':'k'}]",
                "RETURNS TABLE (a refcursor) | a := x; RETURN NEXT; a := y; RETURN NEXT; | 'xs':[{'x':1}],'ys':[{'y':'k'}]",
                "RETURNS refcursor[] | RETURN ARRAY[x, y]; | 'xs':[{'x':1}],'ys':[{'y':'k'}]",
                "RETURNS pair | RETURN (x, y)::pair; | 'xs':[{'x':1}],'ys':[{'y':'k'}]",
                "RETURNS SETOF pair | RETURN NEXT (NULL, y)::pair; | 'xs':[],'ys':[{'y':'k'}]",
                "RETURNS TABLE (tag text, c refcursor) | tag := 'a'; c := x; RETURN NEXT; tag := 'b'; c := NULL; RETURN NEXT; | 'xs':[{'tag':'a','x':1}],'ys':[{'tag':'b'}]"
            })
    void eachCursorIsAResultSet(String returns, String body, String expected) {
        on(Database.fresh(
                        Engine.POSTGRESQL,
                        "CREATE TYPE pair AS (a refcursor, b refcursor)",
                        "CREATE FUNCTION f(n int) " + returns
                                + " LANGUAGE plpgsql AS $$ DECLARE x refcursor; y refcursor; BEGIN OPEN x FOR SELECT 1 AS x; OPEN y FOR SELECT 'k' AS y; "
                                + body + " END $$"))
                .run("call f --in ~/in.csv --nest xs,ys --format jsonl")
                .exits(0)
                .prints(("{'n':'1'," + expected + "}\n{'n':'2'," + expected + "}\n").replace('\'', '"'));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --batch 1", " --parallel 2"})
    void aColumnThatAppearsLateIsTakenByJsonAndFailsItsRowElsewhere(String options) {
        Shell shell = on(
                Database.fresh(
                        Engine.MARIADB,
                        "CREATE PROCEDURE report(n int, OUT k int) BEGIN SET k = n; IF n = 1 THEN SELECT 'too few'; ELSE SELECT 7 AS id, 8 AS k; END IF; END"));
        shell.run("call report --in ~/in.csv --format jsonl" + options)
                .exits(0)
                .prints("{'n':'1','too few':'too few','k':1}\n{'n':'2','too few':null,'k':2,'id':7,'k_1':8}\n"
                        .replace('\'', '"'));
        shell.run("call report --in ~/in.csv" + options)
                .exits(1)
                .says("row 2", "--field 'too few' --field id --field k");
        shell.run("call report --in ~/in.csv --field 'too few' --field id --field k" + options)
                .exits(0)
                .prints("n,too few,id,k,k_1\n1,too few,,,1\n2,,7,8,2\n");
    }

    @Test
    void anEmptyArrayIsNoResult() {
        Shell shell = on(Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION upto(n int) RETURNS int[] LANGUAGE sql RETURN ARRAY(SELECT generate_series(2, n))"));
        shell.run("call upto --in ~/in.csv --unnest --no-result-out ~/none.csv")
                .exits(0)
                .prints("n,result\n2,2\n");
        assertThat(shell.read("none.csv")).isEqualTo("n\n1\n");
    }

    @ParameterizedTest
    @EnumSource
    void aFieldCanBeACount(Engine engine) {
        Shell shell = on(Database.fresh(engine, "CREATE TABLE t (n int)", "INSERT INTO t VALUES (1), (2), (3)"))
                .write(
                        "job.yaml",
                        "{in: in.csv, steps: [{script: , sql: 'SELECT n FROM t LIMIT :n OFFSET :n', counts: [read]}]}");
        shell.run("check ~/job.yaml").exits(0);
        shell.run("run ~/job.yaml").exits(0).prints("n,read\n1,1\n2,1\n");
        shell.write("in.csv", "n\n1; DROP TABLE t\n")
                .run("run ~/job.yaml --delimiter ,")
                .exits(1)
                .says(":n", "is not a number");
    }

    @Test
    void aFieldInsideADoBlockIsAValueToCheckAndToTheRun() {
        Database database = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE t (s text)");
        String job =
                "{rows: [{s: \"$$; '\\\\\"}], steps: [{script: , sql: 'DO $$ BEGIN INSERT INTO t VALUES (:s); END $$'}]}";
        Shell shell = on(database).write("job.yaml", job);
        shell.run("check ~/job.yaml").exits(0);
        shell.run("run ~/job.yaml").exits(0);
        assertThat(database.rows("SELECT s FROM t")).containsExactly("$$; '\\");
        shell.write("job.yaml", job.replace(":s)", ":other)"));
        shell.run("check ~/job.yaml").exits(2);
        shell.run("run ~/job.yaml").exits(2).says(":other");
    }

    @ParameterizedTest
    @CsvSource({
        "VARCHAR(3),abcd,3 characters",
        "CHAR(3),😀😀,3 characters",
        "CLOB(3),abcd,3 characters",
        "VARBINARY(1),\\x0102,1 byte",
        "BLOB(1),\\x0102,1 byte",
        "short,abcd,3 characters"
    })
    void hsqldbNamesTheParameterAndItsSize(String type, String value, String size) {
        String url = "jdbc:hsqldb:mem:" + UUID.randomUUID();
        new Sql(url)
                .run("CREATE DOMAIN short AS VARCHAR(3)", "CREATE FUNCTION f(given " + type + ") RETURNS int RETURN 1");
        Shell.on(folder, url).run("call f --arg given=" + value).exits(1).says("parameter GIVEN", size);
    }
}
