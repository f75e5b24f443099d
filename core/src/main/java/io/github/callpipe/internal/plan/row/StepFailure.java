package io.github.callpipe.internal.plan.row;

import io.github.callpipe.internal.dialect.Failure;

/** Signals that work with several parts failed. The failure names the failing part. */
public final class StepFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** How much of the work would remain if nothing were rolled back. */
    public enum WorkDone {
        NONE,
        SOME,
        /** The amount depends on what the failing call did. */
        UNKNOWN
    }

    private final transient Failure failure;
    private final WorkDone workDone;

    public StepFailure(Failure failure, WorkDone workDone) {
        super(failure.describe(), null, false, false);
        this.failure = failure;
        this.workDone = workDone;
    }

    public Failure failure() {
        return failure;
    }

    public WorkDone workDone() {
        return workDone;
    }
}
