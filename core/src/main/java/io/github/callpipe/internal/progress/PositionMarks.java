package io.github.callpipe.internal.progress;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All rows up to one position are done, and a digest shows that they are still the same. */
record PositionMarks(CheckpointTable table, Range range) implements Marks {
    private static final Remedy START_OVER = Setting.START_OVER.set("forget it and run every row again");

    private record Rows(Digest digest) implements Tally {
        @Override
        public Tally plus(Stream<Input> rows) {
            Digest next = digest.copy();
            rows.forEachOrdered(row -> add(next, row));
            return new Rows(next);
        }

        @Override
        public String summary() {
            return digest.hex();
        }
    }

    private static void add(Digest digest, Input row) {
        for (Input line : row.lines()) {
            digest.add(line.raw() == null ? line.values() : new Object[] {line.raw()});
        }
    }

    @Override
    public List<Object> identity(List<Field> input) {
        return List.of(Field.names(input), range.from());
    }

    @Override
    public boolean neverFinishes() {
        return false;
    }

    @Override
    public RowMark mark(Input row, boolean withValues) {
        return RowMark.inPlace(row, checksum(row));
    }

    private static long checksum(Input row) {
        Digest digest = Digest.reused();
        add(digest, row);
        return digest.takeChecksum();
    }

    @Override
    public @Nullable Tally skipDone(
            RowQueue queue,
            List<Field> input,
            CheckpointTable.@Nullable Entry entry,
            Backlog backlog,
            Recovered recovered,
            Worker worker)
            throws IOException, SQLException {
        Digest done = new Digest();
        if (entry == null) {
            return new Rows(done);
        }
        for (long number = 0; number < entry.lastRow(); ) {
            Input row = queue.next();
            if (row == null) {
                break;
            }
            number = row.last();
            add(done, row);
        }
        RunTotals totals = worker.totals();
        totals.committedThrough = Math.max(entry.lastRow(), totals.committedThrough);
        totals.rejectedEarlier = entry.rejected();
        boolean same = done.hex().equals(entry.rows());
        if (worker.stop().isRequested()) {
            return null;
        } else if (entry.finished()) {
            refuseNewInput(same, entry.lastRow(), queue.next());
            worker.note("Checkpoint " + table.name() + " is finished, so nothing was run. ", START_OVER);
            return null;
        } else if (!same) {
            throw table.mismatch(
                    Text.of("the input's rows up to ", Text.row(entry.lastRow()), ", which are done, have changed"));
        }
        backlog.skip(mark -> mark.number() <= entry.lastRow());
        recover(queue, backlog, recovered, done, worker.stop());
        if (worker.stop().isRequested()) {
            return null;
        }
        UnitOfWork first = recovered.first();
        long lastRow = first.isEmpty() ? entry.lastRow() : first.lastRow();
        totals.committedThrough = Math.max(lastRow, totals.committedThrough);
        totals.rejectedEarlier += first.rejects.size();
        if (lastRow > 0) {
            worker.note("Checkpoint " + table.name() + ": going on after ", Text.row(lastRow), ".");
        }
        return new Rows(done);
    }

    /** Reads the queue up to the journal's last row, and gives back all from the first row that is not done. */
    private void recover(RowQueue queue, Backlog backlog, Recovered recovered, Digest done, StopRequest stop)
            throws IOException, SQLException {
        InputSpool left = new InputSpool();
        try {
            while (backlog.peek() != null) {
                JournalEntry stored = backlog.take();
                Input row = queue.next();
                for (; row != null && row.number() < stored.mark().number(); row = queue.next()) {
                    left.add(row);
                }
                if (stop.isRequested()) {
                    return;
                } else if (row == null
                        || row.number() != stored.mark().number()
                        || checksum(row) != stored.mark().checksum()) {
                    throw table.mismatch(
                            Text.of("the input's ", Text.row(stored.mark().number()), ", which is done, has changed"));
                } else if (left.size() == 0) {
                    add(done, row);
                    recovered.writeFirst(stored, row);
                } else {
                    left.add(row);
                    recovered.keepInPlace(stored, row);
                }
            }
        } finally {
            queue.giveBack(left.stream().onClose(left::close));
        }
    }

    /** A finished checkpoint would pass over the new rows in silence. */
    private void refuseNewInput(boolean same, long lastRow, @Nullable Input added) {
        if (!same || added != null) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_MISMATCH,
                    "Checkpoint " + table.name() + " is finished, so nothing was run. ",
                    news(same, lastRow, added));
        }
    }

    /** What has become of a finished run's input. */
    private static Text news(boolean same, long lastRow, @Nullable Input added) {
        if (!same || added == null) {
            return Text.of(
                    "Its input has changed: the rows up to ",
                    Text.row(lastRow),
                    " are not those that it ran",
                    added == null ? "." : Text.of(", and ", Text.row(added.number()), " is the first past them."),
                    Setting.CHECKPOINT.set("run this input under another name"),
                    START_OVER);
        }
        return Text.of(
                "Its input has grown: ",
                Text.row(added.number()),
                " is the first new one.",
                Setting.FROM_ROW.set("run only the new rows", Long.toString(added.number())),
                START_OVER);
    }
}
