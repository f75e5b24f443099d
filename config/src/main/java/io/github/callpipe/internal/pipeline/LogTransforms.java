package io.github.callpipe.internal.pipeline;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** Translates the WriteToLog and Abort transforms. */
final class LogTransforms {
    private LogTransforms() {}

    static void log(Xml transform, Draft draft) {
        String words = words(transform, draft);
        if (!words.isEmpty()) {
            draft.steps.say(words, draft.guard);
        }
    }

    static void abortAll(Xml transform, Draft draft) {
        abort(Truth.ALWAYS, List.of(words(transform, draft)), draft);
    }

    static void abort(Truth taken, List<String> words, Draft draft) {
        draft.note(
                "A row that comes to an Abort fails the run with exit code 1, and all of that row's work is rolled back.");
        draft.steps.failIf(
                draft.guard,
                taken,
                words.stream().filter(text -> !text.isEmpty()).collect(joining("; ")));
    }

    /** Returns the message that a passive transform logs for a row, as a one-line template. */
    static String words(Xml transform, Draft draft) {
        if (transform.isA("abort")) {
            transform.ignore("always_log_rows", "abort_option", "abort_with_error");
            if (draft.number(transform.text("row_threshold"), "row_threshold") > 0) {
                draft.unsupported("a row_threshold above 0 is not supported");
            }
            return line(transform.text("message"), draft);
        } else if (!transform.isA("writetolog")) {
            return "";
        }
        transform.ignore("limitRowsNumber");
        if (transform.isOn("limitRows")) {
            draft.note(Transforms.label(transform) + " logs every row, not only the first.");
        }
        boolean withNames = transform.isOn("displayHeader");
        String values = transform.all("fields/field").stream()
                .map(field -> field.text("name"))
                .map(name -> draft.variables.literal((withNames ? name + " = " : "") + "{" + draft.field(name) + "}"))
                .collect(joining(", "));
        String text = Stream.of(line(transform.text("logmessage"), draft), values.isEmpty() ? "{*}" : values)
                .filter(part -> !part.isEmpty())
                .collect(joining(": "));
        // Hop shows the other log levels only when a run asks for them.
        return transform.text("loglevel").matches("(?i)(log_level_)?(|basic|minimal|error)") ? text : "";
    }

    /**
     * Joins a message into one line and removes the rows of asterisks that often frame it. Hop leaves an unset variable
     * as it is written, so an unset variable does not fail the run here either.
     */
    private static String line(String message, Draft draft) {
        return draft.variables.lenient(
                message.replaceAll("[*=]{3,}", " ").strip().replaceAll("\\s+", " "));
    }
}
