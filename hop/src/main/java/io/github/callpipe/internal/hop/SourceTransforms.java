package io.github.callpipe.internal.hop;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates the transforms that produce a pipeline's rows. */
final class SourceTransforms {
    private SourceTransforms() {}

    static void dataGrid(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        List<PipelineElement> fields = transform.findAll("fields/field");
        List<String> names = declareFields(fields, importedJobBuilder);
        List<Object> rows = new ArrayList<>();
        for (PipelineElement line : transform.findAll("data/line")) {
            List<PipelineElement> items = line.findAll("item");
            line.ignore("item");
            Map<String, @Nullable Object> row = new LinkedHashMap<>();
            for (int i = 0; i < names.size(); i++) {
                row.put(
                        names.get(i),
                        value(fields.get(i), i < items.size() ? items.get(i).rawText() : ""));
            }
            rows.add(row);
        }
        fields.forEach(field -> field.ignore("set_empty_string", "field_null_if"));
        importedJobBuilder.jobKeys.put("rows", rows);
        convert(fields, names, importedJobBuilder);
    }

    /** Returns null for empty text, unless the field says otherwise. */
    private static @Nullable String value(PipelineElement field, String text) {
        return field.isOn("set_empty_string")
                ? ""
                : text.isEmpty() || text.equals(field.rawText("field_null_if")) ? null : text;
    }

    /** Translates a CSVInput transform. Columns are matched by position, regardless of their names in the header. */
    static void csv(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        transform.ignore("newline_possible", "lazy_conversion", "parallel", "buffer_size", "add_filename_result");
        // This is Kettle's option for the style of line endings. Callpipe reads every style.
        transform.ignore("format");
        importedJobBuilder.jobKeys.put("in", importedJobBuilder.pathTemplate(transform.text("filename")));
        importedJobBuilder.jobKeys.put("in-format", "csv");
        importedJobBuilder.jobKeys.put("delimiter", importedJobBuilder.delimiter(transform));
        importedJobBuilder.quote(transform).ifPresent(quote -> importedJobBuilder.jobKeys.put("quote", quote));
        if (!transform.text("encoding").isEmpty()) {
            importedJobBuilder.jobKeys.put(
                    "encoding", importedJobBuilder.variables.toTemplate(transform.text("encoding")));
        }
        importedJobBuilder.jobKeys.putAll(
                transform.isOn("header") ? Map.of("header-row", 1L) : Map.of("no-header", true));
        List<PipelineElement> fields = transform.findAll("fields/field");
        if (fields.isEmpty()) {
            importedJobBuilder.reportUnsupported("it lists no fields");
        }
        List<String> names = declareFields(fields, importedJobBuilder);
        importedJobBuilder.addFieldsOperation(
                "names",
                names.stream()
                        .map(importedJobBuilder.variables::escapeAsTemplate)
                        .toList());
        convert(fields, names, importedJobBuilder);
    }

    static void table(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        // These options matter only with the switch specify_fields, which is refused.
        transform.ignore("fields", "validate_specified_fields");
        transform.ignore("lazy_conversion_active", "cached_row_meta_active", "row-meta");
        String sql = transform.text("sql");
        importedJobBuilder.jobKeys.put(
                "query",
                transform.isOn("variables_active")
                        ? importedJobBuilder.variables.toTemplate(sql)
                        : importedJobBuilder.variables.escapeAsTemplate(sql));
        if (transform.isOn("variables_active") && importedJobBuilder.variables.hasValueWithQuote(sql)) {
            importedJobBuilder.note("A variable in the query of " + transform.text("name")
                    + " has a quote. Inside a quoted text, that stays part of the text.");
        }
        importedJobBuilder.jobKeys.put("query-db", importedJobBuilder.connection(transform));
        long limit = importedJobBuilder.number(transform.text("limit"), "limit");
        if (limit > 0) {
            importedJobBuilder.jobKeys.put("limit", limit);
        }
        importedJobBuilder.knowsAllFields = false;
    }

    static void generator(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        // These options matter only for an endless generator, which is refused.
        transform.ignore("interval_in_ms", "row_time_field", "last_time_field");
        importedJobBuilder.jobKeys.put("times", importedJobBuilder.number(transform.text("limit"), "limit"));
        constants(transform, importedJobBuilder);
    }

    /** Translates the Constant transform, and the constant fields of a row generator. */
    static void constants(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        List<PipelineElement> fields = transform.findAll("fields/field");
        List<String> names = declareFields(fields, importedJobBuilder);
        Map<String, @Nullable Object> add = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String value = value(fields.get(i), fields.get(i).rawText("nullif"));
            add.put(names.get(i), value == null ? null : importedJobBuilder.variables.escapeAsTemplate(value));
        }
        importedJobBuilder.addFieldsOperation("add", add);
        convert(fields, names, importedJobBuilder);
    }

    /**
     * Translates the GetVariable transform. Hop sends empty text as null, which is also what an empty parameter is
     * meant to be.
     */
    static void variables(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        List<PipelineElement> fields = transform.findAll("fields/field");
        List<String> names = declareFields(fields, importedJobBuilder);
        Map<String, Object> add = new LinkedHashMap<>();
        List<Map<String, String>> conversions = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            add.put(name, importedJobBuilder.variables.toTemplate(fields.get(i).rawText("variable")));
            // A field without a type is text.
            importedJobBuilder.fields.computeIfPresent(
                    name,
                    (same, hopFieldFormat) ->
                            hopFieldFormat.jobType().isEmpty() ? HopFieldFormat.of("String") : hopFieldFormat);
            Map<String, String> conversion = importedJobBuilder.parseConversion(
                    importedJobBuilder.mask(name), name, fields.get(i).text("trim_type"));
            if (conversion.remove("type", "String")) {
                conversion.put("null-if", "");
            }
            conversions.add(conversion);
        }
        importedJobBuilder.addFieldsOperation("add", add);
        importedJobBuilder.convert(conversions);
    }

    private static List<String> declareFields(List<PipelineElement> fields, ImportedJobBuilder importedJobBuilder) {
        return fields.stream()
                .map(field -> importedJobBuilder.addField(field.text("name"), importedJobBuilder.maskOf(field)))
                .toList();
    }

    /**
     * Adds the conversions to the fields' types. String fields need no type conversion, since the values are already
     * text.
     */
    private static void convert(
            List<PipelineElement> fields, List<String> names, ImportedJobBuilder importedJobBuilder) {
        importedJobBuilder.convert(IntStream.range(0, names.size())
                .mapToObj(i -> {
                    Map<String, String> conversion = importedJobBuilder.parseConversion(
                            importedJobBuilder.mask(names.get(i)),
                            names.get(i),
                            fields.get(i).text("trim_type"));
                    conversion.remove("type", "String");
                    return conversion;
                })
                .toList());
    }
}
