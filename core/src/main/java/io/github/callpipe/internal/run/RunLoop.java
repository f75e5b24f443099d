package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.step.Input;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes rows through the step with the outcome of one call after another.
 *
 * <p>There is one remedy for all trouble: undo the work, give its rows back to the feed, and go on in a more careful
 * way. A row whose failure is known goes back carrying that failure, and is not called again.
 */
final class RunLoop {
    private static final int MOST_SHORTCUTS = 3;
    private static final Failure SWALLOWED = new Failure(
            "40001", 0, "the server rolled the transaction back, as after a deadlock, and a routine caught that error");

    /** While it waits for input, a run that no lock shows to be alive says so at this interval. */
    private static final Duration PULSE = Duration.ofMillis(200);

    private final Parts parts;
    private final Policy policy;
    private final Feed feed;
    private final Unit unit;
    private final Pacer pacer;
    private final Sender sender;
    private final Committer committer;
    private final Batcher batcher;
    private final Set<String> stops;
    private final Tries tries;

    /** How many batches in a row a dialect has taken back, each time to go a slower way. */
    private int shortcuts;

    /** Whether a rollback has shown that the table which allows no savepoint is only read. */
    private boolean probed;

    /** Whether the last batch ran outside a transaction. */
    private boolean autoCommit;

    /** Up to this row, each batch is followed by the checks of a commit, to find the row that made one fail. */
    private long checkThrough;

    RunLoop(Parts parts, Feed feed, Unit unit, Committer committer) {
        this.parts = parts;
        this.policy = parts.policy();
        this.stops = policy.onError().stops();
        this.tries = new Tries(policy.retries());
        this.feed = feed;
        this.unit = unit;
        this.pacer = new Pacer(policy, parts.pace(), parts.step().signs().has(Sign.READS_ONLY));
        this.batcher = new Batcher(parts, pacer, feed);
        this.sender = new Sender(parts, unit, pacer.contention);
        this.committer = committer;
    }

    /** After a {@link Halt}, the open transaction is still to be rolled back. */
    void run() throws Halt, IOException, SQLException {
        while (true) {
            parts.stop().await(tries.takePause());
            while (committer.needsPulse() && unit.isEmpty() && !feed.awaitNext(PULSE)) {
                commit();
            }
            Input next = feed.next();
            if (parts.stop().isRequested()) {
                throw Halt.stop();
            }
            if (next == null) {
                if (parts.errorIfEmpty() && feed.gaveNothing()) {
                    throw Halt.of(
                            "--error-if-empty",
                            new Failure(
                                    "02000",
                                    Failure.EMPTY_INPUT,
                                    "the input has no rows, error code " + Failure.EMPTY_INPUT));
                }
                unit.release();
                // The end gets a transaction of its own, after the last rows' hooks.
                boolean end = unit.isEmpty();
                unit.last = end;
                if (commit() && end) {
                    return;
                }
            } else {
                advance(batcher.from(next, unit.taken()));
                if (policy.commit().keepsEarlierRows()
                        || unit.taken() >= policy.commit().rows()) {
                    endTransaction();
                }
                parts.observer().progress(parts.tally().rowsRead + unit.rows(), feed.progress());
            }
        }
    }

    private void endTransaction() throws Halt, SQLException {
        if (!unit.isEmpty()) {
            commit();
        } else if (unit.taken() > 0) {
            parts.transaction().rollback();
            unit.close();
        }
    }

