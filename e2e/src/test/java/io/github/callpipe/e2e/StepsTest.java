package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Selects, conditions and filled composites, and the one loop that a whole job becomes. */
class StepsTest {
    private static final Pattern ROUND_TRIPS = Pattern.compile("(\\d+) round trip");

    @TempDir
    Path folder;

    private Shell shell(Database database, String input) {
        return Shell.on(folder, database.url()).write("in.csv", input);
    }

    private static int roundTrips(Shell.Result result) {
        return Integer.parseInt(ROUND_TRIPS
                .matcher(result.err())
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }

    @ParameterizedTest
    @EnumSource
    void everyKindOfPartSharesTheRoundTripAndKeepsItsPlace(Engine engine) {
        Database database = Shell.puts(engine)
                .run(
                        "CREATE TABLE log (id " + engine.pick("serial", "int AUTO_INCREMENT PRIMARY KEY")
                                + ", what varchar(20))",
                        "CREATE TABLE done (n int, part int, logged int)");
        Shell.Result result = shell(database, Shell.numbers(600))
                .write("job.yaml", """
            hooks:
              before-iteration: INSERT INTO log (what) SELECT CONCAT('stored ', COUNT(*)) FROM done
              after-iteration: INSERT INTO log (what) VALUES ('end')
            steps:
              - call: put
                fail-if: ":twice = 10"
              - select: SELECT :twice AS part UNION ALL SELECT :twice + 1 ORDER BY 1
                when: ":n <> 2"
              - script:
                sql: INSERT INTO log (what) VALUES (CONCAT('part ', :part))
                when: ":part IS NOT NULL"
                counts: {inserted: logged}
            """)
                .run("run ~/job.yaml --in ~/in.csv --out-table done --rejects ~/bad.csv")
                .exits(3)
                .says("7 rejected");
        assertThat(roundTrips(result)).isLessThan(300);
        assertThat(database.rows("SELECT what FROM log ORDER BY id LIMIT 11"))
                .containsExactly(
                        "stored 0",
                        "part 2",
                        "part 3",
                        "end",
                        "stored 2",
                        "end",
                        "stored 3",
                        "part 6",
                        "part 7",
                        "end",
                        "stored 5");
        assertThat(database.rows(
                        "SELECT n, COALESCE(part, -1), COALESCE(logged, -1) FROM done WHERE n < 4 ORDER BY 1, 2"))
                .containsExactly("1|2|1", "1|3|1", "2|-1|-1", "3|6|1", "3|7|1");
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("593");
        assertThat(new Shell(folder, Map.of()).read("bad.csv"))
                .contains(
                        "5,5,45Z01,\"step put, fail-if: :twice = 10 is true, as twice is 10\"",
                        "100,100,45000,step put: no hundreds");
    }

    @ParameterizedTest
    @EnumSource
    void aBadValueFailsItsRowOnlyIfItsStepRuns(Engine engine) {
        Database database = Shell.puts(engine);
        Shell shell = shell(database, "n,kind\n1,a\nnone,b\nnone,a\n4,a\n");
        shell.run("call put --in ~/in.csv --when \":kind = 'a'\" --rejects ~/bad.csv")
                .exits(3)
                .prints("n,kind,twice\n1,a,2\nnone,b,\n4,a,8\n");
        assertThat(shell.read("bad.csv")).contains("none,a,3,22018");
    }

    @ParameterizedTest
    @EnumSource
    void aResultThatDoesNotFitTheNextStepIsNotRounded(Engine engine) {
        Database database = Shell.puts(engine)
                .run(engine.pick(
                        "CREATE FUNCTION half(k int) RETURNS numeric LANGUAGE sql RETURN round(k / 2.0, 1)",
                        "CREATE FUNCTION half(k int) RETURNS decimal(9,1) RETURN k / 2"));
        Shell shell =
                shell(database, "k\n2\n3\n4\n").write("job.yaml", "steps: [{call: half, result: n}, {call: put}]");
        shell.run("run ~/job.yaml --in ~/in.csv --rejects ~/bad.csv").exits(3).prints("k,n,twice\n2,1.0,2\n4,2.0,4\n");
        assertThat(shell.read("bad.csv")).contains("step put: parameter n", "'1.5' is not a whole number");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1", "2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"POSTGRESQL", "MARIADB", "demo"})
    void aFieldBesideANumberIsANumber(String server) {
        Shell shell = Shell.on(
                        folder,
                        server.equals("demo")
                                ? server
                                : Database.fresh(Engine.valueOf(server)).url())
                .write("in.csv", "qty;code\n10;10\n9;9\n9,5;O'Neil\n;1\n")
                .write("in.jsonl", "{\"qty\": \"10\"}\n{\"qty\": 2}\n");
        String select = "select 'SELECT COUNT(*) - COUNT(*) AS hit FROM information_schema.schemata'";
        assertThat(shell.run(select + " --in ~/in.csv --when ':qty > 9'")
                        .exits(0)
                        .out()
                        .lines()
                        .skip(1))
                .containsExactly("10,10,0", "9,9,", "\"9,5\",O'Neil,0", ",1,");
        assertThat(shell.run(select + " --in ~/in.csv --when \":code < '2'\"")
                        .exits(0)
                        .out()
                        .lines()
                        .skip(1)
                        .limit(2))
                .containsExactly("10,10,0", "9,9,");
        assertThat(shell.run(select + " --in ~/in.jsonl --when ':qty * :qty > 9'")
                        .exits(0)
                        .out()
                        .lines()
                        .skip(1))
                .containsExactly("10,0", "2,");
        shell.run(select + " --in ~/in.csv --when ':code > 9'")
                .exits(1)
                .says("row 3", ":code: 'O'Neil' is not a number");
    }

