package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.message.Words;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The additional state of a series, which is a checkpoint that never finishes.
 *
 * @param hasParts can be true only in format version 2
 * @param lastWrittenRow the last row of the last run whose output is written
 * @param inputFieldNames the names of the input's fields
 * @param folder the folder to which the file names are relative; empty for a checkpoint by key
 */
public record SeriesState(
        SeriesPhase phase, boolean hasParts, long lastWrittenRow, List<String> inputFieldNames, String folder) {
    /** Says how far the last run got. */
    public enum SeriesPhase {
        STARTED,
        WORKING,
        ENDED
    }

    public Map<String, Object> asJson() {
        return new TreeMap<>(Map.of(
                "phase",
                Words.lower(phase.name()),
                "through",
                Long.toString(lastWrittenRow),
                "input",
                inputFieldNames,
                "folder",
                folder));
    }

    public static @Nullable SeriesState of(@Nullable Object json) {
        return !(json instanceof Map<?, ?> found)
                ? null
                : new SeriesState(
                        SeriesPhase.valueOf(String.valueOf(found.get("phase")).toUpperCase(Locale.ROOT)),
                        Boolean.TRUE.equals(found.get("parts")),
                        Long.parseLong(String.valueOf(found.get("through"))),
                        ((List<?>) requireNonNull(found.get("input")))
                                .stream().map(String::valueOf).toList(),
                        String.valueOf(found.get("folder")));
    }
}
