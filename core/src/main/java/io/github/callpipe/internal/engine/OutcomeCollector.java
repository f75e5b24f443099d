package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.ScriptCounts;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Adds the outcomes of a batch to the unit of work. A failure that is followed by another row becomes a reject. A
 * failure of the last reported row is left pending, for the run loop to decide.
 */
final class OutcomeCollector implements RowOutcomeListener {
    /** Signals that the batch continued past a failure that cannot simply become a reject. */
    static final class BatchOverrunException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        BatchOverrunException() {
            super("the batch continued after a failure that it should have stopped at", null, false, false);
        }
    }

    private final List<WorkRow> batch;
    private final UnitOfWork unit;
    private final RunWorker runWorker;
    private final RunLoopConfig plan;
    private int handledCount;
    private long outputRows;
    private boolean hasSkippedStep;
    private long lastSucceededRow;
    private @Nullable Failure pendingFailure;

    OutcomeCollector(List<WorkRow> batch, UnitOfWork unit, RunWorker runWorker, RunLoopConfig plan) {
        this.batch = batch;
        this.unit = unit;
        this.runWorker = runWorker;
        this.plan = plan;
    }

    /** Returns how many rows of the batch have been added to the unit of work. */
    int handledCount() {
        return handledCount;
    }

    long lastSucceededRow() {
        return lastSucceededRow;
    }

    /** Returns the failure of the row that follows the handled rows, or null. */
    @Nullable
    Failure pendingFailure() {
        return pendingFailure;
    }

    /** Returns the pending failure, or null if the row already carried that failure and was not called. */
    @Nullable
    Failure pendingCallFailure() {
        return pendingFailure == null || batch.get(handledCount).fault() != null ? null : pendingFailure;
    }

    @Override
    public void output(@Nullable Object[] row) {
        rejectPending();
        unit.output.add(row);
        outputRows++;
    }

    @Override
    public void skippedStep() {
        hasSkippedStep = true;
    }

    @Override
    public void counted(ScriptCounts counts) {
        unit.counts = unit.counts.plus(counts);
    }

    @Override
    public void done(boolean gaveResult, long updateCount) {
        rejectPending();
        WorkRow row = batch.get(handledCount++);
        unit.addSucceeded(row, outputRows, new RowSuccess(gaveResult, outputRows > 0, hasSkippedStep));
        hasSkippedStep = false;
        lastSucceededRow = row.number();
        outputRows = 0;
        runWorker.totals().lastUpdateCount = Math.max(0, updateCount);
    }

    @Override
    public void failed(Failure failure) {
        rejectPending();
        pendingFailure = failure;
        hasSkippedStep = false;
    }

    private void rejectPending() {
        if (pendingFailure != null) {
            OnError.ErrorAction action = plan.rules().errorRules().action(pendingFailure);
            if (action == OnError.ErrorAction.STOP
                    || (action == OnError.ErrorAction.RETRY && pendingCallFailure() != null)
                    || unit.reachesStreakLimit(pendingFailure)
                    || !plan.rejectLimit()
                            .hasRoom(
                                    runWorker.totals().rejectedInAllRuns() + unit.rejectCountWithDeferred(),
                                    batch.get(handledCount))) {
                throw new BatchOverrunException();
            }
            unit.rejectOrDefer(batch.get(handledCount++), pendingFailure);
            pendingFailure = null;
        }
    }

    @Override
    public void notice(long row, String text) {
        runWorker.listener().notice(row, text);
    }

    @Override
    public void note(String text) {
        runWorker.note(text);
    }
}