    @ParameterizedTest
    @EnumSource
    void aSelectGivesItsRowsAsARoutineDoes(Engine engine) {
        Database database = Database.fresh(
                engine,
                "CREATE TABLE item (k int, name varchar(9))",
                "INSERT INTO item VALUES (1, 'a'), (1, 'b'), (3, 'c')");
        Shell shell = shell(database, "k\n1\n2\n3\n");
        String select = "select 'SELECT name, k FROM item WHERE k = :k ORDER BY name DESC' --in ~/in.csv";
        shell.run(select + " --no-result-out ~/none.csv").exits(0).prints("k,name,k_1\n1,b,1\n1,a,1\n3,c,3\n");
        assertThat(shell.read("none.csv")).isEqualTo("k\n2\n");
        shell.run(select + " --keep-empty --field name").exits(0).prints("k,name\n1,b\n1,a\n2,\n3,c\n");
        shell.run(select + " --nest items --field name --format jsonl --from-row 2")
                .exits(0)
                .prints("{\"k\":\"2\",\"items\":[]}\n{\"k\":\"3\",\"items\":[{\"name\":\"c\"}]}\n");
        shell.run("select 'DELETE FROM item WHERE k = :k RETURNING name' --in ~/in.csv --from-row 2")
                .exits(0)
                .prints("k,name\n3,c\n");
        shell.run("select \"INSERT INTO item VALUES (:k, 'new') RETURNING k + 1 AS later\" --in ~/in.csv --dry-run")
                .exits(0)
                .prints("k,later\n1,2\n2,3\n3,4\n");
        assertThat(database.value("SELECT COUNT(*) FROM item")).isEqualTo("2");
        shell.write("in.jsonl", "{\"k\": 1}\n{\"k\": 2.5}\n")
                .run("select 'SELECT :k + 1 AS later, :k AS same' --in ~/in.jsonl --format jsonl")
                .exits(0)
                .prints("{\"k\":1,\"later\":2,\"same\":1}\n{\"k\":2.5,\"later\":3.5,\"same\":2.5}\n");
    }

    @ParameterizedTest
    @EnumSource
    void aResultTooLargeForTheLoopIsReadAlone(Engine engine) {
        String rows = engine.pick(
                "SELECT g AS k, repeat('x', 200) AS pad FROM generate_series(1, :n) g",
                "SELECT seq AS k, REPEAT('x', 200) AS pad FROM seq_1_to_50000 WHERE seq <= :n");
        shell(Database.fresh(engine), "n\n2\n50000\n3\n")
                .run("select \"" + rows + "\" --in ~/in.csv --out ~/out.csv")
                .exits(0)
                .says("50,005 written");
    }

