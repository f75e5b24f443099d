package io.github.callpipe;

import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.json;
import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.on;
import static io.github.callpipe.Fixtures.row;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Batches have the outcome of one call after another, and really are batches. */
@Tag("server")
class BatchingTest {
    private static final String[] PIECES = {
        "a", "é", "😀", "'", "\"", "\\", ",", ";", "(", ")", "{", "}", " ", "\n", "NULL", "!", ".", "=", "?", "$$"
    };

    private static Database ledger(Engine engine) {
        String pgWork =
                "BEGIN INSERT INTO t(n, s, d, day) VALUES (n, s, d, day); IF n % 13 = 0 THEN RAISE 'unlucky %', s; END IF; ";
        String myWork =
                "BEGIN INSERT INTO t(n, s, d, day) VALUES (n, s, d, day); IF n % 13 = 0 THEN SIGNAL SQLSTATE '45000'; END IF; ";
        String inputs = "n int, d decimal(12,3), day date";
        return Database.fresh(
                        engine,
                        "CREATE TABLE t (id serial PRIMARY KEY, n int CHECK (n <> 17), s text, d decimal(12,3), day date)")
                .run(engine.pick(
                        new String[] {
                            "CREATE PROCEDURE outs(" + inputs
                                    + ", INOUT s text, OUT held bigint) LANGUAGE plpgsql AS $$" + pgWork
                                    + "s := s || n; SELECT count(*) INTO held FROM t; END $$",
                            "CREATE FUNCTION scalar(" + inputs + ", s text) RETURNS numeric LANGUAGE plpgsql AS $$"
                                    + pgWork + "RETURN (SELECT sum(t.d) FROM t); END $$",
                            "CREATE FUNCTION sets(" + inputs
                                    + ", s text) RETURNS TABLE (k int, echo text) LANGUAGE plpgsql AS $$" + pgWork
                                    + "RETURN QUERY SELECT 12 / (n % 11 - g), s FROM generate_series(1, n % 4) g; END $$"
                        },
                        new String[] {
                            "CREATE PROCEDURE outs(" + inputs + ", INOUT s text, OUT held bigint) " + myWork
                                    + "SET s = CONCAT(s, n); SELECT COUNT(*) INTO held FROM t; END",
                            "CREATE FUNCTION scalar(" + inputs + ", s text) RETURNS decimal(20,3) " + myWork
                                    + "RETURN (SELECT SUM(t.d) FROM t); END",
                            "CREATE PROCEDURE sets(" + inputs + ", s text) " + myWork
                                    + "SELECT (SELECT 1 UNION SELECT 2 FROM dual WHERE seq = n % 11) AS k, s AS echo FROM seq_1_to_3 WHERE seq <= n % 4; END"
                        }));
    }

    private static Map<String, Object> randomRow(Random random) {
        String text = random.ints(random.nextInt(5), 0, PIECES.length)
                .mapToObj(i -> PIECES[i])
                .collect(joining());
        Object[] values = {
            random.nextInt(40) == 0 ? "x" : random.nextInt(300),
            BigDecimal.valueOf(random.nextInt(), 3),
            LocalDate.ofEpochDay(random.nextInt(40_000)),
            text
        };
        for (int i = 0; i < values.length; i++) {
            values[i] = random.nextInt(8) == 0 ? null : values[i];
        }
        return row("n", values[0], "d", values[1], "day", values[2], "s", values[3]);
    }

    private static List<Object> outcome(
            Database database, TestCall call, List<Map<String, Object>> rows, boolean rejecting) {
        database.run("DELETE FROM t");
        List<Row> output = new ArrayList<>();
        List<Row> rejects = new ArrayList<>();
        String ending = "done";
        try {
            (rejecting ? call.rejects(rejects::add) : call).run(rows, output::add);
        } catch (CallpipeException e) {
            assertThat(e.row()).as(e.getMessage()).isPositive();
            ending = e.getMessage();
        }
        return List.of(ending, json(output), json(rejects), database.rows("SELECT n, s, d, day FROM t ORDER BY id"));
    }

