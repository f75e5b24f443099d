package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Neighbouring rows that are one row to the steps. */
class GroupsTest {
    private static final String BOOK = "call book --per id --in ~/in.csv";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    @BeforeEach
    void start() {
        database = orders(Engine.POSTGRESQL)
                .run(
                        "CREATE FUNCTION book(id int, day date DEFAULT NULL, qty int[] DEFAULT NULL) RETURNS int LANGUAGE sql AS 'INSERT INTO t SELECT id, unnest(qty); SELECT cardinality(qty)'");
        shell = Shell.on(folder, database.url());
    }

    /** Its procedure store takes an order's lines as JSON. A quantity of 0 fails it. */
    static Database orders(Engine engine) {
        return Database.fresh(
                engine,
                "CREATE TABLE t (id int, qty int CHECK (qty > 0))",
                engine.pick(
                        "CREATE PROCEDURE store(id int, doc json, OUT size int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t SELECT id, (line ->> 'qty')::int FROM json_array_elements(doc) line; size := json_array_length(doc); END $$",
                        "CREATE PROCEDURE store(id int, doc json, OUT size int) BEGIN INSERT INTO t SELECT id, qty FROM JSON_TABLE(doc, '$[*]' COLUMNS (qty int PATH '$.qty')) j; SET size = JSON_LENGTH(doc); END"));
    }

