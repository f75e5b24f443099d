package io.github.callpipe.internal.engine;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.policy.BatchSizer;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Text;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the next batch from the queue. If each row has its own SQL, the batch ends before the first row that must be
 * sent alone.
 */
final class BatchBuilder {
    private final Worker worker;
    private final RunPlan plan;
    private final BatchSizer sizer;
    private final RowQueue queue;

    /**
     * Limits the rows read for a batch of per-row scripts, based on how many fitted into the last batch, so that few
     * rows are read only to be returned to the queue.
     */
    private int reach = Integer.MAX_VALUE;

    /**
     * Caches the hints of the last row and the mode chosen for them, because the next row nearly always has the same
     * hints.
     */
    private @Nullable Hints lastHints;

    private RunMode lastMode = RunMode.SINGLY;
    private boolean notedObstacle;

    BatchBuilder(Worker worker, RunPlan plan, BatchSizer sizer, RowQueue queue) {
        this.worker = worker;
        this.plan = plan;
        this.sizer = sizer;
        this.queue = queue;
    }

    Batch from(Input first, UnitOfWork unit) throws EarlyEnd, SQLException {
        boolean varies = plan.program().variesByRow();
        Hints hints = varies ? hints(first) : plan.program().hints();
        if (sizer.needsAutoCommit(first.number())) {
            return new Batch(List.of(first), RunMode.AUTO_COMMIT, hints);
        }
        RunMode mode = varies && sizer.mode() != RunMode.AUTO_COMMIT ? modeOfFirst(first, hints) : sizer.mode();
        int size = Math.min(plan.throttle().mostCalls(), sizer.size(first.number(), unit.taken(), worker.clock().nanoTime()));
        // Deferred rejects must be recorded before any later row is committed.
        if (!mode.isBatched() || (mode.separatesRows() && size > 1 && (unit.holdsRows() || !loopMayCommit()))) {
            size = 1;
        }
        long lastAllowed = Math.min(
                Math.min(sizer.lastAllowed(first.number()), plan.known().lastBeforeNext(first)),
                first.group() == null ? Long.MAX_VALUE : sizer.lastBeforeCommit(first.number(), unit.taken()));
        List<Input> rows = queue.batchFrom(first, Math.min(size, reach), lastAllowed);
        if (varies && mode.isBatched()) {
            int together = 1;
            while (together < rows.size() && fits(rows.get(together), mode)) {
                together++;
            }
            reach = (int) Math.min(Integer.MAX_VALUE, 4L * together);
            queue.giveBack(rows.subList(together, rows.size()));
            rows = rows.subList(0, together);
        }
        return new Batch(rows, rows.size() == 1 ? mode.forOneRow(plan.rules()) : mode, hints);
    }

    private boolean loopMayCommit() throws SQLException {
        String obstacle = plan.rules().database().obstacleToCommitsInLoop(worker.link());
        if (obstacle != null && !notedObstacle) {
            notedObstacle = true;
            worker.note("Calls go one at a time, because " + obstacle + ".");
        }
        return obstacle == null;
    }

    private RunMode modeOfFirst(Input first, Hints hints) throws EarlyEnd {
        try {
            return mode(hints);
        } catch (CallpipeException e) {
            throw EarlyEnd.cannotUndo(first.number(), Text.of(e.message()));
        }
    }

    /** Returns whether the row can join a batch of the given mode. A row that only reads may join rows that write. */
    private boolean fits(Input row, RunMode ofBatch) throws EarlyEnd {
        Hints hints = hints(row);
        if (row.fault() != null || hints.keepsWork() != null) {
            return row.fault() != null;
        }
        RunMode own = mode(hints);
        return own == ofBatch || (own == RunMode.UNTIL_WRITE && ofBatch == RunMode.COMMIT_EACH);
    }

    private RunMode mode(Hints hints) {
        if (!hints.equals(lastHints)) {
            lastMode = RunMode.choose(plan.rules(), hints, plan.program().batching())
                    .mode();
            lastHints = hints;
        }
        return lastMode;
    }

    private Hints hints(Input row) throws EarlyEnd {
        try {
            return plan.program().hints(row);
        } catch (SQLException e) {
            throw worker.broken(worker.failure(e), Text.of("before ", Text.row(row.number())));
        }
    }
}
