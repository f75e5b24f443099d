package io.github.callpipe.internal.message;

import io.github.callpipe.CallpipeException;
import org.jspecify.annotations.Nullable;

/** Creates the exceptions that prevent a job from starting. Message parts are the same as for {@link MessageText#of}. */
public final class JobErrors {
    private JobErrors() {}

    /** Creates the error for a job that is itself invalid, so that running it again unchanged will not help. */
    public static CallpipeException refused(Object... parts) {
        return of(CallpipeException.Code.INVALID_JOB, parts);
    }

    public static CallpipeException of(CallpipeException.Code code, Object... parts) {
        return new CallpipeException(code, MessageText.of(parts), null);
    }

    /** Creates the error for a job that may be valid, but cannot start because of the database or the machine. */
    public static CallpipeException failed(Object words, @Nullable Throwable cause) {
        return new CallpipeException(CallpipeException.Code.CANNOT_START, MessageText.of(words), cause);
    }

    /** Refuses the job unless the condition is true. */
    public static void require(boolean condition, Object... parts) {
        if (!condition) {
            throw refused(parts);
        }
    }
}
