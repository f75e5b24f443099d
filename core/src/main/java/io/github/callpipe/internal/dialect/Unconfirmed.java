package io.github.callpipe.internal.dialect;

import java.sql.SQLException;

/**
 * A batch may not have gone as one call after another would. It is to be undone, and sent again. No row is to blame, so
 * only a batch of several calls may throw this.
 */
public final class Unconfirmed extends SQLException {
    private static final long serialVersionUID = 1L;

    public enum Reason {
        /** The one query over a function without effects met trouble. Whoever threw this uses the loop next. */
        SHORTCUT,
        /** The server's loop did not take the first row that was not reported as one statement after another would have. */
        DIVERGED,
        /** The batch went on past the first row that was not taken, whose failure may not be passed over. */
        OVERRUN
    }

    private final Reason reason;

    public Unconfirmed(Reason reason) {
        super("the batch could not be confirmed", Failure.GENERAL);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
