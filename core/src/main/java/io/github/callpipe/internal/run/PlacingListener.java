package io.github.callpipe.internal.run;

import io.github.callpipe.Message;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Listener;

/** Rewrites the row numbers in messages so that they name each row's file. */
record PlacingListener(Listener listener, Places places) implements Listener {
    @Override
    public void note(Message note) {
        listener.note(Text.of(note).placed(places::name));
    }

    @Override
    public void notice(long row, String text) {
        listener.notice(0, row == 0 ? text : places.name(row) + ": " + text);
    }

    @Override
    public void progress(long rows, double share) {
        listener.progress(rows, share);
    }
}
