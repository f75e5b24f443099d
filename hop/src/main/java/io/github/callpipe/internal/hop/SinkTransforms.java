package io.github.callpipe.internal.hop;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Translates the transforms that receive a pipeline's output rows and its rejects. */
final class SinkTransforms {
    private SinkTransforms() {}

    static void file(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        importedJobBuilder.jobKeys.put("out", fileName(transform, importedJobBuilder));
        importedJobBuilder.jobKeys.put("format", "csv");
        importedJobBuilder.jobKeys.put("out-delimiter", importedJobBuilder.delimiter(transform));
        importedJobBuilder.quote(transform).ifPresent(quote -> importedJobBuilder.jobKeys.put("out-quote", quote));
        String encoding = importedJobBuilder.variables.substitute(transform.text("encoding"));
        if (!encoding.matches("(?i)|UTF-?8")) {
            importedJobBuilder.jobKeys.put("out-encoding", encoding);
        }
        if (encoding.matches("(?i)(x-)?UTF-?(16|32).*")) {
            importedJobBuilder.reportUnsupported("the encoding " + encoding + " is not supported");
        }
        String ends = transform.text("format").toUpperCase(Locale.ROOT);
        if (!ends.matches("|DOS|UNIX")) {
            importedJobBuilder.reportUnsupported("the line format " + ends + " is not supported");
        }
        List<String> style = Stream.of(
                        ends.equals("DOS") ? "crlf" : "",
                        transform.isOn("header") ? "" : "no-header",
                        transform.isOn("enclosure_forced") ? "quote-all" : "")
                .filter(word -> !word.isEmpty())
                .toList();
        if (style.contains("quote-all")) {
            importedJobBuilder.note("The file of " + transform.text("name")
                    + " has its numbers and dates enclosed too, not only its texts.");
        }
        importedJobBuilder.jobKeys.putAll(style.isEmpty() ? Map.of() : Map.of("out-style", style));
        importedJobBuilder.jobKeys.putAll(transform.isOn("file/append") ? Map.of("append", true) : Map.of());
        List<PipelineElement> fields = transform.findAll("fields/field");
        importedJobBuilder.keep(fields.stream()
                .map(field -> Map.entry(importedJobBuilder.resolveFieldName(field.text("name")), field.text("name")))
                .toList());
        // A fast dump writes values without their formats.
        boolean formats = !transform.isOn("file/fast_dump");
        List<String> names = List.copyOf(importedJobBuilder.fields.keySet());
        List<Map<String, String>> conversions = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            PipelineElement field = fields.isEmpty() ? null : fields.get(i);
            HopFieldFormat hopFieldFormat = field == null
                    ? importedJobBuilder.mask(names.get(i))
                    : importedJobBuilder.maskOf(field).mergedWith(importedJobBuilder.mask(names.get(i)));
            Map<String, String> conversion = (formats ? hopFieldFormat : HopFieldFormat.NONE)
                    .formatConversion(
                            names.get(i),
                            field == null ? "" : field.text("trim_type"),
                            field == null ? "" : field.rawText("nullif"));
            // Hop fits text to its declared length, whether or not the file's pad option is on.
            if (formats
                    && field != null
                    && hopFieldFormat.jobType().equals("String")
                    && field.text("length").matches("[1-9]\\d*")) {
                conversion.put("width", field.text("length"));
            }
            conversions.add(conversion);
        }
        importedJobBuilder.convert(conversions);
    }

    private static String fileName(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        transform.ignore("file/do_not_open_new_file_init", "file/add_to_result_filenames", "enclosure_fix_disabled");
        // This option matters only with a switch that is refused.
        transform.ignore("fileNameField");
        String compression = transform.text("compression");
        if (!compression.matches("(?i)|None|GZip")) {
            importedJobBuilder.reportUnsupported("the compression " + compression + " is not supported");
        }
        if (transform.isOn("create_parent_folder")) {
            importedJobBuilder.jobKeys.put("make-folders", true);
        }
        String extension = transform.text("file/extension|extention");
        return importedJobBuilder.pathTemplate(transform.text("file/name"))
                + timestampSuffix(transform, importedJobBuilder)
                + (extension.isEmpty() ? "" : "." + importedJobBuilder.variables.toTemplate(extension))
                + (compression.equalsIgnoreCase("GZip") ? ".gz" : "");
    }

    /** Returns the date and time suffix of a file name as a template. Templates use the same date patterns as Hop. */
    private static String timestampSuffix(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        String usual = (transform.isOn("file/add_date") ? "_yyyyMMdd" : "")
                + (transform.isOn("file/add_time") ? "_HHmmss" : "");
        String own = transform.rawText("file/date_time_format");
        String pattern = transform.isOn("file/SpecifyFormat") && !own.isEmpty() ? own : usual;
        if (pattern.matches("(?s).*[\"\\\\{}].*")) {
            importedJobBuilder.reportUnsupported("the date_time_format " + pattern + " is not supported");
        }
        return pattern.isEmpty() ? "" : "${module_start_timestamp?string(\"" + pattern + "\")}";
    }

    /**
     * Translates the target of an error hop. Its format options are ignored, because rejects have a fixed form so that
     * they can be fed back as input.
     */
    static void rejects(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        transform.ignore("fields", "encoding", "separator", "enclosure", "enclosure_forced", "header", "format");
        importedJobBuilder.jobKeys.put("rejects", fileName(transform, importedJobBuilder));
        boolean append = transform.isOn("file/append");
        if (importedJobBuilder.jobKeys.containsKey("out")
                && append != importedJobBuilder.jobKeys.containsKey("append")) {
            importedJobBuilder.reportUnsupported("append must be the same for the output and for the rejects");
        }
        importedJobBuilder.jobKeys.putAll(append ? Map.of("append", true) : Map.of());
    }

    static void table(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        // These options matter only with switches that are refused.
        transform.ignore(
                "use_batch",
                "return_field",
                "tablename_field",
                "tablename_in_table",
                "partitioning_field",
                "partitioning_daily",
                "partitioning_monthly");
        String commit = importedJobBuilder.toCommitSetting(transform.text("commit"));
        String connection = importedJobBuilder.connection(transform);
        if (importedJobBuilder.db == null) {
            importedJobBuilder.useConnectionOf(transform, commit);
        }
        String schema = transform.text("schema");
        schema = schema.isEmpty()
                ? Optional.ofNullable(importedJobBuilder.connections().get(connection))
                        .map(PipelineConnection::schema)
                        .orElse("")
                : schema;
        String table = Stream.of(schema, transform.text("table"))
                .filter(part -> !part.isEmpty())
                .map(part -> importedJobBuilder.variables.toTemplate(
                        part.matches("[\\w.${}%]+|[\"`\\[].*") ? part : IdentifierQuoting.quoteName(part, "\"")))
                .collect(joining("."));
        importedJobBuilder.jobKeys.put("out-table", table);
        importedJobBuilder.jobKeys.put("out-db", connection);
        if (!transform.isOn("truncate")) {
            transform.ignore("only_when_have_rows");
        } else if (connection.equals(importedJobBuilder.db) && !table.isEmpty()) {
            boolean hasInput =
                    Stream.of("in", "query", "rows", "times").anyMatch(importedJobBuilder.jobKeys::containsKey);
            importedJobBuilder.jobKeys.putAll(hasInput ? Map.of() : Map.of("times", 1L));
            // Unlike TRUNCATE, DELETE can be rolled back on every database.
            importedJobBuilder.jobKeys.put("hooks", Map.of("before-loop", "DELETE FROM " + table));
        } else {
            importedJobBuilder.reportUnsupported(
                    "the option truncate is not supported on another connection than the steps'");
        }
        if (transform.isOn("specify_fields")) {
            importedJobBuilder.keep(transform.findAll("fields/field").stream()
                    .map(field -> Map.entry(
                            importedJobBuilder.resolveFieldName(field.text("stream_name")), field.text("column_name")))
                    .toList());
        }
        transform.ignore("fields");
    }
}
