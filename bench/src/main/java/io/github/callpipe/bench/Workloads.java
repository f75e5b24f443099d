package io.github.callpipe.bench;

import io.github.callpipe.bench.Workload.Form;
import io.github.callpipe.testkit.Engine;
import java.util.List;

/** The routines that the benchmark calls. */
final class Workloads {
    private static final String MIXED_VALUES =
            "'customer name', 'some street 12', 'a town', 'note', 1.25, 2.5, 3.75, 5, DATE '2024-01-01', DATE '2024-01-02', DATE '2024-01-03'";
    private static final int KEYS = 1_000_000;

    private Workloads() {}

    /** Returns the first workload of that form. */
    static Workload of(Engine engine, Form form) {
        return all(engine).stream()
                .filter(workload -> workload.form() == form)
                .findFirst()
                .orElseThrow();
    }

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
                        InputRows.NUMBER,
                        List.of(twice),
                        engine.pick(
                                "SELECT sum(twice(n)) FROM generate_series(1, %d) n",
                                "SELECT SUM(twice(seq)) FROM seq_1_to_%d"),
                        500_000),
                new Workload(
                        "declared function",
                        engine,
                        Form.DECLARED_SCALAR,
                        "twice",
                        InputRows.NUMBER,
                        List.of(engine.pick(
                                twice + " IMMUTABLE", twice.replace("bigint", "bigint DETERMINISTIC NO SQL"))),
                        engine.pick(
                                "SELECT sum(twice(n)) FROM generate_series(1, %d) n",
                                "SELECT SUM(twice(seq)) FROM seq_1_to_%d"),
                        1_000_000),
                new Workload(
                        "key look-up with OUT values",
                        engine,
                        Form.OUT,
                        "look",
                        InputRows.NUMBER,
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
                        InputRows.NUMBER,
                        List.of(
                                engine.pick(
                                        "CREATE FUNCTION parts(n int) RETURNS TABLE (i int, v bigint) LANGUAGE plpgsql AS"
                                                + " 'BEGIN RETURN QUERY SELECT g, (g - 1) * n::bigint / (1 + g / 3) FROM generate_series(1, 3) g; END'",
                                        "CREATE PROCEDURE parts(n int) SELECT seq AS i, (seq - 1) * n DIV (1 + seq DIV 3) AS v FROM seq_1_to_3")),
                        engine.pick(
                                "SELECT sum(v) FROM generate_series(1, %d) n, parts(n)",
                                loop(engine, "CALL parts(n);")),
                        engine.pick(200_000, 50_000)),
                new Workload(
                        "writing procedure",
                        engine,
                        Form.WRITES,
                        "put",
                        InputRows.NUMBER,
                        List.of(table, procedure(engine, "put(n int)", insert)),
                        loop(engine, "CALL put(n);"),
                        200_000),
                new Workload(
                        "two steps",
                        engine,
                        Form.TWO_STEPS,
                        "put",
                        InputRows.NUMBER,
                        List.of(
                                table,
                                twice,
                                procedure(engine, "put(n int, v bigint)", "INSERT INTO t VALUES (n, v);")),
                        loop(engine, "CALL put(n, twice(n));"),
                        200_000),
                new Workload(
                        "writing, 10% bad rows",
                        engine,
                        Form.WRITES_OR_FAILS,
                        "put",
                        InputRows.NUMBER,
                        List.of(table, procedure(engine, "put(n int)", insert + fail)),
                        loop(
                                engine,
                                engine.pick(
                                        "BEGIN CALL put(n); EXCEPTION WHEN OTHERS THEN NULL; END;",
                                        "SAVEPOINT s; BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION ROLLBACK TO s; CALL put(n); END;")),
                        200_000),
                new Workload(
                        "writing, 12 mixed arguments",
                        engine,
                        Form.WRITES,
                        "put",
                        InputRows.MIXED,
                        List.of(
                                "CREATE TABLE t (v bigint, " + InputRows.MIXED.columns() + ", PRIMARY KEY (n))",
                                procedure(
                                        engine,
                                        "put(" + InputRows.MIXED.columns() + ")",
                                        "INSERT INTO t VALUES (2 * n, " + String.join(", ", InputRows.MIXED.fields())
                                                + ");")),
                        loop(engine, "CALL put(n, " + MIXED_VALUES + ");"),
                        100_000),
                new Workload(
                        "SQL per row",
                        engine,
                        Form.SCRIPT,
                        "",
                        InputRows.STATEMENT,
                        List.of(table),
                        loop(
                                engine,
                                engine.pick(
                                        "EXECUTE 'INSERT INTO t VALUES (' || n || ', ' || 2 * n || ')';",
                                        "EXECUTE IMMEDIATE CONCAT('INSERT INTO t VALUES (', n, ', ', 2 * n, ')');")),
                        150_000),
                NewOrder.workload(engine));
    }

    static String procedure(Engine engine, String head, String body) {
        return "CREATE PROCEDURE " + head
                + engine.pick(" LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$", " BEGIN " + body + " END");
    }

    private static String loop(Engine engine, String body) {
        return engine.pick(
                "DO $$ BEGIN FOR n IN 1..%d LOOP " + body + " END LOOP; END $$",
                "BEGIN NOT ATOMIC FOR n IN 1..%d DO " + body + " END FOR; END");
    }
}
