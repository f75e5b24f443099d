package io.github.callpipe;

import io.github.callpipe.io.Listener;

/**
 * Logs the notes and notices that a listener receives. Everything is logged at level DEBUG, because errors are thrown
 * and nothing else needs attention.
 */
record LoggingListener(Listener listener) implements Listener {
    static final System.Logger LOG = System.getLogger(Callpipe.class.getPackageName());

    @Override
    public void note(Message note) {
        LOG.log(System.Logger.Level.DEBUG, note::toString);
        listener.note(note);
    }

    @Override
    public void notice(long row, String text) {
        LOG.log(System.Logger.Level.DEBUG, () -> row == 0 ? text : "row " + row + ": " + text);
        listener.notice(row, text);
    }

    @Override
    public void counts(long rejects, long total) {
        listener.counts(rejects, total);
    }

    @Override
    public void progress(long rows, double share) {
        listener.progress(rows, share);
    }

    @Override
    public void finished(long rejects) {
        listener.finished(rejects);
    }
}
