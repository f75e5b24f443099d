package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.tables.CheckpointTable;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Sink;
import java.util.List;

/** Refuses to resume where a run could not safely continue the earlier run, and says what the user can do instead. */
public record ResumeChecks(
        CheckpointName name, JobSpec job, ProgressMarks progressMarks, EarlierRun earlier, RunTotals totals) {
    /**
     * This advice replaces the advice to choose a first row, because no first row would exclude the rows that succeeded
     * before a retry.
     */
    private static final String ADVICE_AFTER_RETRY =
            "That run was trying rejected rows again, so only rejected rows are affected. Look for them in the database, and run the missing ones from a file of their own.";

    public void checkSteps(CheckpointEntry entry, String steps) {
        String recorded = entry.series() == null ? "" : entry.rowSummary();
        if (!progressMarks.kind().equals(recorded)) {
            throw name.mismatchError(
                    recorded.startsWith(KeyMarks.KIND) && progressMarks instanceof KeyMarks
                            ? MessageText.of("the fields of ", Setting.ONCE_PER, " are not those whose keys it records")
                            : "it records " + (recorded.isEmpty() ? "a position" : recorded.replaceFirst(" .*", ""))
                                    + ", and this run would not");
        } else if (progressMarks.isSeries()
                && !entry.stepsDigest().equals(steps)
                && !entry.stepsDigest().equals(CheckpointTable.ANY_STEPS)) {
            throw name.mismatchError(
                    "the steps are not those of the run that it records",
                    Setting.FORGET_STEPS.set(
                            "resume with the new steps, and skip the rows that are done", name.text()));
        } else if (!progressMarks.isSeries() && !entry.stepsDigest().equals(steps)) {
            throw name.mismatchError(
                    name.isUserSupplied()
                            ? MessageText.of(
                                    "the steps, ",
                                    Setting.FROM_ROW,
                                    " or the input's fields are not those of the run that it records")
                            : "the input's fields have changed");
        }
    }

    /** A series may get other fields from run to run, but the rows in a copy of its output have no field names. */
    public void checkFieldsOfCopy(CheckpointEntry entry, List<String> names) {
        SeriesState series = entry.series();
        if (series != null
                && earlier.kept().size(CheckpointRowLists.RowListKind.OUTPUT) > 0
                && !series.inputFieldNames().equals(names)) {
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " has results that are still to be written, for an input with the fields "
                            + String.join(", ", series.inputFieldNames())
                            + ". Finish that run first, with an input that has just those fields, in that order.");
        }
    }

    /** It is impossible to tell whether an append-only output received the last rows before a crash. */
    public void refuseRowsThatMayBeWritten(RecoveredRows recoveredRows, Sink output) {
        UnitOfWork first = recoveredRows.leadingRows();
        if (earlier.inDoubt().isEmpty() && (first.output.size() > 0 || recoveredRows.lastPassThroughRow() > 0)) {
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " was cut off. The results of its last committed rows, up to ",
                    MessageText.row(Math.max(first.lastRow(), recoveredRows.lastPassThroughRow())),
                    ", may or may not be in " + output.name() + ".\n",
                    totals.isRetry
                            ? ADVICE_AFTER_RETRY
                            : recoveredRows.lastPassThroughRow() > 0
                                    ? Setting.SKIP_ROWS.remedy(Remedy.Action.CHECK_DATABASE, "resume")
                                    : Setting.FROM_ROW.set(
                                            "resume after those rows", Long.toString(first.lastRow() + 1)));
        }
    }

    /**
     * Returns the refusal that reports the rows in doubt.
     *
     * @param known the rows that have just been written to the outputs
     */
    public CallpipeException rowsInDoubtError(RowNumberSet known) {
        RowNumberSet rest = earlier.inDoubt().without(known);
        RowNumberSet rows = rest.isEmpty() ? earlier.inDoubt() : rest;
        RowNumberSet later = known.rangesStartingAfter(rows.first());
        return CheckpointName.refusal(
                name.sentenceSubject() + " broke off, and the outcome of ",
                MessageText.rows(rows.first(), rows.last()),
                " is unknown: the work may or may not be committed. The outputs have the rows that are known to be done.\n",
                totals.isRetry
                        ? ADVICE_AFTER_RETRY
                        : job.policy().parallel() > 1 || !later.isEmpty()
                                ? Setting.SKIP_ROWS.remedy(
                                        Remedy.Action.CHECK_DATABASE,
                                        "resume",
                                        later.isEmpty() ? new String[0] : new String[] {later.toString()})
                                : Setting.FROM_ROW.remedy(Remedy.Action.CHECK_DATABASE, "resume"),
                // Resuming from the run's own first row would be the same command, which is refused again.
                Setting.START_OVER.set(
                        rows.first() == job.range().from() && known.isEmpty()
                                ? "run every row again, if none of that work is there"
                                : "run every row again instead"));
    }
}
