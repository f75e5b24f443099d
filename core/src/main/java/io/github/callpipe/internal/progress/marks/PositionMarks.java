package io.github.callpipe.internal.progress.marks;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Rerun;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records that all rows up to one position have an outcome. Checksums show whether those rows are unchanged, and a list
 * identifies the rejects among them.
 */
public record PositionMarks(CheckpointName name, JobSpec job, Worker worker) implements Marks {
    private static final Remedy START_OVER = Setting.START_OVER.set("forget it and run every row again");
    private static final Remedy RETRY = Setting.RETRY_REJECTS.set("run the rejected rows");

    @Override
    public List<Object> identity(List<Field> input) {
        return List.of(Field.names(input), job.range().from());
    }

    @Override
    public boolean neverFinishes() {
        return false;
    }

    @Override
    public RowMark mark(Input row, boolean withValues) {
        return RowMark.inPlace(row, RowSums.checksum(row));
    }

    @Override
    public boolean replacesRejects() {
        return job.policy().rerun() == Rerun.RETRY_REJECTS;
    }

    @Override
    public Spool recordsOfRejects(Stream<Input> rows, RejectedRows rejects) {
        return rejects.records();
    }

    @Override
    public @Nullable Reach skipDone(RowQueue queue, PlannedInput input, EarlierRun earlier, Recovered recovered)
            throws IOException, SQLException {
        CheckpointEntry entry = earlier.entry();
        if (entry == null || !earlier.hasRows()) {
            if (entry != null) {
                announce(0, worker.totals());
            }
            return new Reach(0, 0, 0, new RowSums());
        }
        RejectedRows rejects = RejectedRows.of(entry, earlier.kept());
        if (replacesRejects() && rejects.size() < entry.rejected()) {
            throw CheckpointName.refusal(
                    name.subject()
                            + " is from an earlier release, which did not record which rows it rejected. Give the file of rejects as the input instead.");
        }
        InputComparison comparison = new InputComparison(entry, rejects);
        DoneRows done = new DoneRows(name, earlier, rejects, replacesRejects(), recovered);
        done.takeFrom(queue, comparison, worker.stop());
        RunTotals totals = worker.totals();
        totals.isRetry = replacesRejects() || comparison.through() > entry.lastRow();
        if (!replacesRejects()) {
            totals.committedThrough = Math.max(entry.lastRow(), totals.committedThrough);
            totals.rejectedEarlier = entry.rejected();
        }
        if (worker.stop().isRequested()) {
            return null;
        } else if (entry.finished() && !replacesRejects()) {
            endFinishedRun(entry, comparison, queue.next());
            return null;
        } else if (!comparison.hasSameSuccesses()) {
            throw name.mismatch(comparison.change());
        } else if (entry.finished() && name.isGiven() && done.isFollowedByRow()) {
            throw grown(comparison.through() + 1);
        }
        UnitOfWork first = recovered.first();
        RowSums sums = comparison.sums().plus(first.inputs(), RejectedRows.of(first));
        if (replacesRejects()) {
            worker.note(name.subject() + ": trying "
                    + Words.count(done.rowsToRetry().size(), "row") + " again.");
            earlier.kept().clear(KeptRows.Kind.REJECTED_ROWS);
            earlier.kept().clear(KeptRows.Kind.ROWS_TO_RETRY);
            earlier.kept().add(KeptRows.Kind.ROWS_TO_RETRY, done.rowsToRetry());
            return new Reach(0, 0, 0, sums.withoutRejects(Math.max(comparison.through(), done.lastRow())));
        }
        long lastRow = first.isEmpty() ? entry.lastRow() : first.lastRow();
        totals.committedThrough = Math.max(lastRow, totals.committedThrough);
        totals.rejectedEarlier += first.rejects.size();
        if (earlier.inDoubt().isEmpty()) {
            announce(lastRow, totals);
        }
        return new Reach(lastRow, lastRow, totals.rejectedEarlier, sums);
    }

    private void announce(long lastRow, RunTotals totals) {
        if (!name.isGiven() && job.policy().rerun() == Rerun.UNSAID) {
            Object done = totals.isRetry
                    ? "It was trying rejected rows again"
                    : lastRow < job.range().from()
                            ? "Some of its work is committed"
                            : Text.of("Committed: ", Text.rows(job.range().from(), lastRow));
            throw CheckpointName.refusal(
                    name.subject() + " did not finish, so running every row would repeat work. ",
                    done,
                    totals.rejectedEarlier > 0 ? ", except for " + Words.count(totals.rejectedEarlier, "reject") : "",
                    ".\n",
                    START_OVER,
                    "\n",
                    Setting.RESUME.set("run the rest"));
        } else if (lastRow > 0) {
            worker.note(
                    name.isGiven() ? name.subject() + ": resuming after " : "Resuming after ", Text.row(lastRow), ".");
        }
    }

    /** Refuses new rows, which a finished checkpoint would otherwise skip silently. */
    private void endFinishedRun(CheckpointEntry entry, InputComparison comparison, @Nullable Input added) {
        String finished = name.subject() + " is finished, so nothing was run. ";
        if (!comparison.hasSameSuccesses()) {
            throw CheckpointName.refusal(
                    finished + "Its input has changed: the rows up to ",
                    Text.row(entry.lastRow()),
                    " are not those that it ran",
                    added == null ? "." : Text.of(", and ", Text.row(added.number()), " is the first past them."),
                    name.isGiven() ? List.of(Setting.CHECKPOINT.set("run this input under another name")) : List.of(),
                    START_OVER);
        } else if (added != null) {
            throw grown(added.number());
        } else if (name.isGiven() && !comparison.hasSameRejects()) {
            throw CheckpointName.refusal(
                    finished + "Its input has changed, in rows that were rejected.", RETRY, START_OVER);
        } else if (!name.isGiven() && job.policy().rerun() == Rerun.UNSAID) {
            throw CheckpointName.refusal(
                    name.subject() + " committed all rows, and was then cut off.\n",
                    START_OVER,
                    "\n",
                    Setting.RESUME.set("complete it"));
        }
        worker.note(finished, entry.rejected() > 0 ? List.of(RETRY) : List.of(), START_OVER);
    }

    private CallpipeException grown(long firstNew) {
        return CheckpointName.refusal(
                name.subject() + " is finished, so nothing was run. Its input has grown: ",
                Text.row(firstNew),
                " is the first new one.",
                name.isGiven()
                        ? Setting.FROM_ROW.set("run only the new rows", Long.toString(firstNew))
                        : Setting.RETRY_REJECTS.set("run the rejected rows and the new ones"),
                START_OVER);
    }
}
