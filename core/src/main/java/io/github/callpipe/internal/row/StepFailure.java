package io.github.callpipe.internal.row;

import io.github.callpipe.internal.dialect.Failure;

/** The failure of work that has several parts, with the part named in it. */
public final class StepFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What would remain of the work if nothing were rolled back. */
    public enum Progress {
        NONE,
        SOME,
        /** That depends on what the failing call did. */
        UNKNOWN
    }

    private final transient Failure failure;
    private final Progress progress;

    public StepFailure(Failure failure, Progress progress) {
        super(failure.describe(), null, false, false);
        this.failure = failure;
        this.progress = progress;
    }

    public Failure failure() {
        return failure;
    }

    public Progress progress() {
        return progress;
    }
}
