package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Values in both directions, under each setting that changes how PostgreSQL reads or prints them. */
class PostgresSettingsTest {
    private static final String COLUMNS =
            "d date, ts timestamp, tz timestamptz, r real, f float8, b bytea, m money, s text, a text[], ds date[], i interval";
    private static final String NAMES = COLUMNS.replaceAll(" [^ ,]+(?=,|$)", "");
    private static final String ROW =
            "{'d':'2024-02-01','ts':'2024-02-01T03:04:05.678','tz':'2024-02-01T03:04:05Z','r':51.50735,'f':0.30000000000000004,"
                    + "'b':'\\\\x005cff','m':1234.56,'s':'a\\\\b é€😀','a':['NULL',null],'ds':['2024-02-01'],'i':'00:00:00'}\n";

    @TempDir
    Path folder;

    static Stream<Arguments> settings() {
        return Stream.of(
                        "DateStyle = 'ISO, DMY'",
                        "DateStyle = 'German, DMY'",
                        "DateStyle = 'SQL, MDY'",
                        "DateStyle = 'Postgres, DMY'",
                        "extra_float_digits = '0'",
                        "extra_float_digits = '-9'",
                        "bytea_output = 'escape'",
                        "standard_conforming_strings = 'off'",
                        "backslash_quote = 'off'",
                        "array_nulls = 'off'",
                        "IntervalStyle = 'postgres'",
                        "TimeZone = 'Asia/Kathmandu'",
                        "timezone_abbreviations = 'India'",
                        "lc_monetary = 'C.UTF-8'",
                        "quote_all_identifiers = 'on'",
                        "xmlbinary = 'hex'")
                .flatMap(setting ->
                        Stream.of("database", "role", "SET LOCAL", "SET").map(place -> Arguments.of(setting, place)));
    }

    private static Database shared;

