package io.github.callpipe.internal.pipeline;

import io.github.callpipe.internal.shared.Problem;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The transforms that a pipeline's rows come from. */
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

    /** Empty text is null, unless the field says otherwise. */
    private static @Nullable String value(Xml field, String text) {
        return field.isOn("set_empty_string")
                ? ""
                : text.isEmpty() || text.equals(field.raw("field_null_if")) ? null : text;
    }

    /** Columns go by their position, whatever the header calls them. */
    static void csv(Xml transform, Draft draft) {
        transform.ignore("newline_possible", "lazy_conversion", "parallel", "buffer_size", "add_filename_result");
        // Kettle's kind of line ends. Every kind is read.
        transform.ignore("format");
        draft.keys.put("in", draft.path(transform.text("filename")));
        draft.keys.put("in-format", "csv");
        draft.keys.put("delimiter", draft.delimiter(transform));
        if (!transform.text("encoding").isEmpty()) {
            draft.keys.put("encoding", draft.variables.template(transform.text("encoding")));
        }
        draft.keys.putAll(transform.isOn("header") ? Map.of("header-row", 1L) : Map.of("no-header", true));
        List<Xml> fields = transform.all("fields/field");
        if (fields.isEmpty()) {
            throw Problem.refused("it lists no fields");
        }
        List<String> names = declare(fields, draft);
        draft.reshape("names", names.stream().map(draft.variables::literal).toList());
        convert(fields, names, draft);
    }

    static void table(Xml transform, Draft draft) {
        if (!transform.isOn("specify_fields")) {
            transform.ignore("fields", "validate_specified_fields");
        } else {
            throw Problem.refused("the option specify_fields is not supported");
        }
        transform.ignore("lazy_conversion_active", "cached_row_meta_active", "row-meta");
        String sql = transform.text("sql");
        draft.keys.put(
                "query",
                transform.isOn("variables_active") ? draft.variables.template(sql) : draft.variables.literal(sql));
        draft.keys.put("query-db", draft.connection(transform));
        long limit = draft.number(transform.text("limit"), "limit");
        if (limit > 0) {
            draft.keys.put("limit", limit);
        }
        draft.knowsAllFields = false;
    }

    static void generator(Xml transform, Draft draft) {
        // These count only for a generator that never ends, which is refused.
        transform.ignore("interval_in_ms", "row_time_field", "last_time_field");
        draft.keys.put("times", draft.number(transform.text("limit"), "limit"));
        constants(transform, draft);
    }

    /** Also the transform Constant. */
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

    private static List<String> declare(List<Xml> fields, Draft draft) {
        return fields.stream()
                .map(field -> draft.add(field.text("name"), Mask.of(field)))
                .toList();
    }

    /** Text needs no conversion to be text. */
    private static void convert(List<Xml> fields, List<String> names, Draft draft) {
        draft.convert(IntStream.range(0, names.size())
                .mapToObj(i -> {
                    Map<String, String> conversion = draft.mask(names.get(i))
                            .reading(names.get(i), fields.get(i).text("trim_type"));
                    conversion.remove("type", "String");
                    return conversion;
                })
                .toList());
    }
}
