package io.github.callpipe.internal.engine;

import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import org.jspecify.annotations.Nullable;

/**
 * Ends a run before all its rows are done. It carries the reason, and any exception to the usual guarantee that exactly
 * the rows up to the last commit took effect.
 */
public final class EarlyEnd extends Exception {
    private static final long serialVersionUID = 1L;

    /** Is null if the code follows from the failure. */
    private final @Nullable Code code;

    private final Text reason;
    private final transient @Nullable Failure failure;
    private final long row;
    private boolean stopped;
    private @Nullable Text caveat;
    private transient RowSet unknown = RowSet.NONE;
    private transient RowSet kept = RowSet.NONE;
    private boolean noReject;
    private boolean ofOwnCommit;

    private EarlyEnd(@Nullable Code code, Text reason, @Nullable Failure failure, long row) {
        super(reason.plain());
        this.code = code;
        this.reason = reason;
        this.failure = failure;
        this.row = row;
    }

    /** Creates the exception for a database failure that no particular row caused. */
    public static EarlyEnd of(Object what, Failure failure) {
        return new EarlyEnd(null, Text.of(what, ": ", failure.explain()), failure, 0);
    }

    /** Creates the exception for a problem outside the database. */
    public static EarlyEnd of(Code code, Object what, @Nullable Throwable cause) {
        EarlyEnd end = new EarlyEnd(code, Text.of(what), null, 0);
        end.initCause(cause);
        return end;
    }

    /** Creates the exception for an unexpected error, such as running out of memory. */
    public static EarlyEnd of(Throwable error) {
        return of(Code.UNEXPECTED, "Cannot continue: " + Words.trouble(error), error);
    }

    /** Creates the exception for a failed output. The message is {@code what}, followed by the message of the cause. */
    public static EarlyEnd ofOutput(Object what, Throwable cause) {
        return of(
                Code.OUTPUT_FAILED,
                Text.of(what, ": ", cause instanceof Error ? Words.trouble(cause) : Text.of(Text.cause(cause), ".")),
                cause);
    }

    public static EarlyEnd unreadable(long row, Exception cause) {
        return of(Code.INPUT_FAILED, Text.of("Cannot read ", Text.row(row), ": ", Text.cause(cause), "."), cause);
    }

    public static EarlyEnd emptyInput() {
        Failure failure =
                new Failure("02000", Failure.EMPTY_INPUT, "the input has no rows, error code " + Failure.EMPTY_INPUT);
        return new EarlyEnd(Code.EMPTY_INPUT, Text.of(Setting.ERROR_IF_EMPTY, ": " + failure.describe()), failure, 0);
    }

    public static EarlyEnd stop() {
        return of(Code.STOPPED, "Stopped.", null).asStop();
    }

    static EarlyEnd at(Input row, Failure failure) {
        return at(row, failure, null);
    }

    /**
     * Creates the exception for a failed row.
     *
     * @param bound the reject limit, if reaching that limit is why the row cannot be rejected
     */
    static EarlyEnd at(Input row, Failure failure, @Nullable Long bound) {
        return at(
                null,
                row.number(),
                row.last(),
                Text.of(
                        Text.rowsWithLine(row.number(), row.last()),
                        " failed",
                        bound == null ? "" : Text.of(", and ", Setting.MAX_REJECTS, " " + bound + " allows no more")),
                failure);
    }

    private static EarlyEnd at(@Nullable Code code, long row, long last, Object what, Failure failure) {
        EarlyEnd end = new EarlyEnd(code, Text.of(what, ": ", failure.explain()), failure, row);
        if (!failure.undone()) {
            end.kept = RowSet.of(row, last);
            end.but(Text.of(
                    "Part of the work of ",
                    Text.rows(row, last),
                    " was kept, by a commit inside the routine or by a table that cannot roll back, so "
                            + (row == last ? "that row" : "those rows") + " must not simply run again."));
        }
        return end;
    }

