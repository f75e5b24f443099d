package io.github.callpipe.internal.pipeline;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Quotes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The transforms that a pipeline's rows, and its rejects, go to. */
final class SinkTransforms {
    private SinkTransforms() {}

    static void file(Xml transform, Draft draft) {
        draft.keys.put("out", fileName(transform, draft));
        draft.keys.put("format", "csv");
        draft.keys.put("out-delimiter", draft.delimiter(transform));
        String ends = transform.text("format").toUpperCase(Locale.ROOT);
        if (!ends.matches("|DOS|UNIX")) {
            throw Problem.refused("the line format " + ends + " is not supported");
        }
        List<String> style = Stream.of(
                        ends.equals("DOS") ? "crlf" : "",
                        transform.isOn("header") ? "" : "no-header",
                        transform.isOn("enclosure_forced") ? "quote-all" : "")
                .filter(word -> !word.isEmpty())
                .toList();
        draft.keys.putAll(style.isEmpty() ? Map.of() : Map.of("out-style", style));
        draft.keys.putAll(transform.isOn("file/append") ? Map.of("append", true) : Map.of());
        List<Xml> fields = transform.all("fields/field");
        draft.keep(fields.stream()
                .map(field -> Map.entry(draft.field(field.text("name")), field.text("name")))
                .toList());
        // A fast dump writes values without their formats.
        boolean formats = !transform.isOn("file/fast_dump");
        List<String> names = List.copyOf(draft.fields.keySet());
        List<Map<String, String>> conversions = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            Xml field = fields.isEmpty() ? null : fields.get(i);
            Mask mask =
                    field == null ? draft.mask(names.get(i)) : Mask.of(field).or(draft.mask(names.get(i)));
            Map<String, String> conversion = (formats ? mask : Mask.NONE)
                    .writing(
                            names.get(i),
                            field == null ? "" : field.text("trim_type"),
                            field == null ? "" : field.raw("nullif"));
            // Text is brought to its length, whether or not the file's option pad is on.
            if (formats
                    && field != null
                    && mask.type().equals("String")
                    && field.text("length").matches("[1-9]\\d*")) {
                conversion.put("width", field.text("length"));
            }
            conversions.add(conversion);
        }
        draft.convert(conversions);
    }

    private static String fileName(Xml transform, Draft draft) {
        transform.ignore("file/do_not_open_new_file_init", "file/add_to_result_filenames", "enclosure_fix_disabled");
        // These count only under switches that are refused.
        transform.ignore("file/date_time_format", "fileNameField");
        String encoding = draft.variables.value(transform.text("encoding"));
        String compression = transform.text("compression");
        if (!encoding.matches("(?i)|UTF-?8") || !compression.matches("(?i)|None|GZip")) {
            throw Problem.refused(
                    (encoding.matches("(?i)|UTF-?8") ? "the compression " + compression : "the encoding " + encoding)
                            + " is not supported");
        }
        if (transform.isOn("create_parent_folder")) {
            draft.keys.put("make-folders", true);
        }
        String extension = transform.text("file/extension|extention");
        return draft.path(transform.text("file/name")
                + (extension.isEmpty() ? "" : "." + extension)
                + (compression.equalsIgnoreCase("GZip") ? ".gz" : ""));
    }

    /** Rejects have one form, so that they can be fed back. */
    static void rejects(Xml transform, Draft draft) {
        transform.ignore("fields", "separator", "enclosure", "enclosure_forced", "header", "format");
        draft.keys.put("rejects", fileName(transform, draft));
        boolean append = transform.isOn("file/append");
        if (draft.keys.containsKey("out") && append != draft.keys.containsKey("append")) {
            throw Problem.refused("append must be the same for the output and for the rejects");
        }
        draft.keys.putAll(append ? Map.of("append", true) : Map.of());
    }

    static void table(Xml transform, Draft draft) {
        // These count only under switches that are refused.
        transform.ignore(
                "use_batch",
                "return_field",
                "tablename_field",
                "tablename_in_table",
                "partitioning_field",
                "partitioning_daily",
                "partitioning_monthly");
        String commit = draft.commitEvery(transform.text("commit"));
        String connection = draft.connection(transform);
        if (draft.db == null) {
            draft.runsOn(transform, commit);
        }
        String schema = transform.text("schema");
        schema = schema.isEmpty()
                ? Optional.ofNullable(draft.connections().get(connection))
                        .map(StoredConnection::schema)
                        .orElse("")
                : schema;
        String table = Stream.of(schema, transform.text("table"))
                .filter(part -> !part.isEmpty())
                .map(part -> draft.variables.template(
                        part.matches("[\\w.${}%]+|[\"`\\[].*") ? part : Quotes.name(part, "\"")))
                .collect(joining("."));
        draft.keys.put("out-table", table);
        draft.keys.put("out-db", connection);
        if (!transform.isOn("truncate")) {
            transform.ignore("only_when_have_rows");
        } else if (connection.equals(draft.db) && !table.isEmpty()) {
            boolean hasInput = Stream.of("in", "query", "rows", "times").anyMatch(draft.keys::containsKey);
            draft.keys.putAll(hasInput ? Map.of() : Map.of("times", 1L));
            // Unlike TRUNCATE, this can be undone everywhere.
            draft.keys.put("hooks", Map.of("before-loop", "DELETE FROM " + table));
        } else {
            throw Problem.refused("the option truncate is not supported on another connection than the steps'");
        }
        if (transform.isOn("specify_fields")) {
            draft.keep(transform.all("fields/field").stream()
                    .map(field -> Map.entry(draft.field(field.text("stream_name")), field.text("column_name")))
                    .toList());
        }
        transform.ignore("fields");
    }
}
