package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Wording;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.account.DoneCounts;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.engine.policy.ErrorRules;
import io.github.callpipe.internal.engine.reject.RejectRowFormat;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.ScriptCounts;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Holds the work of the open transaction: its input rows, which a replay needs, and their results. */
public final class UnitOfWork implements AutoCloseable {
    /**
     * Says what a unit of work keeps about its rows.
     *
     * @param inputFieldCount the number of input fields
     * @param isParallel whether other connections process the rows in between
     * @param wording the wording for the advice in a reject's message
     * @param filter the filter that is told each row's outcome
     */
    public record UnitOptions(
            int inputFieldCount,
            boolean keepsNoResultRows,
            boolean keepsOutputCounts,
            boolean isParallel,
            ErrorRules errors,
            Wording wording,
            @Nullable RowFilter filter) {

        /** Returns the options for one of several connections, whose output is put in order afterwards. */
        public UnitOptions forParallelWorker() {
            return new UnitOptions(inputFieldCount, keepsNoResultRows, true, true, errors, wording, filter);
        }
    }

    record UnitSnapshot(
            long inputs,
            long lines,
            long rejected,
            long output,
            long rejects,
            long noResult,
            long groups,
            ScriptCounts counts,
            DoneCounts doneCounts,
            long lastRow,
            List<WorkRow> deferredRejects,
            long released) {}

    /**
     * Restored rows are flushed to the spool at this interval, because a journal may have more rows than fit in memory.
     */
    private static final int RESTORE_FLUSH_INTERVAL = 1000;

    public final Spool output = new Spool();
    public final Spool rejects = new Spool();
    public final Spool noResult = new Spool();

    /**
     * Holds two values for each successful row: the number of its output rows, and its {@link RowSuccess}. It is filled
     * only if the options ask for it.
     */
    public final Spool outputCounts = new Spool();

    ScriptCounts counts = ScriptCounts.NONE;

    private DoneCounts doneCounts = DoneCounts.NONE;
    private final UnitOptions options;
    private InputSpool inputs = new InputSpool();
    /** Counts the input rows in the unit, including every row of a group. */
    private long inputRowCount;

    private long rejectedEntryCount;
    private long firstRow;
    private long lastRow;

    /** Is true if the database has already made this work permanent, so that it cannot be rolled back. */
    boolean irrevocable;

    /** The rows up to this row number are committed, each with its journal entry. */
    private long committedThrough;

    private boolean keysAreRecorded;

    /** Is true if the input ends with this unit. */
    public boolean isFinal;

    /**
     * Holds the rejects that may be part of a failure streak. One of several connections records them at once, because
     * it does not see the neighbouring input rows.
     */
    public final Set<Long> suspectRejects = new HashSet<>();

    /**
     * Holds the most recent rows if they all failed with the same error, which may yet prove to be the job's fault.
     * They did no work, so they can wait outside any transaction, and they join the unit when a different outcome
     * follows.
     */
    private List<WorkRow> held = List.of();

    /** Holds the deferred rejects that were waiting when the transaction began. */
    private List<WorkRow> heldAtStart = List.of();

    private long releasedRejectCount;

    public UnitOfWork(UnitOptions options) {
        this.options = options;
    }

    /** Returns how many input rows have run since the transaction began. */
    long rowsRunInTransaction() {
        return inputRowCount + countRows(held) - countRows(heldAtStart);
    }

    private static long countRows(List<WorkRow> rows) {
        return rows.isEmpty() ? 0 : rows.stream().mapToLong(WorkRow::size).sum();
    }

    /**
     * Returns how many of the unit's entries come from calls in this transaction, not counting rejects that were
     * deferred as part of a streak.
     */
    long callCount() {
        return entryCount() - releasedRejectCount;
    }

    long rejectedCallCount() {
        return rejectedEntryCount - releasedRejectCount;
    }

    /** Returns the number of the last row that has run, including deferred rejects. */
    long lastRunRow() {
        return held.isEmpty() ? lastRow : held.get(held.size() - 1).lastRowNumber();
    }

    long rejectCountWithDeferred() {
        return rejects.size() + countRows(held);
    }

    /** Returns the deferred rejects if they failed with the same error, and otherwise an empty list. */
    List<WorkRow> failureStreak(Failure failure) {
        return !held.isEmpty()
                        && ErrorRules.isSameError(requireNonNull(held.get(0).fault()), failure)
                ? held
                : List.of();
    }

    boolean reachesStreakLimit(Failure failure) {
        return failureStreak(failure).size() + 1 >= ErrorRules.FAILURE_STREAK_LIMIT;
    }

    boolean hasDeferredRejects() {
        return !held.isEmpty();
    }

