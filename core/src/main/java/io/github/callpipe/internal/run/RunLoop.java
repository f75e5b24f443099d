package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.step.Input;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Takes rows through the step with the outcome of one call after another.
 *
 * <p>There is one remedy for all trouble: undo the work, give its rows back to the feed, and go on in a more careful
 * way. A row whose failure is known goes back carrying that failure, and is not called again.
 */
final class RunLoop {

    private final Parts parts;
    private final Policy policy;
    private final Feed feed;
    private final Unit unit;
    private final Pacer pacer;
    private final Sender sender;
    private final Committer committer;
    private final Batcher batcher;
    private int replays;

    /** Whether the last batch ran outside a transaction. */
    private boolean autoCommit;

    /** Up to this row, each batch is followed by the checks of a commit, to find the row that made one fail. */
    private long checkThrough;

    RunLoop(Parts parts, Feed feed, Unit unit, Committer committer) {
        this.parts = parts;
        this.policy = parts.policy();
        this.feed = feed;
        this.unit = unit;
        this.pacer = new Pacer(policy, parts.pace(), parts.step().signs().has(Sign.READS_ONLY));
        this.batcher = new Batcher(parts, pacer, feed);
        this.sender = new Sender(parts, unit);
        this.committer = committer;
    }

    /** After a {@link Halt}, the open transaction is still to be rolled back. */
    void run() throws Halt, IOException, SQLException {
        while (true) {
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
                // The end gets a transaction of its own, after the last rows' hooks.
                boolean end = unit.isEmpty();
                unit.last = end;
                if (commit() && end) {
                    return;
                }
            } else {
                advance(batcher.from(next, unit.rows()));
                if (!unit.isEmpty() && unit.rows() >= policy.commit().rows()) {
                    commit();
                }
                parts.observer().progress(parts.tally().rowsRead + unit.rows(), feed.progress());
            }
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
        Allowance allowance = new Allowance(parts.quota().inBatch(rejectsLeft()), pacer.millis(), outlivesFailure());
        long start = System.nanoTime();
        Attempt attempt = sender.send(next, allowance, batch.get(0).number() <= checkThrough);
        Failure failure = attempt.failure();
        int taken = attempt.handled() + (failure != null && attempt.ofNextRow() ? 1 : 0);
        feed.giveBack(batch.subList(taken, batch.size()));
        if (taken == 0) {
            batchFailed(batch, requireNonNull(failure), attempt.ending());
            return;
        }
        pacer.went(batch.size(), taken, System.nanoTime() - start);
        Input last = batch.get(taken - 1);
        if (attempt.ending().mayKeepWork()) {
            keptWork(last, failure, attempt.ending(), alone);
        } else if (failure != null && last.fault() == null && fault(failure) == Transactions.Fault.OF_TIMING) {
            lostRace(last, failure);
        } else if (failure != null && attempt.ending() == Fence.Ending.SPOILED && outlivesFailure()) {
            feed.giveBack(List.of(last.failing(failure)));
            undo();
        } else if (attempt.ending() == Fence.Ending.ROLLED_BACK && (!alone || parts.needsRollback() != null)) {
            rolledBackInside(last, failure != null);
        } else if (failure != null) {
            if (attempt.ending() == Fence.Ending.ROLLED_BACK) {
                parts.transaction().rollback();
            }
            rowFailed(last, failure);
        } else {
            unit.irrevocable = autoCommit;
        }
    }

    /** No row is known to be at fault, so the rows go again, singly. */
    private void batchFailed(List<Input> batch, Failure failure, Fence.Ending ending) throws Halt, SQLException {
        long last = batch.get(batch.size() - 1).number();
        if (ending.mayKeepWork()) {
            long first = unit.isEmpty() ? batch.get(0).number() : unit.firstRow();
            throw Halt.of("A batch failed after it had kept work", failure).unknown(first, last);
        }
        if (fault(failure) == Transactions.Fault.OF_TIMING && mayReplay()) {
            replay(failure, last);
            return;
        }
        if (ending != Fence.Ending.INTACT) {
            if (ending == Fence.Ending.ROLLED_BACK && parts.transaction().isNested()) {
                throw Halt.of("The server rolled back the whole transaction", failure);
            }
            undo();
        }
        pacer.setBack(last);
    }

