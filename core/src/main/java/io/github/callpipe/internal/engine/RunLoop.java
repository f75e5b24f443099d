package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.engine.policy.BatchOutcome;
import io.github.callpipe.internal.engine.policy.BatchSizer;
import io.github.callpipe.internal.engine.policy.RecoveryFact;
import io.github.callpipe.internal.engine.policy.RecoveryPolicy;
import io.github.callpipe.internal.engine.policy.RetryCounter;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs rows through a program, with the same outcome as if the calls were made one after another. The loop sends a
 * batch, asks {@link RecoveryPolicy} what to do next, and does that.
 *
 * <p>Every problem is handled the same way: roll back the work, return its rows to the head of the queue, and continue
 * more carefully. A row whose failure is already known is requeued with that failure, and is not called again.
 */
final class RunLoop {
    /** While the run waits, an empty commit is made at this interval if a participant needs it. */
    private static final Duration KEEP_ALIVE_INTERVAL = Duration.ofMillis(200);

    private static final int RESTORE_BATCH_SIZE = 1000;

    private final RunWorker runWorker;
    private final RunLoopConfig plan;
    private final TransactionRules rules;
    private final TransactionController transactionController;
    private final RowQueue queue;
    private final UnitOfWork unit;
    private final RecoveryPolicy recoveryPolicy;
    private final BatchSizer sizer;
    private final BatchBuilder batches;
    private final BatchSender sender;
    private final Committer committer;
    private final RetryCounter retryCounter;

    /** See {@link RecoveryFact#PROBED}. */
    private boolean hasProbed;

    private boolean hasCommitted;

    private long lastCommitNanos;

    /** Is true if the last batch ran outside a transaction. */
    private boolean autoCommit;

    /**
     * Up to this row number, deferred constraints are checked after each row, to find the row that made a commit fail.
     */
    private long checkDeferredThroughRow;

    RunLoop(RunWorker runWorker, RunLoopConfig plan, RowQueue queue, UnitOfWork unit, Committer committer) {
        this.runWorker = runWorker;
        this.plan = plan;
        this.rules = plan.rules();
        this.transactionController = runWorker.transaction();
        this.queue = queue;
        this.unit = unit;
        this.recoveryPolicy = new RecoveryPolicy(rules);
        this.sizer = new BatchSizer(rules.policy(), plan.mode());
        this.batches = new BatchBuilder(runWorker, plan, sizer, queue);
        this.sender = new BatchSender(runWorker, plan, sizer, unit, committer);
        this.committer = committer;
        this.retryCounter = new RetryCounter(rules.policy().retries());
    }

    /** Runs all rows. After an {@link RunAbortedException}, the caller must still roll back the open transaction. */
    void run() throws RunAbortedException, IOException, SQLException {
        while (true) {
            runWorker.pause(retryCounter.takePause());
            plan.endColumnWaitIfSilent(queue);
            while (committer.needsKeepAliveCommit() && unit.isEmpty() && !queue.awaitNext(KEEP_ALIVE_INTERVAL)) {
                commit();
            }
            WorkRow next = queue.next();
            if (runWorker.stop().isRequested()) {
                throw RunAbortedException.stopRequested();
            } else if (next != null) {
                sendOrWait(next);
            } else if (finish()) {
                return;
            }
        }
    }

    /**
     * A row that has to wait is returned to the queue, so that a stop or a replay finds the row in its original
     * position.
     */
    private void sendOrWait(WorkRow next) throws RunAbortedException, SQLException {
        if (isPaused()) {
            requeueAndWait(List.of(next), Throttle.PAUSE_POLL_INTERVAL);
            return;
        }
        if (plan.knownOutcomes().get(next) != null) {
            restoreKnownOutcomes(next);
            endTransactionIfDue();
            return;
        }
        Batch batch = batches.buildStartingAt(next, unit);
        Duration wait = plan.throttle().tryAcquire(batch.rows().size());
        if (!wait.isZero()) {
            requeueAndWait(batch.rows(), wait);
            return;
        }
        send(batch);
        endTransactionIfDue();
        runWorker.reportProgress(
                runWorker.totals().rowsRead + unit.rowCount(),
                runWorker.totals().rowsRejected + unit.rejectCountWithDeferred(),
                queue,
                queue.progress());
    }

