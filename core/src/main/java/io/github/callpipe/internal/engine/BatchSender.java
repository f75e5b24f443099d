package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Pooler;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.policy.BatchOutcome;
import io.github.callpipe.internal.policy.BatchSizer;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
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
    private static final String SUSPECT_CLASS = "42";

    /**
     * The result of the round trip as a whole, apart from the outcomes of its rows.
     *
     * @param thrown the failure that the program threw instead of reporting an outcome
     */
    private record Trip(
            @Nullable Failure thrown,
            StepFailure.Progress progress,
            Unconfirmed.@Nullable Reason doubt,
            boolean timedOut) {}

    private final Worker worker;
    private final RunPlan plan;
    private final BatchSizer sizer;
    private final Link link;
    private final Transactions rules;
    private final UnitOfWork unit;
    private final Committer committer;
    private final DeadlockWatch deadlocks;

    BatchSender(Worker worker, RunPlan plan, BatchSizer sizer, UnitOfWork unit, Committer committer) {
        this.worker = worker;
        this.plan = plan;
        this.sizer = sizer;
        this.link = worker.link();
        this.rules = plan.rules().database();
        this.unit = unit;
        this.committer = committer;
        this.deadlocks = new DeadlockWatch(link, rules, sizer.contention());
    }

    /**
     * Returns limits under which the server's loop continues only after a failure that is certain to become a reject.
     */
    private BatchLimits limits(Batch batch, Boundary boundary) {
        Set<String> stops = new HashSet<>(plan.rules().policy().onError().stops());
        long room = plan.rejectLimit().inBatch(worker.totals().allRejected() + unit.allRejects());
        int largest = batch.first().group() == null
                ? 1
                : batch.rows().stream().mapToInt(Input::size).max().orElse(1);
        // In a job with several parts, a failure may get a different error code once Callpipe has walked through the
        // steps itself.
        long failures = plan.program().hasParts() && !stops.isEmpty() ? 0 : room / largest;
        if (batch.mode().commitsInServer()) {
            stops.add(SUSPECT_CLASS);
        }
        return new BatchLimits(failures, sizer.millis(), plan.rules().isolatesRows(), stops, boundary);
    }

    /**
     * Sends the batch and returns its outcome.
     *
     * @param checkDeferred whether to run after each row the checks that are otherwise deferred until the commit
     */
    BatchOutcome send(Batch batch, boolean checkDeferred) throws EarlyEnd {
        boolean autoCommit = batch.mode().forOneRow(plan.rules()) == RunMode.AUTO_COMMIT;
        Pooler pooler = link.pooler();
        String obstacle = autoCommit && pooler != null ? pooler.obstacleToAutoCommit() : null;
        if (obstacle != null) {
            throw EarlyEnd.cannotUndo(
                    batch.first().number(), Text.of("the step must run outside a transaction, and " + obstacle));
        }
        committer.aboutToSend(
                unit.firstRowOr(batch.first()),
                batch.range().last(),
                batch.mode().commitsInServer() || batch.mayKeepWork());
        worker.transaction().runs(batch.hints());
        try {
            return batch.mode().commitsInServer() ? sendCommitting(batch) : sendUndoable(batch, checkDeferred);
        } catch (SQLException e) {
            throw lost(batch, rules.failure(e));
        } catch (StepFailure e) {
            throw worker.hookFailed(e);
        } catch (UncheckedIOException e) {
            throw doubting(EarlyEnd.ofOutput(Text.of("Cannot continue at ", batch.range()), e), batch);
        }
    }

    /**
     * Sends a batch whose rows the server commits itself. Every row that the server reports as done is already
     * committed and cannot be rolled back.
     */
    private BatchOutcome sendCommitting(Batch batch) throws EarlyEnd, SQLException {
        RowCommits commits = new RowCommits(
                batch.mode() == RunMode.COMMIT_EACH ? RowCommits.Kind.EACH_ROW : RowCommits.Kind.BY_ROUTINE,
                plan.rules().checksColumns());
        committer.recordInServer(batch.rows(), commits);
        UnitOfWork.Mark mark = unit.mark();
        OutcomeCollector outcomes = new OutcomeCollector(batch.rows(), unit, worker, plan);
        worker.transaction().begin(false);
        Trip trip;
        try {
            trip = call(batch, limits(batch, commits), outcomes, false);
        } catch (RuntimeException | Error e) {
            throw doubting(EarlyEnd.of(e), batch);
        }
        Failure thrown = trip.thrown();
        if (thrown != null && commits.isSettledAfterLoss()) {
            EarlyEnd end = worker.broken(
                    thrown,
                    Text.of(
                            "at ",
                            Text.row(batch.rows()
                                    .get(Math.min(
                                            outcomes.handled(), batch.rows().size() - 1))
                                    .number())));
            Failure last = outcomes.pendingOfCall();
            if (last != null && !last.undone()) {
                Input row = batch.rows().get(outcomes.handled());
                end.ofOwnCommit().unknown(row.number(), row.last());
            }
            unit.wasCommittedByServer(Long.MAX_VALUE);
            throw committer.passOnBefore(end, unit);
        } else if (thrown != null) {
            unit.cutTo(mark);
            if (link.isBroken(thrown)) {
                throw lost(batch, thrown);
            } else if (commits.hasBegun()) {
                throw doubting(
                        EarlyEnd.of(Text.of("The outcomes of ", batch.range(), " could not be read"), thrown), batch);
            }
            worker.transaction().rollback();
            return new BatchOutcome(0, thrown, false, TransactionGuard.Ending.INTACT, null);
        }
        unit.wasCommittedByServer(commits.isLeftOpen() ? outcomes.lastDone() - 1 : Long.MAX_VALUE);
        Failure last = outcomes.pendingOfCall();
        Transactions.Fault fault = last == null ? null : rules.fault(last);
        boolean cancelled = fault == Transactions.Fault.CANCELLED;
        // A cancel from the watchdog that arrives between two calls was meant for the earlier call.
        boolean strayCancel = cancelled && trip.timedOut() && commits.hasBrokenOff() && outcomes.handled() > 0;
        boolean causedByBatch = last != null
                && last.undone()
                && (strayCancel
                        || fault == Transactions.Fault.OF_COMPANY
                        || (commits.hasBrokenOff() && fault == Transactions.Fault.OF_ROW));
        Failure failure = last != null && cancelled && trip.timedOut()
                ? (last.undone() ? timeout() : timeout().notUndone())
                : outcomes.pending();
        return new BatchOutcome(outcomes.handled(), failure, true, TransactionGuard.Ending.INTACT, null, causedByBatch);
    }

    /**
     * Sends the batch inside a transaction guard, which can roll the batch back and detects whether the calls ended the
     * transaction.
     */
    private BatchOutcome sendUndoable(Batch batch, boolean checkDeferred) throws EarlyEnd, SQLException {
        RunRules run = plan.rules();
        boolean several = batch.rows().size() > 1;
        boolean autoCommit = batch.mode() == RunMode.AUTO_COMMIT;
        RowCommits untilWrite =
                batch.mode() == RunMode.UNTIL_WRITE ? new RowCommits(RowCommits.Kind.UNTIL_WRITE, true) : null;
        Boundary shared = run.keepsEarlierRows() && run.policy().dryRun()
                ? Boundary.Shared.REHEARSED
                : checkDeferred ? Boundary.Shared.CHECKED : Boundary.Shared.PLAIN;
        BatchLimits limits = limits(batch, untilWrite == null ? shared : untilWrite);
        UnitOfWork.Mark mark = unit.mark();
        boolean savepoint = !unit.isEmpty() && (several || limits.isolate());
        OutcomeCollector outcomes = new OutcomeCollector(batch.rows(), unit, worker, plan);
        TransactionGuard around = rules.guard(link, batch.hints(), autoCommit);
        worker.transaction().begin(autoCommit);
        if (several && batch.mode() == RunMode.SHARED && run.choosesTransactions() && unit.isEmpty()) {
            deadlocks.look();
            rules.beginForSeveralRows(link);
        }
        around.open(savepoint);
        Trip trip = call(batch, limits, outcomes, checkDeferred);

        Failure last = outcomes.pendingOfCall();
        Transactions.Fault fault = last == null ? null : rules.fault(last);
        Failure pending = outcomes.pending();
        Failure whole = trip.thrown();
        boolean timedOut = trip.timedOut() && !(autoCommit && whole == null);
        if (timedOut) {
            // A cancelled call may still report success, so only the cancellation error itself shows which call of a
            // batch was hit.
            pending = timeout();
            whole = whole == null && fault == Transactions.Fault.CANCELLED ? null : pending;
        }
        boolean causedByBatch = several && !timedOut && fault == Transactions.Fault.OF_COMPANY;
        if (whole == null && causedByBatch && !limits.isolate()) {
            whole = last;
        } else if (whole != null && whole.ofValue() && outcomes.handled() > 0 && !limits.isolate()) {
            // The row whose result is refused ends the run, so no call needs to be repeated.
            pending = whole;
            whole = null;
        }
        if (whole == null) {
            if (untilWrite != null && untilWrite.isLeftOpen()) {
                sizer.switchTo(RunMode.choose(
                                run,
                                batch.hints().without(Hint.READS_ONLY),
                                plan.program().batching())
                        .mode());
            }
            TransactionGuard.Ending ending = noted(around.close(pending));
            if (ending == TransactionGuard.Ending.INTACT
                    && (several
                            || run.needsRollback()
                            || batch.hints().first(Hint.OPAQUE, Hint.WRITES_FOR_GOOD) != null)) {
                ending = around.reversible();
            }
            return new BatchOutcome(outcomes.handled(), pending, true, ending, null, causedByBatch);
        } else if (link.isBroken(whole)) {
            throw lost(batch, whole);
        }
        TransactionGuard.Ending ending = undo(batch, around, whole, trip.progress());
        if (!savepoint && ending == TransactionGuard.Ending.INTACT) {
            worker.transaction().rollback();
        }
        unit.cutTo(mark);
        return new BatchOutcome(0, whole, !several, ending, timedOut ? null : doubt(batch, trip, outcomes));
    }

    private TransactionGuard.Ending undo(
            Batch batch, TransactionGuard around, Failure cause, StepFailure.Progress progress) throws SQLException {
        TransactionGuard.Ending ending = batch.mode() == RunMode.AUTO_COMMIT && progress == StepFailure.Progress.SOME
                ? TransactionGuard.Ending.COMMITTED
                : noted(around.undo(cause));
        // If the first statement failed in an empty transaction, its implicit commit had nothing to commit.
        boolean keptNothing = progress == StepFailure.Progress.NONE
                && unit.isEmpty()
                && ending.mayKeepWork()
                && !batch.hints().has(Hint.WRITES_FOR_GOOD);
        return keptNothing ? TransactionGuard.Ending.ROLLED_BACK : ending;
    }

    private static BatchOutcome.@Nullable Doubt doubt(Batch batch, Trip trip, OutcomeCollector outcomes) {
        boolean isOfNext = outcomes.pending() != null && trip.doubt() == Unconfirmed.Reason.DIVERGED;
        return trip.doubt() == null
                ? null
                : new BatchOutcome.Doubt(
                        trip.doubt(), Math.min(batch.rows().size() - 1, outcomes.handled() + (isOfNext ? 1 : 0)));
    }

    private TransactionGuard.Ending noted(TransactionGuard.Ending ending) {
        if (ending.isEnded()) {
            worker.transaction().wasEnded();
        }
        return ending;
    }

    private Failure timeout() {
        return Failure.timeout(requireNonNull(plan.rules().policy().timeout()));
    }

    private Trip call(Batch batch, BatchLimits limits, OutcomeCollector outcomes, boolean checkDeferred) {
        Duration timeout = plan.rules().policy().timeout();
        Failure thrown = null;
        StepFailure.Progress progress = StepFailure.Progress.UNKNOWN;
        Unconfirmed.Reason doubt = null;
        boolean timedOut;
        long start = worker.clock().nanoTime();
        worker.watchdog()
                .arm(timeout == null || batch.rows().size() == 1 ? timeout : timeout.plusMillis(limits.millis()));
        try {
            plan.program().run(batch.rows(), limits, outcomes);
            if (checkDeferred) {
                rules.checkDeferred(link);
            }
        } catch (Unconfirmed e) {
            thrown = Failure.of(e);
            doubt = e.reason();
        } catch (OutcomeCollector.Overrun e) {
            thrown = new Failure(Failure.GENERAL, 0, Words.cause(e));
            doubt = Unconfirmed.Reason.OVERRUN;
        } catch (SQLException e) {
            thrown = rules.failure(e);
        } catch (BadValue e) {
            thrown = Failure.of(e);
            // The call itself has completed. Callpipe is refusing its result.
            progress = StepFailure.Progress.SOME;
        } catch (StepFailure e) {
            thrown = e.failure();
            progress = e.progress();
        } finally {
            timedOut = worker.watchdog().disarm();
            long nanos = worker.clock().nanoTime() - start;
            worker.totals().nanosInCalls += nanos;
            deadlocks.went(batch.rows().size(), nanos);
        }
        return new Trip(thrown, progress, doubt, timedOut);
    }

    private EarlyEnd lost(Batch batch, Failure failure) {
        return doubting(worker.broken(failure, Text.of("at ", batch.range())), batch);
    }

    /** Marks the rows as in doubt if the batch, whose end was not observed, may have committed work by itself. */
    private EarlyEnd doubting(EarlyEnd earlyEnd, Batch batch) {
        if (!batch.mode().commitsInServer() && !batch.mayKeepWork()) {
            return earlyEnd;
        }
        boolean settledByRecord = batch.mode() == RunMode.COMMIT_EACH
                || (committer.keepsRecord() && plan.rules().choosesTransactions());
        return (settledByRecord ? earlyEnd.ofOwnCommit() : earlyEnd)
                .unknown(unit.firstRowOr(batch.first()), batch.range().last());
    }
}
