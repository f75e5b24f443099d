package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionPooler;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.engine.policy.BatchOutcome;
import io.github.callpipe.internal.engine.policy.BatchSizer;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs one batch through the row program under the watchdog, and adds the outcomes to the unit of work. */
final class BatchSender {
    /**
     * Errors of this SQLSTATE class do not become rejects until it is known whether the job, rather than the row, is at
     * fault.
     */
    private static final String SUSPECT_SQLSTATE_CLASS = "42";

    /**
     * The result of the round trip as a whole, apart from the outcomes of its rows.
     *
     * @param thrown the failure that the program threw instead of reporting an outcome
     */
    private record RoundTripResult(
            @Nullable Failure thrown,
            StepFailure.WorkDone progress,
            UnconfirmedBatchException.@Nullable UnconfirmedReason unconfirmedReason,
            boolean timedOut,
            Duration elapsed) {}

    private final RunWorker runWorker;
    private final RunLoopConfig plan;
    private final BatchSizer sizer;
    private final TrackedConnection link;
    private final TransactionSupport transactionRules;
    private final UnitOfWork unit;
    private final Committer committer;
    private final DeadlockMonitor deadlocks;

    BatchSender(RunWorker runWorker, RunLoopConfig plan, BatchSizer sizer, UnitOfWork unit, Committer committer) {
        this.runWorker = runWorker;
        this.plan = plan;
        this.sizer = sizer;
        this.link = runWorker.link();
        this.transactionRules = plan.rules().database();
        this.unit = unit;
        this.committer = committer;
        this.deadlocks = new DeadlockMonitor(link, transactionRules, sizer.contention());
    }

    /**
     * Returns limits under which the server's loop continues only after a failure that is certain to become a reject.
     */
    private BatchLimits limits(Batch batch, RowBoundary rowBoundary) {
        Set<String> stops = new HashSet<>(plan.rules().policy().onError().codesThatStopBatch());
        long room = plan.rejectLimit()
                .allowedInBatch(runWorker.totals().rejectedInAllRuns() + unit.rejectCountWithDeferred());
        int largest = batch.first().group() == null
                ? 1
                : batch.rows().stream().mapToInt(WorkRow::size).max().orElse(1);
        // In a job with several parts, a failure may get a different error code once Callpipe has walked through the
        // steps itself.
        long failures = plan.program().hasMultipleStatements() && !stops.isEmpty() ? 0 : room / largest;
        if (batch.mode().commitsInServer()) {
            stops.add(SUSPECT_SQLSTATE_CLASS);
        }
        return new BatchLimits(failures, sizer.timeLimitMillis(), plan.rules().isolatesRows(), stops, rowBoundary);
    }

    /**
     * Sends the batch and returns its outcome.
     *
     * @param checkDeferred whether to run after each row the checks that are otherwise deferred until the commit
     */
    BatchOutcome send(Batch batch, boolean checkDeferred) throws RunAbortedException {
        boolean autoCommit = batch.mode().forOneRow(plan.rules()) == RunMode.AUTO_COMMIT;
        TransactionPooler transactionPooler = link.pooler();
        String obstacle = autoCommit && transactionPooler != null ? transactionPooler.obstacleToAutoCommit() : null;
        if (obstacle != null) {
            throw RunAbortedException.cannotRollBack(
                    batch.first().number(), MessageText.of("the step must run outside a transaction, and " + obstacle));
        }
        committer.beforeSend(
                unit.firstRowOr(batch.first()),
                batch.range().last(),
                batch.mode().commitsInServer()
                        || batch.mayKeepWork()
                        || batch.hints().has(RoutineHint.WRITES_AFTER_ROLLBACK));
        runWorker.transaction().setCurrentHints(batch.hints());
        try {
            return batch.mode().commitsInServer()
                    ? sendWithServerCommits(batch)
                    : sendInsideGuard(batch, checkDeferred);
        } catch (SQLException e) {
            throw connectionLost(batch, transactionRules.toFailure(e));
        } catch (StepFailure e) {
            throw runWorker.hookFailed(e);
        } catch (UncheckedIOException e) {
            throw markRowsInDoubt(
                    RunAbortedException.outputFailed(MessageText.of("Cannot continue at ", batch.range()), e), batch);
        }
    }

