package io.github.callpipe.internal.hop;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** Translates the WriteToLog and Abort transforms. */
final class LogTransforms {
    private LogTransforms() {}

    static void log(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        String words = messageTemplate(transform, importedJobBuilder);
        if (!words.isEmpty()) {
            importedJobBuilder.steps.say(words, importedJobBuilder.branchCondition);
        }
    }

    static void abortAll(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        abort(TwoValuedCondition.ALWAYS, List.of(messageTemplate(transform, importedJobBuilder)), importedJobBuilder);
    }

    static void abort(TwoValuedCondition taken, List<String> words, ImportedJobBuilder importedJobBuilder) {
        importedJobBuilder.note(
                "A row that comes to an Abort fails the run with exit code 1, and all of that row's work is rolled back.");
        importedJobBuilder.steps.failIf(
                importedJobBuilder.branchCondition,
                taken,
                words.stream().filter(text -> !text.isEmpty()).collect(joining("; ")));
    }

    /** Returns the message that a passive transform logs for a row, as a one-line template. */
    static String messageTemplate(PipelineElement transform, ImportedJobBuilder importedJobBuilder) {
        if (transform.isTransformOfType("abort")) {
            transform.ignore("always_log_rows", "abort_option", "abort_with_error");
            if (importedJobBuilder.number(transform.text("row_threshold"), "row_threshold") > 0) {
                importedJobBuilder.reportUnsupported("a row_threshold above 0 is not supported");
            }
            return toOneLineTemplate(transform.text("message"), importedJobBuilder);
        } else if (!transform.isTransformOfType("writetolog")) {
            return "";
        }
        transform.ignore("limitRowsNumber");
        if (transform.isOn("limitRows")) {
            importedJobBuilder.note(TransformTranslator.label(transform) + " logs every row, not only the first.");
        }
        boolean withNames = transform.isOn("displayHeader");
        String values = transform.findAll("fields/field").stream()
                .map(field -> field.text("name"))
                .map(name -> importedJobBuilder.variables.escapeAsTemplate(
                        (withNames ? name + " = " : "") + "{" + importedJobBuilder.resolveFieldName(name) + "}"))
                .collect(joining(", "));
        String text = Stream.of(
                        toOneLineTemplate(transform.text("logmessage"), importedJobBuilder),
                        values.isEmpty() ? "{*}" : values)
                .filter(part -> !part.isEmpty())
                .collect(joining(": "));
        // Hop shows the other log levels only when a run asks for them.
        return transform.text("loglevel").matches("(?i)(log_level_)?(|basic|minimal|error)") ? text : "";
    }

    /**
     * Joins a message into one line and removes the rows of asterisks that often frame it. Hop leaves an unset variable
     * as it is written, so an unset variable does not fail the run here either.
     */
    private static String toOneLineTemplate(String message, ImportedJobBuilder importedJobBuilder) {
        return importedJobBuilder.variables.toLenientTemplate(
                message.replaceAll("[*=]{3,}", " ").strip().replaceAll("\\s+", " "));
    }
}
