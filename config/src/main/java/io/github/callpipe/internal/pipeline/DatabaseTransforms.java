package io.github.callpipe.internal.pipeline;

import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Translates the transforms that become database steps. */
final class DatabaseTransforms {
    /** This temporary field receives a procedure's result rows, which Hop does not pass on. */
    private static final String DROPPED = "dropped rows";

    private DatabaseTransforms() {}

    /**
     * Translates a DBProc transform. Its arguments are matched by position, and each argument's name is the name of a
     * field.
     */
    static void procedure(Xml transform, Draft draft) {
        boolean commits = transform.has("auto_commit") ? transform.isOn("auto_commit") : draft.isKettle();
        draft.runsOn(transform, commits ? "auto" : "end");
        Map<String, @Nullable Object> step = new LinkedHashMap<>();
        step.put("call", draft.variables.template(transform.text("procedure")));
        step.put("name", draft.variables.literal(draft.steps.claimName(transform.text("name"))));
        step.put("no-match", true);
        boolean givesRows = transform.text("result/type").equalsIgnoreCase("Row");
        if (givesRows) {
            rows(transform, step, draft);
        } else {
            scalar(transform, step, draft);
        }
        transform.ignore("result", "result_fields");
        List<Map<String, String>> conversions = arguments(transform, step, draft);
        if (givesRows && !conversions.isEmpty()) {
            draft.note(
                    Transforms.label(transform) + " gives a row for its OUT values even if its result set is empty.");
        }
        draft.steps.add(step, draft.guard);
        draft.reshape("drop", step.containsKey("nest") ? List.of(DROPPED) : List.of());
        draft.convert(conversions);
    }

    private static void scalar(Xml transform, Map<String, @Nullable Object> step, Draft draft) {
        String result = transform.text("result/name");
        if (result.isEmpty()) {
            step.put("result", "");
            step.put("nest", List.of(DROPPED));
            return;
        }
        Mask mask = draft.maskOf(transform.text("result/type"));
        step.put("result", draft.variables.literal(draft.add(result, mask)));
        if (!mask.type().isEmpty()) {
            step.put("result-type", mask.type());
        }
    }

    /**
     * Hop reads a column of an unknown type as text. Lengths and precisions are ignored, because they do not change
     * values.
     */
    private static void rows(Xml transform, Map<String, @Nullable Object> step, Draft draft) {
        List<Map<String, String>> columns = new ArrayList<>();
        for (Xml field : transform.all("result_fields/field")) {
            if (!field.text("name").isEmpty()) {
                Mask mask = Mask.isKnown(field.text("type"))
                                && !Mask.of(field.text("type")).type().isEmpty()
                        ? draft.maskOf(field)
                        : Mask.of("String");
                draft.add(field.text("name"), mask);
                Map<String, String> column = new LinkedHashMap<>();
                column.put("name", draft.variables.literal(field.text("name")));
                column.put("type", mask.type());
                columns.add(column);
            }
        }
        step.put("field", columns);
    }

    /** Adds the argument mappings to the step, and returns the conversions of the OUT values. */
    private static List<Map<String, String>> arguments(Xml transform, Map<String, @Nullable Object> step, Draft draft) {
        Map<String, String> map = new LinkedHashMap<>();
        Map<String, String> as = new LinkedHashMap<>();
        List<String> types = new ArrayList<>();
        List<Map<String, String>> conversions = new ArrayList<>();
        int position = 0;
        for (Xml argument : transform.all("lookup/arg")) {
            String key = Integer.toString(++position);
            String direction = Words.lower(argument.text("direction"));
            if (direction.equals("out")) {
                Mask mask = draft.maskOf(argument.text("type"));
                String name = draft.add(argument.text("name"), mask);
                as.put(key, draft.variables.literal(name));
                conversions.add(mask.reading(name, ""));
            } else if (direction.equals("in") || direction.equals("inout")) {
                String name = draft.alias(argument.text("name"));
                map.put(key, draft.variables.literal(name));
                types.add(draft.mask(name).argumentType());
                if (direction.equals("inout") && draft.guard.fields().contains(draft.field(name))) {
                    draft.unsupported("an INOUT argument is not supported for " + name + ", which chose this branch");
                }
            } else {
                draft.unsupported(
                        "argument " + key + " has the direction " + Words.quoted(direction) + ", not IN, OUT or INOUT");
            }
            argument.ignore("name", "type");
        }
        step.putAll(map.isEmpty() ? Map.of() : Map.of("map", map));
        step.putAll(map.isEmpty() && step.containsKey("nest") ? Map.of() : Map.of("types", types));
        step.putAll(as.isEmpty() ? Map.of() : Map.of("as", as));
        return conversions;
    }

    static void script(Xml transform, Draft draft) {
        draft.runsOn(transform, draft.commitEvery(transform.text("commit")));
        Map<String, @Nullable Object> step = new LinkedHashMap<>();
        step.put("script", null);
        step.put("name", draft.variables.literal(draft.steps.claimName(transform.text("name"))));
        step.put("sql-field", draft.variables.literal(draft.alias(transform.text("sql_field"))));
        if (transform.isOn("sqlFromfile")) {
            step.put("from-file", true);
            step.put("sql-dir", draft.variables.literal(draft.project.home().toString()));
        }
        if (transform.has("sendOneStatement") ? transform.isOn("sendOneStatement") : draft.isKettle()) {
            step.put("single", true);
        }
        Map<String, String> counts = new LinkedHashMap<>();
        for (List<String> count : List.of(
                List.of("update", "updated"),
                List.of("insert", "inserted"),
                List.of("delete", "deleted"),
                List.of("read", "read"))) {
            String name = transform.text(count.get(0) + "_field");
            if (!name.isEmpty()) {
                counts.put(count.get(1), draft.variables.literal(draft.add(name, Mask.of("Integer"))));
            }
        }
        step.put("counts", counts);
        draft.steps.add(step, draft.guard);
    }
}