    /**
     * Sends a batch whose rows the server commits itself. Every row that the server reports as done is already
     * committed and cannot be rolled back.
     */
    private BatchOutcome sendWithServerCommits(Batch batch) throws RunAbortedException, SQLException {
        RowCommits commits = new RowCommits(
                batch.mode() == RunMode.COMMIT_EACH
                        ? RowCommits.RowCommitMode.EACH_ROW
                        : RowCommits.RowCommitMode.BY_ROUTINE,
                plan.rules().checksColumns());
        committer.addServerSideRecording(batch.rows(), commits);
        UnitOfWork.UnitSnapshot mark = unit.snapshot();
        OutcomeCollector outcomes = new OutcomeCollector(batch.rows(), unit, runWorker, plan);
        runWorker.transaction().begin(false);
        RoundTripResult roundTripResult;
        try {
            roundTripResult = runProgram(batch, limits(batch, commits), outcomes, false);
        } catch (RuntimeException | Error e) {
            throw markRowsInDoubt(RunAbortedException.of(e), batch);
        }
        Failure thrown = roundTripResult.thrown();
        if (thrown != null && commits.isSettledAfterConnectionLoss()) {
            RunAbortedException end = runWorker.transactionLost(
                    thrown,
                    MessageText.of(
                            "at ",
                            MessageText.row(batch.rows()
                                    .get(Math.min(
                                            outcomes.handledCount(),
                                            batch.rows().size() - 1))
                                    .number())));
            Failure last = outcomes.pendingCallFailure();
            if (last != null && !last.rolledBack()) {
                WorkRow row = batch.rows().get(outcomes.handledCount());
                end.causedByOwnCommit().markOutcomeUnknown(row.number(), row.lastRowNumber());
            }
            unit.markCommittedByServer(Long.MAX_VALUE);
            throw committer.deliverAfterConnectionLoss(end, unit);
        } else if (thrown != null) {
            unit.resetTo(mark);
            if (link.isBroken(thrown)) {
                throw connectionLost(batch, thrown);
            } else if (commits.mayHaveCommitted()) {
                throw markRowsInDoubt(
                        RunAbortedException.of(
                                MessageText.of("The outcomes of ", batch.range(), " could not be read"), thrown),
                        batch);
            }
            runWorker.transaction().rollback();
            return new BatchOutcome(
                    0, explainCancel(thrown, roundTripResult), false, TransactionGuard.TransactionOutcome.INTACT, null);
        }
        unit.markCommittedByServer(commits.isLeftOpen() ? outcomes.lastSucceededRow() - 1 : Long.MAX_VALUE);
        Failure last = explainCancel(outcomes.pendingCallFailure(), roundTripResult);
        if (last != null && !last.rolledBack() && commits.hasRecordedFailedCall()) {
            committer.markStartRecorded(batch.rows().get(outcomes.handledCount()));
        }
        TransactionSupport.FailureCause failureCause = last == null ? null : transactionRules.classify(last);
        boolean cancelled = failureCause == TransactionSupport.FailureCause.CANCELLED;
        // A cancel from the watchdog that arrives between two calls was meant for the earlier call.
        boolean strayCancel = cancelled
                && roundTripResult.timedOut()
                && commits.hasFailedOutsideCall()
                && outcomes.handledCount() > 0;
        boolean causedByBatch = last != null
                && last.rolledBack()
                && (strayCancel
                        || failureCause == TransactionSupport.FailureCause.CAUSED_BY_BATCHING
                        || (commits.hasFailedOutsideCall()
                                && failureCause == TransactionSupport.FailureCause.CAUSED_BY_ROW));
        Failure failure = last != null && cancelled && roundTripResult.timedOut()
                ? (last.rolledBack() ? timeoutFailure() : timeoutFailure().asNotRolledBack())
                : last != null ? last : outcomes.pendingFailure();
        return new BatchOutcome(
                outcomes.handledCount(),
                failure,
                true,
                TransactionGuard.TransactionOutcome.INTACT,
                null,
                causedByBatch);
    }

