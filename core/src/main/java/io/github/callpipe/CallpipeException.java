package io.github.callpipe;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.shared.Text;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A run that was refused, failed or was stopped. The message says why, what was committed, and what to try. Where the
 * database raised the error, the cause is an {@link SQLException}.
 */
public final class CallpipeException extends RuntimeException {
    private static final long serialVersionUID = 2L;

    /** What went wrong. Later releases may add to these. */
    public enum Code {
        /** Refused: a setting, the input or the output does not suit the job. */
        INVALID_JOB(true),
        /** Refused: the connection sees no such routine. */
        UNKNOWN_ROUTINE(true),
        /** Refused: the fields do not supply the parameters of exactly one routine. */
        UNMATCHED_PARAMETERS(true),
        /** Refused: the job depends on undoing work, and a step keeps its own. */
        NEEDS_ROLLBACK(true),
        /** Refused: another run has the checkpoint or the key. */
        PROGRESS_IN_USE(true),
        /** Refused: the checkpoint or the key records another job or other rows. */
        PROGRESS_MISMATCH(true),
        /** Refused: a routine is no longer as it was when the job was prepared by {@link Session#prepareChecked}. */
        ROUTINE_CHANGED(true),
        /** The database or an output could not be reached or made ready. No step has run. */
        CANNOT_START(false),
        /** A value does not fit its parameter or its field. */
        BAD_VALUE(false),
        /** The database raised an error. */
        DATABASE_ERROR(false),
        TIMED_OUT(false),
        /** A deadlock, a lock timeout or a serialization failure, for which no try was left. */
        CONFLICT(false),
        CONNECTION_LOST(false),
        /** As it ran, a step kept work or ended the transaction, which the job's settings cannot allow. */
        CANNOT_UNDO(false),
        /** Another run recorded some of the same keys first. Running again does what is left. */
        OVERTAKEN(false),
        EMPTY_INPUT(false),
        INPUT_FAILED(false),
        OUTPUT_FAILED(false),
        STOPPED(false),
        /** Something that nobody foresaw, such as a lack of memory. */
        UNEXPECTED(false);

        private final boolean refusal;

        Code(boolean refusal) {
            this.refusal = refusal;
        }
    }

    private final Code code;
    private final Text text;
    private final Text reason;
    private final long row;
    private final long nextRow;
    private final transient Summary summary;

    /** For an error before any row has run, such as that of a sink which cannot take the job's fields. */
    public CallpipeException(Code code, Message message, @Nullable Throwable cause) {
        this(new Report.Trouble(code, Text.of(message), Text.of(message), cause, 0, 1), new Summary(new RunTotals()));
    }

    CallpipeException(Report.Trouble trouble, Summary summary) {
        super(null, trouble.cause());
        this.code = trouble.code();
        this.text = trouble.message();
        this.reason = trouble.reason();
        this.row = trouble.row();
        this.nextRow = trouble.nextRow();
        this.summary = summary;
    }

    public Code code() {
        return code;
    }

    /** The message, for a front end to put into its own words. */
    public Message message() {
        return text;
    }

    /** Only what went wrong: without the row, what was committed, and how to go on. */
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

    /** Whether the call was turned down before any row ran. */
    public boolean isRefused() {
        return code.refusal;
    }

    /** Whether the run ended because it was told to. */
    public boolean isStopped() {
        return code == Code.STOPPED;
    }

    /** The input row that failed, from 1; or 0 if no row is to blame. */
    public long row() {
        return row;
    }

    /** The row for {@link Job#fromRow} to go on from; or 0 if the outcome of some rows is unknown. */
    public long nextRow() {
        return nextRow;
    }

    public @Nullable String sqlState() {
        return getCause() instanceof SQLException error
                ? requireNonNullElse(error.getSQLState(), Failure.GENERAL)
                : null;
    }

    /** The database's own number for the error, or 0. */
    public int vendorCode() {
        return getCause() instanceof SQLException error ? error.getErrorCode() : 0;
    }

    /** What was committed before the run ended. */
    public Summary summary() {
        return summary;
    }
}