    private void advance(Batch next) throws Halt, SQLException {
        List<Input> batch = next.rows();
        autoCommit = next.pace() == Pace.AUTO_COMMIT;
        boolean alone = unit.isEmpty() && batch.size() == 1;
        if (next.pace() != Pace.BATCHED) {
            // Work that may not be undone must not follow output that may not have been written.
            committer.catchUp();
        }
        String obstacle = autoCommit ? parts.transaction().obstacleToAutoCommit() : null;
        if (obstacle != null) {
            throw Halt.unkeepable(batch.get(0).number(), "the step must run outside a transaction, and " + obstacle);
        }
        parts.transaction().runs(next.signs());
        long start = System.nanoTime();
        Attempt attempt = sender.send(next, allowance(), batch.get(0).number() <= checkThrough);
        long nanos = System.nanoTime() - start;
        Failure failure = attempt.failure();
        Fence.Ending ending = attempt.ending();
        int taken = attempt.handled() + (failure != null && attempt.ofNextRow() ? 1 : 0);
        feed.giveBack(batch.subList(taken, batch.size()));
        if (taken == 0) {
            batchFailed(batch, attempt, nanos);
            return;
        }
        shortcuts = 0;
        pacer.went(batch.size(), taken, nanos);
        Input last = batch.get(taken - 1);
        boolean called = failure != null && last.fault() == null;
        if (ending.mayKeepWork()) {
            keptWork(last, failure, ending, alone);
        } else if (ending == Fence.Ending.LOST && (!alone || parts.needsRollback() != null)) {
            feed.giveBack(failure == null ? List.of() : List.of(last));
            lostTransaction(batch, SWALLOWED, taken, nanos);
        } else if (called && isRace(requireNonNull(failure), ending)) {
            if (!alone) {
                pacer.contention.deadlocked(taken, nanos, System.nanoTime());
            }
            lostRace(last, failure, ending, alone);
        } else if (failure != null && ending == Fence.Ending.SPOILED && outlivesFailure()) {
            if (called && mayRetry(last, failure)) {
                retry(last, failure);
            } else {
                feed.giveBack(List.of(last.failing(failure)));
            }
            undo(last);
        } else if (ending == Fence.Ending.ROLLED_BACK && (!alone || parts.needsRollback() != null)) {
            rolledBackInside(last, failure != null);
        } else if (ending == Fence.Ending.DOUBTFUL && parts.needsRollback() != null && !probed && policy.mayRepeat()) {
            probed = true;
            feed.giveBack(failure == null ? List.of() : List.of(last));
            undo(last);
        } else if (failure != null) {
            if (ending.isEnded()) {
                parts.transaction().rollback();
            }
            rowFailed(last, failure);
        } else {
            unit.irrevocable = autoCommit;
        }
    }

    private Allowance allowance() {
        return new Allowance(
                parts.quota().inBatch(rejectsLeft()),
                pacer.millis(),
                isolatesRows(),
                policy.commit().keepsEarlierRows() && (policy.dryRun() || !isNested()),
                stops);
    }

    /** No row is known to be at fault, so the rows go again, in a more careful way. */
    private void batchFailed(List<Input> batch, Attempt attempt, long nanos) throws Halt, SQLException {
        Failure failure = requireNonNull(attempt.failure());
        Fence.Ending ending = attempt.ending();
        long last = batch.get(batch.size() - 1).number();
        if (ending.mayKeepWork()) {
            throw Halt.of("A batch failed after it had kept work", failure).unknown(firstOpenRow(batch.get(0)), last);
        }
        if (ending == Fence.Ending.LOST || isRace(failure, ending)) {
            lostTransaction(batch, ending == Fence.Ending.LOST ? SWALLOWED : failure, batch.size(), nanos);
            return;
        }
        if (ending != Fence.Ending.INTACT) {
            if (ending.isEnded() && isNested()) {
                throw Halt.of("The server rolled back the whole transaction", failure);
            }
            undo(batch.get(batch.size() - 1));
        }
        Attempt.Doubt doubt = attempt.doubt();
        if (doubt == null
                || doubt.reason() == Unconfirmed.Reason.UNSAFE
                || (doubt.reason() == Unconfirmed.Reason.SHORTCUT && ++shortcuts > MOST_SHORTCUTS)) {
            pacer.setBack(last);
        } else if (doubt.reason() != Unconfirmed.Reason.SHORTCUT) {
            pacer.isolate(batch.get(doubt.index()));
            if (doubt.reason() == Unconfirmed.Reason.SLOW_CALL) {
                pacer.contention.stalled(doubt.index(), nanos, System.nanoTime());
            }
        }
    }

