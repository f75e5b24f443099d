package io.github.callpipe.internal.engine;

import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.job.MaxRejects;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import org.jspecify.annotations.Nullable;

/**
 * Ends a run before all its rows are done. It carries the reason, and any exception to the usual guarantee that exactly
 * the rows up to the last commit took effect.
 */
public final class RunAbortedException extends Exception {
    private static final long serialVersionUID = 1L;

    /** Is null if the code follows from the failure. */
    private final @Nullable Code code;

    private final MessageText reason;
    private final transient @Nullable Failure failure;
    private final long row;
    private boolean stopped;
    private @Nullable MessageText caveat;
    private transient RowNumberSet unknown = RowNumberSet.NONE;
    private transient RowNumberSet partlyCommittedRows = RowNumberSet.NONE;
    private boolean notRejectable;
    private boolean causedByOwnCommit;

    private RunAbortedException(@Nullable Code code, MessageText reason, @Nullable Failure failure, long row) {
        super(reason.plain());
        this.code = code;
        this.reason = reason;
        this.failure = failure;
        this.row = row;
    }

    /** Creates the exception for a database failure that no particular row caused. */
    public static RunAbortedException of(Object what, Failure failure) {
        return new RunAbortedException(null, MessageText.of(what, ": ", failure.explain()), failure, 0);
    }

    /** Creates the exception for a problem outside the database. */
    public static RunAbortedException of(Code code, Object what, @Nullable Throwable cause) {
        RunAbortedException end = new RunAbortedException(code, MessageText.of(what), null, 0);
        end.initCause(cause);
        return end;
    }

    /** Creates the exception for an unexpected error, such as running out of memory. */
    public static RunAbortedException of(Throwable error) {
        return of(Code.UNEXPECTED, "Cannot continue: " + Words.describeUnexpected(error), error);
    }

    /** Creates the exception for a failed output. The message is {@code what}, followed by the message of the cause. */
    public static RunAbortedException outputFailed(Object what, Throwable cause) {
        return of(
                Code.OUTPUT_FAILED,
                MessageText.of(
                        what,
                        ": ",
                        cause instanceof Error
                                ? Words.describeUnexpected(cause)
                                : MessageText.of(MessageText.ofException(cause), ".")),
                cause);
    }

    public static RunAbortedException inputFailed(long row, Exception cause) {
        return of(
                Code.INPUT_FAILED,
                MessageText.of("Cannot read ", MessageText.row(row), ": ", MessageText.ofException(cause), "."),
                cause);
    }

    public static RunAbortedException emptyInput() {
        Failure failure = new Failure(
                "02000", Failure.EMPTY_INPUT_CODE, "the input has no rows, error code " + Failure.EMPTY_INPUT_CODE);
        return new RunAbortedException(
                Code.EMPTY_INPUT, MessageText.of(Setting.ERROR_IF_EMPTY, ": " + failure.describe()), failure, 0);
    }

    public static RunAbortedException stopRequested() {
        return of(Code.STOPPED, "Stopped.", null).markStopped();
    }

    static RunAbortedException atRow(WorkRow row, Failure failure) {
        return atRow(row, failure, null);
    }

    /**
     * Creates the exception for a failed row.
     *
     * @param bound the reject limit, if reaching that limit is why the row cannot be rejected
     */
    static RunAbortedException atRow(WorkRow row, Failure failure, @Nullable MaxRejects bound) {
        return atRow(
                null,
                row.number(),
                row.lastRowNumber(),
                MessageText.of(
                        MessageText.rowsWithLine(row.number(), row.lastRowNumber()),
                        " failed",
                        bound == null
                                ? ""
                                : MessageText.of(", and ", Setting.MAX_REJECTS, " " + bound + " allows no more")),
                failure);
    }

    private static RunAbortedException atRow(@Nullable Code code, long row, long last, Object what, Failure failure) {
        RunAbortedException end =
                new RunAbortedException(code, MessageText.of(what, ": ", failure.explain()), failure, row);
        if (!failure.rolledBack()) {
            end.partlyCommittedRows = RowNumberSet.of(row, last);
            end.addCaveat(MessageText.of(
                    "Part of the work of ",
                    MessageText.rows(row, last),
                    " was kept, by a commit inside the routine or by a table that cannot roll back, so "
                            + (row == last ? "that row" : "those rows") + " must not simply run again."));
        }
        return end;
    }