    /** Rejects a row, either at once or as soon as the row is known not to be part of a failure streak. */
    void rejectOrDefer(WorkRow row, Failure failure) {
        // A row that left work in the database keeps its key as well, so that no duplicate of the row runs.
        notifyFilter(row, !failure.rolledBack());
        if (!options.errors().mayBeJobFault(failure)) {
            reject(row, failure);
        } else if (options.isParallel()) {
            reject(row, failure);
            suspectRejects.add(row.number());
        } else {
            if (failureStreak(failure).isEmpty()) {
                releaseDeferredRejects();
            }
            held = Stream.concat(held.stream(), Stream.of(row.withFault(failure)))
                    .toList();
        }
    }

    /** Adds a successful row, whose output rows have already been added. */
    void addSucceeded(WorkRow row, long outputRows, RowSuccess success) {
        notifyFilter(row, true);
        add(row);
        doneCounts = doneCounts.plus(row, success);
        boolean gaveNone = !success.gaveResult() && options.keepsNoResultRows();
        if (options.keepsOutputCounts()) {
            outputCounts.add(new Object[] {
                outputRows, new RowSuccess(!gaveNone, success.gaveOutput(), success.skippedStep()).toBits()
            });
        }
        if (gaveNone) {
            row.memberRows().forEach(line -> noResult.add(line.values()));
        }
    }

    /** Decodes an element of {@link #outputCounts}. */
    public static RowSuccess successOf(@Nullable Object[] outputCount) {
        return RowSuccess.ofBits((Long) requireNonNull(outputCount[1]));
    }

    /** Returns what is known about each successful row, in order. The unit must keep its {@link #outputCounts}. */
    public Iterator<RowSuccess> successes() {
        return StreamSupport.stream(outputCounts.spliterator(), false)
                .map(UnitOfWork::successOf)
                .iterator();
    }

    /** Adds the unit's outcomes to the tally, unless they must first be put in order with those of other connections. */
    public void addTo(RowTally tally) {
        if (options.isParallel()) {
            return;
        }
        tally.addDone(doneCounts, this::succeededRows);
        if (rejects.size() > 0) {
            tally.addRejected(StreamSupport.stream(rejects.spliterator(), false)
                    .map(row -> RejectRowFormat.readInput(row, options.inputFieldCount()))
                    .iterator());
        }
    }

    private void notifyFilter(WorkRow row, boolean succeeded) {
        if (options.filter() != null) {
            options.filter().recordOutcome(row, succeeded);
        }
    }

    /**
     * Adds a row whose outcome is in the journal. The reject limit no longer applies to such a row.
     *
     * @param file the file that the row's number refers to, or null if the number is the row's number in this run
     */
    public void restore(WorkRow row, KnownOutcomes.KnownOutcome knownOutcome, @Nullable String file) {
        if (knownOutcome instanceof KnownOutcomes.KnownSuccess knownSuccess) {
            long before = output.size();
            knownSuccess.output().forEach(output::add);
            addSucceeded(row, output.size() - before, knownSuccess.success());
        } else {
            Failure failure = ((KnownOutcomes.KnownReject) knownOutcome).failure();
            notifyFilter(row, !failure.rolledBack());
            reject(row, failure, file);
        }
        if (inputs.size() % RESTORE_FLUSH_INTERVAL == 0) {
            inputs.flushBuffer();
        }
    }

    /**
     * Records that the server has committed the unit's rows up to the given row, and has recorded the keys of all rows.
     */
    void markCommittedByServer(long row) {
        if (!isEmpty()) {
            committedThrough = Math.min(row, lastRow);
            keysAreRecorded = true;
            irrevocable = true;
        }
    }

    /** Records that the start of the unit's only call was committed beforehand, together with the row's key. */
    void markStartRecorded() {
        keysAreRecorded = true;
    }

    /** Returns whether the server has committed all the unit's rows, so that they only need to reach the outputs. */
    public boolean isCommitted() {
        return !isEmpty() && lastRow <= committedThrough;
    }

    public boolean isCommitted(WorkRow row) {
        return row.number() <= committedThrough;
    }

    /** Turns the deferred rejects into actual rejects of this unit. */
    void releaseDeferredRejects() {
        List<WorkRow> rows = held;
        held = List.of();
        releasedRejectCount += rows.size();
        for (WorkRow row : rows) {
            reject(row, requireNonNull(row.fault()));
        }
    }

    public long rowCount() {
        return inputRowCount;
    }

    /** Works like {@link #rowCount}, but counts a group once. */
    public long entryCount() {
        return inputs.size();
    }

    public boolean isEmpty() {
        return rowCount() == 0;
    }

    public long firstRow() {
        return firstRow;
    }

    long firstRowOr(WorkRow next) {
        return isEmpty() ? next.number() : firstRow;
    }

    public long lastRow() {
        return lastRow;
    }

    MessageText.RowReference range() {
        return MessageText.rows(firstRow, lastRow);
    }

    /** Sets the range of rows explicitly, for a unit that holds only results and no input rows. */
    public void setRowRange(long first, long last) {
        firstRow = first;
        lastRow = last;
    }