    /**
     * Adds this row, and the following rows whose outcomes are in the journal, to the unit of work without calling
     * them.
     */
    private void restoreKnownOutcomes(WorkRow first) throws RunAbortedException, SQLException {
        if (unit.hasDeferredRejects() && rules.keepsEarlierRows()) {
            unit.releaseDeferredRejects();
            if (!commitBefore(List.of(first))) {
                return;
            }
        }
        List<WorkRow> rows = queue.takeBatch(first, RESTORE_BATCH_SIZE, Long.MAX_VALUE);
        List<WorkRow> known = rows.stream()
                .takeWhile(row -> plan.knownOutcomes().get(row) != null)
                .toList();
        queue.pushBack(rows.subList(known.size(), rows.size()));
        known.forEach(
                row -> unit.restore(row, requireNonNull(plan.knownOutcomes().get(row)), null));
        if (rules.keepsEarlierRows()) {
            unit.markCommittedByServer(Long.MAX_VALUE);
        }
    }

    /**
     * A run pauses only between transactions. Until the first commit, the transaction may hold the work of the input
     * query and of the before-loop hook.
     */
    private boolean isPaused() throws RunAbortedException {
        try {
            return unit.isEmpty()
                    && unit.rowsRunInTransaction() == 0
                    && (rules.keepsEarlierRows() || hasCommitted)
                    && plan.throttle().isPaused(runWorker);
        } catch (SQLException e) {
            throw RunAbortedException.of(
                    MessageText.of("The query of ", Setting.PAUSE_WHILE, " failed"), runWorker.toFailure(e));
        } catch (CallpipeException e) {
            throw RunAbortedException.of(CallpipeException.Code.BAD_VALUE, e.message(), e);
        }
    }

    private void requeueAndWait(List<WorkRow> rows, Duration time) throws RunAbortedException, SQLException {
        queue.pushBack(rows);
        runWorker.pause(time.compareTo(KEEP_ALIVE_INTERVAL) < 0 ? time : KEEP_ALIVE_INTERVAL);
        if (committer.needsKeepAliveCommit() && unit.isEmpty()) {
            commit();
        }
    }

    private void endTransactionIfDue() throws RunAbortedException, SQLException {
        boolean due = rules.keepsEarlierRows()
                || unit.rowsRunInTransaction() >= rules.policy().commit().rows();
        if (due && !unit.isEmpty()) {
            commit();
        } else if (due && unit.rowsRunInTransaction() > 0) {
            transactionController.rollback();
            unit.close();
        }
    }

    /**
     * Commits the last rows. The next call makes the final commit, which must follow the hooks of those rows, and
     * returns true.
     */
    private boolean finish() throws RunAbortedException, SQLException {
        if (queue.lacksRequiredRows()) {
            throw RunAbortedException.emptyInput();
        }
        unit.releaseDeferredRejects();
        boolean end = unit.isEmpty();
        unit.isFinal = end;
        return commit() && end;
    }

    private void send(Batch batch) throws RunAbortedException, SQLException {
        List<WorkRow> rows = batch.rows();
        autoCommit = batch.mode().forOneRow(rules) == RunMode.AUTO_COMMIT;
        boolean alone = unit.isEmpty() && rows.size() == 1;
        if (batch.mode() != RunMode.SHARED && batch.mode() != RunMode.UNTIL_WRITE) {
            // Work that may be impossible to roll back must wait until the earlier output is known to be written.
            committer.awaitPendingWrites();
        }
        boolean recordsStart =
                alone && batch.mayKeepWork() && batch.first().fault() == null && recordCallStart(batch.first());
        long start = runWorker.clock().nanoTime();
        long rejects = unit.rejectCountWithDeferred();
        BatchOutcome outcome = sender.send(batch, batch.first().number() <= checkDeferredThroughRow);
        long nanos = runWorker.clock().nanoTime() - start;
        if (recordsStart) {
            resolveRecordedStart(batch.first(), outcome);
        }
        queue.pushBack(rows.subList(outcome.rowsWithOutcome(), rows.size()));
        if (outcome.rowsWithOutcome() > 0) {
            plan.throttle().refund(rows.size() - outcome.rowsWithOutcome());
            sizer.recordBatch(
                    rows.size(),
                    outcome.rowsWithOutcome(),
                    outcome.hasFailedRow() || unit.rejectCountWithDeferred() > rejects,
                    nanos + lastCommitNanos);
        }
        // These are the rows that the outcome covers. If the last of them failed, that row is neither in the unit nor
        // in the queue.
        List<WorkRow> sent = outcome.rowsWithOutcome() == 0 ? rows : rows.subList(0, outcome.rowsWithOutcome());
        if (!batch.mode().hasTransactionPerRow() || outcome.rowsWithOutcome() == 0) {
            handleBatchOutcome(outcome, sent, alone, nanos);
        } else if (outcome.hasFailedRow()) {
            handleAsSingleRow(outcome, sent.get(sent.size() - 1));
        }
        unit.irrevocable |= recordsStart && outcome.failure() == null;
    }