    @ParameterizedTest
    @EnumSource
    void aFaultIsFoundBeforeAnyRowRunsAndNamesItsStep(Engine engine) {
        Database database = Shell.puts(engine);
        Map<String, String> faults = Map.of(
                "call: put, when: ':m > 1'", ":m names no field",
                "call: put, when: 'n > 1'", "with a colon, as :n",
                "call: put, fail-if: ':n >'", "The database refuses the --fail-if condition",
                "call: put, when: '1 = 1) OR (1 = 1'", "takes one condition",
                "call: put, when: '1 = 1; DELETE FROM t'", "takes one condition",
                "call: put, map: {n.zip: n}", "n is not a composite",
                "call: put, map: {n: '*'}", "the whole row goes only to JSON",
                "select: 'SELECT missing FROM t'", "The database refuses the statement",
                "select: 'DELETE FROM t'", "a statement that returns rows",
                "fields: {drop: n}, when: ':n > 1'", "takes no --when");
        faults.forEach((step, words) -> {
            Shell shell = shell(database, "n\n1\n")
                    .write("job.yaml", "in: in.csv\nsteps:\n- call: put\n- {name: second, " + step + "}");
            shell.run("run ~/job.yaml").exits(2).says("Step second", words);
            shell.run("check ~/job.yaml").exits(2).says("line 4: Step second", words.replace("--", ""));
        });
        assertThat(database.rows("SELECT * FROM t")).isEmpty();
    }

    @Test
    void aNoteNamesTheStepThatPreventsTheLoop() {
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "CREATE FUNCTION open(n int) RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor; BEGIN OPEN c FOR SELECT n AS m; RETURN c; END $$");
        shell(database, "n\n1\n2\n")
                .write("job.yaml", "steps: [{call: put}, {call: open, name: lines, fail-if: ':twice > 2'}]")
                .run("run ~/job.yaml --in ~/in.csv --rejects ~/bad.csv")
                .exits(3)
                .says("one at a time", "step lines", "cursor")
                .prints("n,twice,m\n1,2,1\n");
    }

    @Test
    void aStepThatIsSkippedLeavesTheFieldOfAnInOutParameter() {
        Shell.on(folder, "demo")
                .write("in.csv", "qty\n4\n12\n")
                .run("call shop.round_up --arg pack=10 --in ~/in.csv --when ':qty > 9' --format jsonl")
                .exits(0)
                .prints("{\"qty\":4}\n{\"qty\":20}\n");
    }

    @Test
    void aStatusInAResultSetNeedsItsColumnNamed() {
        Database database = Database.fresh(Engine.MARIADB, "CREATE PROCEDURE try(n int) SELECT 1 - n AS status");
        Shell shell = shell(database, "n\n1\n2\n");
        shell.run("call try --in ~/in.csv --fail-if ':status < 0'").exits(2).says("--field");
        shell.run("call try --in ~/in.csv --fail-if ':status < 0' --field status")
                .exits(1)
                .says("row 2", "status is -1", "45Z01")
                .prints("n,status\n1,0\n");
    }

    @Test
    void fieldsFillACompositeAtAnyDepth() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TYPE place AS (zip int, town text)",
                "CREATE TYPE person AS (name text, home place, age int)",
                "CREATE FUNCTION show(p person) RETURNS text LANGUAGE sql RETURN p::text",
                "CREATE FUNCTION keep(doc jsonb) RETURNS text LANGUAGE sql RETURN doc ->> 'Town'",
                "CREATE FUNCTION pick(p person) RETURNS text LANGUAGE sql RETURN 'composite'",
                "CREATE FUNCTION pick(name text) RETURNS text LANGUAGE sql RETURN 'plain'");
        Shell shell = shell(database, "name,postcode,Town\nAnn,7,Ulm\n");
        assertThat(shell.run("call show --in ~/in.csv --map p.home.zip=postcode --arg p.age=30 --format jsonl")
                        .exits(0)
                        .out())
                .contains("(Ann,\\\"(7,Ulm)\\\",30)");
        shell.run("call show --in ~/in.csv").exits(0).says("no field matches zip", "no field matches age");
        shell.run("call show --in ~/in.csv --map p.home.zip=name")
                .exits(1)
                .says("attribute home: attribute zip: 'Ann' is not a number");
        shell.run("call show --in ~/in.csv --map p.house=name").exits(2).says("p has the attributes name, home, age");
        assertThat(shell.run("call keep --in ~/in.csv --map doc=*").exits(0).out())
                .endsWith(",Ulm,Ulm\n");
        assertThat(shell.run("call pick --in ~/in.csv").exits(0).out()).endsWith(",plain\n");
    }
}