    private void add(WorkRow row) {
        if (!held.isEmpty()) {
            releaseDeferredRejects();
        }
        setRowRange(isEmpty() ? row.number() : firstRow, row.lastRowNumber());
        inputs.addBuffered(row);
        inputRowCount += row.size();
    }

    private void reject(WorkRow row, Failure failure) {
        reject(row, failure, null);
    }

    private void reject(WorkRow row, Failure failure, @Nullable String file) {
        add(row);
        rejectedEntryCount++;
        row.memberRows()
                .forEach(line -> rejects.add(RejectRowFormat.toRejectRow(line, failure, options.wording(), file)));
    }

    /** Passes the row number and the failure of each reject to the reader. */
    public void forEachReject(BiConsumer<Long, Failure> reader) {
        rejects.forEach(row -> reader.accept(
                (Long) requireNonNull(row[options.inputFieldCount()]),
                RejectRowFormat.readFailure(row, options.inputFieldCount())));
    }

    public Stream<WorkRow> inputs() {
        return inputs.stream();
    }

    /** Receives the outcome of each row. */
    public interface RowOutcomeVisitor {
        void failed(WorkRow row, Failure failure) throws SQLException;

        void succeeded(WorkRow row, long outputRows, RowSuccess success) throws SQLException;
    }

    /** Reports the outcome of each row in order. The unit must keep its {@link #outputCounts}. */
    public void visitOutcomes(RowOutcomeVisitor rowOutcomeVisitor) throws SQLException {
        Iterator<@Nullable Object[]> failures = rejects.iterator();
        Iterator<@Nullable Object[]> results = outputCounts.iterator();
        @Nullable Object[] reject = failures.hasNext() ? failures.next() : null;
        for (Iterator<WorkRow> rows = inputs().iterator(); rows.hasNext(); ) {
            WorkRow row = rows.next();
            if (reject != null && Objects.equals(reject[options.inputFieldCount()], row.number())) {
                rowOutcomeVisitor.failed(row, RejectRowFormat.readFailure(reject, options.inputFieldCount()));
                for (int i = 0; i < row.size(); i++) {
                    reject = failures.hasNext() ? failures.next() : null;
                }
            } else {
                @Nullable Object[] result = results.next();
                rowOutcomeVisitor.succeeded(row, (Long) requireNonNull(result[0]), successOf(result));
            }
        }
    }

    /** Returns whether the keys of the unit's rows have already been committed. */
    public boolean hasRecordedKeys() {
        return keysAreRecorded;
    }

    public Stream<WorkRow> succeededRows() {
        return inputs().filter(isReject().negate());
    }

    public Stream<WorkRow> failedRows() {
        return rejectedEntryCount == 0 ? Stream.empty() : inputs().filter(isReject());
    }

    private Predicate<WorkRow> isReject() {
        RowNumberSet failed = RowNumberSet.of(StreamSupport.stream(rejects.spliterator(), false)
                .mapToLong(row -> (Long) requireNonNull(row[options.inputFieldCount()])));
        return row -> failed.firstOutside(row.number()) != row.number();
    }

    /**
     * Empties the unit and returns the input rows of its transaction. Closing the stream frees them. Deferred rejects of
     * an earlier transaction go on waiting, since they would otherwise count again and move the next commit.
     */
    Stream<WorkRow> drainInputs() {
        releaseDeferredRejects();
        inputs.flushBuffer();
        Stream<WorkRow> rows = inputs().skip(heldAtStart.size()).onClose(inputs::close);
        inputs = new InputSpool();
        held = heldAtStart;
        close();
        return rows;
    }

    /** Captures the unit's state at the start of a batch, for {@link #resetTo}. */
    UnitSnapshot snapshot() {
        inputs.flushBuffer();
        return new UnitSnapshot(
                inputs.size(),
                inputRowCount,
                rejectedEntryCount,
                output.size(),
                rejects.size(),
                noResult.size(),
                outputCounts.size(),
                counts,
                doneCounts,
                lastRow,
                held,
                releasedRejectCount);
    }

    void resetTo(UnitSnapshot mark) {
        inputs.truncateTo(mark.inputs());
        output.truncate(mark.output());
        rejects.truncate(mark.rejects());
        noResult.truncate(mark.noResult());
        outputCounts.truncate(mark.groups());
        inputRowCount = mark.lines();
        rejectedEntryCount = mark.rejected();
        counts = mark.counts();
        doneCounts = mark.doneCounts();
        lastRow = mark.lastRow();
        held = mark.deferredRejects();
        releasedRejectCount = mark.released();
    }

    /** Empties the unit for the next transaction. Deferred rejects are kept. */
    @Override
    public void close() {
        resetTo(new UnitSnapshot(0, 0, 0, 0, 0, 0, 0, ScriptCounts.NONE, DoneCounts.NONE, lastRow, held, 0));
        heldAtStart = held;
        suspectRejects.clear();
        irrevocable = false;
        committedThrough = 0;
        keysAreRecorded = false;
        isFinal = false;
    }
}