    /**
     * Records that the row's call is about to start.
     *
     * @return false if the run has no journal in which to record the start
     */
    private boolean recordCallStart(WorkRow row) throws RunAbortedException {
        if (!committer.hasCommitRecord() || !rules.choosesTransactionBoundaries()) {
            return false;
        }
        committer.recordCallStart(row);
        return true;
    }

    private void resolveRecordedStart(WorkRow row, BatchOutcome outcome) throws RunAbortedException {
        if (outcome.failure() != null && !outcome.ending().maySurviveRollback()) {
            committer.retractCallStart(row);
        } else {
            unit.markStartRecorded();
        }
    }

    /**
     * The row had its own transaction, so once the earlier rows are delivered, its failure is handled as if the row had
     * been sent alone.
     */
    private void handleAsSingleRow(BatchOutcome outcome, WorkRow row) throws RunAbortedException, SQLException {
        Failure failure = requireNonNull(outcome.failure());
        if (!unit.isEmpty() && !commitBefore(List.of(row))) {
            return;
        } else if (failure.rolledBack() || row.fault() != null) {
            handleBatchOutcome(
                    new BatchOutcome(0, failure, true, outcome.ending(), null, outcome.causedByBatch()),
                    List.of(row),
                    true,
                    0);
        } else {
            handleRowFailure(row, failure);
            unit.irrevocable = true;
        }
    }

    private void handleBatchOutcome(BatchOutcome outcome, List<WorkRow> sent, boolean alone, long nanos)
            throws RunAbortedException, SQLException {
        Set<RecoveryFact> facts = collectFacts(sent.get(sent.size() - 1), outcome.failure());
        addFactIf(facts, RecoveryFact.ALONE, alone);
        addFactIf(facts, RecoveryFact.CAUSED_BY_BATCH, outcome.causedByBatch());
        applyDecision(recoveryPolicy.afterBatch(outcome, facts), outcome, sent, alone, nanos);
    }

