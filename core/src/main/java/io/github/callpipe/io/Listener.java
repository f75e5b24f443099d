package io.github.callpipe.io;

import io.github.callpipe.Message;

/**
 * Receives events while a job runs. If the job uses several connections, the listener is called from several threads.
 */
public interface Listener {
    /** Receives a note about a decision that Callpipe made and that the user may want to know about. */
    default void note(Message note) {}

    /**
     * Receives a notice from the server.
     *
     * @param row the number of the input row whose call raised the notice, or 0 if it is unknown
     */
    default void notice(long row, String text) {}

    /**
     * Receives the counts that go with the next call of {@link #progress}.
     *
     * @param rejects how many rows this run has rejected so far
     * @param total how many rows this run has to run in all, or -1 if that is not known
     */
    default void counts(long rejects, long total) {}

    /**
     * Receives the run's progress.
     *
     * @param share the fraction of the input, from 0 to 1, or -1 if the input's length is unknown
     */
    default void progress(long rows, double share) {}

    /**
     * Every row is done, and the sinks are closed. A checkpoint without a name is removed next, so a caller that resumes runs by itself
     * must record here that this one is over.
     *
     * @param rejects how many rows this run and the runs that it resumes have rejected, with or without a sink for them
     */
    default void finished(long rejects) {}
}
