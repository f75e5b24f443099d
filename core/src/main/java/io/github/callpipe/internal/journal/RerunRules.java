package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.journal.marks.InputComparison;
import io.github.callpipe.internal.journal.marks.RowChecksums;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.sql.SQLException;

/**
 * Decides whether a run resumes its checkpoint, starts over, or is refused. The decision is made before any hook that
 * changes data.
 */
record RerunRules(CheckpointName name, CheckpointRequest request) {
    private static final Remedy START_OVER = Setting.START_OVER.set("run every row again");

    /** Returns true if the run resumes, and false if it starts over. */
    boolean shouldResume(EarlierRun earlier) throws SQLException {
        CheckpointEntry entry = earlier.entry();
        if (entry == null || (!name.isUserSupplied() && !hasWork(entry, earlier))) {
            refuseIfRetryRequested(name.isUserSupplied() ? "has no run on record" : "has left no rejects on record");
            return false;
        } else if (entry.finished() && entry.rejected() == 0) {
            refuseIfRetryRequested("has no rejects");
        }
        return name.isUserSupplied() || shouldResumeUnnamed(entry, earlier);
    }

    /**
     * Refuses a request to retry rejects. A checkpoint by key is exempt, because each of its runs retries the rejects
     * anyway.
     */
    void refuseIfRetryRequested(String because) {
        if (rerun() == RerunMode.RETRY_REJECTS && request.job().oncePer().isEmpty()) {
            throw CheckpointName.refusal("There is nothing to retry. " + name.sentenceSubject() + " " + because + ".");
        }
    }

    private RerunMode rerun() {
        return request.job().policy().rerun();
    }

    private static boolean hasWork(CheckpointEntry entry, EarlierRun earlier) {
        RowChecksums sums = RowChecksums.of(entry);
        if (sums == null || sums.hasWork()) {
            return true;
        }
        // Without any completed row, nothing could distinguish the input of a finished run from another input.
        return !isOver(entry)
                && (earlier.backlog().hasRows()
                        || !earlier.inDoubt().isEmpty()
                        || entry.detail(CheckpointEntry.BEFORE_LOOP_DIGEST) != null);
    }

    private static boolean isOver(CheckpointEntry entry) {
        return entry.finished() || entry.detail(CheckpointEntry.CONTINUED_FROM_ROW) != null;
    }

    private boolean shouldResumeUnnamed(CheckpointEntry entry, EarlierRun earlier) throws SQLException {
        if (entry.detail(CheckpointEntry.UNRECORDED_WRITES) != null) {
            throw CheckpointName.refusal(
                    name.sentenceSubject()
                            + " did not end with all rows done. It wrote to the database, though the source of its steps shows no write, so it has no record of its rows.",
                    Setting.FROM_ROW.remedy(Remedy.Action.CHECK_DATABASE, "resume"),
                    START_OVER);
        } else if (!isOver(entry)) {
            return true;
        }
        InputComparison input = compare(entry, earlier);
        Object continued = entry.detail(CheckpointEntry.CONTINUED_FROM_ROW);
        boolean isSame = input.hasSameSuccesses() && (input.sums().hasSuccesses() || input.hasSameRejects());
        boolean owesOutput =
                entry.finished() && entry.rejected() == 0 && earlier.kept().hasCopies();
        if (!isSame && !input.haveRowsOnlyMoved() && !owesOutput) {
            refuseIfRetryRequested("had a different input: the rows that succeeded are not the same");
            return false;
        } else if (continued != null) {
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " did not finish, and a run with ",
                    Setting.FROM_ROW,
                    " " + continued + " has continued it. ",
                    START_OVER);
        } else if (!isSame && input.haveRowsOnlyMoved()) {
            throw CheckpointName.refusal(
                    name.sentenceSubject()
                            + " committed rows that this input still has, but in other places. Put each row back in its place, or give only the new rows in another file.",
                    START_OVER);
        } else if (entry.rejected() > 0 && rerun() == RerunMode.UNSPECIFIED) {
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " ended with " + Words.count(entry.rejected(), "reject")
                            + ", and the other rows are committed.\n",
                    START_OVER,
                    "\n",
                    Setting.RETRY_REJECTS.set("run only the rejected rows, as the input has them now"));
        }
        return true;
    }

    private InputComparison compare(CheckpointEntry entry, EarlierRun earlier) throws SQLException {
        InputComparison comparison = new InputComparison(entry, RejectedRows.of(entry, earlier.kept()));
        try {
            requireNonNull(request.files()).rows().forEachRow(comparison::addRow);
        } catch (IOException e) {
            throw JobErrors.refused(
                    "Cannot compare the input with that of the last run: ", MessageText.ofException(e), ".");
        }
        return comparison;
    }
}