    private void applyDecision(
            RecoveryPolicy.AfterBatch decision, BatchOutcome outcome, List<WorkRow> sent, boolean alone, long nanos)
            throws RunAbortedException, SQLException {
        WorkRow last = sent.get(sent.size() - 1);
        List<WorkRow> failed = outcome.hasFailedRow() ? List.of(last) : List.of();
        TransactionGuard.TransactionOutcome transactionOutcome = outcome.ending();
        if (transactionOutcome == TransactionGuard.TransactionOutcome.ABORTED
                && rules.policy().dryRun()
                && hasCommitted) {
            runWorker.note(
                    "The failure of ",
                    MessageText.row(last.number()),
                    " rolled the whole dry run back, so later rows do not see the work of earlier ones.");
        }
        switch (decision) {
            case KEEP -> unit.irrevocable = autoCommit;
            case JUDGE_ROW -> {
                if (transactionOutcome.isEnded()) {
                    transactionController.rollback();
                }
                handleRowFailure(last, requireNonNull(outcome.failure()));
            }
            case RESEND, UNDO_AND_RESEND -> {
                if (decision == RecoveryPolicy.AfterBatch.UNDO_AND_RESEND) {
                    rollBackAndRequeueThrough(last);
                }
                sizer.recordRollback(sent.stream().map(WorkRow::number).toList(), outcome.unconfirmedRow());
            }
            case UNDO_AND_SHRINK -> {
                shrinkBatches(sent.size(), nanos);
                queue.pushBack(failed);
                rollBackAndRequeue();
                if (rules.policy().batch() != null) {
                    sizer.sendSinglyThrough(last.number());
                }
            }
            case SEND_ROW_ALONE, UNDO_AND_SEND_ROW_ALONE -> {
                shrinkBatches(sent.size(), nanos);
                requeueAsOwnBatch(last);
                if (decision == RecoveryPolicy.AfterBatch.UNDO_AND_SEND_ROW_ALONE) {
                    rollBackAndRequeue();
                }
            }
            case RETRY_ROW_ALONE -> {
                requeueAsOwnBatch(last);
                if (unit.isEmpty()) {
                    transactionController.rollback();
                }
            }
            case REPLAY -> {
                if (!alone) {
                    shrinkBatches(sent.size(), nanos);
                }
                failed.forEach(this::requeueAsOwnBatch);
                replay(outcome.effectiveFailure());
            }
            case UNDO_AND_FAIL_ROW -> {
                queue.pushBack(List.of(last.withFault(requireNonNull(outcome.failure()))));
                rollBackAndRequeueThrough(
                        transactionOutcome == TransactionGuard.TransactionOutcome.SPOILED ? last : null);
            }
            case UNDO_AND_RETRY_ROW -> {
                retry(last, outcome.effectiveFailure());
                rollBackAndRequeueThrough(last);
            }
            case UNDO_TO_PROBE -> {
                hasProbed = true;
                queue.pushBack(failed);
                rollBackAndRequeueThrough(last);
            }
            case UNDO_AND_GO_SINGLY -> {
                fallBackTo(RunMode.SINGLY, last, describeViolation(transactionOutcome));
                queue.pushBack(failed);
                rollBackAndRequeue();
            }
            case KEEP_FOR_GOOD -> acceptIrrevocableWork(last, outcome, alone);
            case COMMIT_AND_END -> {
                markIrrevocable(outcome, alone);
                commit();
                throw outcome.failure() == null
                        ? cannotRollBack(last, describeViolation(transactionOutcome))
                        : RunAbortedException.atRow(last, outcome.failure().asNotRolledBack());
            }
            case END_IN_DOUBT -> {
                RunAbortedException end = outcome.rowsWithOutcome() == 0
                        ? RunAbortedException.of("A batch failed after it had kept work", outcome.effectiveFailure())
                        : cannotRollBack(last, describeViolation(transactionOutcome));
                throw end.markOutcomeUnknown(rules.isNested() ? 1 : unit.firstRowOr(sent.get(0)), last.lastRowNumber());
            }
            case END_ROLLED_BACK -> throw cannotRollBack(last, describeViolation(transactionOutcome));
            case END_LOST ->
                throw RunAbortedException.of(
                        MessageText.of(
                                "The transaction was lost at ",
                                MessageText.rows(sent.get(0).number(), last.lastRowNumber())),
                        outcome.effectiveFailure());
            case END_AT_ROW -> throw RunAbortedException.atRow(last, requireNonNull(outcome.failure()));
        }
    }

    /** Decides what happens to a failed row, which at this point is neither in the unit nor in the queue. */
    private void handleRowFailure(WorkRow row, Failure failure) throws RunAbortedException, SQLException {
        if (!failure.rolledBack() && row.fault() == null && unit.isEmpty()) {
            recordCallStart(row);
        }
        Set<RecoveryFact> facts = collectFacts(row, failure);
        RecoveryPolicy.AfterFailure decision = recoveryPolicy.afterFailure(failure, facts);
        if (decision == RecoveryPolicy.AfterFailure.REJECT
                && !plan.rejectLimit().tryReserve(row)) {
            facts.remove(RecoveryFact.REJECTS_LEFT);
            decision = recoveryPolicy.afterFailure(failure, facts);
        }
        switch (decision) {
            case REJECT ->
                unit.rejectOrDefer(row.fault() == null && failure.rolledBack() ? row : row.withFault(failure), failure);
            case RETRY -> retry(row, failure);
            case USE_AUTO_COMMIT -> {
                if (unit.isEmpty()) {
                    transactionController.rollback();
                }
                fallBackTo(RunMode.AUTO_COMMIT, row, describeViolation(failure));
                queue.pushBack(List.of(row));
            }
            case COMMIT_EARLIER_ROWS -> {
                if (!facts.contains(RecoveryFact.ENDS_STREAK)) {
                    unit.releaseDeferredRejects();
                }
                queue.pushBack(
                        List.of(recoveryPolicy.triedToEndTransaction(failure, facts) ? row : row.withFault(failure)));
            }
            case END_STOPPED -> throw RunAbortedException.stopRequested();
            case END_CANNOT_UNDO -> throw cannotRollBack(row, describeViolation(failure));
            case END_STREAK ->
                throw RunAbortedException.repeatedFailure(
                        unit.failureStreak(failure).get(0).number(), row.lastRowNumber(), failure);
            case END_OF_JOB -> throw RunAbortedException.fatalError(row, failure);
            case END_AT_ROW ->
                throw RunAbortedException.atRow(
                        row,
                        failure,
                        facts.contains(RecoveryFact.REJECTS_LEFT)
                                ? null
                                : rules.policy().maxRejects());
        }
    }

