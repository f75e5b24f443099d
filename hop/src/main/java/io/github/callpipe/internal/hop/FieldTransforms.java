package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Translates the transforms that change a row's fields without a database. */
final class FieldTransforms {
    private FieldTransforms() {}

    static void stringOperations(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        List<Map<String, String>> copies = new ArrayList<>();
        List<Map<String, String>> inPlace = new ArrayList<>();
        for (PipelineElement field : transform.findAll("fields/field")) {
            // These options matter only with a padding_type, which is refused.
            field.ignore("pad_char", "pad_len");
            Map<String, String> conversion = new LinkedHashMap<>(
                    Map.of("name", importedJobBuilder.resolveFieldName(field.text("in_stream_name"))));
            String copy = field.text("out_stream_name");
            if (!copy.isEmpty()) {
                conversion.put("as", importedJobBuilder.addField(copy, HopFieldFormat.of("String")));
            }
            conversion.put("trim", Words.lower(field.text("trim_type")));
            conversion.put("case", Words.lower(field.text("lower_upper")));
            conversion
                    .entrySet()
                    .removeIf(part -> part.getKey().matches("trim|case")
                            && part.getValue().matches("|none"));
            if (copy.isEmpty()) {
                inPlace.removeIf(earlier -> Objects.equals(earlier.get("name"), conversion.get("name")));
            }
            (copy.isEmpty() ? inPlace : copies).add(conversion);
        }
        // The copies are converted first, because each operation must start from the incoming value.
        copies.addAll(inPlace);
        importedJobBuilder.convert(copies);
    }

    static void ifNull(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        Map<String, Map<String, String>> conversions = new LinkedHashMap<>();
        importedJobBuilder.requireEmptyStringIsNull();
        if (transform.isOn("selectFields")) {
            for (PipelineElement field : transform.findAll("fields/field")) {
                String name = importedJobBuilder.resolveFieldName(field.text("name"));
                conversions.put(
                        name, nullReplacement(name, field, "value", "mask", "set_empty_string", importedJobBuilder));
            }
        } else if (!importedJobBuilder.knowsAllFields) {
            importedJobBuilder.reportUnsupported("after a query, only a list of fields is supported");
        } else if (transform.isOn("selectValuesType")) {
            for (PipelineElement type : transform.findAll("valuetypes/valuetype")) {
                importedJobBuilder.fields.forEach((name, hopFieldFormat) -> {
                    if (hopFieldFormat.hopTypeName().equalsIgnoreCase(type.text("name"))) {
                        conversions.put(
                                name,
                                nullReplacement(
                                        name, type, "value", "mask", "set_type_empty_string", importedJobBuilder));
                    }
                });
            }
        } else {
            for (String name : importedJobBuilder.fields.keySet()) {
                conversions.put(
                        name,
                        nullReplacement(
                                name,
                                transform,
                                "replaceAllByValue",
                                "replaceAllMask",
                                "setEmptyStringAll",
                                importedJobBuilder));
            }
        }
        // The options of the modes that are not selected are leftovers with no effect.
        transform.ignore(
                "fields", "valuetypes", "selectValuesType", "replaceAllByValue", "replaceAllMask", "setEmptyStringAll");
        importedJobBuilder.addFieldsOperation(
                "convert",
                conversions.values().stream()
                        .filter(conversion -> !conversion.isEmpty())
                        .toList());
    }

    /**
     * Returns the conversion that replaces a null, with templates as its values, or an empty map if there is no
     * replacement.
     */
    private static Map<String, String> nullReplacement(
            String name,
            PipelineElement place,
            String value,
            String pattern,
            String empty,
            ImportedJobBuilder importedJobBuilder) {
        if (place.rawText(value).isEmpty() && !place.isOn(empty)) {
            return Map.of();
        }
        HopFieldFormat hopFieldFormat = importedJobBuilder.mask(name);
        Map<String, String> conversion = new LinkedHashMap<>();
        conversion.put("name", importedJobBuilder.variables.escapeAsTemplate(name));
        if (hopFieldFormat.isText() || hopFieldFormat.jobType().isEmpty()) {
            conversion.put("null-if", "");
        }
        conversion.put(
                "default", place.isOn(empty) ? "" : importedJobBuilder.variables.toTemplate(place.rawText(value)));
        String format = place.text(pattern).isEmpty() ? hopFieldFormat.pattern() : place.text(pattern);
        if (!format.isEmpty()
                && (hopFieldFormat.isDate() || (hopFieldFormat.jobType().isEmpty() && !format.matches(".*[#0].*")))) {
            conversion.put("read", importedJobBuilder.variables.toTemplate(format));
        }
        if (hopFieldFormat.isNumber() && !hopFieldFormat.locale().isEmpty()) {
            conversion.put("locale", hopFieldFormat.locale());
        }
        return conversion;
    }

