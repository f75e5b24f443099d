package io.github.callpipe.internal.shared;

import io.github.callpipe.CallpipeException;
import org.jspecify.annotations.Nullable;

/** Makes the errors that keep a job from starting. Their parts are those of {@link Text#of}. */
public final class Problem {
    private Problem() {}

    /** The job itself is at fault, so trying it again unchanged will not help. */
    public static CallpipeException refused(Object... parts) {
        return of(CallpipeException.Code.INVALID_JOB, parts);
    }

    public static CallpipeException of(CallpipeException.Code code, Object... parts) {
        return new CallpipeException(code, Text.of(parts), null);
    }

    /** The job may be sound, but the database or the machine let it down. */
    public static CallpipeException failed(Object words, @Nullable Throwable cause) {
        return new CallpipeException(CallpipeException.Code.CANNOT_START, Text.of(words), cause);
    }

    /** Refuses unless the condition holds. */
    public static void require(boolean condition, Object... parts) {
        if (!condition) {
            throw refused(parts);
        }
    }
}
