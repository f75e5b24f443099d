package io.github.callpipe.internal.progress.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.shared.Words;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a checkpoint that never finishes records besides.
 *
 * @param hasParts only in format version 2
 * @param through the last row of the last run whose output is written
 * @param input the names of the input's fields
 * @param folder what the names of its files are relative to; empty for keys
 */
public record Series(Phase phase, boolean hasParts, long through, List<String> input, String folder) {
    /** How far the last run got. */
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
