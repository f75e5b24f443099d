package io.github.callpipe.internal.plan.loop;

/** Signals that a job cannot run as one loop in the server. The job's rows then run one at a time. */
public final class LoopNotPossibleException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Creates the exception.
     *
     * @param why a clause about the step, such as "it has a ROW parameter"
     */
    public LoopNotPossibleException(String why) {
        super(why, null, false, false);
    }
}
