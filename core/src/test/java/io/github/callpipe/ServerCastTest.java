package io.github.callpipe;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A result that the server hands to the next step must arrive as it would have by way of Callpipe: for each pair of
 * types, as an argument, inside SQL and in the output table.
 */
@Tag("server")
class ServerCastTest {
    private static final List<String> TEXTS = List.of(
            "'12'",
            "'plain'",
            "''",
            "' 7'",
            "'it''s; -- ä😀'",
            "'1); DROP TABLE seen; --'",
            "'2024-02-29'",
            "'1.50'",
            "'{\"a\": 1}'");

    /** Each type's values, as SQL. */
    private static Map<String, List<String>> values(Engine engine) {
        Map<String, List<String>> values = new LinkedHashMap<>();
        values.put("smallint", List.of("1", "0", "-32768"));
        values.put("bigint", List.of("7", "1", "-1", "9223372036854775807"));
        values.put("decimal(30,4)", List.of("5", "100", "-0.5", "0", "12345678901234567890.1234"));
        values.put("double precision", List.of("3", "0.1", "-2.5", "1e23", "1e-7", "0.30000000000000004"));
        values.put(
                "varchar(30)",
                Stream.concat(TEXTS.stream(), Stream.of(engine.pick("E'a\\\\b'", "'a\\\\b\\0'")))
                        .toList());
        values.put("char(5)", List.of("'ab'", "'12'"));
        values.put("date", List.of("'2024-02-29'", "'1000-01-01'", engine.pick("'infinity'", "'0000-00-00'")));
        values.put(
                engine.pick("timestamp", "datetime(6)"), List.of("'2024-03-10 02:30:00.5'", "'2024-01-10 10:00:00'"));
        values.put(
                engine.pick("time", "time(3)"),
                List.of("'10:00:00'", "'23:59:59.120'", engine.pick("'24:00'", "'-100:00:00'")));
        values.put("json", List.of("'{\"a\": [1, \"x\"]}'", "'\"text\"'", "'5'"));
        values.put(
                engine.pick("bytea", "varbinary(9)"),
                engine.pick(List.of("'\\x00ff27'", "''"), List.of("X'00ff27'", "''")));
        values.put(engine.pick("real", "float"), List.of("1.1", "16777216", "0"));
        values.putAll(engine.pick(
                Map.of(
                        "boolean",
                        List.of("true", "false"),
                        "timestamptz",
                        List.of("'2024-07-01 12:00+05'"),
                        "numeric",
                        List.of("1.500", "'NaN'", "2"),
                        "int[]",
                        List.of("'{1,NULL}'", "'{}'"),
                        "pair",
                        List.of("'(1,\"a b\")'", "'(,)'"),
                        "interval",
                        List.of("'1 day 02:00'"),
                        "inet",
                        List.of("'10.0.0.1'")),
                Map.of(
                        "int(5) zerofill",
                        List.of("42", "0"),
                        "bit(4)",
                        List.of("5", "0"),
                        "enum('12','plain')",
                        List.of("'12'", "'plain'"),
                        "year",
                        List.of("2024"))));
        return values;
    }

    private record Outcome(String output, List<String> rejects, List<String> stored) {}

