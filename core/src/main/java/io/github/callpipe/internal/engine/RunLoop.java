package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.policy.BatchOutcome;
import io.github.callpipe.internal.policy.BatchSizer;
import io.github.callpipe.internal.policy.Fact;
import io.github.callpipe.internal.policy.Recovery;
import io.github.callpipe.internal.policy.RetryCounter;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs rows through a program, with the same outcome as if the calls were made one after another. The loop sends a
 * batch, asks {@link Recovery} what to do next, and does that.
 *
 * <p>Every problem is handled the same way: roll back the work, return its rows to the head of the queue, and continue
 * more carefully. A row whose failure is already known is requeued with that failure, and is not called again.
 */
final class RunLoop {
    /** While the run waits, an empty commit is made at this interval if a participant needs it. */
    private static final Duration PULSE = Duration.ofMillis(200);

    private static final int RESTORED_AT_ONCE = 1000;

    private final Worker worker;
    private final RunPlan plan;
    private final RunRules rules;
    private final Transaction transaction;
    private final RowQueue queue;
    private final UnitOfWork unit;
    private final Recovery recovery;
    private final BatchSizer sizer;
    private final BatchBuilder batches;
    private final BatchSender sender;
    private final Committer committer;
    private final RetryCounter tries;

    /** See {@link Fact#PROBED}. */
    private boolean probed;

    private boolean committed;

    /** Holds the number of the row whose start is recorded because its call may commit work by itself. */
    private long started;

    private long commitNanos;

    /** Is true if the last batch ran outside a transaction. */
    private boolean autoCommit;

    /**
     * Up to this row number, deferred constraints are checked after each row, to find the row that made a commit fail.
     */
    private long checkThrough;

    RunLoop(Worker worker, RunPlan plan, RowQueue queue, UnitOfWork unit, Committer committer) {
        this.worker = worker;
        this.plan = plan;
        this.rules = plan.rules();
        this.transaction = worker.transaction();
        this.queue = queue;
        this.unit = unit;
        this.recovery = new Recovery(rules);
        this.sizer = new BatchSizer(rules.policy(), plan.mode());
        this.batches = new BatchBuilder(worker, plan, sizer, queue);
        this.sender = new BatchSender(worker, plan, sizer, unit, committer);
        this.committer = committer;
        this.tries = new RetryCounter(rules.policy().retries());
    }

