package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.Sql;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A {@code :field} is read as an argument would be, on every database. */
class FieldTypesTest {
    private static final String GERMAN = "ref;due;amount;qty\nR1;03.04.2025;1.200,50;1.200\n";

    @TempDir
    Path folder;

    private Sql database;
    private Shell shell;

    enum On {
        POSTGRESQL,
        MARIADB,
        FIREBIRD
    }

    private void begin(On on) {
        String table = "CREATE TABLE t (ref varchar(20), due date, amount decimal(10,2), qty int)";
        database = on == On.FIREBIRD
                ? Firebird.fresh(table)
                : new Sql(Database.fresh(Engine.valueOf(on.name()), table).jdbcUrl());
        shell = Shell.on(folder, database.url());
    }

    private Shell.Result run(String sql, String input, String flags) {
        return shell.write("in.csv", input).run("script --in ~/in.csv --no-checkpoint --sql \"" + sql + "\" " + flags);
    }

    private List<String> stored() {
        return database.rows("SELECT ref, due, amount, qty FROM t");
    }

    @ParameterizedTest
    @EnumSource
    void aStoredFieldIsReadAsItsColumn(On on) {
        begin(on);
        for (String sql : List.of(
                "INSERT INTO t VALUES (:ref, :due, :amount, :qty)",
                "INSERT INTO t (qty, amount, due, ref) VALUES (:qty, (:amount), COALESCE(:due, CURRENT_DATE), :ref)",
                "INSERT INTO t (ref) VALUES (:ref); UPDATE t SET due = :due, amount = :amount, qty = :qty WHERE ref = :ref",
                "INSERT INTO t SELECT :ref, :due, :amount, :qty" + (on == On.FIREBIRD ? " FROM RDB$DATABASE" : ""))) {
            run(sql, GERMAN, "").exits(1).says("row 1 (line 2)", ":qty", "--locale");
            assertThat(stored()).as(sql).isEmpty();
            run(sql, GERMAN + "R2;04.04.2025;0;0\n", "--locale de").exits(0);
            assertThat(stored())
                    .as(sql)
                    .containsExactlyInAnyOrder("R1|2025-04-03|1200.50|1200", "R2|2025-04-04|0.00|0");
            run("DELETE FROM t", "n\n1\n", "").exits(0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void noValueIsRoundedOrGuessed(On on) {
        begin(on);
        String insert = "INSERT INTO t VALUES (:ref, :due, :amount, :qty)";
        String rows =
                "ref,due,amount,qty\na,03/04/2025,1,1\nb,2025-01-01 10:00,1,1\nc,,0.005,1\nd,,1,1.5\n1.5,28/04/2025,\"(2,5)\", \n";
        run(insert, rows, "--rejects ~/bad.csv").exits(3);
        assertThat(shell.read("bad.csv"))
                .contains("day or the month first", "time of day", "2 decimal places", "not a whole number");
        assertThat(database.rows("SELECT ref, due, amount FROM t WHERE qty IS NULL"))
                .containsExactly("1.5|2025-04-28|-2.50");
        shell.write("in.jsonl", "{\"qty\": 1.5}\n")
                .run("script --in ~/in.jsonl --sql 'INSERT INTO t (qty) VALUES (:qty)'")
                .exits(1)
                .says("not a whole number");
    }

    @ParameterizedTest
    @EnumSource
    void aComparedFieldIsReadAsWhatItIsComparedWith(On on) {
        begin(on);
        run("INSERT INTO t VALUES (:ref, :due, :amount, :qty)", GERMAN, "--locale de")
                .exits(0);
        for (String condition : List.of(
                "due = :due",
                ":due = x.due",
                "due BETWEEN :due AND :due",
                "due IN (:due)",
                "due = CAST(:due AS DATE)",
                "amount >= :amount AND qty = :qty",
                "amount = :amount * 1.00")) {
            run("SELECT 1 FROM t x WHERE " + condition, GERMAN, "--locale de --counts read")
                    .exits(0)
                    .prints("ref,due,amount,qty,read\nR1,03.04.2025,\"1.200,50\",1.200,1\n");
        }
        for (String day : List.of("DATE '2025-04-03'", "'2025-04-03'")) {
            run("DELETE FROM t WHERE 1 = 0", GERMAN, "--fail-if \":due = " + day + "\"")
                    .exits(1)
                    .says("is true");
        }
    }

    @Test
    void onlyAnOrderOfDayAndMonthThatWasSetForTheDatabaseSettlesADate(@TempDir Path home) {
        Database dated = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE days (d date)");
        Shell own = Shell.on(home, dated.url());
        String line = "script --in - --sql 'INSERT INTO days VALUES (:d)'";
        dated.run("ALTER DATABASE " + dated.name() + " SET datestyle = ISO, MDY");
        own.run(line, "d\n01/02/2024\n").exits(1).says("--date-format");
        dated.run("ALTER DATABASE " + dated.name() + " SET datestyle = ISO, DMY");
        own.run(line, "d\n01/02/2024\n12/25/2024\n").exits(1).says("row 2");
        own.run(line + " --locale en-US", "d\n01/02/2024\n").exits(0);
        assertThat(dated.rows("SELECT d FROM days ORDER BY d")).containsExactly("2024-01-02", "2024-02-01");
    }

    @Test
    void onMariaDbARoutinesParametersTellTheTypes() {
        begin(On.MARIADB);
        database.run("CREATE PROCEDURE put(d date, q int) INSERT INTO t (due, qty) VALUES (d, q)");
        run("CALL put(:due, :qty)", GERMAN, "--locale de").exits(0);
        run("INSERT INTO t SET due = :due, qty = :qty ON DUPLICATE KEY UPDATE qty = qty + :qty", GERMAN, "--locale de")
                .exits(0);
        assertThat(database.rows("SELECT due, qty FROM t")).containsExactly("2025-04-03|1200", "2025-04-03|1200");
    }

    @Test
    void whereNothingShowsATypeOnlyPlainValuesPass() {
        begin(On.MARIADB);
        String sql = "SET @v = :v; INSERT INTO t (ref) VALUES (@v)";
        run(
                        sql,
                        "v;n\n03.04.25;1\n1.200;1\n1,5;1\n5 Mar 2025;1\n2025-04-03;1\n007;1\n1.5;1\nroom 5;1\n",
                        "--rejects ~/bad.csv")
                .exits(3);
        assertThat(shell.wholeLines("bad.csv").subList(1, 5)).allMatch(line -> line.contains("CAST(:v AS DATE)"));
        run("SET @v = CAST(:v AS CHAR); INSERT INTO t (ref) VALUES (CONCAT(@v, :v))", "v\n03.04.25\n", "--header-row 1")
                .exits(0);
        assertThat(database.rows("SELECT ref FROM t"))
                .containsExactly("2025-04-03", "007", "1.5", "room 5", "03.04.2503.04.25");
    }

    @Test
    void onPostgresqlTypesAreFoundAlsoWhereTheServerTellsNone() {
        begin(On.POSTGRESQL);
        for (String sql : List.of(
                "DO 'BEGIN INSERT INTO t (due) VALUES (:due); END'",
                "INSERT INTO t (due) VALUES (NULLIF(:due, '')::date)",
                "INSERT INTO t (due) SELECT date_smaller(:due, 'infinity') WHERE :ref IS NOT NULL",
                "INSERT INTO t (due) VALUES ((CASE WHEN :due = '' THEN NULL ELSE :due END)::date)",
                "INSERT INTO t (due) VALUES (to_date(:due, 'DD.MM.YYYY'))")) {
            run(sql, GERMAN, "").exits(0);
        }
        assertThat(database.rows("SELECT due, count(*) FROM t GROUP BY 1")).containsExactly("2025-04-03|5");
        run("WITH v AS (SELECT :due AS due) INSERT INTO t (due) SELECT due::date FROM v", GERMAN, "")
                .exits(1)
                .says("CAST(:due AS DATE)");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void anEarlierStepsResultIsReadLikewise(On on) {
        begin(on);
        shell.write("job.yaml", """
                steps:
                  - select: SELECT CONCAT(:day, '.04.2025') AS due, CAST(:day AS DECIMAL(10,1)) / 2 AS half
                  - script:
                    sql: INSERT INTO t (due, qty) VALUES (:due, :half)
                """);
        shell.write("in.csv", "day\n2\n3\n4\n")
                .run("run ~/job.yaml --in ~/in.csv --rejects ~/bad.csv")
                .exits(3);
        assertThat(database.rows("SELECT due, qty FROM t")).containsExactly("2025-04-02|1", "2025-04-04|2");
    }

    @Test
    void twoColumnsOfOneNameAreNeverChosenBetween() {
        begin(On.POSTGRESQL);
        database.run("CREATE PROCEDURE pay(amount numeric) LANGUAGE sql AS 'INSERT INTO t (amount) VALUES (amount)'");
        for (String header : List.of("Amount,Amount", "amount,AMOUNT")) {
            run("INSERT INTO t (amount) VALUES (:amount)", header + "\n100,119\n", "")
                    .exits(2)
                    .says("two columns");
            shell.run("call pay --in ~/in.csv").exits(2).says("two columns", "--map");
        }
        shell.write("in.csv", "Amount,Amount\n100,119\n");
        shell.run("call pay --in ~/in.csv --map amount=Amount").exits(0);
        shell.run("call pay --in ~/in.csv --map amount=Amount_1").exits(0);
        assertThat(database.rows("SELECT amount FROM t")).containsExactly("100.00", "119.00");
    }

    @Test
    void aDecimalCommaCountsAnywhereInItsOwnColumnOfItsOwnFile() {
        begin(On.POSTGRESQL);
        String points = "1.200,x\n".repeat(300);
        shell.write("a.csv", "a,b\n" + points + "1.5,\"2,5\"\n")
                .write("b.csv", "a,b\n" + points + "\"1.200,50 €\",x\n");
        String insert = "script --no-checkpoint --sql 'INSERT INTO t (amount) VALUES (:a)' --in ~/a.csv";
        shell.run(insert).exits(0);
        shell.run(insert + " --in ~/b.csv").exits(1).says("row 1 of b.csv (line 2)", "--locale");
        assertThat(database.rows("SELECT max(amount), count(*) FROM t")).containsExactly("1.50|602");
        shell.write("c.csv", "amount;n\n1.200;1\n");
        String other = Database.fresh(Engine.MARIADB, "CREATE TABLE u (amount decimal(10,3))")
                .url();
        shell.run("script --sql 'SELECT 1' --in ~/c.csv --out-table u --out-db '" + other + "'")
                .exits(1)
                .says("--locale");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void aColumnGivesItsTypeOnlyToAValueThatGoesIntoIt(On on) {
        begin(on);
        database.run(
                "INSERT INTO t VALUES ('a', '2025-01-01', 0, 0)",
                "CREATE TABLE u (amount decimal(20,5), flag boolean, since date)",
                "INSERT INTO u VALUES (0, false, '2024-01-01')");
        String row = "mail,days,amount\nann@example.org,30,0.005\n";
        for (String sql : List.of(
                "UPDATE u SET flag = :mail IS NOT NULL",
                "UPDATE u SET flag = :mail = 'x'",
                "UPDATE u SET flag = :mail IN ('ann@example.org') WHERE EXISTS (SELECT 1 FROM t WHERE due - since > :days)")) {
            run(sql, row, "--counts updated").exits(0).prints("mail,days,amount,updated\nann@example.org,30,0.005,1\n");
        }
        for (String sql : List.of(
                "UPDATE t SET qty = CASE WHEN qty > 0 THEN 1 ELSE 2 END, amount = :amount",
                "UPDATE t SET amount = CASE WHEN qty = 0 THEN :amount ELSE amount END",
                "UPDATE t SET amount = :amount WHERE EXISTS (SELECT 1 FROM u)",
                "INSERT INTO t (amount) VALUES (COALESCE(:amount, 0.0))")) {
            run(sql, row, "").exits(1).says("would be rounded");
        }
    }
}
