package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;

/**
 * Calls of one routine, for n from 1 up. Each good call gives 2n in all: as its result, summed over its rows, or
 * stored in table t.
 *
 *
 * @param fields the names of the arguments
 * @param floor makes the same calls wholly inside the server; a format that takes their number
 * @param rows how many calls Callpipe and the floor make
 */
record Workload(
        String name,
        Engine engine,
        Form form,
        String routine,
        List<String> fields,
        List<String> setup,
        String floor,
        int rows) {
    /** How the routine gives its answer. */
    enum Form {
        SCALAR,
        OUT,
        ROWS,
        WRITES,
        /** It writes, and fails for each tenth n. */
        WRITES_OR_FAILS,
        /** A function, and then a procedure that stores its result. */
        TWO_STEPS,
        /** No routine: each row is an INSERT of its own. */
        SCRIPT;

        boolean writes() {
            return this == WRITES || this == WRITES_OR_FAILS || this == TWO_STEPS || this == SCRIPT;
        }
    }

    private static final List<String> N = List.of("n");
    private static final List<String> MIXED =
            List.of("n", "t1", "t2", "t3", "t4", "m1", "m2", "m3", "m4", "d1", "d2", "d3");
    private static final String MIXED_TYPES =
            "n int, t1 varchar(40), t2 varchar(40), t3 varchar(40), t4 varchar(40), m1 decimal(12,2),"
                    + " m2 decimal(12,2), m3 decimal(12,2), m4 decimal(12,2), d1 date, d2 date, d3 date";
    private static final String MIXED_VALUES =
            "'customer name', 'some street 12', 'a town', 'note', 1.25, 2.5, 3.75, 5, DATE '2024-01-01', DATE '2024-01-02', DATE '2024-01-03'";
    private static final int KEYS = 1_000_000;

    static List<Workload> all(Engine engine) {
        String table = "CREATE TABLE t (n int PRIMARY KEY, v bigint)";
        String insert = "INSERT INTO t VALUES (n, 2 * n);";
        String fail = engine.pick(
                "IF n % 10 = 0 THEN RAISE 'bad'; END IF;", "IF n % 10 = 0 THEN SIGNAL SQLSTATE '45000'; END IF;");
        String twice = engine.pick(
                "CREATE FUNCTION twice(n int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN 2 * n; END'",
                "CREATE FUNCTION twice(n int) RETURNS bigint RETURN 2 * n");
        return List.of(
                new Workload(
                        "scalar function",
                        engine,
                        Form.SCALAR,
                        "twice",
                        N,
                        List.of(twice),
                        engine.pick(
                                "SELECT sum(twice(n)) FROM generate_series(1, %d) n",
                                "SELECT SUM(twice(seq)) FROM seq_1_to_%d"),
                        500_000),
                new Workload(
                        "declared function",
                        engine,
                        Form.SCALAR,
                        "twice",
                        N,
                        List.of(engine.pick(
                                twice + " IMMUTABLE", twice.replace("bigint", "bigint DETERMINISTIC NO SQL"))),
                        engine.pick(
                                "SELECT sum(twice(n)) FROM generate_series(1, %d) n",
                                "SELECT SUM(twice(seq)) FROM seq_1_to_%d"),
                        2_000_000),
                new Workload(
                        "key look-up with OUT values",
                        engine,
                        Form.OUT,
                        "look",
                        N,
                        List.of(
                                "CREATE TABLE known (k int PRIMARY KEY, name varchar(20), amount bigint)",
                                engine.pick(
                                        "INSERT INTO known SELECT k, 'name ' || k, 2 * k FROM generate_series(1, "
                                                + KEYS + ") k",
                                        "INSERT INTO known SELECT seq, CONCAT('name ', seq), 2 * seq FROM seq_1_to_"
                                                + KEYS),
                                procedure(
                                        engine,
                                        "look(n int, OUT label varchar(20), OUT v bigint)",
                                        "SELECT name, amount INTO label, v FROM known WHERE k = n;")),
                        engine.pick(
                                "DO $$ DECLARE label varchar(20); v bigint; total bigint := 0; BEGIN FOR n IN 1..%d LOOP CALL look(n, label, v); total := total + v; END LOOP;"
                                        + " PERFORM set_config('floor.total', total::text, true); END $$; SELECT current_setting('floor.total')::bigint",
                                "BEGIN NOT ATOMIC DECLARE label varchar(20); DECLARE v, total bigint DEFAULT 0; FOR n IN 1..%d DO CALL look(n, label, v); SET total = total + v; END FOR; SELECT total; END"),
                        200_000),
                new Workload(
                        "table function",
                        engine,
                        Form.ROWS,
                        "parts",
                        N,
                        List.of(
                                engine.pick(
                                        "CREATE FUNCTION parts(n int) RETURNS TABLE (i int, v bigint) LANGUAGE plpgsql AS"
                                                + " 'BEGIN RETURN QUERY SELECT g, (g - 1) * n::bigint / (1 + g / 3) FROM generate_series(1, 3) g; END'",
                                        "CREATE PROCEDURE parts(n int) SELECT seq AS i, (seq - 1) * n DIV (1 + seq DIV 3) AS v FROM seq_1_to_3")),
                        engine.pick(
                                "SELECT sum(v) FROM generate_series(1, %d) n, parts(n)",
                                loop(engine, "x int", "CALL parts(n);")),
                        engine.pick(200_000, 50_000)),
                new Workload(
                        "writing procedure",
                        engine,
                        Form.WRITES,
                        "put",
                        N,
                        List.of(table, procedure(engine, "put(n int)", insert)),
                        loop(engine, "x int", "CALL put(n);"),
                        200_000),
                new Workload(
                        "two steps",
                        engine,
                        Form.TWO_STEPS,
                        "put",
                        N,
                        List.of(
                                table,
                                twice,
                                procedure(engine, "put(n int, v bigint)", "INSERT INTO t VALUES (n, v);")),
                        loop(engine, "x int", "CALL put(n, twice(n));"),
                        200_000),
                new Workload(
                        "writing, 10% bad rows",
                        engine,
                        Form.WRITES_OR_FAILS,
                        "put",
                        N,
                        List.of(table, procedure(engine, "put(n int)", insert + fail)),
                        loop(
                                engine,
                                "x int",
                                engine.pick(
                                        "BEGIN CALL put(n); EXCEPTION WHEN OTHERS THEN NULL; END;",
                                        "SAVEPOINT s; BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION ROLLBACK TO s; CALL put(n); END;")),
                        200_000),
                new Workload(
                        "writing, 12 mixed arguments",
                        engine,
                        Form.WRITES,
                        "put",
                        MIXED,
                        List.of(
                                "CREATE TABLE t (v bigint, " + MIXED_TYPES + ", PRIMARY KEY (n))",
                                procedure(
                                        engine,
                                        "put(" + MIXED_TYPES + ")",
                                        "INSERT INTO t VALUES (2 * n, " + String.join(", ", MIXED) + ");")),
                        loop(engine, "x int", "CALL put(n, " + MIXED_VALUES + ");"),
                        100_000),
                new Workload(
                        "SQL per row",
                        engine,
                        Form.SCRIPT,
                        "",
                        List.of("sql"),
                        List.of(table),
                        loop(
                                engine,
                                "x int",
                                engine.pick(
                                        "EXECUTE 'INSERT INTO t VALUES (' || n || ', ' || 2 * n || ')';",
                                        "EXECUTE IMMEDIATE CONCAT('INSERT INTO t VALUES (', n, ', ', 2 * n, ')');")),
                        150_000));
    }

    static String procedure(Engine engine, String head, String body) {
        return "CREATE PROCEDURE " + head
                + engine.pick(" LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$", " BEGIN " + body + " END");
    }

    private static String loop(Engine engine, String variables, String body) {
        return engine.pick(
                "DO $$ DECLARE " + variables + "; BEGIN FOR n IN 1..%d LOOP " + body + " END LOOP; END $$",
                "BEGIN NOT ATOMIC DECLARE " + variables + "; FOR n IN 1..%d DO " + body + " END FOR; END");
    }

    /** The fields with their types. */
    String columns() {
        return form == Form.SCRIPT ? "sql text" : fields.size() == 1 ? "n int" : MIXED_TYPES;
    }

    List<Object> arguments(int n) {
        if (fields.size() == 1) {
            return List.of(form == Form.SCRIPT ? "INSERT INTO t VALUES (" + n + ", " + 2L * n + ")" : n);
        }
        LocalDate day = LocalDate.ofEpochDay(19_000 + n % 1000);
        BigDecimal amount = BigDecimal.valueOf(n % 100_000, 2);
        return List.of(
                n,
                "customer " + n,
                "some street " + n % 100,
                "a town",
                "note",
                amount,
                amount,
                amount,
                amount,
                day,
                day,
                day);
    }

    /** A new database for it. */
    Database database() {
        return database(engine, setup);
    }

    /** Uses PostgreSQL's default wait before it looks for a deadlock, which the test server lengthens. */
    static Database database(Engine engine, List<String> setup) {
        return Database.fresh(engine, setup.toArray(String[]::new)).findingDeadlocksAfter("1s");
    }

    static Workload of(Engine engine, Form form) {
        return all(engine).stream()
                .filter(workload -> workload.form() == form)
                .findFirst()
                .orElseThrow();
    }

    /** Makes the calls on an empty table, and checks what they gave. */
    Contender.Lap checked(Database database, String who, Callable<Contender.Lap> calls) throws Exception {
        if (form.writes()) {
            database.run("TRUNCATE TABLE t");
        }
        Contender.Lap lap = calls.call();
        Long total = form.writes() ? Long.valueOf(database.value("SELECT SUM(v) FROM t")) : lap.total();
        if (!Objects.equals(total, expected(lap.calls()))) {
            throw new IllegalStateException(who + " gave " + total + " for " + name + ", not " + expected(lap.calls()));
        }
        return lap;
    }

    /** Returns the sum of the results of that many calls. */
    long expected(long calls) {
        long tenths = form == Form.WRITES_OR_FAILS ? calls / 10 : 0;
        return calls * (calls + 1) - 10 * tenths * (tenths + 1);
    }
}