    private Database database;
    private Callpipe callpipe;
    private int looped;

    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void theLoopHandsOverWhatSingleStatementsWould(Engine engine) {
        Map<String, List<String>> values = values(engine);
        List<String> types = values.keySet().stream().sorted().toList();
        database = Database.fresh(
                engine,
                engine.pick("CREATE TYPE pair AS (n int, t text)", "DO 0"),
                "CREATE TABLE seen (n int, v text)");
        for (int i = 0; i < types.size(); i++) {
            define(engine, i, types.get(i), values.get(types.get(i)));
        }
        callpipe = Callpipe.on(new Sql(database.jdbcUrl() + engine.pick("", "&useServerPrepStmts=true")).dataSource());
        // The long trial takes every pair.
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        int oneIn = Boolean.getBoolean("callpipe.fullSize") ? 1 : 24;
        try (Session session = callpipe.open()) {
            for (int from = 0; from < types.size(); from++) {
                int rows = values.get(types.get(from)).size();
                Step give = Step.call("give" + from).result("v");
                Step select = Step.select("SELECT give" + from + "(:n) AS v");
                String name = types.get(from);
                compare(
                        session,
                        name + " into SQL",
                        rows,
                        "seen",
                        Job.of(
                                give,
                                Step.script("INSERT INTO seen VALUES (:n, CONCAT('<', :v, '>'))")
                                        .when(":v IS NOT NULL OR :n > 0")));
                compare(
                        session,
                        name + " through selects",
                        rows,
                        "seen",
                        Job.of(select, Step.select("SELECT :v AS again")));
                for (int to = 0; to < types.size(); to++) {
                    boolean overflows = name.equals("bigint") && types.get(to).equals("smallint");
                    if (from == to || random.nextInt(oneIn) == 0 || overflows) {
                        String pair = name + " to " + types.get(to);
                        compare(
                                session,
                                pair,
                                rows,
                                "seen",
                                Job.of(random.nextBoolean() ? give : select, Step.call("take" + to)));
                        Step converted = Step.call("give" + from)
                                .result("v")
                                .resultType(List.of("String", "Integer", "Number", "BigNumber")
                                        .get(random.nextInt(4)));
                        compare(
                                session,
                                pair + " by a third type",
                                rows,
                                "table" + to,
                                Job.of(converted, Step.call("take" + to)).outTable("table" + to));
                        compare(
                                session,
                                pair + " in a table",
                                rows,
                                "table" + to,
                                Job.of(give).outTable("table" + to));
                    }
                }
            }
        }
        assertThat(looped).as("jobs that were one loop").isGreaterThan(3 * types.size());
    }

    private void define(Engine engine, int index, String type, List<String> values) {
        String choice = IntStream.range(0, values.size())
                        .mapToObj(i -> "IF n = " + (i + 1) + " THEN RETURN " + values.get(i) + "; END IF; ")
                        .collect(joining())
                + "RETURN NULL;";
        String store = "INSERT INTO seen VALUES (n, "
                + engine.pick("v::text", type.startsWith("varbinary") || type.startsWith("bit") ? "HEX(v)" : "v")
                + ");";
        database.run(
                "CREATE FUNCTION give" + index + "(n int) RETURNS " + type
                        + engine.pick(
                                " LANGUAGE plpgsql AS $$ BEGIN " + choice + " END $$", " BEGIN " + choice + " END"),
                "CREATE PROCEDURE take" + index + "(n int, v " + type + ")"
                        + engine.pick(" LANGUAGE plpgsql AS $$ BEGIN " + store + " END $$", " BEGIN " + store + " END"),
                "CREATE TABLE table" + index + " (n int, v " + type + ")");
    }

    private void compare(Session session, String what, int rows, String table, Job job) {
        List<String> notes = new ArrayList<>();
        Outcome together = run(session, rows, table, job, notes);
        if (notes.stream().noneMatch(note -> note.contains("one at a time"))) {
            looped++;

            Outcome singly = run(session, rows, table, job.batch(1), notes);
            assertThat(together).as(what).isEqualTo(singly);
        }
    }

    /** Each value has a run of its own, since the rows after one that the loop could not take go singly. */
    private Outcome run(Session session, int rows, String table, Job job, List<String> notes) {
        List<Row> output = new ArrayList<>();
        List<String> rejects = new ArrayList<>();
        session.runHook(Job.Hook.AFTER_OPEN, "DELETE FROM " + table);
        for (int n = 1; n <= rows; n++) {
            callpipe.newRun(job)
                    .on(session)
                    .from(Source.of(List.of(Map.of("n", n), Map.of("n", 0))))
                    .to(Sink.of(output::add))
                    .rejects(Sink.of(row -> rejects.add(row.get("error_code") + " " + row.get("error_message"))))
                    .listener(new Listener() {
                        @Override
                        public void note(Message note) {
                            notes.add(note.toString());
                        }
                    })
                    .execute();
            if (notes.stream().anyMatch(note -> note.contains("one at a time"))) {
                break;
            }
        }
        return new Outcome(
                JsonText.of(output),
                rejects,
                database.rows("SELECT * FROM " + table).stream().sorted().toList());
    }
}
