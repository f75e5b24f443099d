package io.github.callpipe.internal;

import org.jspecify.annotations.Nullable;

/** Something that keeps a job from starting, put for the user: the cause, and what to try. */
public final class Problem extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean refusal;

    private Problem(boolean refusal, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.refusal = refusal;
    }

    /** The job itself is at fault, so trying it again unchanged will not help. */
    public static Problem refused(String message) {
        return new Problem(true, message, null);
    }

    /** The job may be sound, but the database or the machine let it down. */
    public static Problem failed(String message, @Nullable Throwable cause) {
        return new Problem(false, message, cause);
    }

    public boolean isRefusal() {
        return refusal;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
