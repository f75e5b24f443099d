package io.github.callpipe.internal.pipeline;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates the transforms that produce a pipeline's rows. */
final class SourceTransforms {
    private SourceTransforms() {}

    static void dataGrid(Xml transform, Draft draft) {
        List<Xml> fields = transform.all("fields/field");
        List<String> names = declare(fields, draft);
        List<Object> rows = new ArrayList<>();
        for (Xml line : transform.all("data/line")) {
            List<Xml> items = line.all("item");
            line.ignore("item");
            Map<String, @Nullable Object> row = new LinkedHashMap<>();
            for (int i = 0; i < names.size(); i++) {
                row.put(
                        names.get(i),
                        value(fields.get(i), i < items.size() ? items.get(i).raw() : ""));
            }
            rows.add(row);
        }
        fields.forEach(field -> field.ignore("set_empty_string", "field_null_if"));
        draft.keys.put("rows", rows);
        convert(fields, names, draft);
    }

    /** Returns null for empty text, unless the field says otherwise. */
    private static @Nullable String value(Xml field, String text) {
        return field.isOn("set_empty_string")
                ? ""
                : text.isEmpty() || text.equals(field.raw("field_null_if")) ? null : text;
    }

    /** Translates a CSVInput transform. Columns are matched by position, regardless of their names in the header. */
    static void csv(Xml transform, Draft draft) {
        transform.ignore("newline_possible", "lazy_conversion", "parallel", "buffer_size", "add_filename_result");
        // This is Kettle's option for the style of line endings. Callpipe reads every style.
        transform.ignore("format");
        draft.keys.put("in", draft.path(transform.text("filename")));
        draft.keys.put("in-format", "csv");
        draft.keys.put("delimiter", draft.delimiter(transform));
        draft.quote(transform).ifPresent(quote -> draft.keys.put("quote", quote));
        if (!transform.text("encoding").isEmpty()) {
            draft.keys.put("encoding", draft.variables.template(transform.text("encoding")));
        }
        draft.keys.putAll(transform.isOn("header") ? Map.of("header-row", 1L) : Map.of("no-header", true));
        List<Xml> fields = transform.all("fields/field");
        if (fields.isEmpty()) {
            draft.unsupported("it lists no fields");
        }
        List<String> names = declare(fields, draft);
        draft.reshape("names", names.stream().map(draft.variables::literal).toList());
        convert(fields, names, draft);
    }

    static void table(Xml transform, Draft draft) {
        // These options matter only with the switch specify_fields, which is refused.
        transform.ignore("fields", "validate_specified_fields");
        transform.ignore("lazy_conversion_active", "cached_row_meta_active", "row-meta");
        String sql = transform.text("sql");
        draft.keys.put(
                "query",
                transform.isOn("variables_active") ? draft.variables.template(sql) : draft.variables.literal(sql));
        if (transform.isOn("variables_active") && draft.variables.bringsQuote(sql)) {
            draft.note("A variable in the query of " + transform.text("name")
                    + " has a quote. Inside a quoted text, that stays part of the text.");
        }
        draft.keys.put("query-db", draft.connection(transform));
        long limit = draft.number(transform.text("limit"), "limit");
        if (limit > 0) {
            draft.keys.put("limit", limit);
        }
        draft.knowsAllFields = false;
    }

    static void generator(Xml transform, Draft draft) {
        // These options matter only for an endless generator, which is refused.
        transform.ignore("interval_in_ms", "row_time_field", "last_time_field");
        draft.keys.put("times", draft.number(transform.text("limit"), "limit"));
        constants(transform, draft);
    }

    /** Translates the Constant transform, and the constant fields of a row generator. */
    static void constants(Xml transform, Draft draft) {
        List<Xml> fields = transform.all("fields/field");
        List<String> names = declare(fields, draft);
        Map<String, @Nullable Object> add = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String value = value(fields.get(i), fields.get(i).raw("nullif"));
            add.put(names.get(i), value == null ? null : draft.variables.literal(value));
        }
        draft.reshape("add", add);
        convert(fields, names, draft);
    }

    /**
     * Translates the GetVariable transform. Hop sends empty text as null, which is also what an empty parameter is
     * meant to be.
     */
    static void variables(Xml transform, Draft draft) {
        List<Xml> fields = transform.all("fields/field");
        List<String> names = declare(fields, draft);
        Map<String, Object> add = new LinkedHashMap<>();
        List<Map<String, String>> conversions = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            add.put(name, draft.variables.template(fields.get(i).raw("variable")));
            // A field without a type is text.
            draft.fields.computeIfPresent(name, (same, mask) -> mask.type().isEmpty() ? Mask.of("String") : mask);
            Map<String, String> conversion =
                    draft.reading(draft.mask(name), name, fields.get(i).text("trim_type"));
            if (conversion.remove("type", "String")) {
                conversion.put("null-if", "");
            }
            conversions.add(conversion);
        }
        draft.reshape("add", add);
        draft.convert(conversions);
    }

    private static List<String> declare(List<Xml> fields, Draft draft) {
        return fields.stream()
                .map(field -> draft.add(field.text("name"), draft.maskOf(field)))
                .toList();
    }

    /**
     * Adds the conversions to the fields' types. String fields need no type conversion, since the values are already
     * text.
     */
    private static void convert(List<Xml> fields, List<String> names, Draft draft) {
        draft.convert(IntStream.range(0, names.size())
                .mapToObj(i -> {
                    Map<String, String> conversion = draft.reading(
                            draft.mask(names.get(i)),
                            names.get(i),
                            fields.get(i).text("trim_type"));
                    conversion.remove("type", "String");
                    return conversion;
                })
                .toList());
    }
}