    private boolean commit() throws RunAbortedException, SQLException {
        return commitBefore(List.of());
    }

    /**
     * Commits the unit of work.
     *
     * @param following the rows after the unit's rows that have already been taken from the queue
     * @return false if the database refused the commit, in which case all the rows are back in the queue
     */
    private boolean commitBefore(List<WorkRow> following) throws RunAbortedException, SQLException {
        long start = runWorker.clock().nanoTime();
        Failure failure = committer.commit(unit, autoCommit && unit.irrevocable);
        lastCommitNanos = rules.keepsEarlierRows() ? runWorker.clock().nanoTime() - start : 0;
        if (failure == null) {
            retryCounter.afterCommit();
            hasCommitted = true;
            queue.afterCommit();
            return true;
        }
        queue.pushBack(following);
        RunAbortedException end = RunAbortedException.of(
                unit.isEmpty() ? "The last commit failed" : MessageText.of("The commit of ", unit.range(), " failed"),
                failure);
        switch (recoveryPolicy.afterRefusedCommit(
                failure, unit.callCount(), unit.rejectedCallCount(), collectFacts())) {
            case GO_SINGLY_AND_SHRINK -> {
                shrinkBatches((int) unit.entryCount(), 0);
                sizer.sendSinglyThrough(unit.lastRow());
                rollBackAndRequeue();
            }
            case REPLAY -> replay(failure);
            case FAIL_ROW ->
                queue.requeueRolledBack(
                        unit.drainInputs().map(row -> row.fault() == null ? row.withFault(failure) : row));
            case GO_SINGLY -> {
                sizer.sendSinglyThrough(unit.lastRow());
                rollBackAndRequeue();
            }
            case REPLAY_WITH_CHECKS -> {
                checkDeferredThroughRow = unit.lastRow();
                sizer.endBatchAt(checkDeferredThroughRow);
                rollBackAndRequeue();
            }
            case END_IN_DOUBT -> throw end.markOutcomeUnknown(unit.firstRow(), unit.lastRow());
            case END -> throw end;
        }
        return false;
    }

    private Set<RecoveryFact> collectFacts() {
        Set<RecoveryFact> facts = EnumSet.noneOf(RecoveryFact.class);
        addFactIf(facts, RecoveryFact.AUTO_COMMIT, autoCommit);
        addFactIf(facts, RecoveryFact.EARLIER_ROWS, !unit.isEmpty());
        addFactIf(facts, RecoveryFact.HELD_ROWS, unit.hasDeferredRejects());
        addFactIf(facts, RecoveryFact.IRREVOCABLE, unit.irrevocable);
        addFactIf(facts, RecoveryFact.TRANSACTION_TRIES_LEFT, retryCounter.mayRetryTransaction());

        addFactIf(facts, RecoveryFact.PROBED, hasProbed);
        addFactIf(facts, RecoveryFact.CHECKED, checkDeferredThroughRow >= unit.lastRow());
        addFactIf(facts, RecoveryFact.STOP_REQUESTED, runWorker.stop().isRequested());
        return facts;
    }

    private Set<RecoveryFact> collectFacts(WorkRow row, @Nullable Failure failure) {
        Set<RecoveryFact> facts = collectFacts();
        addFactIf(
                facts,
                RecoveryFact.REJECTS_LEFT,
                plan.rejectLimit()
                        .hasRoom(runWorker.totals().rejectedInAllRuns() + unit.rejectCountWithDeferred(), row));
        addFactIf(facts, RecoveryFact.FAILURE_KNOWN, row.fault() != null);
        addFactIf(facts, RecoveryFact.ROW_TRIES_LEFT, retryCounter.mayRetryRow(row.number()));
        addFactIf(facts, RecoveryFact.ENDS_STREAK, failure != null && unit.reachesStreakLimit(failure));
        return facts;
    }

    private static void addFactIf(Set<RecoveryFact> facts, RecoveryFact recoveryFact, boolean holds) {
        if (holds) {
            facts.add(recoveryFact);
        }
    }

    private void acceptIrrevocableWork(WorkRow row, BatchOutcome outcome, boolean alone)
            throws RunAbortedException, SQLException {
        markIrrevocable(outcome, alone);
        fallBackTo(RunMode.SINGLY, row, describeViolation(outcome.ending()));
        if (outcome.failure() != null) {
            if (!unit.isEmpty()) {
                commit();
            }
            handleRowFailure(row, outcome.failure().asNotRolledBack());
            unit.irrevocable = true;
        }
    }

