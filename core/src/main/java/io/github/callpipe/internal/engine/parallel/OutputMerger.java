package io.github.callpipe.internal.engine.parallel;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.policy.ErrorRules;
import io.github.callpipe.internal.engine.reject.RejectRowFormat;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the rows that several connections have committed back into input order, and writes them. It also limits how far
 * the connections can drift apart.
 */
final class OutputMerger implements AutoCloseable {
    /** This many rows per connection may be assigned and not yet written. */
    private static final int WINDOW_ROWS = 4000;

    private static final long WINDOW_BYTES = 8 << 20;

    /** When this much output is waiting for an earlier row, the other connections pause. */
    private static final long MAX_BUFFERED_BYTES = 8 << 20;

    private record AssignedRow(WorkRow input, int worker, long bytes) {}

    private final List<SinkWriter> writers;
    private final RunWorker main;
    private final RowQueue input;
    private final int inputFieldCount;
    private final ParallelProgress progressRecorder;

    /** Holds the rows that have been put in order but not yet reported to the progress record. */
    private final Deque<WorkRow> unrecorded = new ArrayDeque<>();

    private final Deque<AssignedRow> assignedRows = new ArrayDeque<>();
    private final List<Deque<CommittedUnit>> committedUnits = new ArrayList<>();
    private final UnitOfWork merged;
    private long assignedBytes;
    private long totalAssignedRows;
    private long bufferedBytes;
    private long rows;
    private long rejectCount;
    private boolean sawOutput;
    private boolean released;
    private double fractionPerRow = -1;
    private @Nullable RunAbortedException writeFailure;

    /**
     * Holds the most recent rows if they are all rejects with the same error, because enough of them in a row are the job's
     * fault.
     */
    private final List<@Nullable Object[]> streak = new ArrayList<>();

    /** Holds the number of the last row before the failure streak. */
    private long lastSettledRow;

    /** Counts the calls in the failure streak. */
    private int streakCalls;

    private @Nullable RunAbortedException streakFailure;
    private long droppedRejects;
    private boolean ended;

    OutputMerger(
            int workers,
            List<SinkWriter> writers,
            RunWorker main,
            RowQueue input,
            UnitOfWork.UnitOptions form,
            ParallelProgress progressRecorder) {
        this.progressRecorder = progressRecorder;
        this.writers = writers;
        this.main = main;
        this.input = input;
        this.inputFieldCount = form.inputFieldCount();
        this.merged = new UnitOfWork(form);
        this.lastSettledRow = main.totals().committedThrough;
        Stream.generate(ArrayDeque<CommittedUnit>::new).limit(workers).forEach(committedUnits::add);
    }

    /** Records which connection gets each row. This must happen before the rows are sent to the connections. */
    synchronized void assign(List<WorkRow> chunk, int[] workers, double fractionRead) {
        for (int i = 0; i < workers.length; i++) {
            AssignedRow row =
                    new AssignedRow(chunk.get(i), workers[i], chunk.get(i).weight());
            assignedRows.add(row);
            assignedBytes += row.bytes();
            totalAssignedRows += row.input().size();
        }
        fractionPerRow = fractionRead < 0 ? -1 : fractionRead / totalAssignedRows;
    }

    /** Waits until more rows may be assigned. One row per connection is always allowed, however large. */
    synchronized void awaitCapacity() throws InterruptedException {
        while (!released
                && assignedRows.size() >= committedUnits.size()
                && (assignedRows.size() > WINDOW_ROWS * committedUnits.size() || assignedBytes > WINDOW_BYTES)) {
            wait();
        }
    }

    /**
     * Waits until every assigned row has been written.
     *
     * @return whether any row has had output
     */
    synchronized boolean awaitAllWritten() throws InterruptedException {
        while (!released && !assignedRows.isEmpty()) {
            wait();
        }
        return sawOutput;
    }

    /** Ends all waiting, because a connection has given up and its rows will never arrive. */
    synchronized void releaseWaiters() {
        released = true;
        notifyAll();
    }

    /** Returns the first row that was assigned to the connection and is not committed, or 0. */
    synchronized long firstUncommittedRow(int worker) {
        long committed = committedUnits.get(worker).stream()
                .mapToLong(unit -> unit.remainingRows)
                .sum();
        return assignedRows.stream()
                .filter(row -> row.worker() == worker)
                .skip(committed)
                .mapToLong(row -> row.input().number())
                .findFirst()
                .orElse(0);
    }

