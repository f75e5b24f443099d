package io.github.callpipe.internal.job;

import io.github.callpipe.internal.Words;

/** The moments at which a job can run SQL of its own. */
public enum Hook {
    AFTER_OPEN,
    BEFORE_VALIDATE,
    AFTER_VALIDATE,
    BEFORE_LOOP,
    AFTER_LOOP,
    BEFORE_ITERATION,
    AFTER_ITERATION,
    BEFORE_COMMIT,
    AFTER_COMMIT;

    public String word() {
        return Words.lower(name()).replace('_', '-');
    }
}
