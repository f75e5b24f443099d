package io.github.callpipe.internal.loop;

/** Why a job cannot be one loop in the server. Its rows then go one at a time. */
public final class Obstacle extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** @param why a clause about the step, such as "it has a ROW parameter" */
    public Obstacle(String why) {
        super(why, null, false, false);
    }
}