    @BeforeAll
    static void makeRoutines() {
        shared = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (" + COLUMNS + ")",
                "CREATE FUNCTION put(" + COLUMNS + ") RETURNS t LANGUAGE plpgsql AS $$ DECLARE made t := ROW(" + NAMES
                        + "); BEGIN INSERT INTO t SELECT made.*; PERFORM meddle(); RETURN made; END $$",
                "CREATE PROCEDURE outs(" + COLUMNS.replaceAll("(^|, )", "$1INOUT ")
                        + ") LANGUAGE plpgsql AS $$ BEGIN PERFORM meddle(); END $$",
                "CREATE FUNCTION listed(" + COLUMNS
                        + ") RETURNS SETOF t LANGUAGE plpgsql AS $$ BEGIN PERFORM meddle(); RETURN QUERY SELECT "
                        + NAMES + "; END $$",
                "CREATE FUNCTION opened(" + COLUMNS
                        + ", OUT c refcursor) LANGUAGE plpgsql AS $$ BEGIN PERFORM meddle(); OPEN c FOR SELECT " + NAMES
                        + "; END $$",
                "CREATE FUNCTION shown(name text) RETURNS text LANGUAGE sql RETURN current_setting(name)");
    }

    @ParameterizedTest
    @MethodSource("settings")
    void everyValueComesBackAsItWent(String setting, String place) {
        String name = setting.replaceFirst(" .*", "");
        String database = "ALTER DATABASE " + shared.name();
        String role = "ALTER ROLE postgres IN DATABASE " + shared.name();
        shared.run(
                database + " RESET ALL",
                role + " RESET ALL",
                "TRUNCATE t",
                "CREATE OR REPLACE FUNCTION meddle() RETURNS void LANGUAGE plpgsql AS $$ BEGIN "
                        + (place.startsWith("SET") ? place + " " + setting + ";" : "") + " END $$",
                place.startsWith("SET") ? "" : (place.equals("role") ? role : database) + " SET " + setting);
        String row = ROW.replace('\'', '"');
        Shell shell = Shell.on(folder, shared.url()).write("in.jsonl", row.repeat(3));
        for (String routine : List.of("put", "outs", "listed", "opened")) {
            String expected = routine.equals("outs")
                    ? row
                    : row.replace("}\n", ",") + row.substring(1).replaceAll("\"(\\w+)\":(?=[\"\\[\\d])", "\"$1_1\":");
            // Two rows go in a batch and one alone, and each meets what the one before has set.
            shell.run("call " + routine + " --in ~/in.jsonl --format jsonl --batch 2 --commit end")
                    .exits(0)
                    .prints(expected.repeat(3));
        }
        shell.run("script --sql '' --counts '' --format jsonl --query 'SELECT DISTINCT * FROM t'")
                .exits(0)
                .prints(row);
        if (!place.startsWith("SET") && !name.equals("array_nulls")) {
            shell.run("call shown --format jsonl --arg name=" + name)
                    .exits(0)
                    .prints("{\"result\":\"" + setting.replaceAll(".*= '|'", "") + "\"}\n");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "ALTER DATABASE %s SET datestyle = ISO, DMY | '' | 2024-02-01",
                "ALTER DATABASE %s SET datestyle = German | '' | 01.02.2024",
                "'' | SET datestyle = SQL, DMY | 01/02/2024"
            })
    void aScriptReadsAndPrintsDatesAsPsqlWould(String setup, String hook, String printed) {
        Database database = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE t (d date, s text)");
        database.run(setup.formatted(database.name()));
        Shell shell = Shell.on(folder, database.url())
                .write(
                        "job.yaml",
                        "{rows: [{d: 01/02/2024}, {d: 01/02/2024}], hooks: {after-open: '" + hook
                                + "'}, steps: [{script: , sql: 'INSERT INTO t VALUES (:d::text::date, :d::text::date::text)'}]}");
        shell.run("run ~/job.yaml").exits(0);
        shell.run("run ~/job.yaml --batch 1")
                .exits(0)
                .prints("d,inserted,updated,deleted,read\n" + "01/02/2024,1,0,0,0\n".repeat(2));
        assertThat(database.rows("SELECT d, s FROM t")).hasSize(4).containsOnly("2024-02-01|" + printed);
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "postgres_verbose", "sql_standard", "iso_8601"})
    void anIntervalIsPrintedInTheDatabasesStyleAndReadsBackTheSame(String style) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION given() RETURNS interval LANGUAGE sql RETURN make_interval(-1, 0, 0, 3, -4, 0, -6.789)",
                "CREATE FUNCTION same(result interval) RETURNS boolean LANGUAGE sql RETURN result::text = given()::text");
        database.run("ALTER DATABASE " + database.name() + " SET intervalstyle = " + style);
        Shell shell = Shell.on(folder, database.url());
        String printed = shell.run("call given")
                .exits(0)
                .prints("result\n" + database.value("SELECT given()::text") + "\n")
                .out();
        assertThat(shell.run("call same --in -", printed).exits(0).out()).endsWith(",true\n");
    }

    @Test
    void theQueryForManyCallsKeepsDigitsAndShowsTheRoutineItsStyle() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION f(n int, OUT r real, OUT d date, OUT s text) LANGUAGE plpgsql AS $$ BEGIN r := 51.50735; d := '2024-02-01'; s := d; END $$");
        database.run(
                "ALTER DATABASE " + database.name() + " SET datestyle = German",
                "ALTER DATABASE " + database.name() + " SET extra_float_digits = 0");
        assertThat(Shell.on(folder, database.url())
                        .run("call f --in - --batch 10", Shell.numbers(50))
                        .exits(0)
                        .out()
                        .lines()
                        .skip(1))
                .hasSize(50)
                .allMatch(line -> line.endsWith(",51.50735,2024-02-01,01.02.2024"));
    }

    @Test
    void aScriptsDateStyleGoesWithItsRollbackAndItsReset() {
        Database database = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE t (n serial, s text)");
        database.run("ALTER DATABASE " + database.name() + " SET datestyle = ISO, DMY");
        String store = "INSERT INTO t (s) VALUES ('01/02/2024'::date)";
        Shell.on(folder, database.url())
                .run(
                        "script --in - --delimiter | --sql-field sql --rejects ~/bad.csv",
                        String.join(
                                "\n",
                                "sql",
                                "SET DateStyle = German; SELECT 1 / 0",
                                store,
                                "SET DateStyle = German",
                                "CREATE TABLE made AS SELECT '01/02/2024'::date::text AS s",
                                store,
                                "RESET DateStyle",
                                store))
                .exits(3);
        assertThat(database.rows("SELECT s FROM t ORDER BY n"))
                .containsExactly("2024-02-01", "01.02.2024", "2024-02-01");
        assertThat(database.rows("SELECT s FROM made")).containsExactly("01.02.2024");
    }
}