    /** Another connection has cost the transaction its life, at no known row. The unit's rows are still to be given back. */
    private void lostTransaction(List<Input> batch, Failure failure, int calls, long nanos) throws Halt, SQLException {
        long last = batch.get(calls - 1).number();
        pacer.contention.deadlocked(calls, nanos, System.nanoTime());
        if (policy.commit().keepsEarlierRows() && !isNested()) {
            undo();
            if (policy.batch() != null) {
                pacer.setBack(last);
            }
        } else if (mayReplay(failure)) {
            replay(failure);
        } else {
            throw Halt.of(
                    "The transaction was lost at " + Words.rows(batch.get(0).number(), last), failure);
        }
    }

    /** Inside a transaction that is not the run's own, a lock timeout that left it intact concerns only its row. */
    private boolean isRace(Failure failure, Fence.Ending ending) {
        return fault(failure) == Transactions.Fault.OF_TIMING
                && !(isNested() && !ending.isEnded() && !failure.sqlState().startsWith("40"));
    }

    private boolean mayRetry(Input row, Failure failure) {
        return parts.errors().action(failure) == OnError.Action.RETRY
                && failure.undone()
                && isolatesRows()
                && tries.mayRetry(row.number());
    }

    /** Whether a failing call is undone alone. Otherwise it takes the transaction with it. */
    private boolean isolatesRows() {
        return outlivesFailure() || policy.onError().retries();
    }

    /** The row comes next, alone. It pauses then, when the rows before it are committed or undone. */
    private void retry(Input row, Failure failure) throws SQLException {

        parts.observer()
                .note("Trying row " + row.number() + " again (" + tries.retry(row.number()) + ") after: "
                        + failure.describe());
        feed.giveBack(List.of(row));
        pacer.isolate(row);

        if (unit.isEmpty()) {
            parts.transaction().rollback();
        }
    }

    private void rowFailed(Input row, Failure failure) throws Halt, SQLException {
        if (parts.stop().isRequested() && failure.undone()) {
            throw Halt.stop();
        }
        if (row.fault() == null && fault(failure) == Transactions.Fault.NEEDS_AUTO_COMMIT && !autoCommit) {
            if (parts.needsRollback() == null && policy.mayRepeat()) {
                slowTo(Pace.AUTO_COMMIT, row, "tried to end the transaction", List.of(row));
                return;
            }
            unit.release();
            if (unit.isEmpty() || !policy.commit().keepsEarlierRows()) {
                throw unkeepable(row.number(), "tried to end the transaction");
            }
            feed.giveBack(List.of(row));
            return;
        }
        OnError.Action action = parts.errors().action(failure);
        List<Input> streak = unit.streak(failure);
        boolean endsStreak = streak.size() + 1 >= ErrorRules.STREAK;
        boolean commitsFirst = policy.commit().keepsEarlierRows();
        if (row.fault() == null && mayRetry(row, failure)) {
            retry(row, failure);
            return;
        } else if (action != OnError.Action.STOP
                && !endsStreak
                && mayReject(row)
                && !parts.stop().isRequested()) {
            parts.reject(unit, row.fault() == null && failure.undone() ? row : row.failing(failure), failure);
            return;
        } else if (!endsStreak) {
            unit.release();
        }
        if (commitsFirst && !unit.isEmpty()) {
            // The rows before it are committed first, and that may yet show one of them to fail.
            feed.giveBack(List.of(row.failing(failure)));
        } else if (endsStreak) {
            throw Halt.ofStreak(streak.get(0).number(), row.number(), failure);
        } else if (action == OnError.Action.STOP) {
            throw Halt.ofJob(row.number(), failure);
        } else {
            String bound = parts.hasRejects() ? ", and --max-rejects " + policy.maxRejects() + " allows no more" : "";
            throw Halt.at(row.number(), "row " + row.number() + " failed" + (mayReject(row) ? "" : bound), failure);
        }
    }