    @ParameterizedTest
    @EnumSource
    void batchesEqualSingleCalls(Engine engine) {
        Database database = ledger(engine);
        for (int seed = 0; seed < 24; seed++) {
            Random random = new Random(seed);
            String routine = List.of("outs", "scalar", "sets").get(seed % 3);
            List<Map<String, Object>> rows = Stream.generate(() -> randomRow(random))
                    .limit(1 + random.nextInt(90))
                    .toList();
            boolean rejecting = random.nextInt(4) > 0;
            TestCall batched = random.nextBoolean()
                    ? TestCall.of(on(database), routine)
                    : TestCall.of(on(database), routine).batch(2 + random.nextInt(30));
            assertThat(outcome(database, batched, rows, rejecting))
                    .as("seed " + seed)
                    .isEqualTo(
                            outcome(database, TestCall.of(on(database), routine).batch(1), rows, rejecting));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL,add_up",
        "POSTGRESQL,put",
        "POSTGRESQL,upto",
        "POSTGRESQL,pay",
        "MARIADB,add_up",
        "MARIADB,put",
        "MARIADB,upto",
        "MARIADB,pay",
        "MARIADB,two"
    })
    void thousandsOfCallsTakeFewRoundTrips(Engine engine, String routine) throws IOException {
        Database database = Database.fresh(engine, Fixtures.script("suite-" + engine.scheme() + ".sql"));
        List<Map<String, Object>> rows = IntStream.range(0, 5000)
                .mapToObj(i -> row("n", routine.equals("put") ? i : 2, "a", i, "b", 1, "balance", i, "amount", 1))
                .toList();
        try (Network network = new Network(database.port())) {
            Summary summary = TestCall.of(on(database.through(network.port())), routine)
                    .rejects(row -> {})
                    .run(rows);
            assertThat(summary.rowsRead()).isEqualTo(5000);
            assertThat(network.roundTrips()).isBetween(5, 250);
            assertThat(summary.roundTrips()).isBetween(5L, 250L);
        }
    }

    /** Such a function is called from one query, once a batch has gone smoothly. */
    @ParameterizedTest
    @EnumSource
    void aFunctionThatOnlyReadsKeepsItsErrorsNoticesAndLongValuesInPlace(Engine engine) {
        Database database = Database.fresh(
                engine,
                engine.pick(
                        "CREATE FUNCTION f(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN IF n = 300 THEN RAISE 'no'; ELSIF n = 500 THEN RAISE WARNING 'mind'; END IF;"
                                + " RETURN repeat('x', CASE WHEN n = 700 THEN 9000000 WHEN n % 7 > 0 THEN n % 5 END); END $$",
                        "CREATE FUNCTION f(n int) RETURNS longtext BEGIN IF n = 300 THEN SIGNAL SQLSTATE '45000'; END IF;"
                                + " RETURN REPEAT('x', CASE WHEN n = 700 THEN 9000000 WHEN n % 7 > 0 THEN n % 5 END); END"));
        List<List<Object>> outcomes = new ArrayList<>();
        for (int batch : new int[] {1, 40}) {
            List<Object> seen = new ArrayList<>();
            List<String> notices = new ArrayList<>();
            TestCall.of(on(database), "f")
                    .batch(batch)
                    .commitAtEnd()
                    .messages(notices::add)
                    .rejects(seen::add)
                    .run(numbers(900), row -> seen.add(row.get("n") + ":" + Objects.hashCode(row.get("result"))));
            outcomes.add(List.of(seen, notices));
        }
        assertThat(outcomes.get(1)).isEqualTo(outcomes.get(0));
    }

    @ParameterizedTest
    @EnumSource
    void aResultThatDoesNotFitFailsOnlyItsRow(Engine engine) {
        Database database = Database.fresh(engine, Fixtures.script("suite-" + engine.scheme() + ".sql"));
        List<Row> output = new ArrayList<>();
        CallpipeException failure = failure(() -> TestCall.of(on(database), "add_up")
                .map("a", "n")
                .arg("b", 0)
                .resultType("numeric(2)")
                .run(numbers(200), output::add));
        assertThat(failure.row()).isEqualTo(100);
        assertThat(output).hasSize(99);
    }
}
