package io.github.callpipe.internal.io;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's source and sinks.
 *
 * @param output null to drop the output
 * @param rejects null if a failing row stops the run
 * @param noResult takes the input row of each call that gave nothing
 */
public record Ends(
        Inlet input,
        @Nullable Sink output,
        @Nullable Sink rejects,
        @Nullable Sink noResult) {
    public List<Sink> sinks() {
        return Stream.of(output, rejects, noResult).filter(Objects::nonNull).toList();
    }
}
