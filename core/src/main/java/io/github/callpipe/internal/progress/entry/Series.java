package io.github.callpipe.internal.progress.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.shared.Words;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The additional state of a series, which is a checkpoint that never finishes.
 *
 * @param hasParts can be true only in format version 2
 * @param through the last row of the last run whose output is written
 * @param input the names of the input's fields
 * @param folder the folder to which the file names are relative; empty for a checkpoint by key
 */
public record Series(Phase phase, boolean hasParts, long through, List<String> input, String folder) {
    /** Says how far the last run got. */
    public enum Phase {
        STARTED,
        WORKING,
        ENDED
    }

    public Map<String, Object> asJson() {
        return new TreeMap<>(Map.of(
                "phase",
                Words.lower(phase.name()),
                "through",
                Long.toString(through),
                "input",
                input,
                "folder",
                folder));
    }

    public static @Nullable Series of(@Nullable Object json) {
        return !(json instanceof Map<?, ?> found)
                ? null
                : new Series(
                        Phase.valueOf(String.valueOf(found.get("phase")).toUpperCase(Locale.ROOT)),
                        Boolean.TRUE.equals(found.get("parts")),
                        Long.parseLong(String.valueOf(found.get("through"))),
                        ((List<?>) requireNonNull(found.get("input")))
                                .stream().map(String::valueOf).toList(),
                        String.valueOf(found.get("folder")));
    }
}
