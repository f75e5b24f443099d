package io.github.callpipe;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Report;
import org.jspecify.annotations.Nullable;

/** A run that was refused, failed or was stopped. The message says why, and what was committed. */
public final class CallpipeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean refused;
    private final boolean stopped;
    private final long row;
    private final long nextRow;
    private final @Nullable String sqlState;
    private final transient Summary summary;

    CallpipeException(Report report, boolean refused, @Nullable Throwable cause) {
        super(report.message(), cause);
        Halt halt = requireNonNull(report.halt());
        Failure failure = halt.failure();
        this.refused = refused;
        this.stopped = halt.isStop();
        this.row = halt.row();
        this.nextRow = report.nextRow();
        this.sqlState = failure == null ? null : failure.sqlState();
        this.summary = new Summary(report.tally());
    }

    /** Whether the call was turned down before any row ran. */
    public boolean isRefused() {
        return refused;
    }

    /** Whether the run ended because it was told to. */
    public boolean isStopped() {
        return stopped;
    }

    /** The input row that failed, from 1; or 0 if no row is to blame. */
    public long row() {
        return row;
    }

    /** The row for {@link Call#fromRow} to go on from; or 0 if the outcome of some rows is unknown. */
    public long nextRow() {
        return nextRow;
    }

    public @Nullable String sqlState() {
        return sqlState;
    }

    /** What was committed before the run ended. */
    public Summary summary() {
        return summary;
    }
}
