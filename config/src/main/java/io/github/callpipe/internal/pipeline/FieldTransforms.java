package io.github.callpipe.internal.pipeline;

import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Translates the transforms that change a row's fields without a database. */
final class FieldTransforms {
    private FieldTransforms() {}

    static void strings(Xml transform, Draft draft) {
        List<Map<String, String>> copies = new ArrayList<>();
        List<Map<String, String>> inPlace = new ArrayList<>();
        for (Xml field : transform.all("fields/field")) {
            // These options matter only with a padding_type, which is refused.
            field.ignore("pad_char", "pad_len");
            Map<String, String> conversion =
                    new LinkedHashMap<>(Map.of("name", draft.field(field.text("in_stream_name"))));
            String copy = field.text("out_stream_name");
            if (!copy.isEmpty()) {
                conversion.put("as", draft.add(copy, Mask.of("String")));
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
        draft.convert(copies);
    }

    static void ifNull(Xml transform, Draft draft) {
        Map<String, Map<String, String>> conversions = new LinkedHashMap<>();
        draft.takesEmptyForNull();
        if (transform.isOn("selectFields")) {
            for (Xml field : transform.all("fields/field")) {
                String name = draft.field(field.text("name"));
                conversions.put(name, replacing(name, field, "value", "mask", "set_empty_string", draft));
            }
        } else if (!draft.knowsAllFields) {
            draft.unsupported("after a query, only a list of fields is supported");
        } else if (transform.isOn("selectValuesType")) {
            for (Xml type : transform.all("valuetypes/valuetype")) {
                draft.fields.forEach((name, mask) -> {
                    if (mask.declared().equalsIgnoreCase(type.text("name"))) {
                        conversions.put(name, replacing(name, type, "value", "mask", "set_type_empty_string", draft));
                    }
                });
            }
        } else {
            for (String name : draft.fields.keySet()) {
                conversions.put(
                        name,
                        replacing(name, transform, "replaceAllByValue", "replaceAllMask", "setEmptyStringAll", draft));
            }
        }
        // The options of the modes that are not selected are leftovers with no effect.
        transform.ignore(
                "fields", "valuetypes", "selectValuesType", "replaceAllByValue", "replaceAllMask", "setEmptyStringAll");
        draft.reshape(
                "convert",
                conversions.values().stream()
                        .filter(conversion -> !conversion.isEmpty())
                        .toList());
    }

    /**
     * Returns the conversion that replaces a null, with templates as its values, or an empty map if there is no
     * replacement.
     */
    private static Map<String, String> replacing(
            String name, Xml place, String value, String pattern, String empty, Draft draft) {
        if (place.raw(value).isEmpty() && !place.isOn(empty)) {
            return Map.of();
        }
        Mask mask = draft.mask(name);
        Map<String, String> conversion = new LinkedHashMap<>();
        conversion.put("name", draft.variables.literal(name));
        if (mask.isText() || mask.type().isEmpty()) {
            conversion.put("null-if", "");
        }
        conversion.put("default", place.isOn(empty) ? "" : draft.variables.template(place.raw(value)));
        String format = place.text(pattern).isEmpty() ? mask.pattern() : place.text(pattern);
        if (!format.isEmpty() && (mask.isDate() || (mask.type().isEmpty() && !format.matches(".*[#0].*")))) {
            conversion.put("read", draft.variables.template(format));
        }
        if (mask.isNumber() && !mask.locale().isEmpty()) {
            conversion.put("locale", mask.locale());
        }
        return conversion;
    }

    static void select(Xml transform, Draft draft) {
        List<Map.Entry<String, String>> chosen = new ArrayList<>();
        for (Xml field : transform.all("fields/field")) {
            field.ignore("length", "precision");
            chosen.add(Map.entry(draft.field(field.text("name")), newName(field, draft)));
        }
        if (transform.isOn("fields/select_unspecified") && !chosen.isEmpty()) {
            if (!draft.knowsAllFields) {
                draft.unsupported("the option select_unspecified is not supported after a query");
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
        draft.drop(removed);
        transform.all("fields/meta").forEach(field -> meta(field, draft));
    }

    private static String newName(Xml field, Draft draft) {
        return field.text("rename").isEmpty() ? draft.field(field.text("name")) : field.text("rename");
    }

    private static void meta(Xml field, Draft draft) {
        // The leniency options only admit values that Callpipe refuses.
        field.ignore("storage_type", "encoding", "date_format_lenient", "lenient_string_to_number");
        String from = draft.field(field.text("name"));
        String name = newName(field, draft);
        Mask before = draft.mask(from);
        Mask mask = draft.maskOf(field);
        draft.reshape("rename", name.equals(from) ? Map.of() : Map.of(from, draft.variables.literal(name)));
        Mask inherited = mask.or(before);
        Mask after = mask.type().isEmpty() ? inherited : mask.retyping(before);
        if (!mask.type().equals("String")) {
            draft.convert(List.of(draft.reading(before.isText() && !mask.type().isEmpty() ? after : mask, name, "")));
        } else if (before.type().isEmpty() && !mask.pattern().isEmpty()) {
            // The field comes from a query, so only the pattern shows whether it is a number or a date.
            draft.convert(List.of(new Mask(
                            mask.pattern().matches(".*[#0].*") ? "BigNumber" : "Timestamp",
                            mask.pattern(),
                            mask.locale(),
                            mask.rounding())
                    .writing(name, "", "")));
        } else {
            Map<String, String> writing = inherited.writing(name, "", "");
            draft.convert(List.of(writing.size() > 1 ? writing : draft.reading(mask, name, "")));
        }
        Map<String, Mask> all = new LinkedHashMap<>(draft.fields);
        all.putIfAbsent(from, before);
        draft.fields.clear();
        all.forEach((key, value) -> draft.fields.put(key.equals(from) ? name : key, key.equals(from) ? after : value));
    }
}
