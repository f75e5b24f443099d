package io.github.callpipe;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.execution.RunReport;
import io.github.callpipe.internal.message.MessageText;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Signals that a run was refused, failed or was stopped. The message says why, what was committed, and what to try. If
 * the database raised the error, the cause is an {@link SQLException}.
 */
public final class CallpipeException extends RuntimeException {
    private static final long serialVersionUID = 2L;

    /** The kind of error. Later releases may add constants. */
    public enum Code {
        /** The run was refused because a setting, the input or the output does not suit the job. */
        INVALID_JOB(true),
        /** The run was refused because no such routine is visible to the connection. */
        UNKNOWN_ROUTINE(true),
        /** The run was refused because the fields do not supply the parameters of exactly one routine. */
        UNMATCHED_PARAMETERS(true),
        /** The run was refused because the job depends on rolling back, and a step's work cannot be rolled back. */
        NEEDS_ROLLBACK(true),
        /** The run was refused because another run is using the checkpoint or the key. */
        PROGRESS_IN_USE(true),
        /** The run was refused because the checkpoint or the key was recorded for a different job or different rows. */
        PROGRESS_MISMATCH(true),
        /**
         * The run was refused because a routine has changed since the job was prepared by
         * {@link Session#prepareChecked}.
         */
        ROUTINE_CHANGED(true),
        /** The database or an output could not be reached or set up. No step has run. */
        CANNOT_START(false),
        /** A value does not fit its parameter or its field. */
        BAD_VALUE(false),
        /** The database raised an error. */
        DATABASE_ERROR(false),
        TIMED_OUT(false),
        /** A deadlock, a lock timeout or a serialization failure occurred, and no retry was left. */
        CONFLICT(false),
        CONNECTION_LOST(false),
        /**
         * A step did work that cannot be rolled back, or ended the transaction, and the job's settings do not allow
         * that.
         */
        CANNOT_UNDO(false),
        /** Another run recorded some of the same keys first. Running the job again processes the remaining rows. */
        OVERTAKEN(false),
        EMPTY_INPUT(false),
        INPUT_FAILED(false),
        OUTPUT_FAILED(false),
        STOPPED(false),
        /** An unforeseen error occurred, such as running out of memory. */
        UNEXPECTED(false);

        private final boolean refusal;

        Code(boolean refusal) {
            this.refusal = refusal;
        }
    }

    private final Code code;
    private final MessageText text;
    private final MessageText reason;
    private final long row;
    private final long nextRow;
    private final transient Summary summary;

    /**
     * Creates an exception for an error that occurs before any row has run, such as a sink that cannot accept the job's
     * fields.
     */
    public CallpipeException(Code code, Message message, @Nullable Throwable cause) {
        this(
                new RunReport.RunFailure(code, MessageText.of(message), MessageText.of(message), cause, 0, 1),
                new Summary(new RunTotals()));
    }

    CallpipeException(RunReport.RunFailure runFailure, Summary summary) {
        super(null, runFailure.cause());
        this.code = runFailure.code();
        this.text = runFailure.message();
        this.reason = runFailure.reason();
        this.row = runFailure.row();
        this.nextRow = runFailure.nextRow();
        this.summary = summary;
    }

    public Code code() {
        return code;
    }

    /** Returns the message in a form that a front end can render with its own {@link Wording}. */
    public Message message() {
        return text;
    }

    /** Returns only what went wrong, without the row number, what was committed, or how to resume. */
    public Message reason() {
        return reason;
    }

    @Override
    public String getMessage() {
        return text.toString();
    }

    public List<Remedy> remedies() {
        return text.remedies();
    }

    /** Returns whether the run was refused before any row ran. */
    public boolean isRefused() {
        return code.refusal;
    }

    /** Returns whether the run ended because it was asked to stop. */
    public boolean isStopped() {
        return code == Code.STOPPED;
    }

    /** Returns the 1-based number of the input row that failed, or 0 if no row caused the error. */
    public long row() {
        return row;
    }

    /**
     * Returns the row number to pass to {@link Job#fromRow} in order to resume, or 0 if the outcome of some rows is
     * unknown.
     */
    public long nextRow() {
        return nextRow;
    }

    public @Nullable String sqlState() {
        return getCause() instanceof SQLException error
                ? requireNonNullElse(error.getSQLState(), Failure.GENERAL_ERROR_STATE)
                : null;
    }

    /** Returns the database's vendor error code, or 0 if there is none. */
    public int vendorCode() {
        return getCause() instanceof SQLException error ? error.getErrorCode() : 0;
    }

    /** Returns a summary of what was committed before the run ended. */
    public Summary summary() {
        return summary;
    }
}