    /** A deadlock, a lock timeout or a serialization failure. */
    private void lostRace(Input row, Failure failure, Fence.Ending ending, boolean alone) throws Halt, SQLException {
        if (!alone && policy.commit().keepsEarlierRows() && !isNested()) {
            // The row may have lost for the locks of those before it, so this try does not count.
            feed.giveBack(List.of(row));
            pacer.isolate(row);
            if (ending != Fence.Ending.INTACT || unit.isEmpty()) {
                undo();
            }
        } else if (mayReplay(failure)) {
            feed.giveBack(List.of(row));
            pacer.isolate(row);
            replay(failure);
        } else if (!isNested() && outlivesFailure() && (unit.isEmpty() || policy.mayRepeat())) {
            // The server may have undone the earlier rows too.
            feed.giveBack(List.of(row.failing(failure)));
            undo();
        } else {
            throw Halt.at(row.number(), failure);
        }
    }

    /** The last row's call committed, or wrote what cannot be undone. */
    private void keptWork(Input row, @Nullable Failure failure, Fence.Ending ending, boolean alone)
            throws Halt, SQLException {
        boolean committed = ending == Fence.Ending.COMMITTED;
        String deed =
                ending == Fence.Ending.IRREVERSIBLE ? "wrote a table that cannot roll back" : "ended the transaction";
        if (ending == Fence.Ending.UNKNOWN && !alone) {
            throw unkeepable(row.number(), deed).unknown(unit.isEmpty() ? row.number() : unit.firstRow(), row.number());
        }
        // A checkpoint must record work that is there for good, or the next run would do it again.
        boolean recordable = committed
                || (ending == Fence.Ending.IRREVERSIBLE && policy.commit().keepsEarlierRows());
        if (parts.needsRollback() != null && (!recordable || isNested())) {
            throw unkeepable(row.number(), deed).unknown(isNested() ? 1 : firstOpenRow(row), row.number());
        }
        if (failure != null && (committed || alone)) {
            parts.transaction().rollback();
        }
        unit.irrevocable = true;
        if (parts.needsRollback() != null) {
            commit();
            throw failure == null ? unkeepable(row.number(), deed) : Halt.at(row.number(), failure.notUndone());
        }
        if (pacer.pace() == Pace.BATCHED) {
            slowTo(Pace.SINGLY, row, deed, List.of());
        }
        if (failure != null) {
            if (!unit.isEmpty()) {
                commit();
            }
            rowFailed(row, failure.notUndone());
            unit.irrevocable = true;
        }
    }

    /** The last row's call rolled back the work of the rows before it. */
    private void rolledBackInside(Input row, boolean failed) throws Halt, SQLException {
        if (parts.needsRollback() != null) {
            throw unkeepable(row.number(), "rolled the transaction back");
        }
        slowTo(Pace.SINGLY, row, "rolled the transaction back", failed ? List.of(row) : List.of());
        undo();
    }