    static void selectValues(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        List<Map.Entry<String, String>> chosen = new ArrayList<>();
        for (PipelineElement field : transform.findAll("fields/field")) {
            field.ignore("length", "precision");
            chosen.add(Map.entry(
                    importedJobBuilder.resolveFieldName(field.text("name")), newName(field, importedJobBuilder)));
        }
        if (transform.isOn("fields/select_unspecified") && !chosen.isEmpty()) {
            if (!importedJobBuilder.knowsAllFields) {
                importedJobBuilder.reportUnsupported("the option select_unspecified is not supported after a query");
            }
            List<String> named = chosen.stream().map(Map.Entry::getKey).toList();
            importedJobBuilder.fields.keySet().stream()
                    .filter(name -> !named.contains(name))
                    .sorted()
                    .forEach(name -> chosen.add(Map.entry(name, name)));
        }
        importedJobBuilder.keep(chosen);
        List<String> removed = transform.findAll("fields/remove").stream()
                .map(field -> importedJobBuilder.resolveFieldName(field.text("name")))
                .toList();
        importedJobBuilder.drop(removed);
        transform.findAll("fields/meta").forEach(field -> changeMetadata(field, importedJobBuilder));
    }

    private static String newName(PipelineElement field, ImportedJobBuilder importedJobBuilder) {
        return field.text("rename").isEmpty()
                ? importedJobBuilder.resolveFieldName(field.text("name"))
                : field.text("rename");
    }

    private static void changeMetadata(PipelineElement field, ImportedJobBuilder importedJobBuilder) {
        // The leniency options only admit values that Callpipe refuses.
        field.ignore("storage_type", "encoding", "date_format_lenient", "lenient_string_to_number");
        String from = importedJobBuilder.resolveFieldName(field.text("name"));
        String name = newName(field, importedJobBuilder);
        HopFieldFormat before = importedJobBuilder.mask(from);
        HopFieldFormat hopFieldFormat = importedJobBuilder.maskOf(field);
        importedJobBuilder.addFieldsOperation(
                "rename",
                name.equals(from) ? Map.of() : Map.of(from, importedJobBuilder.variables.escapeAsTemplate(name)));
        HopFieldFormat inherited = hopFieldFormat.mergedWith(before);
        HopFieldFormat after =
                hopFieldFormat.jobType().isEmpty() ? inherited : hopFieldFormat.afterTypeChangeFrom(before);
        if (!hopFieldFormat.jobType().equals("String")) {
            importedJobBuilder.convert(List.of(importedJobBuilder.parseConversion(
                    before.isText() && !hopFieldFormat.jobType().isEmpty() ? after : hopFieldFormat, name, "")));
        } else if (before.jobType().isEmpty() && !hopFieldFormat.pattern().isEmpty()) {
            // The field comes from a query, so only the pattern shows whether it is a number or a date.
            importedJobBuilder.convert(List.of(new HopFieldFormat(
                            hopFieldFormat.pattern().matches(".*[#0].*") ? "BigNumber" : "Timestamp",
                            hopFieldFormat.pattern(),
                            hopFieldFormat.locale(),
                            hopFieldFormat.rounding())
                    .formatConversion(name, "", "")));
        } else {
            Map<String, String> writing = inherited.formatConversion(name, "", "");
            importedJobBuilder.convert(List.of(
                    writing.size() > 1 ? writing : importedJobBuilder.parseConversion(hopFieldFormat, name, "")));
        }
        Map<String, HopFieldFormat> all = new LinkedHashMap<>(importedJobBuilder.fields);
        all.putIfAbsent(from, before);
        importedJobBuilder.fields.clear();
        all.forEach((key, value) ->
                importedJobBuilder.fields.put(key.equals(from) ? name : key, key.equals(from) ? after : value));
    }
}
