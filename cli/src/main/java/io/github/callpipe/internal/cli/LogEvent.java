package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The kind of a log line on standard error, with its log level. */
enum LogEvent {
    NOTE("info"),
    NOTICE("info"),
    PROGRESS("info"),
    SUMMARY("info"),
    /** This is the summary of a run that rejected rows. It is logged as a summary, at warning level. */
    REJECTS("warning"),
    ERROR("error"),
    TRACE("debug");

    private final String level;

    LogEvent(String level) {
        this.level = level;
    }

    boolean showsWhenQuiet() {
        return this == NOTICE || this == ERROR || this == TRACE;
    }

    /**
     * Formats one JSON log line.
     *
     * @param details extra keys to add to the line
     */
    String asJson(Instant time, String message, Map<String, ?> details) {
        Map<String, @Nullable Object> line = new LinkedHashMap<>();
        line.put("time", time.truncatedTo(ChronoUnit.MILLIS).toString());
        line.put("level", level);
        line.put("event", Words.lower((this == REJECTS ? SUMMARY : this).name()));
        line.put("message", message);
        line.putAll(new TreeMap<>(details));
        return JsonText.of(line);
    }
}
