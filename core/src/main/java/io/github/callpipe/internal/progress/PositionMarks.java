package io.github.callpipe.internal.progress;

import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All rows up to one position are done, and a digest shows that they are still the same. */
record PositionMarks(CheckpointTable table, Range range, StoredRows storedRows) implements Marks {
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

    static void add(Digest digest, Input row) {
        for (Input line : row.lines()) {
            digest.add(line.raw() == null ? line.values() : new Object[] {line.raw()});
        }
    }

    @Override
    public List<Object> identity(List<Field> input) {
        return List.of(Field.names(input), range.from());
    }

    @Override
    public @Nullable Tally passOverDone(
            RowQueue queue, List<Field> input, CheckpointTable.@Nullable Entry entry, Worker worker)
            throws IOException {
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
            worker.note(
                    "Checkpoint " + table.name() + " is finished, so nothing was run. ",
                    news(same, entry.lastRow(), queue.next()));
            return null;
        } else if (!same) {
            throw table.mismatch(
                    Text.of("the input's rows up to ", Text.row(entry.lastRow()), ", which are done, have changed"));
        }
        long changed = storedRows.check(queue);
        if (worker.stop().isRequested()) {
            return null;
        } else if (changed > 0) {
            throw table.mismatch(Text.of("the input's ", Text.row(changed), ", which is done, has changed"));
        }
        worker.note("Checkpoint " + table.name() + ": going on after ", Text.row(entry.lastRow()), ".");
        return new Rows(done);
    }

    /** What has become of a finished run's input. */
    private static Text news(boolean same, long lastRow, @Nullable Input added) {
        Remedy again = Setting.START_OVER.set("forget it and run every row again");
        if (!same) {
            return Text.of(
                    "Its input has changed: the rows up to ",
                    Text.row(lastRow),
                    " are not those that it ran",
                    added == null ? "." : Text.of(", and ", Text.row(added.number()), " is the first past them."),
                    again);
        }
        return added == null
                ? Text.of(again)
                : Text.of(
                        "Its input has grown: ",
                        Text.row(added.number()),
                        " is the first new one.",
                        Setting.FROM_ROW.set(
                                "run the new rows under another checkpoint's name", Long.toString(added.number())),
                        Setting.APPEND.set("keep the earlier output"));
    }
}