    /** Marks the unit as irrevocable, and rolls back whatever a failed call did after its own commit. */
    private void markIrrevocable(BatchOutcome outcome, boolean alone) throws SQLException {
        if (outcome.failure() != null && (alone || outcome.ending() == TransactionGuard.TransactionOutcome.COMMITTED)) {
            transactionController.rollback();
        }
        unit.irrevocable = true;
    }

    /**
     * The backoff pause comes just before the row's next attempt, when the earlier rows have been committed or rolled
     * back.
     */
    private void retry(WorkRow row, Failure failure) throws SQLException {
        runWorker.note(
                "Trying ",
                MessageText.row(row.number()),
                " again (" + retryCounter.recordRetry(row.number()) + ") after: " + failure.describe());
        requeueAsOwnBatch(row);
        if (unit.isEmpty()) {
            transactionController.rollback();
        }
    }

    private void replay(Failure failure) throws RunAbortedException, SQLException {
        runWorker.note("Replaying the transaction (" + retryCounter.recordReplay(rules.keepsEarlierRows()) + ") after: "
                + failure.describe());
        rollBackAndRequeue();
    }

    private void requeueAsOwnBatch(WorkRow row) {
        queue.pushBack(List.of(row));
        sizer.isolate(row.number());
    }

    private void shrinkBatches(int calls, long nanos) {
        sizer.contention().recordDeadlock(calls, nanos, runWorker.clock().nanoTime());
    }

    private void rollBackAndRequeue() throws RunAbortedException, SQLException {
        rollBackAndRequeueThrough(null);
    }

    /**
     * Rolls back and returns the unit's rows to the queue. No row runs again unless the server reports the rollback as
     * complete.
     *
     * @param reached the last row that was called, if the unit does not hold that row
     */
    private void rollBackAndRequeueThrough(@Nullable WorkRow reached) throws RunAbortedException, SQLException {
        if (!transactionController.rollback() && (reached != null || !unit.isEmpty())) {
            long last = reached == null ? unit.lastRow() : reached.lastRowNumber();
            long blamed = reached == null ? last : reached.number();
            throw RunAbortedException.cannotRollBack(
                            blamed, describeViolation(TransactionGuard.TransactionOutcome.IRREVERSIBLE), rules)
                    .markOutcomeUnknown(unit.isEmpty() ? blamed : unit.firstRow(), last);
        }
        queue.requeueRolledBack(unit.drainInputs());
    }

    private void fallBackTo(RunMode mode, WorkRow row, String deed) {
        RowProgram program = plan.program();
        if (mode == RunMode.AUTO_COMMIT
                && sizer.mode().isBatched()
                && !program.variesByRow()
                && !program.hasMultipleStatements()
                && RunMode.choose(rules, program.hints().with(RoutineHint.COMMITS, deed), program.batching())
                                .mode()
                        == RunMode.ROUTINE_COMMITS) {
            sizer.switchTo(RunMode.ROUTINE_COMMITS);
        } else if (mode == RunMode.AUTO_COMMIT
                && (program.variesByRow()
                        || program.hasMultipleStatements()
                        || (!program.batching().possible()
                                && rules.policy().commit().rows() != 1))) {
            sizer.useAutoCommitFor(row.number());
        } else if (mode == RunMode.AUTO_COMMIT
                || (sizer.mode().isBatched() && sizer.mode() != RunMode.ROUTINE_COMMITS)) {
            runWorker.note(
                    "From ", MessageText.row(row.number()), " each call runs alone, because its routine " + deed + ".");
            sizer.switchTo(mode);
        }
    }

    private RunAbortedException cannotRollBack(WorkRow row, String deed) {
        return RunAbortedException.cannotRollBack(row.number(), deed, rules);
    }

    private static String describeViolation(Failure needsAutoCommit) {
        return needsAutoCommit.sqlState().equals(Failure.INVALID_TERMINATION_STATE)
                ? "tried to end the transaction"
                : "cannot run inside a transaction (" + needsAutoCommit.message() + ")";
    }

    private static String describeViolation(TransactionGuard.TransactionOutcome transactionOutcome) {
        return switch (transactionOutcome) {
            case IRREVERSIBLE -> "wrote a table that cannot roll back";
            case ROLLED_BACK -> "rolled the transaction back";
            default -> "ended the transaction";
        };
    }
}
