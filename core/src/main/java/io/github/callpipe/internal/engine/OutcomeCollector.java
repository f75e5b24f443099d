package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.ScriptCounts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Adds the outcomes of a batch to the unit of work. A failure that is followed by another row becomes a reject. A
 * failure of the last reported row is left pending, for the run loop to decide.
 */
final class OutcomeCollector implements Outcomes {
    /** Signals that the batch continued past a failure that cannot simply become a reject. */
    static final class Overrun extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Overrun() {
            super("the batch continued after a failure that it should have stopped at", null, false, false);
        }
    }

    private final List<Input> batch;
    private final UnitOfWork unit;
    private final Worker worker;
    private final RunPlan plan;
    private int handled;
    private long outputRows;
    private long lastDone;
    private @Nullable Failure pending;

    OutcomeCollector(List<Input> batch, UnitOfWork unit, Worker worker, RunPlan plan) {
        this.batch = batch;
        this.unit = unit;
        this.worker = worker;
        this.plan = plan;
    }

    /** Returns how many rows of the batch have been added to the unit of work. */
    int handled() {
        return handled;
    }

    long lastDone() {
        return lastDone;
    }

    /** Returns the failure of the row that follows the handled rows, or null. */
    @Nullable
    Failure pending() {
        return pending;
    }

    /** Returns the pending failure, or null if the row already carried that failure and was not called. */
    @Nullable
    Failure pendingOfCall() {
        return pending == null || batch.get(handled).fault() != null ? null : pending;
    }

    @Override
    public void output(@Nullable Object[] row) {
        rejectPending();
        unit.output.add(row);
        outputRows++;
    }

    @Override
    public void counted(ScriptCounts counts) {
        unit.counts = unit.counts.plus(counts);
    }

    @Override
    public void done(boolean gaveResult, long updateCount) {
        rejectPending();
        Input row = batch.get(handled++);
        unit.done(row, outputRows, gaveResult);
        lastDone = row.number();
        outputRows = 0;
        worker.totals().lastUpdateCount = Math.max(0, updateCount);
    }

    @Override
    public void failed(Failure failure) {
        rejectPending();
        pending = failure;
    }

    private void rejectPending() {
        if (pending != null) {
            OnError.Action action = plan.rules().errors().action(pending);
            if (action == OnError.Action.STOP
                    || (action == OnError.Action.RETRY && pendingOfCall() != null)
                    || unit.endsStreak(pending)
                    || !plan.rejectLimit()
                            .hasRoom(worker.totals().allRejected() + unit.allRejects(), batch.get(handled))) {
                throw new Overrun();
            }
            unit.setAside(batch.get(handled++), pending);
            pending = null;
        }
    }

    @Override
    public void notice(long row, String text) {
        worker.listener().notice(row, text);
    }

    @Override
    public void note(String text) {
        worker.note(text);
    }
}
