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

/** Takes the next batch from the queue. Where each row has its own SQL, it ends before one that must go alone. */
final class BatchBuilder {
    private final Worker worker;
    private final RunPlan plan;
    private final BatchSizer sizer;
    private final RowQueue queue;

    /** How many rows the last batch of scripts could have had, so that few are read only to be given back. */
    private int reach = Integer.MAX_VALUE;

    /** The hints of the last row, if it could share a batch. The next row nearly always has the same. */
    private @Nullable Hints lastBatched;

    BatchBuilder(Worker worker, RunPlan plan, BatchSizer sizer, RowQueue queue) {
        this.worker = worker;
        this.plan = plan;
        this.sizer = sizer;
        this.queue = queue;
    }

    Batch from(Input first, long rowsInTransaction) throws EarlyEnd {
        int size =
                Math.min(plan.throttle().mostCalls(), sizer.size(first.number(), rowsInTransaction, System.nanoTime()));
        long lastAllowed = Math.min(
                sizer.lastAllowed(first.number()),
                first.group() == null ? Long.MAX_VALUE : sizer.lastBeforeCommit(first.number(), rowsInTransaction));
        if (sizer.needsAutoCommit(first.number())) {
            return new Batch(List.of(first), RunMode.AUTO_COMMIT, hints(first));
        } else if (!plan.program().variesByRow()) {
            return new Batch(
                    queue.batchFrom(first, size, lastAllowed),
                    sizer.mode(),
                    plan.program().hints());
        }
        Hints hints = hints(first);
        RunMode mode;
        try {
            mode = sizer.mode() == RunMode.AUTO_COMMIT ? RunMode.AUTO_COMMIT : mode(hints);
        } catch (CallpipeException e) {
            throw EarlyEnd.cannotUndo(first.number(), Text.of(e.message()));
        }
        List<Input> rows = queue.batchFrom(first, mode == RunMode.BATCHED ? Math.min(size, reach) : 1, lastAllowed);
        int together = 1;
        while (together < rows.size() && batches(rows.get(together))) {
            together++;
        }
        reach = mode != RunMode.BATCHED ? reach : (int) Math.min(Integer.MAX_VALUE, 4L * together);
        queue.giveBack(rows.subList(together, rows.size()));
        return new Batch(rows.subList(0, together), mode, hints);
    }

    private boolean batches(Input row) throws EarlyEnd {
        Hints hints = hints(row);
        if (!hints.equals(lastBatched)) {
            lastBatched = hints.keepsWork() == null && mode(hints) == RunMode.BATCHED ? hints : null;
        }
        return lastBatched != null;
    }

    private RunMode mode(Hints hints) {
        return RunMode.choose(plan.rules(), hints, plan.program().batching()).mode();
    }

    private Hints hints(Input row) throws EarlyEnd {
        try {
            return plan.program().hints(row);
        } catch (SQLException e) {
            throw worker.broken(worker.failure(e), Text.of("before ", Text.row(row.number())));
        }
    }
}
