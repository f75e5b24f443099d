package io.github.callpipe.internal.progress.marks;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads an input up to the last row that a checkpoint by position knows about, and returns to the queue the rows in
 * that range that still have to run.
 */
final class DoneRows {
    private final CheckpointName name;
    private final CheckpointEntry entry;
    private final Backlog backlog;
    private final RejectedRows rejects;
    private final Recovered recovered;

    /**
     * Is true if this run begins a retry. The retry's journal starts empty, so the last run's rows are written to the
     * outputs first.
     */
    private final boolean beginsRetry;

    /** Is true if the run will be refused as soon as the outputs have all rows that are known to be done. */
    private final boolean isInDoubt;

    private final InputSpool left = new InputSpool();
    private final Spool rowsToRetry = new Spool();
    private long lastRow;
    private boolean isFollowedByRow;

    DoneRows(CheckpointName name, EarlierRun earlier, RejectedRows rejects, boolean beginsRetry, Recovered recovered) {
        this.name = name;
        this.entry = requireNonNull(earlier.entry());
        this.backlog = earlier.backlog();
        this.rejects = rejects;
        this.isInDoubt = !earlier.inDoubt().isEmpty();
        this.beginsRetry = beginsRetry;
        this.recovered = recovered;
    }

    void takeFrom(RowQueue queue, InputComparison comparison, StopRequest stop) throws IOException, SQLException {
        backlog.skip(mark -> mark.number() <= entry.lastRow());
        try {
            while (lastRow < comparison.through() || backlog.peek() != null) {
                Input row = queue.next();
                if (row == null) {
                    break;
                }
                lastRow = row.last();
                comparison.see(row);
                if (isStillToRun(row, comparison.through())) {
                    take(row);
                }
            }
            JournalEntry missing = backlog.peek();
            if (missing != null && !stop.isRequested()) {
                throw changed(missing);
            }
            if (entry.finished() && beginsRetry) {
                Optional.ofNullable(queue.next()).ifPresent(row -> {
                    isFollowedByRow = true;
                    left.add(row);
                });
            }
        } finally {
            queue.giveBack(left.stream().onClose(left::close));
        }
    }

    /**
     * A corrected key may have moved a row into its neighbours' group, which then can neither run again nor be skipped.
     */
    private boolean isStillToRun(Input row, long through) {
        long toRun = row.lines().stream()
                .mapToLong(Input::number)
                .filter(line -> line > through || (rejects.has(line) && (beginsRetry || line > entry.lastRow())))
                .count();
        if (toRun > 0 && toRun < row.size()) {
            throw name.mismatch(Text.of(
                    "the group of ",
                    Text.rows(row.number(), row.last()),
                    " now has both rows that are done and rows that are not"));
        }
        return toRun > 0;
    }

    private void take(Input row) throws SQLException {
        JournalEntry stored = backlog.peek();
        if (stored == null || stored.mark().number() > row.number()) {
            runLater(row, rejects.keptWork(row.number()));
            return;
        }
        backlog.take();
        boolean isSame = stored.mark().number() == row.number() && stored.mark().checksum() == RowSums.checksum(row);
        // A rejected row may have been corrected since the last run.
        if (!isSame
                && !(stored.mark().number() == row.number()
                        && stored.mark().span() == row.size() - 1
                        && recovered.isSureReject(stored, row))) {
            throw changed(stored);
        }
        Failure failure = beginsRetry ? recovered.failureOf(stored, row) : null;
        if (failure != null) {
            runLater(row, failure.undone() ? null : failure);
        } else if (left.size() == 0 || beginsRetry || isInDoubt) {
            recovered.writeFirst(stored, row);
        } else {
            left.add(row);
            recovered.keepInPlace(stored, row);
        }
    }

    /**
     * A row that left work in the database is not called again. It only passes through the run, to be rejected again.
     */
    private void runLater(Input row, @Nullable Failure keptWork) {
        left.add(row);
        if (keptWork != null) {
            recovered.rejectInPlace(row, keptWork);
        }
        if (beginsRetry) {
            row.lines().forEach(line -> rowsToRetry.add(RejectedRows.record(line.number(), keptWork)));
        }
    }

    private CallpipeException changed(JournalEntry stored) {
        return name.mismatch(Text.of("the input's ", Text.row(stored.mark().number()), ", which is done, has changed"));
    }

    /** Returns the number of the last row that was read. */
    long lastRow() {
        return lastRow;
    }

    /** Returns, for the retry of a finished run, whether the input has rows beyond the rows of that run. */
    boolean isFollowedByRow() {
        return isFollowedByRow;
    }

    Spool rowsToRetry() {
        return rowsToRetry;
    }
}
