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

/** Ends a run before all its rows are done: why, and what is true beyond "the rows up to the last commit, and no others". */
public final class EarlyEnd extends Exception {
    private static final long serialVersionUID = 1L;

    /** Null where the failure tells. */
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

    /** A failure for which no row is to blame. */
    public static EarlyEnd of(Object what, Failure failure) {
        return new EarlyEnd(null, Text.of(what, ": ", failure.explain()), failure, 0);
    }

    /** Trouble outside the database. */
    public static EarlyEnd of(Code code, Object what, @Nullable Throwable cause) {
        EarlyEnd end = new EarlyEnd(code, Text.of(what), null, 0);
        end.initCause(cause);
        return end;
    }

    /** Something that nobody foresaw, such as a lack of memory. */
    public static EarlyEnd of(Throwable error) {
        return of(Code.UNEXPECTED, "Cannot continue: " + Words.trouble(error), error);
    }

    /** {@code what} is followed by the cause's own words. */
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

    /** @param bound the limit of rejects, if that is why the row is none */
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

    /** The row's step did something that the run's settings cannot allow. */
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

    /** The error is one that is never set aside. */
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

    /** The doubt is about a commit of the run's own, which a checkpoint shares the fate of. */
    EarlyEnd ofOwnCommit() {
        ofOwnCommit = true;
        return this;
    }

    /** Something else went wrong too. */
    public EarlyEnd and(EarlyEnd other) {
        unknown = unknown.with(other.unknown);
        kept = kept.with(other.kept);
        if (!other.stopped) {
            but(Text.of("Also: ", other.reason, other.reason.plain().endsWith(".") ? "" : "."));
        }
        return other.caveat == null ? this : but(other.caveat);
    }

    /** Whatever went wrong, it did so because the run was told to stop. */
    public EarlyEnd asStop() {
        stopped = true;
        return this;
    }

    public EarlyEnd but(Object sentence) {
        caveat = caveat == null ? Text.of(sentence) : Text.of(caveat, " ", sentence);
        return this;
    }

    /** The last rollback was incomplete. */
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

    /** Null where the failure tells. */
    public @Nullable Code code() {
        return stopped ? Code.STOPPED : code;
    }

    public Text reason() {
        return stopped ? Text.of("Stopped.") : reason;
    }

    public @Nullable Text caveat() {
        return caveat;
    }

    /** The failing input row, or 0 if no row is to blame. */
    public long row() {
        return row;
    }

    public @Nullable Failure failure() {
        return failure;
    }

    /** The rows that failed but kept part of their work, and must not run again. */
    public RowSet kept() {
        return kept;
    }

    /** Whether rejects would have let the run go on. */
    public boolean couldBeReject() {
        return row > 0 && !noReject;
    }

    public boolean isUnknown() {
        return !unknown.isEmpty();
    }

    /** The rows that must not simply run again, though they are neither in the output nor among the rejects. */
    public RowSet inDoubt() {
        return unknown.with(kept);
    }

    public boolean isOfOwnCommit() {
        return ofOwnCommit;
    }
}
