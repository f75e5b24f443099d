package io.github.callpipe.internal.pipeline;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The transforms between a pipeline's source and its sink. */
final class StepTransforms {
    /** Takes the rows of a procedure, which Hop does not pass on. */
    private static final String DROPPED = "dropped rows";

    private StepTransforms() {}

    /** Arguments go by position, and each name is that of a field. */
    static void procedure(Xml transform, Draft draft) {
        boolean commits = transform.has("auto_commit") ? transform.isOn("auto_commit") : draft.isKettle();
        draft.runsOn(transform, commits ? "auto" : "end");
        String result = transform.text("result/name");
        String type = transform.text("result/type");
        if (type.equalsIgnoreCase("Row")) {
            throw Problem.refused(
                    "the result type Row is not supported. In a job, a call gives its rows without being asked");
        }
        Map<String, Object> step = new LinkedHashMap<>();
        step.put("call", draft.variables.template(transform.text("procedure")));
        step.put("name", draft.variables.literal(transform.text("name")));
        step.put("no-match", true);
        step.put("result", result.isEmpty() ? "" : draft.variables.literal(draft.add(result, Mask.of(type))));
        if (result.isEmpty()) {
            step.put("nest", List.of(DROPPED));
        } else if (!Mask.of(type).type().isEmpty()) {
            step.put("result-type", Mask.of(type).type());
        }
        Map<String, String> map = new LinkedHashMap<>();
        Map<String, String> as = new LinkedHashMap<>();
        List<Map<String, String>> conversions = new ArrayList<>();
        int position = 0;
        for (Xml argument : transform.all("lookup/arg")) {
            String key = Integer.toString(++position);
            String direction = Words.lower(argument.text("direction"));
            if (direction.equals("out")) {
                Mask mask = Mask.of(argument.text("type"));
                String name = draft.add(argument.text("name"), mask);
                as.put(key, draft.variables.literal(name));
                conversions.add(mask.reading(name, ""));
            } else if (direction.equals("in") || direction.equals("inout")) {
                argument.ignore("type");
                map.put(key, draft.variables.literal(argument.text("name")));
            } else {
                throw Problem.refused(
                        "argument " + key + " has the direction " + Words.quoted(direction) + ", not IN, OUT or INOUT");
            }
        }
        step.putAll(map.isEmpty() ? Map.of() : Map.of("map", map));
        step.putAll(as.isEmpty() ? Map.of() : Map.of("as", as));
        draft.steps.add(step);
        draft.reshape("drop", result.isEmpty() ? List.of(DROPPED) : List.of());
        draft.convert(conversions);
    }

    static void script(Xml transform, Draft draft) {
        draft.runsOn(transform, draft.commitEvery(transform.text("commit")));
        Map<String, @Nullable Object> step = new LinkedHashMap<>();
        step.put("script", null);
        step.put("name", draft.variables.literal(transform.text("name")));
        step.put("sql-field", draft.variables.literal(transform.text("sql_field")));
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
        draft.steps.add(step);
    }

    static void select(Xml transform, Draft draft) {
        List<Map.Entry<String, String>> chosen = new ArrayList<>();
        for (Xml field : transform.all("fields/field")) {
            field.ignore("length", "precision");
            chosen.add(Map.entry(draft.field(field.text("name")), newName(field, draft)));
        }
        if (transform.isOn("fields/select_unspecified") && !chosen.isEmpty()) {
            if (!draft.knowsAllFields) {
                throw Problem.refused("the option select_unspecified is not supported after a query");
            }
            List<String> named = chosen.stream().map(Map.Entry::getKey).toList();
            draft.fields.keySet().stream()
                    .filter(name -> !named.contains(name))
                    .sorted()
                    .forEach(name -> chosen.add(Map.entry(name, name)));
        }
        draft.keep(chosen);
        List<String> removed = transform.all("fields/remove").stream()
                .map(field -> draft.field(field.text("name")))
                .toList();
        removed.forEach(draft.fields::remove);
        draft.reshape("drop", removed.stream().map(draft.variables::literal).toList());
        transform.all("fields/meta").forEach(field -> meta(field, draft));
    }

    private static String newName(Xml field, Draft draft) {
        return field.text("rename").isEmpty() ? draft.field(field.text("name")) : field.text("rename");
    }

    private static void meta(Xml field, Draft draft) {
        // Leniency only lets through what is refused here.
        field.ignore("storage_type", "encoding", "date_format_lenient", "lenient_string_to_number");
        String from = draft.field(field.text("name"));
        String name = newName(field, draft);
        Mask before = draft.mask(from);
        Mask mask = Mask.of(field);
        draft.reshape("rename", name.equals(from) ? Map.of() : Map.of(from, draft.variables.literal(name)));
        Mask inherited = mask.or(before);
        if (!mask.type().equals("String")) {
            draft.convert(List.of(mask.reading(name, "")));
        } else if (before.type().isEmpty() && !mask.pattern().isEmpty()) {
            // A query's field: only the pattern tells whether it is a number or a date.
            draft.convert(List.of(new Mask(
                            mask.pattern().matches(".*[#0].*") ? "BigNumber" : "Timestamp",
                            mask.pattern(),
                            mask.locale(),
                            mask.rounding())
                    .writing(name, "", "")));
        } else {
            Map<String, String> writing = inherited.writing(name, "", "");
            draft.convert(List.of(writing.size() > 1 ? writing : mask.reading(name, "")));
        }
        Map<String, Mask> all = new LinkedHashMap<>(draft.fields);
        all.putIfAbsent(from, before);
        draft.fields.clear();
        all.forEach((key, value) -> draft.fields.put(
                key.equals(from) ? name : key,
                !key.equals(from) ? value : mask.type().isEmpty() ? inherited : mask));
    }
}