    /** Creates the exception for a row whose step did something that the run's settings do not allow. */
    static RunAbortedException cannotRollBack(long row, String deed, TransactionRules rules) {
        Object where = rules.needsRollback()
                ? rules.rollbackReason()
                : rules.policy().mayRepeatCalls()
                        ? "in a batch that must be rolled back"
                        : MessageText.of(
                                "in a run that may repeat no call",
                                Setting.RETRIES.remove("let it try again outside a transaction"));
        return cannotRollBack(row, MessageText.of("the step " + deed + ", which cannot be allowed ", where));
    }

    static RunAbortedException cannotRollBack(long row, MessageText why) {
        return atRow(
                        Code.CANNOT_UNDO,
                        row,
                        row,
                        MessageText.of("The run ends at ", MessageText.rowsWithLine(row, row)),
                        new Failure(Failure.INVALID_TERMINATION_STATE, 0, why.plain()).withRemedies(why.remedies()))
                .notRejectable();
    }

    /** Creates the exception for an error that always stops the run and never becomes a reject. */
    static RunAbortedException fatalError(WorkRow row, Failure failure) {
        return atRow(
                        null,
                        row.number(),
                        row.lastRowNumber(),
                        MessageText.of(
                                MessageText.rowsWithLine(row.number(), row.lastRowNumber()),
                                " failed, with an error that stops the run"),
                        failure)
                .notRejectable();
    }

    public static RunAbortedException repeatedFailure(long first, long last, Failure failure) {
        return atRow(
                        null,
                        first,
                        first,
                        MessageText.of(
                                MessageText.rows(first, last),
                                " all failed alike, so the job is at fault and none is a reject"),
                        failure)
                .notRejectable();
    }

    private RunAbortedException notRejectable() {
        notRejectable = true;
        return this;
    }

    /**
     * Marks the doubt as concerning a commit that the run itself issued, and with which a checkpoint commits
     * atomically.
     */
    RunAbortedException causedByOwnCommit() {
        causedByOwnCommit = true;
        return this;
    }

    /** Merges a further failure into this exception. */
    public RunAbortedException merge(RunAbortedException other) {
        unknown = unknown.union(other.unknown);
        partlyCommittedRows = partlyCommittedRows.union(other.partlyCommittedRows);
        if (!other.stopped) {
            addCaveat(
                    MessageText.of("Also: ", other.reason, other.reason.plain().endsWith(".") ? "" : "."));
        }
        return other.caveat == null ? this : addCaveat(other.caveat);
    }

    /** Marks the failure as a consequence of a stop request. */
    public RunAbortedException markStopped() {
        stopped = true;
        return this;
    }

    public RunAbortedException addCaveat(Object sentence) {
        caveat = caveat == null ? MessageText.of(sentence) : MessageText.of(caveat, " ", sentence);
        return this;
    }

    /** Records that the last rollback was incomplete, from the given row on. */
    public RunAbortedException markRollbackIncomplete(long first) {
        unknown = unknown.union(RowNumberSet.of(first, first));
        return addCaveat(MessageText.of(
                "What was written from ",
                MessageText.row(first),
                " on to a table that cannot roll back is still there."));
    }

    RunAbortedException markOutcomeUnknown(long first, long last) {
        unknown = unknown.union(RowNumberSet.of(first, Math.max(first, last)));
        return addCaveat(MessageText.of(
                "The outcome of ",
                MessageText.rows(first, last),
                " is unknown: the work may or may not be committed."));
    }

    /** Returns null if the code follows from the failure. */
    public @Nullable Code code() {
        return stopped ? Code.STOPPED : code;
    }

    public MessageText reason() {
        return stopped ? MessageText.of("Stopped.") : reason;
    }

    public @Nullable MessageText caveat() {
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
    public RowNumberSet partlyCommittedRows() {
        return partlyCommittedRows;
    }

    /** Returns whether the run could have continued if rejects had been allowed. */
    public boolean couldBeReject() {
        return row > 0 && !notRejectable;
    }

    public boolean hasUnknownOutcome() {
        return !unknown.isEmpty();
    }

    /**
     * Returns the rows that must not simply run again, although they are neither in the output nor among the rejects.
     */
    public RowNumberSet rowsInDoubt() {
        return unknown.union(partlyCommittedRows);
    }

    public boolean isCausedByOwnCommit() {
        return causedByOwnCommit;
    }
}
