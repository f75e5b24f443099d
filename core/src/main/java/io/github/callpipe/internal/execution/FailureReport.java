package io.github.callpipe.internal.execution;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Explains why a run ended early, what was committed, and how to resume.
 *
 * @param isResumable whether the run has a checkpoint that the next run can resume automatically
 */
record FailureReport(
        RunRequest request,
        TransactionRules rules,
        RunTotals totals,
        RunAbortedException abort,
        OtherCommittedWork otherWork,
        boolean isResumable) {
    /**
     * The work that is committed apart from this run's rows.
     *
     * @param queryMayHaveWritten whether the input query may have written
     * @param hasUnknownEarlierRows whether earlier runs may have committed rows that this run does not know of
     */
    record OtherCommittedWork(Set<Hook> hooks, boolean queryMayHaveWritten, boolean hasUnknownEarlierRows) {}

    RunReport.RunFailure toRunFailure(Code code) {
        Failure failure = abort.failure();
        List<Remedy> rejects = request.hasInput() && abort.couldBeReject() && !request.hasRejects()
                ? List.of(Setting.REJECTS.set("reject failing rows and continue"))
                : List.of();
        List<Remedy> resume = resumeRemedies(code);
        return new RunReport.RunFailure(
                code,
                MessageText.of(
                                abort.reason(),
                                "\n",
                                describeCommittedWork(),
                                resume.stream()
                                                .anyMatch(remedy ->
                                                        remedy.setting().equals(Setting.ONCE_PER.key()))
                                        ? "\nA query's rows have no fixed positions. Before you run it again, make sure that it leaves out those that are done."
                                        : "",
                                rejects.isEmpty() ? "" : "\n",
                                rejects,
                                resume.isEmpty() ? "" : "\n",
                                resume)
                        .withRowsNamed(request.rowLocations()::describeRows),
                failure == null
                        ? abort.reason().withRowsNamed(request.rowLocations()::describeRows)
                        : failure.explain(),
                failure == null ? abort.getCause() : failure.toSqlException(),
                abort.row(),
                abort.hasUnknownOutcome() || otherWork.hasUnknownEarlierRows()
                        ? 0
                        : rowsNotToRerun().firstOutside(totals.committedThrough + 1));
    }

    private boolean hasQuery() {
        return request.query() != null || request.source() instanceof QuerySource;
    }

    /** Returns the rows after the first uncommitted row that must not run again. */
    private RowNumberSet rowsNotToRerun() {
        return totals.laterCommittedRows.union(abort.partlyCommittedRows());
    }

    private MessageText describeCommittedWork() {
        long first = request.job().range().from();
        long last = totals.committedThrough;
        MessageText caveat = abort.caveat();
        boolean dryRun = rules.policy().dryRun();
        String rows;
        if (dryRun) {
            rows = caveat == null ? "Nothing is committed: this was a dry run." : "This was a dry run.";
        } else if (totals.replayed) {
            rows = "The rows were committed by an earlier request with this key. Hook after-loop has yet to run.";
        } else if (request.isSeries() || totals.isRetry) {
            rows = "Committed in this run: " + Words.count(totals.rowsRead, "row")
                    + (totals.rowsRejected > 0
                            ? ", except for " + Words.count(totals.rowsRejected, "reject") + "."
                            : ".");
        } else if (otherWork.hasUnknownEarlierRows()) {
            rows = "No row has run this time. Any rows that earlier runs have committed stay committed.";
        } else if (!totals.laterCommittedRows.isEmpty()) {
            rows = "Committed, and in the output" + (totals.rejectedInAllRuns() > 0 ? " or the rejects: " : ": ")
                    + (last < first
                            ? ""
                            : request.rowLocations().describeRows(MessageText.rows(first, last)) + ", and ")
                    + Words.count(totals.laterCommittedRows.size(), "later row") + " up to "
                    + request.rowLocations().describeRows(totals.laterCommittedRows.last())
                    + ", which other connections had done.";
        } else if (last < first) {
            rows = caveat != null
                    ? "No row is known to be committed in full."
                    : otherWork.hooks().isEmpty() && !otherWork.queryMayHaveWritten()
                            ? "Nothing is committed."
                            : "No row is committed.";
        } else {
            rows = (rules.inCallersTransaction() ? "Done, in the caller's transaction: " : "Committed: ")
                    + request.rowLocations().describeRows(MessageText.rows(first, last))
                    + (totals.rejectedInAllRuns() > 0
                            ? ", except for " + Words.count(totals.rejectedInAllRuns(), "reject")
                            : "")
                    + (caveat == null ? ", and nothing of any later row." : ".");
        }
        String hooks = otherWork.hooks().stream()
                .filter(hook -> last < first || hook == Hook.BEFORE_LOOP)
                .map(Hook::word)
                .collect(joining(" and "));
        boolean isOwn = !dryRun && !rules.inCallersTransaction();
        return MessageText.of(
                rows,
                caveat == null ? "" : MessageText.of(" ", caveat),
                hooks.isEmpty() || !isOwn ? "" : " The work of hook " + hooks + " is committed.",
                otherWork.queryMayHaveWritten() && !dryRun
                        ? " Whatever the query's own call wrote is committed in full."
                        : "");
    }

    private List<Remedy> resumeRemedies(Code code) {
        boolean hasRecord = isResumable || request.keys() != null;
        if (hasRecord
                && (abort.partlyCommittedRows().isEmpty()
                        || (request.keys() == null && rules.choosesTransactionBoundaries()))
                && code != Code.CANNOT_UNDO) {
            String purpose = abort.isCausedByOwnCommit()
                    ? "resume, which also finds out what was committed"
                    : abort.hasUnknownOutcome() ? "resume, if the routine commits nothing by itself" : "resume";
            boolean resumesByItself = request.keys() != null
                    || (rules.policy().checkpoint() != null && rules.policy().rerun() != RerunMode.RETRY_REJECTS);
            return List.of(
                    resumesByItself
                            ? Setting.CHECKPOINT.remedy(Remedy.Action.RUN_AGAIN, purpose)
                            : Setting.RESUME.set(purpose));
        } else if (rules.policy().dryRun() || !request.hasInput() || code == Code.EMPTY_INPUT || totals.isRetry) {
            return List.of();
        }
        if (hasQuery()) {
            return List.of(
                    Setting.ONCE_PER.set("have later runs, under a checkpoint, skip the rows that they have done"));
        }
        List<Remedy> remedies = new ArrayList<>();
        if (abort.hasUnknownOutcome()) {
            String[] known = rowsNotToRerun().isEmpty()
                    ? new String[0]
                    : new String[] {rowsNotToRerun().toString()};
            remedies.add((rules.policy().workers() > 1 ? Setting.SKIP_ROWS : Setting.FROM_ROW)
                    .remedy(Remedy.Action.CHECK_DATABASE, "resume", known));
            if (abort.isCausedByOwnCommit() && rules.policy().workers() == 1) {
                remedies.add((request.files() == null ? Setting.CHECKPOINT : Setting.INIT)
                        .set("let a later run find out by itself what was committed"));
            }
            return remedies;
        }
        RowNumberSet skipped = request.job().range().skipped().union(rowsNotToRerun());
        long next = skipped.firstOutside(totals.committedThrough + 1);
        remedies.add(Setting.FROM_ROW.set(
                "resume from " + request.rowLocations().describeRows(next)
                        + (request.hooks().containsKey(Hook.BEFORE_LOOP) ? " (hook before-loop will run again)" : ""),
                Long.toString(next)));
        if (!skipped.rangesStartingAfter(next).isEmpty()) {
            remedies.add(Setting.SKIP_ROWS.set(
                    "leave out the later rows that must not run",
                    skipped.rangesStartingAfter(next).toString()));
        }
        return remedies;
    }
}
