package io.github.callpipe.internal.execution;

import io.github.callpipe.Message;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.io.Listener;

/** Rewrites the row numbers in messages so that they name each row's file. */
record RowLocatingListener(Listener listener, RowLocations places) implements Listener {
    @Override
    public void note(Message note) {
        listener.note(MessageText.of(note).withRowsNamed(places::describeRows));
    }

    @Override
    public void notice(long row, String text) {
        listener.notice(0, row == 0 ? text : places.describeRows(row) + ": " + text);
    }

    @Override
    public void counts(long rejects, long total) {
        listener.counts(rejects, total);
    }

    @Override
    public void progress(long rows, double share) {
        listener.progress(rows, share);
    }
}
