package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Engine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A job that nobody chose, around a {@link RandomRoutine}: steps of each kind that use what the ones before them gave,
 * conditions, hooks and groups. What they write to table t shows in which order they ran, and what each saw.
 */
final class RandomJob {
    private final RandomRoutine dice;
    private final Engine engine;
    private final boolean grouped;

    /** The fields that hold numbers so far. */
    private final List<String> numbers = new ArrayList<>(List.of("n"));

    private final List<Map<String, @Nullable Object>> steps = new ArrayList<>();
    private final Map<String, Object> job = new LinkedHashMap<>();

    /** Adds what it needs to the routine's setup. */
    RandomJob(Engine engine, RandomRoutine dice) {
        this.dice = dice;
        this.engine = engine;
        this.grouped = dice.random.nextInt(3) == 0;
        dice.setup.addAll(
                engine.pick(
                        List.of(
                                "CREATE FUNCTION halve(v numeric) RETURNS numeric LANGUAGE sql RETURN round(v / 2, 1)",
                                "CREATE FUNCTION lines(doc json, OUT size int) LANGUAGE sql RETURN json_array_length(doc)",
                                "CREATE FUNCTION spread(v bigint) RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(1, v % 3)::int'",
                                "CREATE PROCEDURE note(v smallint, INOUT n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO public.t SELECT v, count(*) FROM public.t; IF v % 17 = 0 THEN RAISE 'seventeen'; END IF; n := n + 0; END $$"),
                        List.of(
                                "CREATE OR REPLACE FUNCTION halve(v decimal(30,3)) RETURNS decimal(30,1) RETURN ROUND(v / 2, 1)",
                                "CREATE OR REPLACE PROCEDURE `lines`(doc json, OUT size int) SET size = JSON_LENGTH(doc)",
                                "CREATE OR REPLACE FUNCTION spread(v bigint) RETURNS int RETURN NULLIF(v % 3, 0)",
                                "CREATE OR REPLACE PROCEDURE note(v smallint, INOUT n int) BEGIN INSERT INTO t (n, seen) SELECT v, COUNT(*) FROM t; IF v % 17 = 0 THEN SIGNAL SQLSTATE '45000'; END IF; END")));
        int count = 1 + dice.random.nextInt(4);
        int work = dice.random.nextInt(count + 1);
        for (int i = 0; i < count; i++) {
            add(i, i == work);
        }
        job.put("steps", steps);
        if (grouped) {
            job.put("per", "n");
        }
        Map<String, String> hooks = new LinkedHashMap<>();
        if (dice.random.nextInt(5) == 0) {
            hooks.put(
                    dice.pick("before-iteration", "after-iteration"),
                    "INSERT INTO " + table() + " (n, seen) SELECT -1, COUNT(*) FROM results");
        }
        for (String hook : List.of("before-loop", "after-loop")) {
            if (dice.random.nextInt(4) == 0) {
                hooks.put(hook, "INSERT INTO " + table() + " (n, seen) SELECT -2, COUNT(*) FROM " + table());
            }
        }
        if (!hooks.isEmpty()) {
            job.put("hooks", hooks);
        }
    }

    private String table() {
        return engine.pick("public.t", "t");
    }

    /** JSON is YAML too. */
    String text() {
        return JsonText.of(job);
    }

    /** Now and then a value is bad, or the rows of a group differ in it. */
    String input() {
        int rarity = dice.pick(20, 100, 100_000);
        return IntStream.rangeClosed(1, dice.pick(3, 30, 70, 70, 140))
                .map(dice.options::key)
                .boxed()
                .flatMap(n -> Collections.nCopies(
                        grouped ? 1 + dice.random.nextInt(3) : 1,
                        dice.random.nextInt(rarity) == 0 ? "x" + n : n.toString())
                        .stream())
                .map(n -> n + "," + (dice.random.nextInt(rarity) == 0 ? dice.pick("", "1.234", "\"1,5\"", "2") : "1")
                        + ",a\n")
                .collect(joining("", "n,d," + RandomOptions.CONSTANT_FIELD + "\n", ""));
    }

    private String number() {
        return numbers.get(numbers.size() - 1 - dice.random.nextInt(Math.min(2, numbers.size())));
    }

    private String condition(int every) {
        return dice.pick(
                "MOD(:" + number() + ", " + every + ") = 1",
                ":" + number() + " * :d BETWEEN 20 AND " + (20 + 60 / every),
                "(SELECT COUNT(*) FROM " + table() + ") % " + every + " = 1 AND :n > 9");
    }

    private void add(int index, boolean isWork) {
        Map<String, @Nullable Object> step = new LinkedHashMap<>();
        String made = "r" + index;
        String v = number();
        int kind = isWork ? -1 : dice.random.nextInt(grouped ? 8 : 7);
        if (kind != 6 && dice.random.nextInt(3) == 0) {
            step.put("when", condition(2));
        }
        switch (kind) {
            case -1 -> {
                step.putAll(
                        dice.form == RandomRoutine.Form.ROWS
                                ? Map.of("call", "work", "field", "total")
                                : engine == Engine.MARIADB && dice.form == RandomRoutine.Form.FUNCTION
                                        ? Map.of("call", "work", "result", "total")
                                        : Map.of("call", "work"));
                numbers.add("total");
            }
            case 0, 1 ->
                step.putAll(Map.of(
                        "call",
                        kind == 0 ? "halve" : "spread",
                        "map",
                        Map.of("v", v),
                        "result",
                        made,
                        "keep-empty",
                        dice.pick(true, false)));
            case 2 -> step.putAll(Map.of("call", "note", "map", Map.of("v", v)));
            case 3 ->
                step.putAll(Map.of(
                        "select",
                        "SELECT seen + " + (index + 1) + " AS " + made + " FROM " + table() + " WHERE n >= :" + v
                                + " - 1 ORDER BY 1 LIMIT 2",
                        "keep-empty",
                        dice.pick(true, true, false)));
            case 4, 5 -> {
                step.put("script", null);
                step.putAll(Map.of(
                        "sql",
                        "INSERT INTO " + table() + " (n, seen) SELECT :" + v + ", COUNT(*) FROM " + table()
                                + "; UPDATE " + table() + " SET seen = seen + 1 WHERE n = :n - 1",
                        "counts",
                        Map.of("updated", made)));
            }
            case 6 ->
                step.put(
                        "fields",
                        Map.of(
                                "add",
                                Map.of(made, 3L),
                                "convert",
                                List.of(Map.of("name", dice.pick("n", v), "type", "BigNumber"))));
            default -> step.putAll(Map.of("call", "lines", "map", Map.of("doc", "*"), "as", Map.of("size", made)));
        }
        if (kind >= 0 && kind != 2) {
            numbers.add(made);
        }
        if (dice.random.nextInt(4) == 0) {
            step.put("fail-if", condition(11));
        }
        steps.add(step);
    }
}