    /**
     * Sends the batch inside a transaction guard, which can roll the batch back and detects whether the calls ended the
     * transaction.
     */
    private BatchOutcome sendInsideGuard(Batch batch, boolean checkDeferred) throws RunAbortedException, SQLException {
        TransactionRules run = plan.rules();
        boolean several = batch.rows().size() > 1;
        boolean autoCommit = batch.mode() == RunMode.AUTO_COMMIT;
        RowCommits untilWrite =
                batch.mode() == RunMode.UNTIL_WRITE ? new RowCommits(RowCommits.RowCommitMode.UNTIL_WRITE, true) : null;
        RowBoundary shared = run.keepsEarlierRows() && run.policy().dryRun()
                ? RowBoundary.SharedTransaction.REHEARSED
                : checkDeferred ? RowBoundary.SharedTransaction.CHECKED : RowBoundary.SharedTransaction.PLAIN;
        BatchLimits limits = limits(batch, untilWrite == null ? shared : untilWrite);
        UnitOfWork.UnitSnapshot mark = unit.snapshot();
        boolean savepoint = !unit.isEmpty() && (several || limits.isolatesFailures());
        OutcomeCollector outcomes = new OutcomeCollector(batch.rows(), unit, runWorker, plan);
        TransactionGuard around = transactionRules.createGuard(link, batch.hints(), autoCommit);
        runWorker.transaction().begin(autoCommit);
        if (several && batch.mode() == RunMode.SHARED && run.choosesTransactionBoundaries() && unit.isEmpty()) {
            deadlocks.pollIfDue();
            transactionRules.beginSharedTransaction(link);
        }
        around.beforeCalls(savepoint);
        if (!run.needsRollback()) {
            around.allowLastingWork(() -> committer.recordCallStartWithItsWork(batch.first()));
        }
        RoundTripResult roundTripResult = runProgram(batch, limits, outcomes, checkDeferred);

        Failure last = explainCancel(outcomes.pendingCallFailure(), roundTripResult);
        TransactionSupport.FailureCause failureCause = last == null ? null : transactionRules.classify(last);
        Failure pending = last != null ? last : outcomes.pendingFailure();
        Failure whole = roundTripResult.thrown();
        boolean timedOut = roundTripResult.timedOut() && !(autoCommit && whole == null);
        if (timedOut) {
            // A cancelled call may still report success, so only the cancellation error itself shows which call of a
            // batch was hit.
            pending = timeoutFailure();
            whole = whole == null && failureCause == TransactionSupport.FailureCause.CANCELLED ? null : pending;
        }
        boolean causedByBatch =
                several && !timedOut && failureCause == TransactionSupport.FailureCause.CAUSED_BY_BATCHING;
        if (whole == null && causedByBatch && !limits.isolatesFailures()) {
            whole = last;
        } else if (whole != null
                && whole.causedByBadValue()
                && outcomes.handledCount() > 0
                && !limits.isolatesFailures()) {
            // The row whose result is refused ends the run, so no call needs to be repeated.
            pending = whole;
            whole = null;
        }
        if (whole == null) {
            if (untilWrite != null && untilWrite.isLeftOpen()) {
                sizer.switchTo(RunMode.choose(
                                run,
                                batch.hints().without(RoutineHint.READS_ONLY),
                                plan.program().batching())
                        .mode());
            }
            TransactionGuard.TransactionOutcome transactionOutcome = trackEnding(around.afterCalls(pending));
            if (transactionOutcome == TransactionGuard.TransactionOutcome.INTACT
                    && (several
                            || run.needsRollback()
                            || batch.hints().firstEvidence(RoutineHint.OPAQUE, RoutineHint.WRITES_WITHOUT_ROLLBACK)
                                    != null)) {
                try {
                    transactionOutcome = around.checkReversible();
                } catch (SQLException e) {
                    Failure refusal = transactionRules.toFailure(e);
                    if (transactionRules.classify(refusal) != TransactionSupport.FailureCause.CAUSED_BY_BATCHING) {
                        throw e;
                    }
                    // The transaction has grown too large for any further statement.
                    unit.resetTo(mark);
                    return new BatchOutcome(0, refusal, !several, TransactionGuard.TransactionOutcome.LOST, null, true);
                }
            }
            return new BatchOutcome(outcomes.handledCount(), pending, true, transactionOutcome, null, causedByBatch);
        } else if (link.isBroken(whole)) {
            throw connectionLost(batch, whole);
        }
        TransactionGuard.TransactionOutcome transactionOutcome;
        try {
            transactionOutcome = rollBackBatch(batch, around, whole, roundTripResult.progress());
        } catch (SQLException e) {
            throw connectionLost(batch, transactionRules.toFailure(e))
                    .addCaveat(MessageText.of("The error that was being rolled back: ", whole.explain(), "."));
        }
        if (!savepoint && transactionOutcome == TransactionGuard.TransactionOutcome.INTACT) {
            runWorker.transaction().rollback();
        }
        unit.resetTo(mark);
        return new BatchOutcome(
                0,
                explainCancel(whole, roundTripResult),
                !several,
                transactionOutcome,
                timedOut ? null : findUnconfirmedRow(batch, roundTripResult, outcomes));
    }

    private TransactionGuard.TransactionOutcome rollBackBatch(
            Batch batch, TransactionGuard around, Failure cause, StepFailure.WorkDone workDone) throws SQLException {
        TransactionGuard.TransactionOutcome transactionOutcome =
                batch.mode() == RunMode.AUTO_COMMIT && workDone == StepFailure.WorkDone.SOME
                        ? TransactionGuard.TransactionOutcome.COMMITTED
                        : trackEnding(around.rollBackCalls(cause));
        // If the first statement failed in an empty transaction, its implicit commit had nothing to commit.
        boolean keptNothing = workDone == StepFailure.WorkDone.NONE
                && unit.isEmpty()
                && transactionOutcome.maySurviveRollback()
                && !batch.hints().has(RoutineHint.WRITES_WITHOUT_ROLLBACK);
        return keptNothing ? TransactionGuard.TransactionOutcome.ROLLED_BACK : transactionOutcome;
    }

