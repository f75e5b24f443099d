package io.github.callpipe.io;

import io.github.callpipe.Message;

/** Is told what happens while a job runs. With several connections, it is called from several threads. */
public interface Listener {
    /** Something that Callpipe decided and the user may want to know. */
    default void note(Message note) {}

    /** @param row the input row whose call made the server say this, or 0 if that is not known */
    default void notice(long row, String text) {}

    /** @param share of the input, from 0 to 1, or -1 if its length is not known */
    default void progress(long rows, double share) {}

    /**
     * Every row is done, and the sinks are closed. A checkpoint without a name is removed next, so a caller that resumes runs by itself
     * must record here that this one is over.
     *
     * @param rejects how many rows this run and the runs that it resumes have rejected, with or without a sink for them
     */
default void finished(long rejects) {}
}
