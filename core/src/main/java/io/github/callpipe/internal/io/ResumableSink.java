package io.github.callpipe.internal.io;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A sink that a checkpoint can cut back to the last commit. */
public interface ResumableSink extends Sink {
    /** What tells this destination from any other, in a later run too. */
    String identity();

    /**
     * From now on {@link #prepare} writes and syncs, and {@link #undone} cuts back. Refuses if the destination no
     * longer reaches the mark. Touches nothing: {@link #open} then cuts back to it.
     *
     * @param mark from an earlier run, or null to begin
     */
    void resumeAt(@Nullable String mark) throws IOException;

    /** Where the rows written so far end. */
    String mark() throws IOException;
}