    private static BatchOutcome.@Nullable UnconfirmedRow findUnconfirmedRow(
            Batch batch, RoundTripResult roundTripResult, OutcomeCollector outcomes) {
        boolean isOfNext = outcomes.pendingFailure() != null
                && roundTripResult.unconfirmedReason() == UnconfirmedBatchException.UnconfirmedReason.DIVERGED;
        return roundTripResult.unconfirmedReason() == null
                ? null
                : new BatchOutcome.UnconfirmedRow(
                        roundTripResult.unconfirmedReason(),
                        Math.min(batch.rows().size() - 1, outcomes.handledCount() + (isOfNext ? 1 : 0)));
    }

    private TransactionGuard.TransactionOutcome trackEnding(TransactionGuard.TransactionOutcome transactionOutcome) {
        if (transactionOutcome.isEnded()) {
            runWorker.transaction().onEndedExternally();
        }
        return transactionOutcome;
    }

    /** Marks a cancellation that came from the server's own timeout, rather than from Callpipe or an administrator. */
    private @Nullable Failure explainCancel(@Nullable Failure failure, RoundTripResult roundTripResult)
            throws SQLException {
        boolean isUnexplained = failure != null
                && transactionRules.classify(failure) == TransactionSupport.FailureCause.CANCELLED
                && !roundTripResult.timedOut()
                && !runWorker.stop().isRequested();
        return isUnexplained && transactionRules.hasReachedServerTimeout(link, roundTripResult.elapsed())
                ? requireNonNull(failure).asServerTimeout()
                : failure;
    }

    private Failure timeoutFailure() {
        return Failure.timeout(requireNonNull(plan.rules().policy().timeout()));
    }

    private RoundTripResult runProgram(
            Batch batch, BatchLimits limits, OutcomeCollector outcomes, boolean checkDeferred) {
        Duration timeout = plan.rules().policy().timeout();
        Failure thrown = null;
        StepFailure.WorkDone workDone = StepFailure.WorkDone.UNKNOWN;
        UnconfirmedBatchException.UnconfirmedReason doubt = null;
        boolean timedOut;
        long nanos;
        long start = runWorker.clock().nanoTime();
        runWorker
                .watchdog()
                .arm(timeout == null || batch.rows().size() == 1 ? timeout : timeout.plusMillis(limits.maxMillis()));
        try {
            plan.program().run(batch.rows(), limits, outcomes);
            if (checkDeferred) {
                transactionRules.checkDeferredConstraints(link);
            }
        } catch (UnconfirmedBatchException e) {
            thrown = Failure.of(e);
            doubt = e.reason();
        } catch (OutcomeCollector.BatchOverrunException e) {
            thrown = new Failure(Failure.GENERAL_ERROR_STATE, 0, Words.messageOf(e));
            doubt = UnconfirmedBatchException.UnconfirmedReason.OVERRUN;
        } catch (SQLException e) {
            thrown = transactionRules.toFailure(e);
        } catch (BadValueException e) {
            thrown = Failure.of(e);
            // The call itself has completed. Callpipe is refusing its result.
            workDone = StepFailure.WorkDone.SOME;
        } catch (StepFailure e) {
            thrown = e.failure();
            workDone = e.workDone();
        } finally {
            timedOut = runWorker.watchdog().disarm();
            nanos = runWorker.clock().nanoTime() - start;
            runWorker.totals().nanosInCalls += nanos;
            deadlocks.recordBatch(batch.rows().size(), nanos);
        }
        return new RoundTripResult(thrown, workDone, doubt, timedOut, Duration.ofNanos(nanos));
    }

    private RunAbortedException connectionLost(Batch batch, Failure failure) {
        return markRowsInDoubt(runWorker.transactionLost(failure, MessageText.of("at ", batch.range())), batch);
    }

    /** Marks the rows as in doubt if the batch, whose end was not observed, may have committed work by itself. */
    private RunAbortedException markRowsInDoubt(RunAbortedException runAbortedException, Batch batch) {
        if (!batch.mode().commitsInServer() && !batch.mayKeepWork()) {
            return runAbortedException;
        }
        boolean settledByRecord = batch.mode() == RunMode.COMMIT_EACH
                || (committer.hasCommitRecord() && plan.rules().choosesTransactionBoundaries());
        return (settledByRecord ? runAbortedException.causedByOwnCommit() : runAbortedException)
                .markOutcomeUnknown(
                        unit.firstRowOr(batch.first()), batch.range().last());
    }
}
