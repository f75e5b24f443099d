package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.RowSet;
import org.jspecify.annotations.Nullable;

/** Ends a run early. */
public final class Halt extends Exception {

    private static final long serialVersionUID = 1L;

    private final transient @Nullable Failure failure;
    private final long row;
    private boolean stopped;
    private @Nullable String caveat;
    private boolean unknown;
    private transient RowSet kept = RowSet.NONE;
    private boolean unkeepable;
    private boolean ofInput;
    private boolean noReject;
    private boolean ofOwnCommit;

    private Halt(String message, @Nullable Failure failure, long row) {
        super(message);
        this.failure = failure;
        this.row = row;
    }

    static Halt of(String message, @Nullable Failure failure) {
        return new Halt(
                failure == null || message.equals(failure.message()) ? message : message + ": " + failure.describe(),
                failure,
                0);
    }

    static Halt at(long row, Failure failure) {
        return at(row, "row " + row + " failed", failure);
    }

    static Halt at(long row, String what, Failure failure) {
        Halt halt = new Halt(what + ": " + failure.describe(), failure, row);
        return failure.undone() ? halt : halt.keptPartOf(row);
    }

    /** The row did, or would do, something that the run's settings cannot allow. */
    static Halt unkeepable(long row, String why) {
        Halt halt = at(row, "The run ends at row " + row, new Failure(Failure.INVALID_ENDING, 0, why));
        halt.unkeepable = true;
        return halt;
    }

    /** The error is one that is never set aside. */
    static Halt ofJob(long row, Failure failure) {
        Halt halt = at(row, "row " + row + " failed, with an error that stops the run", failure);
        halt.noReject = true;
        return halt;
    }

    static Halt ofStreak(long first, long last, Failure failure) {
        Halt halt = at(
                first,
                Words.rows(first, last) + " all failed alike, so the job is at fault and none is a reject",
                failure);
        halt.noReject = true;
        return halt;
    }

    /** Something that nobody foresaw, such as a lack of memory. */
    static Halt of(Throwable error) {
        Halt halt = of("Cannot go on: " + Words.trouble(error), null);
        halt.initCause(error);
        return halt;
    }

    /** Whether rejects would not have let the run go on. */
    public boolean isNoReject() {
        return noReject || unkeepable;
    }

    public boolean isUnkeepable() {
        return unkeepable;
    }

    /** The doubt is about a commit of the run's own, which a checkpoint shares the fate of. */
    Halt ofOwnCommit() {
        ofOwnCommit = true;
        return this;
    }

    public boolean isOfOwnCommit() {
        return ofOwnCommit;
    }

    static Halt unreadable(long row, Exception cause) {
        Halt halt = of("Cannot read row " + row + ": " + Words.cause(cause) + ".", null);
        halt.ofInput = true;
        return halt;
    }

    /** Whether the input broke off. */
    public boolean isOfInput() {
        return ofInput;
    }

    /** Something else went wrong too. */
    Halt and(Halt other) {
        unknown |= other.unknown;
        kept = kept.with(other.kept);
        if (!other.stopped) {
            but("Also: " + other.getMessage().replaceFirst("\\.?$", "."));
        }
        return other.caveat == null ? this : but(other.caveat);
    }

    static Halt stop() {
        return of("Stopped.", null).asStop();
    }

    /** Whatever went wrong, it did so because the run was told to stop. */
    Halt asStop() {
        stopped = true;
        return this;
    }

    /** Something is true beyond "the rows up to the last commit, and no others". */
    Halt but(String text) {
        caveat = caveat == null ? text : caveat + " " + text;
        return this;
    }

    Halt keptPartOf(long keptRow) {
        kept = kept.with(RowSet.of(keptRow, keptRow));
        return but("Part of the work of row " + keptRow + " was kept, by a commit inside the routine or by a table"
                + " that cannot roll back, so that row must not simply run again.");
    }

    /** The last rollback was incomplete. */
    Halt keptUnknown(long first) {
        unknown = true;
        return but("What was written from row " + first + " on to a table that cannot roll back is still there.");
    }

    Halt unknown(long first, long last) {
        unknown = true;
        return but("The outcome of " + Words.rows(first, last) + " is unknown: the work may or may not be committed.");
    }

    /** The rows that failed but kept part of their work, and must not run again. */
    RowSet kept() {
        return kept;
    }

    public boolean skipsRow() {
        return !kept.isEmpty();
    }

    public boolean isUnknown() {
        return unknown;
    }

    @Nullable
    String caveat() {
        return caveat;
    }

    public boolean isStop() {
        return stopped;
    }

    /** The failing input row, or 0 if no row is to blame. */
    public long row() {
        return row;
    }

    public @Nullable Failure failure() {
        return failure;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
