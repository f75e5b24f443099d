package io.github.callpipe.internal.engine;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.policy.BatchSizer;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the next batch from the queue. If each row has its own SQL, the batch ends before the first row that must be
 * sent alone.
 */
final class BatchBuilder {
    private final RunWorker runWorker;
    private final RunLoopConfig plan;
    private final BatchSizer sizer;
    private final RowQueue queue;

    /**
     * Limits the rows read for a batch of per-row scripts, based on how many fitted into the last batch, so that few
     * rows are read only to be returned to the queue.
     */
    private int lookaheadLimit = Integer.MAX_VALUE;

    /**
     * Caches the hints of the last row and the mode chosen for them, because the next row nearly always has the same
     * hints.
     */
    private @Nullable RoutineHints lastHints;

    private RunMode lastMode = RunMode.SINGLY;
    private boolean hasReportedObstacle;

    BatchBuilder(RunWorker runWorker, RunLoopConfig plan, BatchSizer sizer, RowQueue queue) {
        this.runWorker = runWorker;
        this.plan = plan;
        this.sizer = sizer;
        this.queue = queue;
    }

    Batch buildStartingAt(WorkRow first, UnitOfWork unit) throws RunAbortedException, SQLException {
        boolean varies = plan.program().variesByRow();
        RoutineHints routineHints = varies ? hints(first) : plan.program().hints();
        if (sizer.needsAutoCommit(first.number())) {
            return new Batch(List.of(first), RunMode.AUTO_COMMIT, routineHints);
        }
        RunMode mode = varies && sizer.mode() != RunMode.AUTO_COMMIT
                ? chooseModeForFirstRow(first, routineHints)
                : sizer.mode();
        int size = Math.min(
                plan.throttle().maxCallsPerBatch(),
                sizer.nextSize(
                        first.number(),
                        unit.rowsRunInTransaction(),
                        runWorker.clock().nanoTime()));
        SinkWriter output = plan.output();
        if (output != null && plan.rules().keepsEarlierRows()) {
            size = (int) Math.min(size, output.columnWait().maxCallsBeforeCommit(unit.output.size()));
        }
        // Deferred rejects must be recorded before any later row is committed.
        if (!mode.isBatched()
                || (mode.hasTransactionPerRow() && size > 1 && (unit.hasDeferredRejects() || !canServerLoopCommit()))) {
            size = 1;
        }
        long lastAllowed = Math.min(
                Math.min(
                        sizer.lastAllowedRow(first.number()),
                        plan.knownOutcomes().lastRowBeforeNextKnown(first)),
                first.group() == null
                        ? Long.MAX_VALUE
                        : sizer.lastRowBeforeCommit(first.number(), unit.rowsRunInTransaction()));
        List<WorkRow> rows = queue.takeBatch(first, Math.min(size, lookaheadLimit), lastAllowed);
        if (varies && mode.isBatched()) {
            int together = 1;
            while (together < rows.size() && canJoinBatch(rows.get(together), mode)) {
                together++;
            }
            lookaheadLimit = (int) Math.min(Integer.MAX_VALUE, 4L * together);
            queue.pushBack(rows.subList(together, rows.size()));
            rows = rows.subList(0, together);
        }
        return new Batch(rows, rows.size() == 1 ? mode.forOneRow(plan.rules()) : mode, routineHints);
    }

    private boolean canServerLoopCommit() throws SQLException {
        String obstacle = plan.rules().database().obstacleToCommitsInLoop(runWorker.link());
        if (obstacle != null && !hasReportedObstacle) {
            hasReportedObstacle = true;
            runWorker.note("Calls go one at a time, because " + obstacle + ".");
        }
        return obstacle == null;
    }

    private RunMode chooseModeForFirstRow(WorkRow first, RoutineHints routineHints) throws RunAbortedException {
        try {
            return chooseMode(routineHints);
        } catch (CallpipeException e) {
            throw RunAbortedException.cannotRollBack(first.number(), MessageText.of(e.message()));
        }
    }

    /** Returns whether the row can join a batch of the given mode. A row that only reads may join rows that write. */
    private boolean canJoinBatch(WorkRow row, RunMode ofBatch) throws RunAbortedException {
        RoutineHints routineHints = hints(row);
        if (row.fault() != null || routineHints.evidenceOfSurvivingRollback() != null) {
            return row.fault() != null;
        }
        RunMode own = chooseMode(routineHints);
        return own == ofBatch || (own == RunMode.UNTIL_WRITE && ofBatch == RunMode.COMMIT_EACH);
    }

    private RunMode chooseMode(RoutineHints routineHints) {
        if (!routineHints.equals(lastHints)) {
            lastMode = RunMode.choose(plan.rules(), routineHints, plan.program().batching())
                    .mode();
            lastHints = routineHints;
        }
        return lastMode;
    }

    private RoutineHints hints(WorkRow row) throws RunAbortedException {
        try {
            return plan.program().hints(row);
        } catch (SQLException e) {
            throw runWorker.transactionLost(
                    runWorker.toFailure(e), MessageText.of("before ", MessageText.row(row.number())));
        }
    }
}
