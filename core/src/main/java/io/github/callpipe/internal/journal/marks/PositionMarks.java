package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.Account;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.entry.StoredAccount;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records that all rows up to one position have an outcome. Checksums show whether those rows are unchanged, and a list
 * identifies the rejects among them.
 */
public record PositionMarks(CheckpointName name, JobSpec job, RunWorker worker) implements ProgressMarks {
    private static final Remedy START_OVER = Setting.START_OVER.set("forget it and run every row again");
    private static final Remedy RETRY = Setting.RETRY_REJECTS.set("run the rejected rows");

    @Override
    public List<Object> identityParts(List<Field> input) {
        return List.of(Field.names(input), job.range().from());
    }

    @Override
    public boolean isSeries() {
        return false;
    }

    @Override
    public RowFingerprint markOf(WorkRow row, boolean withValues) {
        return RowFingerprint.byPosition(row, RowChecksums.checksum(row));
    }

    @Override
    public boolean replacesRejects() {
        return job.policy().rerun() == RerunMode.RETRY_REJECTS;
    }

    @Override
    public Spool recordsOfRejects(Stream<WorkRow> rows, RejectedRows rejects) {
        return rejects.toRecords();
    }

    @Override
    public @Nullable WrittenProgress skipCompletedRows(
            RowQueue queue, PlannedInput input, EarlierRun earlier, RecoveredRows recoveredRows)
            throws IOException, SQLException {
        CheckpointEntry entry = earlier.entry();
        if (entry == null || !earlier.hasRows()) {
            if (entry != null) {
                announceOrRefuseResume(0, worker.totals());
            }
            return new WrittenProgress(0, 0, 0, new RowChecksums());
        }
        RejectedRows rejects = RejectedRows.of(entry, earlier.kept());
        long unidentified = Math.max(0, entry.rejected() - rejects.size());
        if (unidentified > 0 && (replacesRejects() || !job.sums().isEmpty())) {
            throw CheckpointName.refusal(
                    name.sentenceSubject()
                            + " is from an earlier release, which did not record which rows it rejected.",
                    replacesRejects()
                            ? " Give the file of rejects as the input instead."
                            : Setting.SUM.remove("resume without control totals"));
        }
        InputComparison comparison = new InputComparison(entry, rejects);
        ResumeScanner done = new ResumeScanner(name, earlier, rejects, replacesRejects(), recoveredRows);
        RunTotals totals = worker.totals();
        StoredAccount stored = StoredAccount.of(entry);
        if (stored != null) {
            Account counts = stored.tally().counts();
            totals.tally.resumeCounts(counts.keptFromStep(), counts.withoutOutput());
            if (!replacesRejects()) {
                totals.tally.resumeCauses(stored.tally());
            }
        }
        done.scan(queue, comparison, totals.tally, worker.stop());
        totals.tally.addUnidentifiedRejects(unidentified);
        totals.isRetry = replacesRejects() || comparison.lastComparedRow() > entry.lastRow();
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
            throw name.mismatchError(comparison.describeChange());
        } else if (entry.finished() && name.isUserSupplied() && done.hasNewRows()) {
            throw inputGrownError(comparison.lastComparedRow() + 1);
        }
        UnitOfWork first = recoveredRows.leadingRows();
        RowChecksums sums = comparison.sums().plus(first.inputs(), RejectedRows.of(first), first.successes());
        if (replacesRejects()) {
            worker.note(name.sentenceSubject() + ": trying "
                    + Words.count(done.rowsToRetry().size(), "row") + " again.");
            earlier.kept().clear(CheckpointRowLists.RowListKind.REJECTED_ROWS);
            earlier.kept().clear(CheckpointRowLists.RowListKind.ROWS_TO_RETRY);
            earlier.kept().add(CheckpointRowLists.RowListKind.ROWS_TO_RETRY, done.rowsToRetry());
            return new WrittenProgress(
                    0, 0, 0, sums.withoutRejects(Math.max(comparison.lastComparedRow(), done.lastRow())));
        }
        long lastRow = first.isEmpty() ? entry.lastRow() : first.lastRow();
        totals.committedThrough = Math.max(lastRow, totals.committedThrough);
        totals.rejectedEarlier += first.rejects.size();
        if (earlier.inDoubt().isEmpty()) {
            announceOrRefuseResume(lastRow, totals);
        }
        return new WrittenProgress(lastRow, lastRow, totals.rejectedEarlier, sums);
    }

    private void announceOrRefuseResume(long lastRow, RunTotals totals) {
        if (!name.isUserSupplied() && job.policy().rerun() == RerunMode.UNSPECIFIED) {
            Object done = totals.isRetry
                    ? "It was trying rejected rows again"
                    : lastRow < job.range().from()
                            ? "Some of its work is committed"
                            : MessageText.of(
                                    "Committed: ", MessageText.rows(job.range().from(), lastRow));
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " did not finish, so running every row would repeat work. ",
                    done,
                    totals.rejectedEarlier > 0 ? ", except for " + Words.count(totals.rejectedEarlier, "reject") : "",
                    ".\n",
                    START_OVER,
                    "\n",
                    Setting.RESUME.set("run the rest"));
        } else if (lastRow > 0) {
            worker.note(
                    name.isUserSupplied() ? name.sentenceSubject() + ": resuming after " : "Resuming after ",
                    MessageText.row(lastRow),
                    ".");
        }
    }

    /** Refuses new rows, which a finished checkpoint would otherwise skip silently. */
    private void endFinishedRun(CheckpointEntry entry, InputComparison comparison, @Nullable WorkRow added) {
        String finished = name.sentenceSubject() + " is finished, so nothing was run. ";
        if (!comparison.hasSameSuccesses()) {
            throw CheckpointName.refusal(
                    finished + "Its input has changed: the rows up to ",
                    MessageText.row(entry.lastRow()),
                    " are not those that it ran",
                    added == null
                            ? "."
                            : MessageText.of(", and ", MessageText.row(added.number()), " is the first past them."),
                    name.isUserSupplied()
                            ? List.of(Setting.CHECKPOINT.set("run this input under another name"))
                            : List.of(),
                    START_OVER);
        } else if (added != null) {
            throw inputGrownError(added.number());
        } else if (name.isUserSupplied() && !comparison.hasSameRejects()) {
            throw CheckpointName.refusal(
                    finished + "Its input has changed, in rows that were rejected.", RETRY, START_OVER);
        } else if (!name.isUserSupplied() && job.policy().rerun() == RerunMode.UNSPECIFIED) {
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " committed all rows, and was then cut off.\n",
                    START_OVER,
                    "\n",
                    Setting.RESUME.set("complete it"));
        }
        worker.note(finished, entry.rejected() > 0 ? List.of(RETRY) : List.of(), START_OVER);
    }

    private CallpipeException inputGrownError(long firstNew) {
        return CheckpointName.refusal(
                name.sentenceSubject() + " is finished, so nothing was run. Its input has grown: ",
                MessageText.row(firstNew),
                " is the first new one.",
                name.isUserSupplied()
                        ? Setting.FROM_ROW.set("run only the new rows", Long.toString(firstNew))
                        : Setting.RETRY_REJECTS.set("run the rejected rows and the new ones"),
                START_OVER);
    }
}