    /** @return false if the database refused, and the rows were given back */
    private boolean commit() throws Halt, SQLException {
        Failure failure = committer.commit(unit, autoCommit && unit.irrevocable);
        if (failure == null) {
            tries.committed();
            return true;
        }
        Halt halt = Halt.of(
                unit.isEmpty() ? "The last commit failed" : "The commit of " + unit.range() + " failed", failure);
        boolean race = fault(failure) == Transactions.Fault.OF_TIMING;
        if (unit.irrevocable && !unit.isEmpty()) {
            throw halt.unknown(unit.firstRow(), unit.lastRow());
        } else if (race && unit.calls() > 1 && policy.commit().keepsEarlierRows() && !isNested()) {
            pacer.contention.deadlocked((int) unit.rows(), 0, System.nanoTime());
            pacer.setBack(unit.lastRow());
            undo();
        } else if (race && mayReplay(failure)) {
            replay(failure);
        } else if (unit.calls() == 1 && unit.rejectedCalls() == 0) {
            feed.giveBack(unit.surrender().map(row -> row.fault() == null ? row.failing(failure) : row));
        } else if (unit.calls() <= 1 || !policy.mayRepeat()) {
            throw halt;
        } else if (policy.commit().keepsEarlierRows()) {
            pacer.setBack(unit.lastRow());
            undo();
        } else if (!race && checkThrough < unit.lastRow()) {
            checkThrough = unit.lastRow();
            undo();
        } else {
            throw halt;
        }
        return false;
    }

    private void replay(Failure failure) throws Halt, SQLException {
        parts.observer()
                .note("Replaying the transaction ("
                        + tries.replay(policy.commit().keepsEarlierRows()) + ") after: " + failure.describe());
        undo();
    }

    private void undo() throws Halt, SQLException {
        undo(null);
    }

    /**
     * Every replay begins here, with a rollback that the server has found complete.
     *
     * @param reached the last row that was called, if the unit does not hold it
     */
    private void undo(@Nullable Input reached) throws Halt, SQLException {
        if (!parts.transaction().rollback() && (reached != null || !unit.isEmpty())) {
            long last = reached == null ? unit.lastRow() : reached.number();
            throw unkeepable(last, "wrote a table that cannot roll back")
                    .unknown(unit.isEmpty() ? last : unit.firstRow(), last);
        }
        feed.giveBack(unit.surrender());
    }

    private void slowTo(Pace pace, Input row, String deed, List<Input> again) {
        if (pace == Pace.AUTO_COMMIT
                && (parts.step().variesByRow() || !parts.step().batching().possible())) {
            pacer.giveAutoCommit(row);
        } else if (pace == Pace.AUTO_COMMIT || pacer.pace() == Pace.BATCHED) {
            parts.observer()
                    .note("From row " + row.number() + " each call runs alone, because its routine " + deed + ".");
            pacer.slowTo(pace);
        }
        feed.giveBack(again);
    }

    private Halt unkeepable(long row, String deed) {
        String option = requireNonNullElse(
                parts.needsRollback(),
                policy.mayRepeat() ? "a batch that must be undone" : "a run that may repeat no call");
        return Halt.unkeepable(
                row,
                "the step " + deed + ", which " + option
                        + " cannot allow; it works with --commit auto or 1, without --dry-run and --checkpoint");
    }

    private long firstOpenRow(Input last) {
        return unit.isEmpty() ? last.number() : unit.firstRow();
    }

    private boolean mayReplay(Failure failure) {
        return tries.mayReplay() && !isNested() && parts.errors().action(failure) == OnError.Action.RETRY;
    }

    private boolean isNested() {
        return parts.transaction().isNested();
    }

    /** Whether the earlier rows of a transaction may be committed after one of its rows has failed. */
    private boolean outlivesFailure() {
        return policy.commit().keepsEarlierRows() || parts.hasRejects();
    }

    private boolean mayReject(Input row) {
        return rejectsLeft() > 0 && parts.quota().claim(row);
    }

    private long rejectsLeft() {
        long most = parts.hasRejects() ? requireNonNullElse(policy.maxRejects(), Long.MAX_VALUE) : 0;
        return Math.max(0, most - parts.tally().allRejected() - unit.allRejects());
    }

    private Transactions.Fault fault(Failure failure) {
        return failure.sqlState().equals(Failure.INVALID_ENDING) && failure.vendorCode() == 0
                ? Transactions.Fault.NEEDS_AUTO_COMMIT
                : parts.rules().fault(failure);
    }
}
