package io.github.callpipe.internal.journal.marks;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.JournalEntry;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads an input up to the last row that a checkpoint by position knows about, and returns to the queue the rows in
 * that range that still have to run.
 */
final class ResumeScanner {
    private final CheckpointName name;
    private final CheckpointEntry entry;
    private final JournalBacklog journalBacklog;
    private final RejectedRows rejects;
    private final RecoveredRows recoveredRows;

    /**
     * Is true if this run begins a retry. The retry's journal starts empty, so the last run's rows are written to the
     * outputs first.
     */
    private final boolean beginsRetry;

    /** Is true if the run will be refused as soon as the outputs have all rows that are known to be done. */
    private final boolean isInDoubt;

    private final InputSpool remainingRows = new InputSpool();
    private final Spool rowsToRetry = new Spool();
    private long lastRow;
    private boolean hasNewRows;

    ResumeScanner(
            CheckpointName name,
            EarlierRun earlier,
            RejectedRows rejects,
            boolean beginsRetry,
            RecoveredRows recoveredRows) {
        this.name = name;
        this.entry = requireNonNull(earlier.entry());
        this.journalBacklog = earlier.backlog();
        this.rejects = rejects;
        this.isInDoubt = !earlier.inDoubt().isEmpty();
        this.beginsRetry = beginsRetry;
        this.recoveredRows = recoveredRows;
    }

    void scan(RowQueue queue, InputComparison comparison, RowTally tally, StopRequest stop)
            throws IOException, SQLException {
        journalBacklog.skip(mark -> mark.number() <= entry.lastRow());
        try {
            while (lastRow < comparison.lastComparedRow() || journalBacklog.peek() != null) {
                WorkRow row = queue.next();
                if (row == null) {
                    break;
                }
                lastRow = row.lastRowNumber();
                comparison.addRow(row);
                if (isStillToRun(row, comparison.lastComparedRow())) {
                    reconcileWithJournal(row);
                } else {
                    tally.addEarlier(row, rejects.contains(row.number()));
                }
            }
            JournalEntry missing = journalBacklog.peek();
            if (missing != null && !stop.isRequested()) {
                throw rowChangedError(missing);
            }
            if (entry.finished() && beginsRetry) {
                Optional.ofNullable(queue.next()).ifPresent(row -> {
                    hasNewRows = true;
                    remainingRows.add(row);
                });
            }
        } finally {
            queue.pushBack(remainingRows.stream().onClose(remainingRows::close));
        }
    }

    /**
     * A corrected key may have moved a row into its neighbours' group, which then can neither run again nor be skipped.
     */
    private boolean isStillToRun(WorkRow row, long through) {
        long toRun = row.memberRows().stream()
                .mapToLong(WorkRow::number)
                .filter(line -> line > through || (rejects.contains(line) && (beginsRetry || line > entry.lastRow())))
                .count();
        if (toRun > 0 && toRun < row.size()) {
            throw name.mismatchError(MessageText.of(
                    "the group of ",
                    MessageText.rows(row.number(), row.lastRowNumber()),
                    " now has both rows that are done and rows that are not"));
        }
        return toRun > 0;
    }

    private void reconcileWithJournal(WorkRow row) throws SQLException {
        JournalEntry stored = journalBacklog.peek();
        if (stored == null || stored.mark().number() > row.number()) {
            runLater(row, rejects.failureIfNotRolledBack(row.number()));
            return;
        }
        journalBacklog.take();
        boolean isSame =
                stored.mark().number() == row.number() && stored.mark().checksum() == RowChecksums.checksum(row);
        // A rejected row may have been corrected since the last run.
        if (!isSame
                && !(stored.mark().number() == row.number()
                        && stored.mark().span() == row.size() - 1
                        && recoveredRows.isCertainReject(stored, row))) {
            throw rowChangedError(stored);
        }
        Failure failure = beginsRetry ? recoveredRows.failureOf(stored, row) : null;
        if (failure != null) {
            runLater(row, failure.rolledBack() ? null : failure);
        } else if (remainingRows.size() == 0 || beginsRetry || isInDoubt) {
            recoveredRows.addLeadingRow(stored, row);
        } else {
            remainingRows.add(row);
            recoveredRows.addPassThroughRow(stored, row);
        }
    }

    /**
     * A row that left work in the database is not called again. It only passes through the run, to be rejected again.
     */
    private void runLater(WorkRow row, @Nullable Failure keptWork) {
        remainingRows.add(row);
        if (keptWork != null) {
            recoveredRows.addPassThroughReject(row, keptWork);
        }
        if (beginsRetry) {
            row.memberRows().forEach(line -> rowsToRetry.add(RejectedRows.toRecord(line.number(), keptWork)));
        }
    }

    private CallpipeException rowChangedError(JournalEntry stored) {
        return name.mismatchError(MessageText.of(
                "the input's ", MessageText.row(stored.mark().number()), ", which is done, has changed"));
    }

    /** Returns the number of the last row that was read. */
    long lastRow() {
        return lastRow;
    }

    /** Returns, for the retry of a finished run, whether the input has rows beyond the rows of that run. */
    boolean hasNewRows() {
        return hasNewRows;
    }

    Spool rowsToRetry() {
        return rowsToRetry;
    }
}