    private void rowFailed(Input row, Failure failure) throws Halt, SQLException {
        if (parts.stop().isRequested() && failure.undone()) {
            throw Halt.stop();
        }
        if (row.fault() == null && fault(failure) == Transactions.Fault.NEEDS_AUTO_COMMIT && !autoCommit) {
            if (parts.needsRollback() != null || !policy.mayRepeat()) {
                throw unkeepable(row, "tried to end the transaction");
            }
            slowTo(Pace.AUTO_COMMIT, row, "tried to end the transaction", List.of(row));
        } else if (mayReject(row) && !parts.stop().isRequested()) {
            unit.reject(row.fault() == null && failure.undone() ? row : row.failing(failure), failure);
        } else if (policy.commit().keepsEarlierRows() && !unit.isEmpty()) {
            // The rows before it are committed first, and that may yet show one of them to fail.
            feed.giveBack(List.of(row.failing(failure)));
        } else {
            String bound = parts.hasRejects() ? ", and --max-rejects " + policy.maxRejects() + " allows no more" : "";
            throw Halt.at(row.number(), "row " + row.number() + " failed" + (mayReject(row) ? "" : bound), failure);
        }
    }

    /** A deadlock or a serialization failure. */
    private void lostRace(Input row, Failure failure) throws Halt, SQLException {
        if (mayReplay()) {
            feed.giveBack(List.of(row));
            replay(failure, row.number());
        } else if (!parts.transaction().isNested() && outlivesFailure() && (unit.isEmpty() || policy.mayRepeat())) {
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
            throw unkeepable(row, deed).unknown(unit.isEmpty() ? row.number() : unit.firstRow(), row.number());
        }
        // A checkpoint must record work that is there for good, or the next run would do it again.
        boolean recordable = committed
                || (ending == Fence.Ending.IRREVERSIBLE && policy.commit().keepsEarlierRows());
        if (parts.needsRollback() != null && (!recordable || parts.transaction().isNested())) {
            throw unkeepable(row, deed).unknown(parts.transaction().isNested() ? 1 : firstOpenRow(row), row.number());
        }
        if (failure != null && (committed || alone)) {
            parts.transaction().rollback();
        }
        unit.irrevocable = true;
        if (parts.needsRollback() != null) {
            commit();
            throw failure == null ? unkeepable(row, deed) : Halt.at(row.number(), failure.notUndone());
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
            throw unkeepable(row, "rolled the transaction back");
        }
        slowTo(Pace.SINGLY, row, "rolled the transaction back", failed ? List.of(row) : List.of());
        undo();
    }

    /** @return false if the database refused, and the rows were given back */
    private boolean commit() throws Halt, SQLException {
        Failure failure = committer.commit(unit, autoCommit && unit.irrevocable);
        if (failure == null) {
            replays = 0;
            return true;
        }
        Halt halt = Halt.of(
                unit.isEmpty() ? "The last commit failed" : "The commit of " + unit.range() + " failed", failure);
        boolean race = fault(failure) == Transactions.Fault.OF_TIMING;
        if (unit.irrevocable && !unit.isEmpty()) {
            throw halt.unknown(unit.firstRow(), unit.lastRow());
        } else if (race && mayReplay()) {
            replay(failure, unit.lastRow());
        } else if (unit.rows() == 1 && unit.rejects.size() == 0) {
            feed.giveBack(unit.surrender().map(row -> row.failing(failure)));
        } else if (unit.rows() <= 1 || !policy.mayRepeat()) {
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

    private void replay(Failure failure, long lastRow) throws SQLException {
        replays++;
        if (policy.lanes() > 1) {
            // The other party may be a batch of this run's own, and single calls hold too few locks to meet it again.
            pacer.setBack(lastRow);
        }
        parts.observer()
                .note("Replaying the transaction (" + replays + " of " + policy.retries() + ") after: "
                        + failure.describe());
        undo();
        // Without a pause, the same two transactions would meet again.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(replays, 10) * 20L));
    }

    private void undo() throws SQLException {
        parts.transaction().rollback();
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

    private Halt unkeepable(Input row, String deed) {
        String option = requireNonNullElse(parts.needsRollback(), "a run that may repeat no call");
        return Halt.unkeepable(
                row.number(),
                "the step " + deed + ", which " + option
                        + " cannot allow; it works with --commit auto or 1, without --dry-run and --checkpoint");
    }

    private long firstOpenRow(Input last) {
        return unit.isEmpty() ? last.number() : unit.firstRow();
    }

    private boolean mayReplay() {
        return replays < policy.retries() && !parts.transaction().isNested();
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
        return Math.max(0, most - parts.tally().allRejected() - unit.rejects.size());
    }

    private Transactions.Fault fault(Failure failure) {
        return failure.sqlState().equals(Failure.INVALID_ENDING) && failure.vendorCode() == 0
                ? Transactions.Fault.NEEDS_AUTO_COMMIT
                : parts.rules().fault(failure);
    }
}