    /** Runs all rows. After an {@link EarlyEnd}, the caller must still roll back the open transaction. */
    void run() throws EarlyEnd, IOException, SQLException {
        while (true) {
            worker.pause(tries.takePause());
            while (committer.needsPulse() && unit.isEmpty() && !queue.awaitNext(PULSE)) {
                commit();
            }
            Input next = queue.next();
            if (worker.stop().isRequested()) {
                throw EarlyEnd.stop();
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
    private void sendOrWait(Input next) throws EarlyEnd, SQLException {
        if (isPaused()) {
            idle(List.of(next), Throttle.GLANCE);
            return;
        }
        if (plan.known().of(next) != null) {
            restoreFrom(next);
            endTransactionIfDue();
            return;
        }
        Batch batch = batches.from(next, unit);
        Duration wait = plan.throttle().admit(batch.rows().size());
        if (!wait.isZero()) {
            idle(batch.rows(), wait);
            return;
        }
        send(batch);
        endTransactionIfDue();
        worker.listener().progress(worker.totals().rowsRead + unit.rows(), queue.progress());
    }

    /**
     * Adds this row, and the following rows whose outcomes are in the journal, to the unit of work without calling
     * them.
     */
    private void restoreFrom(Input first) throws EarlyEnd, SQLException {
        if (unit.holdsRows() && rules.keepsEarlierRows()) {
            unit.release();
            if (!commitBefore(List.of(first))) {
                return;
            }
        }
        List<Input> rows = queue.batchFrom(first, RESTORED_AT_ONCE, Long.MAX_VALUE);
        List<Input> known =
                rows.stream().takeWhile(row -> plan.known().of(row) != null).toList();
        queue.giveBack(rows.subList(known.size(), rows.size()));
        known.forEach(row -> unit.restore(row, requireNonNull(plan.known().of(row)), null));
        if (rules.keepsEarlierRows()) {
            unit.wasCommittedByServer(Long.MAX_VALUE);
        }
    }

    /**
     * A run pauses only between transactions. Until the first commit, the transaction may hold the work of the input
     * query and of the before-loop hook.
     */
    private boolean isPaused() throws EarlyEnd {
        try {
            return unit.isEmpty()
                    && unit.taken() == 0
                    && (rules.keepsEarlierRows() || committed)
                    && plan.throttle().isPaused(worker);
        } catch (SQLException e) {
            throw EarlyEnd.of(Text.of("The query of ", Setting.PAUSE_WHILE, " failed"), worker.failure(e));
        } catch (CallpipeException e) {
            throw EarlyEnd.of(CallpipeException.Code.BAD_VALUE, e.message(), e);
        }
    }

    private void idle(List<Input> rows, Duration time) throws EarlyEnd, SQLException {
        queue.giveBack(rows);
        worker.pause(time.compareTo(PULSE) < 0 ? time : PULSE);
        if (committer.needsPulse() && unit.isEmpty()) {
            commit();
        }
    }

    private void endTransactionIfDue() throws EarlyEnd, SQLException {
        boolean due = rules.keepsEarlierRows()
                || unit.taken() >= rules.policy().commit().rows();
        if (due && !unit.isEmpty()) {
            commit();
        } else if (due && unit.taken() > 0) {
            transaction.rollback();
            unit.close();
        }
    }

    /**
     * Commits the last rows. The next call makes the final commit, which must follow the hooks of those rows, and
     * returns true.
     */
    private boolean finish() throws EarlyEnd, SQLException {
        if (queue.lacksRequiredRows()) {
            throw EarlyEnd.emptyInput();
        }
        unit.release();
        boolean end = unit.isEmpty();
        unit.last = end;
        return commit() && end;
    }

    private void send(Batch batch) throws EarlyEnd, SQLException {
        List<Input> rows = batch.rows();
        autoCommit = batch.mode().forOneRow(rules) == RunMode.AUTO_COMMIT;
        boolean alone = unit.isEmpty() && rows.size() == 1;
        if (batch.mode() != RunMode.SHARED && batch.mode() != RunMode.UNTIL_WRITE) {
            // Work that may be impossible to roll back must wait until the earlier output is known to be written.
            committer.catchUp();
        }
        boolean recordsStart =
                alone && batch.mayKeepWork() && batch.first().fault() == null && recordStart(batch.first());
        long start = worker.clock().nanoTime();
        long rejects = unit.allRejects();
        BatchOutcome outcome = sender.send(batch, batch.first().number() <= checkThrough);
        long nanos = worker.clock().nanoTime() - start;
        if (recordsStart) {
            settleStart(batch.first(), outcome);
        }
        queue.giveBack(rows.subList(outcome.reached(), rows.size()));
        if (outcome.reached() > 0) {
            plan.throttle().refund(rows.size() - outcome.reached());
            sizer.went(
                    rows.size(),
                    outcome.reached(),
                    outcome.rowFailed() || unit.allRejects() > rejects,
                    nanos + commitNanos);
        }
        // These are the rows that the outcome covers. If the last of them failed, that row is neither in the unit nor
        // in the queue.
        List<Input> sent = outcome.reached() == 0 ? rows : rows.subList(0, outcome.reached());
        if (!batch.mode().separatesRows() || outcome.reached() == 0) {
            decide(outcome, sent, alone, nanos);
        } else if (outcome.rowFailed()) {
            decideAsIfAlone(batch, outcome, sent.get(sent.size() - 1));
        }
        unit.irrevocable |= recordsStart && outcome.failure() == null;
    }

    /**
     * Records that the row's call is about to start.
     *
     * @return false if the run has no journal in which to record the start
     */
    private boolean recordStart(Input row) throws EarlyEnd {
        if (!committer.keepsRecord() || !rules.choosesTransactions()) {
            return false;
        } else if (started != row.number()) {
            committer.recordStart(row);
            started = row.number();
        }
        return true;
    }

    private void settleStart(Input row, BatchOutcome outcome) throws EarlyEnd {
        if (outcome.failure() != null && !outcome.ending().mayKeepWork()) {
            committer.retractStart(row);
            started = 0;
        } else {
            unit.wasStarted();
        }
    }

    /**
     * The row had its own transaction, so once the earlier rows are delivered, its failure is handled as if the row had
     * been sent alone.
     */
    private void decideAsIfAlone(Batch batch, BatchOutcome outcome, Input row) throws EarlyEnd, SQLException {
        Failure failure = requireNonNull(outcome.failure());
        if (!unit.isEmpty() && !commitBefore(List.of(row))) {
            return;
        } else if (failure.undone() || row.fault() != null) {
            decide(
                    new BatchOutcome(0, failure, true, outcome.ending(), null, outcome.causedByBatch()),
                    List.of(row),
                    true,
                    0);
        } else {
            started = batch.mode() == RunMode.ROUTINE_COMMITS ? row.number() : started;
            judge(row, failure);
            unit.irrevocable = true;
        }
    }

    private void decide(BatchOutcome outcome, List<Input> sent, boolean alone, long nanos)
            throws EarlyEnd, SQLException {
        Set<Fact> facts = facts(sent.get(sent.size() - 1), outcome.failure());
        note(facts, Fact.ALONE, alone);
        note(facts, Fact.CAUSED_BY_BATCH, outcome.causedByBatch());
        act(recovery.afterBatch(outcome, facts), outcome, sent, alone, nanos);
    }

    private void act(Recovery.AfterBatch decision, BatchOutcome outcome, List<Input> sent, boolean alone, long nanos)
            throws EarlyEnd, SQLException {
        Input last = sent.get(sent.size() - 1);
        List<Input> failed = outcome.rowFailed() ? List.of(last) : List.of();
        TransactionGuard.Ending ending = outcome.ending();
        if (ending == TransactionGuard.Ending.ABORTED && rules.policy().dryRun() && committed) {
            worker.note(
                    "The failure of ",
                    Text.row(last.number()),
                    " rolled the whole dry run back, so later rows do not see the work of earlier ones.");
        }
        switch (decision) {
            case KEEP -> unit.irrevocable = autoCommit;
            case JUDGE_ROW -> {
                if (ending.isEnded()) {
                    transaction.rollback();
                }
                judge(last, requireNonNull(outcome.failure()));
            }
            case RESEND, UNDO_AND_RESEND -> {
                if (decision == Recovery.AfterBatch.UNDO_AND_RESEND) {
                    undoThrough(last);
                }
                sizer.wasUndone(sent.stream().map(Input::number).toList(), outcome.doubt());
            }
            case UNDO_AND_SHRINK -> {
                shrink(sent.size(), nanos);
                queue.giveBack(failed);
                undo();
                if (rules.policy().batch() != null) {
                    sizer.goSinglyThrough(last.number());
                }
            }
            case SEND_ROW_ALONE, UNDO_AND_SEND_ROW_ALONE -> {
                shrink(sent.size(), nanos);
                requeueAsOwnBatch(last);
                if (decision == Recovery.AfterBatch.UNDO_AND_SEND_ROW_ALONE) {
                    undo();
                }
            }
            case RETRY_ROW_ALONE -> {
                requeueAsOwnBatch(last);
                if (unit.isEmpty()) {
                    transaction.rollback();
                }
            }
            case REPLAY -> {
                if (!alone) {
                    shrink(sent.size(), nanos);
                }
                failed.forEach(this::requeueAsOwnBatch);
                replay(outcome.trouble());
            }
            case UNDO_AND_FAIL_ROW -> {
                queue.giveBack(List.of(last.failing(requireNonNull(outcome.failure()))));
                undoThrough(ending == TransactionGuard.Ending.SPOILED ? last : null);
            }
            case UNDO_AND_RETRY_ROW -> {
                retry(last, outcome.trouble());
                undoThrough(last);
            }
            case UNDO_TO_PROBE -> {
                probed = true;
                queue.giveBack(failed);
                undoThrough(last);
            }
            case UNDO_AND_GO_SINGLY -> {
                slowTo(RunMode.SINGLY, last, deed(ending));
                queue.giveBack(failed);
                undo();
            }
            case KEEP_FOR_GOOD -> keepForGood(last, outcome, alone);
            case COMMIT_AND_END -> {
                markKept(outcome, alone);
                commit();
                throw outcome.failure() == null
                        ? cannotUndo(last, deed(ending))
                        : EarlyEnd.at(last, outcome.failure().notUndone());
            }
            case END_IN_DOUBT -> {
                EarlyEnd end = outcome.reached() == 0
                        ? EarlyEnd.of("A batch failed after it had kept work", outcome.trouble())
                        : cannotUndo(last, deed(ending));
                throw end.unknown(rules.isNested() ? 1 : unit.firstRowOr(sent.get(0)), last.last());
            }
            case END_ROLLED_BACK -> throw cannotUndo(last, deed(ending));
            case END_LOST ->
                throw EarlyEnd.of(
                        Text.of(
                                "The transaction was lost at ",
                                Text.rows(sent.get(0).number(), last.last())),
                        outcome.trouble());
            case END_AT_ROW -> throw EarlyEnd.at(last, requireNonNull(outcome.failure()));
        }
    }

    /** Decides what happens to a failed row, which at this point is neither in the unit nor in the queue. */
    private void judge(Input row, Failure failure) throws EarlyEnd, SQLException {
        if (!failure.undone() && row.fault() == null && unit.isEmpty()) {
            recordStart(row);
        }
        Set<Fact> facts = facts(row, failure);
        Recovery.AfterFailure decision = recovery.afterFailure(failure, facts);
        if (decision == Recovery.AfterFailure.REJECT && !plan.rejectLimit().claim(row)) {
            facts.remove(Fact.REJECTS_LEFT);
            decision = recovery.afterFailure(failure, facts);
        }
        switch (decision) {
            case REJECT -> unit.setAside(row.fault() == null && failure.undone() ? row : row.failing(failure), failure);
            case RETRY -> retry(row, failure);
            case USE_AUTO_COMMIT -> {
                if (unit.isEmpty()) {
                    transaction.rollback();
                }
                slowTo(RunMode.AUTO_COMMIT, row, deed(failure));
                queue.giveBack(List.of(row));
            }
            case COMMIT_EARLIER_ROWS -> {
                if (!facts.contains(Fact.ENDS_STREAK)) {
                    unit.release();
                }
                queue.giveBack(List.of(recovery.triedToEndTransaction(failure, facts) ? row : row.failing(failure)));
            }
            case END_STOPPED -> throw EarlyEnd.stop();
            case END_CANNOT_UNDO -> throw cannotUndo(row, deed(failure));
            case END_STREAK ->
                throw EarlyEnd.ofStreak(unit.streak(failure).get(0).number(), row.last(), failure);
            case END_OF_JOB -> throw EarlyEnd.ofJob(row, failure);
            case END_AT_ROW ->
                throw EarlyEnd.at(
                        row,
                        failure,
                        facts.contains(Fact.REJECTS_LEFT)
                                ? null
                                : rules.policy().maxRejects());
        }
    }

    private boolean commit() throws EarlyEnd, SQLException {
        return commitBefore(List.of());
    }

    /**
     * Commits the unit of work.
     *
     * @param following the rows after the unit's rows that have already been taken from the queue
     * @return false if the database refused the commit, in which case all the rows are back in the queue
     */
    private boolean commitBefore(List<Input> following) throws EarlyEnd, SQLException {
        long start = worker.clock().nanoTime();
        Failure failure = committer.commit(unit, autoCommit && unit.irrevocable);
        commitNanos = rules.keepsEarlierRows() ? worker.clock().nanoTime() - start : 0;
        if (failure == null) {
            tries.committed();
            committed = true;
            queue.committed();
            return true;
        }
        queue.giveBack(following);
        EarlyEnd end = EarlyEnd.of(
                unit.isEmpty() ? "The last commit failed" : Text.of("The commit of ", unit.range(), " failed"),
                failure);
        switch (recovery.afterRefusedCommit(failure, unit.calls(), unit.rejectedCalls(), facts())) {
            case GO_SINGLY_AND_SHRINK -> {
                shrink((int) unit.entries(), 0);
                sizer.goSinglyThrough(unit.lastRow());
                undo();
            }
            case REPLAY -> replay(failure);
            case FAIL_ROW ->
                queue.replay(unit.surrender().map(row -> row.fault() == null ? row.failing(failure) : row));
            case GO_SINGLY -> {
                sizer.goSinglyThrough(unit.lastRow());
                undo();
            }
            case REPLAY_WITH_CHECKS -> {
                checkThrough = unit.lastRow();
                undo();
            }
            case END_IN_DOUBT -> throw end.unknown(unit.firstRow(), unit.lastRow());
            case END -> throw end;
        }
        return false;
    }

    private Set<Fact> facts() {
        Set<Fact> facts = EnumSet.noneOf(Fact.class);
        note(facts, Fact.AUTO_COMMIT, autoCommit);
        note(facts, Fact.EARLIER_ROWS, !unit.isEmpty());
        note(facts, Fact.HELD_ROWS, unit.holdsRows());
        note(facts, Fact.IRREVOCABLE, unit.irrevocable);
        note(facts, Fact.TRANSACTION_TRIES_LEFT, tries.mayReplay());

        note(facts, Fact.PROBED, probed);
        note(facts, Fact.CHECKED, checkThrough >= unit.lastRow());
        note(facts, Fact.STOP_REQUESTED, worker.stop().isRequested());
        return facts;
    }

    private Set<Fact> facts(Input row, @Nullable Failure failure) {
        Set<Fact> facts = facts();
        note(
                facts,
                Fact.REJECTS_LEFT,
                plan.rejectLimit().hasRoom(worker.totals().allRejected() + unit.allRejects(), row));
        note(facts, Fact.FAILURE_KNOWN, row.fault() != null);
        note(facts, Fact.ROW_TRIES_LEFT, tries.mayRetry(row.number()));
        note(facts, Fact.ENDS_STREAK, failure != null && unit.endsStreak(failure));
        return facts;
    }

    private static void note(Set<Fact> facts, Fact fact, boolean holds) {
        if (holds) {
            facts.add(fact);
        }
    }

    private void keepForGood(Input row, BatchOutcome outcome, boolean alone) throws EarlyEnd, SQLException {
        markKept(outcome, alone);
        slowTo(RunMode.SINGLY, row, deed(outcome.ending()));
        if (outcome.failure() != null) {
            if (!unit.isEmpty()) {
                commit();
            }
            judge(row, outcome.failure().notUndone());
            unit.irrevocable = true;
        }
    }

    /** Marks the unit as irrevocable, and rolls back whatever a failed call did after its own commit. */
    private void markKept(BatchOutcome outcome, boolean alone) throws SQLException {
        if (outcome.failure() != null && (alone || outcome.ending() == TransactionGuard.Ending.COMMITTED)) {
            transaction.rollback();
        }
        unit.irrevocable = true;
    }

    /**
     * The backoff pause comes just before the row's next attempt, when the earlier rows have been committed or rolled
     * back.
     */
    private void retry(Input row, Failure failure) throws SQLException {
        worker.note(
                "Trying ",
                Text.row(row.number()),
                " again (" + tries.retry(row.number()) + ") after: " + failure.describe());
        requeueAsOwnBatch(row);
        if (unit.isEmpty()) {
            transaction.rollback();
        }
    }

    private void replay(Failure failure) throws EarlyEnd, SQLException {
        worker.note("Replaying the transaction (" + tries.replay(rules.keepsEarlierRows()) + ") after: "
                + failure.describe());
        undo();
    }

    private void requeueAsOwnBatch(Input row) {
        queue.giveBack(List.of(row));
        sizer.isolate(row.number());
    }

    private void shrink(int calls, long nanos) {
        sizer.contention().deadlocked(calls, nanos, worker.clock().nanoTime());
    }

    private void undo() throws EarlyEnd, SQLException {
        undoThrough(null);
    }

    /**
     * Rolls back and returns the unit's rows to the queue. No row runs again unless the server reports the rollback as
     * complete.
     *
     * @param reached the last row that was called, if the unit does not hold that row
     */
    private void undoThrough(@Nullable Input reached) throws EarlyEnd, SQLException {
        if (!transaction.rollback() && (reached != null || !unit.isEmpty())) {
            long last = reached == null ? unit.lastRow() : reached.last();
            long blamed = reached == null ? last : reached.number();
            throw EarlyEnd.cannotUndo(blamed, deed(TransactionGuard.Ending.IRREVERSIBLE), rules)
                    .unknown(unit.isEmpty() ? blamed : unit.firstRow(), last);
        }
        queue.replay(unit.surrender());
    }

    private void slowTo(RunMode mode, Input row, String deed) {
        RowProgram program = plan.program();
        if (mode == RunMode.AUTO_COMMIT
                && sizer.mode().isBatched()
                && !program.variesByRow()
                && !program.hasParts()
                && RunMode.choose(rules, program.hints().with(Hint.COMMITS, deed), program.batching())
                                .mode()
                        == RunMode.ROUTINE_COMMITS) {
            sizer.switchTo(RunMode.ROUTINE_COMMITS);
        } else if (mode == RunMode.AUTO_COMMIT
                && (program.variesByRow()
                        || program.hasParts()
                        || (!program.batching().possible()
                                && rules.policy().commit().rows() != 1))) {
            sizer.giveAutoCommit(row.number());
        } else if (mode == RunMode.AUTO_COMMIT
                || (sizer.mode().isBatched() && sizer.mode() != RunMode.ROUTINE_COMMITS)) {
            worker.note("From ", Text.row(row.number()), " each call runs alone, because its routine " + deed + ".");
            sizer.switchTo(mode);
        }
    }

    private EarlyEnd cannotUndo(Input row, String deed) {
        return EarlyEnd.cannotUndo(row.number(), deed, rules);
    }

    private static String deed(Failure needsAutoCommit) {
        return needsAutoCommit.sqlState().equals(Failure.INVALID_ENDING)
                ? "tried to end the transaction"
                : "cannot run inside a transaction (" + needsAutoCommit.message() + ")";
    }

    private static String deed(TransactionGuard.Ending ending) {
        return switch (ending) {
            case IRREVERSIBLE -> "wrote a table that cannot roll back";
            case ROLLED_BACK -> "rolled the transaction back";
            default -> "ended the transaction";
        };
    }
}