    /** Creates the exception for a row whose step did something that the run's settings do not allow. */
    static EarlyEnd cannotUndo(long row, String deed, RunRules rules) {
        Object where = rules.needsRollback()
                ? rules.rollbackReason()
                : rules.policy().mayRepeat()
                        ? "in a batch that must be rolled back"
                        : Text.of(
                                "in a run that may repeat no call",
                                Setting.RETRIES.remove("let it try again outside a transaction"));
        return cannotUndo(row, Text.of("the step " + deed + ", which cannot be allowed ", where));
    }

    static EarlyEnd cannotUndo(long row, Text why) {
        return at(
                        Code.CANNOT_UNDO,
                        row,
                        row,
                        Text.of("The run ends at ", Text.rowsWithLine(row, row)),
                        new Failure(Failure.INVALID_ENDING, 0, why.plain()).with(why.remedies()))
                .noReject();
    }

    /** Creates the exception for an error that always stops the run and never becomes a reject. */
    static EarlyEnd ofJob(Input row, Failure failure) {
        return at(
                        null,
                        row.number(),
                        row.last(),
                        Text.of(
                                Text.rowsWithLine(row.number(), row.last()),
                                " failed, with an error that stops the run"),
                        failure)
                .noReject();
    }

    public static EarlyEnd ofStreak(long first, long last, Failure failure) {
        return at(
                        null,
                        first,
                        first,
                        Text.of(
                                Text.rows(first, last),
                                " all failed alike, so the job is at fault and none is a reject"),
                        failure)
                .noReject();
    }

    private EarlyEnd noReject() {
        noReject = true;
        return this;
    }

    /**
     * Marks the doubt as concerning a commit that the run itself issued, and with which a checkpoint commits
     * atomically.
     */
    EarlyEnd ofOwnCommit() {
        ofOwnCommit = true;
        return this;
    }

    /** Merges a further failure into this exception. */
    public EarlyEnd and(EarlyEnd other) {
        unknown = unknown.with(other.unknown);
        kept = kept.with(other.kept);
        if (!other.stopped) {
            but(Text.of("Also: ", other.reason, other.reason.plain().endsWith(".") ? "" : "."));
        }
        return other.caveat == null ? this : but(other.caveat);
    }

    /** Marks the failure as a consequence of a stop request. */
    public EarlyEnd asStop() {
        stopped = true;
        return this;
    }

    public EarlyEnd but(Object sentence) {
        caveat = caveat == null ? Text.of(sentence) : Text.of(caveat, " ", sentence);
        return this;
    }

    /** Records that the last rollback was incomplete, from the given row on. */
    public EarlyEnd keptUnknown(long first) {
        unknown = unknown.with(RowSet.of(first, first));
        return but(Text.of(
                "What was written from ", Text.row(first), " on to a table that cannot roll back is still there."));
    }

    EarlyEnd unknown(long first, long last) {
        unknown = unknown.with(RowSet.of(first, Math.max(first, last)));
        return but(Text.of(
                "The outcome of ", Text.rows(first, last), " is unknown: the work may or may not be committed."));
    }

    /** Returns null if the code follows from the failure. */
    public @Nullable Code code() {
        return stopped ? Code.STOPPED : code;
    }

    public Text reason() {
        return stopped ? Text.of("Stopped.") : reason;
    }

    public @Nullable Text caveat() {
        return caveat;
    }

    /** Returns the number of the failing input row, or 0 if no row caused the failure. */
    public long row() {
        return row;
    }

    public @Nullable Failure failure() {
        return failure;
    }

    /** Returns the rows that failed but left part of their work in the database, and so must not run again. */
    public RowSet kept() {
        return kept;
    }

    /** Returns whether the run could have continued if rejects had been allowed. */
    public boolean couldBeReject() {
        return row > 0 && !noReject;
    }

    public boolean isUnknown() {
        return !unknown.isEmpty();
    }

    /**
     * Returns the rows that must not simply run again, although they are neither in the output nor among the rejects.
     */
    public RowSet inDoubt() {
        return unknown.with(kept);
    }

    public boolean isOfOwnCommit() {
        return ofOwnCommit;
    }
}