    /** Order n has n % 4 + 1 lines, and the last line of each tenth is bad. */
    static String lines(int orders) {
        return IntStream.rangeClosed(1, orders)
                .boxed()
                .flatMap(id -> IntStream.rangeClosed(0, id % 4)
                        .mapToObj(line -> id + "," + (id % 10 == 0 && line == id % 4 ? 0 : line + 1) + "\n"))
                .collect(joining("", "id,qty\n", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --commit 7", " --commit end", " --parallel 3", " --checkpoint c", " --batch 1"})
    void aGroupIsAllOrNothingAndItsRejectsCanBeFedBack(String mode) {
        shell.write("in.csv", lines(200))
                .run(BOOK + " --out ~/out.csv --rejects ~/bad.csv" + mode)
                .exits(3)
                .says("500 rows read", "180 written", "40 rejected");
        assertThat(shell.read("out.csv")).startsWith("id,qty,result\n1,1,2\n2,1,3\n3,1,4\n4,1,1\n");
        assertThat(shell.read("bad.csv").lines().skip(1).limit(4).map(line -> line.replaceFirst("(,23514).*", "$1")))
                .containsExactly("10,1,23,23514", "10,2,24,23514", "10,0,25,23514", "20,0,50,23514");
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo("460");
        shell.write("in.csv", shell.read("bad.csv").replaceAll("(?m)^(\\d+),0,", "$1,9,"))
                .run(BOOK)
                .exits(0)
                .says("20 written");
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo("500");
    }

    @Test
    void aRunEndsAndContinuesBetweenGroups() {
        shell.write("in.csv", lines(12));
        shell.run(BOOK + " --commit 4 --no-checkpoint")
                .exits(1)
                .says("rows 23 to 25 (from line 24) failed", "Committed: rows 1 to 19", "--from-row 20");
        shell.run(BOOK + " --from-row 21 --skip-rows 21-25").exits(0).says("2 written");
        shell.run(BOOK + " --from-row 2").exits(2).says("--from-row would split the group of rows 1 to 2");
        shell.run(BOOK + " --skip-rows 4").exits(2).says("--skip-rows would split the group of rows 3 to 5");
        shell.run(BOOK + " --limit 3 --dry-run").exits(0).prints("id,qty,result\n1,1,2\n2,1,3\n");
        shell.run(BOOK + " --rejects ~/bad.csv --max-rejects 2 --dry-run")
                .exits(1)
                .says("rows 23 to 25 (from line 24) failed", "--max-rejects 2");
        assertThat(shell.read("bad.csv").lines()).hasSize(1);
    }

    @Test
    void rowsThatDifferInASingleValueFailTheirGroup() {
        shell.write(
                        "in.csv",
                        "id,day,qty\n1,2024-03-01,1\n 1 ,2024-3-1,2\n2,2024-03-01,1\n2,2024-03-02,1\n3,,1\n3,,x\n")
                .run(BOOK + " --rejects ~/bad.csv")
                .exits(3)
                .prints("id,day,qty,result\n1,2024-03-01,1,2\n");
        assertThat(shell.read("bad.csv"))
                .contains(
                        "differ in day: row 3 (line 4) has '2024-03-01', and row 4 (line 5) has '2024-03-02'",
                        "row 6 (line 7): 'x' is not a number")
                .hasLineCount(5);
    }

    @Test
    void aRowThatCannotBeReadFailsEachGroupThatItMayBelongTo() {
        shell.write("in.csv", "id,qty\n1,1\n1,2,3,4\n2,1\n3,1\n")
                .run(BOOK + " --rejects ~/bad.csv")
                .exits(3)
                .prints("id,qty,result\n3,1,1\n");
        shell.write("in.csv", shell.read("bad.csv"))
                .run(BOOK + " --rejects ~/again.csv")
                .exits(3)
                .says("3 rejected");
        assertThat(database.rows("SELECT id FROM t")).containsExactly("3");
    }

    @Test
    void aStrayRowIsRefusedInAFileAndEndsAPipeOrAQuery() {
        String shuffled = IntStream.rangeClosed(1, 3000)
                .mapToObj(n -> n * 7 % 3001 + ",1\n")
                .collect(joining("", "id,qty\n", "14,1\n"));
        shell.write("in.csv", shuffled).run(BOOK + " --out ~/out.csv").exits(2).says("row 3001", "id '14'", "sort");
        assertThat(folder.resolve("out.csv")).doesNotExist();
        assertThat(database.rows("SELECT * FROM t")).isEmpty();
        shell.run("call book --per id --in -", "id,qty\n1,1\n2,1\n1,5\n")
                .exits(1)
                .says("row 3", "Committed: rows 1 to 2");
        shell.run("call book --per id --query 'SELECT * FROM (VALUES (5, 1), (6, 1), (5, 2)) v (id, qty)'")
                .exits(1)
                .says("row 3", "Committed: rows 1 to 2");
        shell.run("call book --per number --in ~/in.csv").exits(2).says("--per number names no field");
    }

    @Test
    void aGroupMayHaveAHundredThousandRows() {
        shell.write("in.csv", "id,qty\n" + "1,1\n".repeat(100_000) + "2,1\n".repeat(100_001) + "3,1\n")
                .run(BOOK + " --rejects ~/bad.csv")
                .exits(3)
                .says("100,001 rejected")
                .prints("id,qty,result\n1,1,100000\n3,1,1\n");
        assertThat(shell.read("bad.csv")).contains("more than 100,000 rows");
    }

    @Test
    void aLaterStepStillGetsTheRowsOfTheGroup() {
        database.run(
                "CREATE TYPE item AS (amount int, rate int)",
                "CREATE FUNCTION total(lines item[], amount int[]) RETURNS text LANGUAGE sql RETURN lines::text || amount::text");
        shell.write("in.csv", "id,qty\n1,2\n1,3\n2,4\n")
                .write("job.yaml", """
            per: [id]
            steps:
              - select: SELECT :id * 10 AS rate
              - fields: {rename: {qty: amount}}
              - call: total
            """)
                .run("run ~/job.yaml --in ~/in.csv --format jsonl")
                .exits(0)
                .says("step total", "the result rate inside a larger value")
                .prints("""
            {"id":"1","amount":"2","rate":10,"result":"{\\"(2,10)\\",\\"(3,10)\\"}{2,3}"}
            {"id":"2","amount":"4","rate":20,"result":"{\\"(4,20)\\"}{4}"}
            """);
        shell.run("call total --in ~/in.csv").exits(2).says("--per");
    }
}
