package io.github.callpipe.internal.pipeline;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Quotes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Translates the transforms that receive a pipeline's output rows and its rejects. */
final class SinkTransforms {
    private SinkTransforms() {}

    static void file(Xml transform, Draft draft) {
        draft.keys.put("out", fileName(transform, draft));
        draft.keys.put("format", "csv");
        draft.keys.put("out-delimiter", draft.delimiter(transform));
        draft.quote(transform).ifPresent(quote -> draft.keys.put("out-quote", quote));
        String encoding = draft.variables.value(transform.text("encoding"));
        if (!encoding.matches("(?i)|UTF-?8")) {
            draft.keys.put("out-encoding", encoding);
        }
        if (encoding.matches("(?i)(x-)?UTF-?(16|32).*")) {
            draft.unsupported("the encoding " + encoding + " is not supported");
        }
        String ends = transform.text("format").toUpperCase(Locale.ROOT);
        if (!ends.matches("|DOS|UNIX")) {
            draft.unsupported("the line format " + ends + " is not supported");
        }
        List<String> style = Stream.of(
                        ends.equals("DOS") ? "crlf" : "",
                        transform.isOn("header") ? "" : "no-header",
                        transform.isOn("enclosure_forced") ? "quote-all" : "")
                .filter(word -> !word.isEmpty())
                .toList();
        if (style.contains("quote-all")) {
            draft.note("The file of " + transform.text("name")
                    + " has its numbers and dates enclosed too, not only its texts.");
        }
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
            Mask mask = field == null
                    ? draft.mask(names.get(i))
                    : draft.maskOf(field).or(draft.mask(names.get(i)));
            Map<String, String> conversion = (formats ? mask : Mask.NONE)
                    .writing(
                            names.get(i),
                            field == null ? "" : field.text("trim_type"),
                            field == null ? "" : field.raw("nullif"));
            // Hop fits text to its declared length, whether or not the file's pad option is on.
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
        // This option matters only with a switch that is refused.
        transform.ignore("fileNameField");
        String compression = transform.text("compression");
        if (!compression.matches("(?i)|None|GZip")) {
            draft.unsupported("the compression " + compression + " is not supported");
        }
        if (transform.isOn("create_parent_folder")) {
            draft.keys.put("make-folders", true);
        }
        String extension = transform.text("file/extension|extention");
        return draft.path(transform.text("file/name"))
                + stamp(transform, draft)
                + (extension.isEmpty() ? "" : "." + draft.variables.template(extension))
                + (compression.equalsIgnoreCase("GZip") ? ".gz" : "");
    }

    /** Returns the date and time suffix of a file name as a template. Templates use the same date patterns as Hop. */
    private static String stamp(Xml transform, Draft draft) {
        String usual = (transform.isOn("file/add_date") ? "_yyyyMMdd" : "")
                + (transform.isOn("file/add_time") ? "_HHmmss" : "");
        String own = transform.raw("file/date_time_format");
        String pattern = transform.isOn("file/SpecifyFormat") && !own.isEmpty() ? own : usual;
        if (pattern.matches("(?s).*[\"\\\\{}].*")) {
            draft.unsupported("the date_time_format " + pattern + " is not supported");
        }
        return pattern.isEmpty() ? "" : "${module_start_timestamp?string(\"" + pattern + "\")}";
    }

    /**
     * Translates the target of an error hop. Its format options are ignored, because rejects have a fixed form so that
     * they can be fed back as input.
     */
    static void rejects(Xml transform, Draft draft) {
        transform.ignore("fields", "encoding", "separator", "enclosure", "enclosure_forced", "header", "format");
        draft.keys.put("rejects", fileName(transform, draft));
        boolean append = transform.isOn("file/append");
        if (draft.keys.containsKey("out") && append != draft.keys.containsKey("append")) {
            draft.unsupported("append must be the same for the output and for the rejects");
        }
        draft.keys.putAll(append ? Map.of("append", true) : Map.of());
    }

    static void table(Xml transform, Draft draft) {
        // These options matter only with switches that are refused.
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
            // Unlike TRUNCATE, DELETE can be rolled back on every database.
            draft.keys.put("hooks", Map.of("before-loop", "DELETE FROM " + table));
        } else {
            draft.unsupported("the option truncate is not supported on another connection than the steps'");
        }
        if (transform.isOn("specify_fields")) {
            draft.keep(transform.all("fields/field").stream()
                    .map(field -> Map.entry(draft.field(field.text("stream_name")), field.text("column_name")))
                    .toList());
        }
        transform.ignore("fields");
    }
}
