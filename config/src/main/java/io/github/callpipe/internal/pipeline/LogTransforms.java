package io.github.callpipe.internal.pipeline;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** WriteToLog and Abort. */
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

    /** What a passive transform says of a row, on one line, as a template. */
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
        // The other levels do not show unless a run asks for them.
        return transform.text("loglevel").matches("(?i)(log_level_)?(|basic|minimal|error)") ? text : "";
    }

    /** Without the rules of stars that frame many a message. Hop leaves a variable that is not set as it is, so none fails a run here. */
    private static String line(String message, Draft draft) {
        return draft.variables.lenient(
                message.replaceAll("[*=]{3,}", " ").strip().replaceAll("\\s+", " "));
    }
}