    /** Returns the participant that receives the committed units of a connection. */
    CommitParticipant participantFor(int worker) {
        return new CommitParticipant() {
            private @Nullable UnitOfWork prepared;

            @Override
            public void prepare(UnitOfWork unit) {
                prepared = unit;
            }

            @Override
            public void afterCommit() throws RunAbortedException {
                if (!requireNonNull(prepared).isEmpty()) {
                    acceptCommittedUnit(worker, new CommittedUnit(prepared));
                }
            }
        };
    }

    private synchronized void acceptCommittedUnit(int worker, CommittedUnit unit) throws RunAbortedException {
        committedUnits.get(worker).add(unit);
        bufferedBytes += unit.weight;
        long first = assignedRows.getFirst().input().number();
        long last = 0;
        while (streakFailure == null
                && !assignedRows.isEmpty()
                && !committedUnits.get(assignedRows.getFirst().worker()).isEmpty()) {
            unrecorded.add(assignedRows.getFirst().input());
            last = mergeRow(assignedRows.removeFirst());
            lastSettledRow = streak.isEmpty() ? last : lastSettledRow;
        }
        notifyAll();
        if (last > 0) {
            main.totals().committedThrough = lastSettledRow;
            write(first, last);
            main.reportProgress(rows, rejectCount, input, fractionPerRow < 0 ? -1 : fractionPerRow * rows);
        }
        if (writeFailure != null || streakFailure != null) {
            throw requireNonNullElse(writeFailure, streakFailure);
        }
        try {
            while (!released
                    && bufferedBytes > MAX_BUFFERED_BYTES
                    && !committedUnits.get(worker).isEmpty()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private long mergeRow(AssignedRow row) {
        Deque<CommittedUnit> units = committedUnits.get(row.worker());
        units.getFirst().mergeNextRow(row);
        if (units.getFirst().remainingRows == 0) {
            bufferedBytes -= units.getFirst().weight;
            units.removeFirst().close();
        }
        assignedBytes -= row.bytes();
        rows += row.input().size();
        return row.input().lastRowNumber();
    }

    private void write(long first, long last) {
        sawOutput |= merged.output.size() > 0;
        merged.setRowRange(first, last);
        merged.addTo(main.totals().tally);
        rejectCount += merged.rejects.size();
        try (merged) {
            if (writeFailure == null) {
                SinkWriter.writeCommitted(merged, writers);
                recordProgress();
            }
        } catch (RunAbortedException e) {
            writeFailure = e.addCaveat("The results of any later row are missing too.");
        }
    }

    /**
     * Reports the ordered rows to the progress record. Rows after a row that will never be committed are left out,
     * because the record cannot describe a gap.
     */
    private void recordProgress() throws RunAbortedException {
        List<WorkRow> rows = new ArrayList<>();
        while (!unrecorded.isEmpty() && unrecorded.getFirst().lastRowNumber() <= lastSettledRow) {
            rows.add(unrecorded.removeFirst());
        }
        try {
            if (!rows.isEmpty() && !ended) {
                progressRecorder.afterRowsWritten(rows, merged);
            }
        } catch (IOException e) {
            throw RunAbortedException.outputFailed("Cannot tell where the output ends", e);
        }
    }

    /**
     * Writes the rows that were committed after a row that never will be. Call this when all connections have ended.
     *
     * @return the reason why not all rows could be written, or null
     */
    synchronized @Nullable RunAbortedException finish() {
        if (streakFailure == null && !streak.isEmpty()) {
            long first = rowOf(streak.get(0));
            flushStreakAsRejects();
            main.totals().committedThrough = lastSettledRow;
            write(first, lastSettledRow);
        }
        LongStream.Builder later = LongStream.builder();
        long through = lastSettledRow;
        ended = true;
        for (AssignedRow row : assignedRows) {
            long droppedBefore = droppedRejects;
            if (!committedUnits.get(row.worker()).isEmpty() && mergeRow(row) > 0 && droppedRejects == droppedBefore) {
                LongStream.rangeClosed(row.input().number(), row.input().lastRowNumber())
                        .forEach(later);
            }
        }
        main.totals().laterCommittedRows = RowNumberSet.of(later.build());
        main.totals().subtractRejects(droppedRejects + streak.size());
        if (!main.totals().laterCommittedRows.isEmpty()) {
            write(through + 1, main.totals().laterCommittedRows.last());
        }
        return writeFailure;
    }

    /**
     * Adds a failed call to the rejects or to the failure streak.
     *
     * @param lines the reject rows of the call
     */
    private void reject(List<@Nullable Object[]> lines, boolean suspect) {
        @Nullable Object[] row = lines.get(lines.size() - 1);
        boolean alike = suspect
                && !streak.isEmpty()
                && ErrorRules.isSameError(
                        RejectRowFormat.readFailure(streak.get(0), inputFieldCount),
                        RejectRowFormat.readFailure(row, inputFieldCount));
        if (ended && alike) {
            droppedRejects += lines.size();
            return;
        } else if (!alike) {
            flushStreakAsRejects();
        }
        if (!suspect || ended) {
            lines.forEach(merged.rejects::add);
            return;
        }
        streakCalls = streak.isEmpty() ? 1 : streakCalls + 1;
        streak.addAll(lines);
        if (streakCalls == ErrorRules.FAILURE_STREAK_LIMIT) {
            streakFailure = RunAbortedException.repeatedFailure(
                    rowOf(streak.get(0)), rowOf(row), RejectRowFormat.readFailure(row, inputFieldCount));
        }
    }

    /** A different outcome follows, so the rows of the streak are ordinary rejects after all. */
    private void flushStreakAsRejects() {
        if (streakFailure == null && !streak.isEmpty()) {
            streak.forEach(merged.rejects::add);
            lastSettledRow = rowOf(streak.get(streak.size() - 1));
            streak.clear();
        }
    }

    private long rowOf(@Nullable Object[] reject) {
        return (Long) requireNonNull(reject[inputFieldCount]);
    }

    @Override
    public synchronized void close() {
        committedUnits.forEach(units -> units.forEach(CommittedUnit::close));
    }

    /** Holds the results of a committed unit, which are merged one row at a time. */
    private final class CommittedUnit {
        private final List<Spool> spools;
        private final long weight;
        private final Set<Long> suspects;
        private final Iterator<@Nullable Object[]> output;
        private final Iterator<@Nullable Object[]> rejects;
        private final Iterator<@Nullable Object[]> noResult;
        private final Iterator<@Nullable Object[]> groups;
        private @Nullable Object @Nullable [] reject;
        private long remainingRows;

        CommittedUnit(UnitOfWork unit) {
            remainingRows = unit.entryCount();
            suspects = Set.copyOf(unit.suspectRejects);
            spools = Stream.of(unit.output, unit.rejects, unit.noResult, unit.outputCounts)
                    .map(Spool::moveToNewSpool)
                    .toList();
            weight = spools.stream().mapToLong(Spool::weight).sum();
            output = spools.get(0).iterator();
            rejects = spools.get(1).iterator();
            noResult = spools.get(2).iterator();
            groups = spools.get(3).iterator();
        }

        void mergeNextRow(AssignedRow row) {
            remainingRows--;
            reject = reject == null && rejects.hasNext() ? rejects.next() : reject;
            if (reject != null
                    && Objects.equals(reject[inputFieldCount], row.input().number())) {
                List<@Nullable Object[]> lines = new ArrayList<>();
                lines.add(reject);
                while (lines.size() < row.input().size()) {
                    lines.add(rejects.next());
                }
                reject(lines, suspects.contains(row.input().number()));
                reject = null;
                return;
            }
            flushStreakAsRejects();
            @Nullable Object[] group = groups.next();
            for (long size = (Long) requireNonNull(group[0]); size > 0; size--) {
                merged.output.add(output.next());
            }
            RowSuccess success = UnitOfWork.successOf(group);
            main.totals().tally.addDone(row.input(), success);
            for (int i = 0; i < row.input().size() && !success.gaveResult(); i++) {
                merged.noResult.add(noResult.next());
            }
            merged.outputCounts.add(group);
        }

        void close() {
            spools.forEach(Spool::close);
        }
    }
}
