package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Translates the transforms that become database steps. */
final class DatabaseTransforms {
    /** This temporary field receives a procedure's result rows, which Hop does not pass on. */
    private static final String DISCARDED_ROWS_FIELD = "dropped rows";

    private DatabaseTransforms() {}

    /**
     * Translates a DBProc transform. Its arguments are matched by position, and each argument's name is the name of a
     * field.
     */
    static void procedure(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        boolean commits = transform.has("auto_commit") ? transform.isOn("auto_commit") : importedJobBuilder.isKettle();
        importedJobBuilder.useConnectionOf(transform, commits ? "auto" : "end");
        Map<String, @Nullable Object> step = new LinkedHashMap<>();
        step.put("call", importedJobBuilder.variables.toTemplate(transform.text("procedure")));
        step.put(
                "name",
                importedJobBuilder.variables.escapeAsTemplate(
                        importedJobBuilder.steps.claimName(transform.text("name"))));
        step.put("no-match", true);
        boolean givesRows = transform.text("result/type").equalsIgnoreCase("Row");
        if (givesRows) {
            readResultColumns(transform, step, importedJobBuilder);
        } else {
            readScalarResult(transform, step, importedJobBuilder);
        }
        transform.ignore("result", "result_fields");
        List<Map<String, String>> conversions = readArguments(transform, step, importedJobBuilder);
        if (givesRows && !conversions.isEmpty()) {
            importedJobBuilder.note(TransformTranslator.label(transform)
                    + " gives a row for its OUT values even if its result set is empty.");
        }
        importedJobBuilder.steps.add(step, importedJobBuilder.branchCondition);
        importedJobBuilder.addFieldsOperation(
                "drop", step.containsKey("nest") ? List.of(DISCARDED_ROWS_FIELD) : List.of());
        importedJobBuilder.convert(conversions);
    }

    private static void readScalarResult(
            PipelineElement transform, Map<String, @Nullable Object> step, ImportedJobBuilder importedJobBuilder) {
        String result = transform.text("result/name");
        if (result.isEmpty()) {
            step.put("result", "");
            step.put("nest", List.of(DISCARDED_ROWS_FIELD));
            return;
        }
        HopFieldFormat hopFieldFormat = importedJobBuilder.maskOf(transform.text("result/type"));
        step.put(
                "result",
                importedJobBuilder.variables.escapeAsTemplate(importedJobBuilder.addField(result, hopFieldFormat)));
        if (!hopFieldFormat.jobType().isEmpty()) {
            step.put("result-type", hopFieldFormat.jobType());
        }
    }

    /**
     * Hop reads a column of an unknown type as text. Lengths and precisions are ignored, because they do not change
     * values.
     */
    private static void readResultColumns(
            PipelineElement transform, Map<String, @Nullable Object> step, ImportedJobBuilder importedJobBuilder) {
        List<Map<String, String>> columns = new ArrayList<>();
        for (PipelineElement field : transform.findAll("result_fields/field")) {
            if (!field.text("name").isEmpty()) {
                HopFieldFormat hopFieldFormat = HopFieldFormat.isKnown(field.text("type"))
                                && !HopFieldFormat.of(field.text("type"))
                                        .jobType()
                                        .isEmpty()
                        ? importedJobBuilder.maskOf(field)
                        : HopFieldFormat.of("String");
                importedJobBuilder.addField(field.text("name"), hopFieldFormat);
                Map<String, String> column = new LinkedHashMap<>();
                column.put("name", importedJobBuilder.variables.escapeAsTemplate(field.text("name")));
                column.put("type", hopFieldFormat.jobType());
                columns.add(column);
            }
        }
        step.put("field", columns);
    }

    /** Adds the argument mappings to the step, and returns the conversions of the OUT values. */
    private static List<Map<String, String>> readArguments(
            PipelineElement transform, Map<String, @Nullable Object> step, ImportedJobBuilder importedJobBuilder) {
        Map<String, String> map = new LinkedHashMap<>();
        Map<String, String> as = new LinkedHashMap<>();
        List<String> types = new ArrayList<>();
        List<Map<String, String>> conversions = new ArrayList<>();
        int position = 0;
        for (PipelineElement argument : transform.findAll("lookup/arg")) {
            String key = Integer.toString(++position);
            String direction = Words.lower(argument.text("direction"));
            if (direction.equals("out")) {
                HopFieldFormat hopFieldFormat = importedJobBuilder.maskOf(argument.text("type"));
                String name = importedJobBuilder.addField(argument.text("name"), hopFieldFormat);
                as.put(key, importedJobBuilder.variables.escapeAsTemplate(name));
                conversions.add(hopFieldFormat.parseConversion(name, ""));
            } else if (direction.equals("in") || direction.equals("inout")) {
                String name = importedJobBuilder.alias(argument.text("name"));
                map.put(key, importedJobBuilder.variables.escapeAsTemplate(name));
                types.add(importedJobBuilder.mask(name).argumentType());
                if (direction.equals("inout")
                        && importedJobBuilder
                                .branchCondition
                                .fields()
                                .contains(importedJobBuilder.resolveFieldName(name))) {
                    importedJobBuilder.reportUnsupported(
                            "an INOUT argument is not supported for " + name + ", which chose this branch");
                }
            } else {
                importedJobBuilder.reportUnsupported(
                        "argument " + key + " has the direction " + Words.quoted(direction) + ", not IN, OUT or INOUT");
            }
            argument.ignore("name", "type");
        }
        step.putAll(map.isEmpty() ? Map.of() : Map.of("map", map));
        step.putAll(map.isEmpty() && step.containsKey("nest") ? Map.of() : Map.of("types", types));
        step.putAll(as.isEmpty() ? Map.of() : Map.of("as", as));
        return conversions;
    }

    static void script(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        importedJobBuilder.useConnectionOf(transform, importedJobBuilder.toCommitSetting(transform.text("commit")));
        Map<String, @Nullable Object> step = new LinkedHashMap<>();
        step.put("script", null);
        step.put(
                "name",
                importedJobBuilder.variables.escapeAsTemplate(
                        importedJobBuilder.steps.claimName(transform.text("name"))));
        step.put(
                "sql-field",
                importedJobBuilder.variables.escapeAsTemplate(importedJobBuilder.alias(transform.text("sql_field"))));
        if (transform.isOn("sqlFromfile")) {
            step.put("from-file", true);
            step.put(
                    "sql-dir",
                    importedJobBuilder.variables.escapeAsTemplate(
                            importedJobBuilder.project.home().toString()));
        }
        if (transform.has("sendOneStatement") ? transform.isOn("sendOneStatement") : importedJobBuilder.isKettle()) {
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
                counts.put(
                        count.get(1),
                        importedJobBuilder.variables.escapeAsTemplate(
                                importedJobBuilder.addField(name, HopFieldFormat.of("Integer"))));
            }
        }
        step.put("counts", counts);
        importedJobBuilder.steps.add(step, importedJobBuilder.branchCondition);
    }
}
