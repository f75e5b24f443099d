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

/** Reads an input up to the last row that a checkpoint by position knows of, and gives back the rows among those that are still to run. */
final class DoneRows {
    private final CheckpointName name;
    private final CheckpointEntry entry;
    private final Backlog backlog;
    private final RejectedRows rejects;
    private final Recovered recovered;

    /** Whether this run begins a retry. Its journal starts empty, so the outputs get the last run's rows first. */
    private final boolean beginsRetry;

    /** Whether the run is going to be refused, once the outputs have all rows that are known to be done. */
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

    /** A corrected key may have joined a row to its neighbours' group, which can neither run again nor be left out. */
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
        // A reject may have been corrected since.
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

    /** A row that has kept work only passes through the run, to be among its rejects again. */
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

    /** The last row that was read. */
    long lastRow() {
        return lastRow;
    }

    /** For a retry of a finished run: whether the input has rows past those of that run. */
    boolean isFollowedByRow() {
        return isFollowedByRow;
    }

    Spool rowsToRetry() {
        return rowsToRetry;
    }
}
