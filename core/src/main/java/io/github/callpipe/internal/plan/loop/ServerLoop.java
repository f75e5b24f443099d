package io.github.callpipe.internal.plan.loop;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.ConnectionScoped;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.plan.row.BatchOutcomeMerger;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs a batch through a whole job in one round trip. The server passes results from step to step, and reports
 * everything that each step returned. Callpipe then replays each row through the steps, using those reports instead of
 * the database. The replay produces the output, and verifies that the server did exactly what separate statements would
 * have done.
 */
public final class ServerLoop {
    /**
     * Replays one row through the steps. An implementation either throws {@link StepFailure}, or ends the trace before
     * it reports the row as done.
     */
    public interface RowReplayer {
        void replayRow(WorkRow row, RowTrace rowTrace, RowOutcomeListener rowOutcomeListener);
    }

    /**
     * The values that are sent for one row.
     *
     * @param refusals the errors for values that could not be computed, keyed by action number
     */
    private record SlotValues(@Nullable Object[] values, Map<Integer, RuntimeException> refusals, long weight)
            implements WorkRow.MemoryWeighted {}

    private final ConnectionScoped<ServerLoopSupport.CompiledLoop> loop;
    private final IdentityHashMap<Object, LoopAction> actions;
    private final List<LoopAction> actionsWithSlots;
    private final int slotCount;

    ServerLoop(
            ConnectionScoped<ServerLoopSupport.CompiledLoop> loop,
            IdentityHashMap<Object, LoopAction> actions,
            int slotCount) {
        this.loop = loop;
        this.actions = actions;
        this.slotCount = slotCount;
        this.actionsWithSlots = actions.values().stream()
                .filter(action -> !action.slots.isEmpty())
                .sorted(Comparator.comparingInt(action -> action.number))
                .toList();
    }

    /**
     * Computes the values to send for a row. A refused value fails the row only if the row reaches the action that
     * needs the value.
     */
    public WorkRow prepareRow(WorkRow row) {
        if (row.prepared() instanceof SlotValues) {
            return row;
        }
        @Nullable Object[] values = new Object[slotCount];
        Map<Integer, RuntimeException> refusals = Map.of();
        for (LoopAction action : actionsWithSlots) {
            try {
                WorkRow known = action.inputs.withKnownValues(row);
                for (LoopAction.ComputedSlot computedSlot : action.slots) {
                    values[computedSlot.index()] = computedSlot.compute().apply(known);
                }
            } catch (BadValueException | RowTrace.LoopDivergedException e) {
                refusals = new LinkedHashMap<>(refusals);
                refusals.put(action.number, e);
                values[0] = refusals.keySet().stream().map(Long::valueOf).toList();
            }
        }
        return row.withPrepared(new SlotValues(values, refusals, BinaryRowCodec.estimateMemory(values)));
    }

    public void run(
            List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener, RowReplayer rowReplayer)
            throws SQLException {
        List<SlotValues> sent = new ArrayList<>(batch.size());
        BatchOutcomeMerger rows = new BatchOutcomeMerger(batch, limits, rowOutcomeListener, row -> {
            sent.add((SlotValues) prepareRow(row).prepared());
            return null;
        });
        try {
            if (!sent.isEmpty()) {
                loop.get()
                        .run(
                                sent.stream().map(SlotValues::values).toList(),
                                rows.limits(),
                                new ReplayingResults(sent.iterator(), rows, rowOutcomeListener, rowReplayer));
            }
        } catch (RowTrace.LoopDivergedException e) {
            throw new UnconfirmedBatchException(UnconfirmedBatchException.UnconfirmedReason.DIVERGED);
        }
        rows.end();
    }

    private final class ReplayingResults extends CallResultHandler.NoOpResultHandler {
        private final Iterator<SlotValues> sent;
        private final BatchOutcomeMerger rows;
        private final RowOutcomeListener rowOutcomeListener;
        private final RowReplayer rowReplayer;
        private final List<ServerLoopSupport.ActionEvent> events = new ArrayList<>();

        ReplayingResults(
                Iterator<SlotValues> sent,
                BatchOutcomeMerger rows,
                RowOutcomeListener rowOutcomeListener,
                RowReplayer rowReplayer) {
            this.sent = sent;
            this.rows = rows;
            this.rowOutcomeListener = rowOutcomeListener;
            this.rowReplayer = rowReplayer;
        }

        @Override
        public void row(@Nullable Object[] values) {
            events.add((ServerLoopSupport.ActionEvent) values[0]);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            replayNextRow(null, rowOutcomeListener);
            rows.succeeded();
        }

        @Override
        public void failed(Failure failure) {
            Failure found = requireNonNull(replayNextRow(failure, RowOutcomeListener.DISCARDED));
            rows.failed(failure.rolledBack() ? found : found.asNotRolledBack());
        }

        @Override
        public void failedOutsideStatement(Failure failure) {
            sent.next();
            events.clear();
            rows.failed(failure);
        }

        /** Returns the row's failure as the steps describe it, or null if the replay did not fail. */
        private @Nullable Failure replayNextRow(@Nullable Failure failure, RowOutcomeListener taker) {
            RowTrace rowTrace = new RowTrace(actions, sent.next().refusals(), events, failure);
            Failure found = null;
            try {
                rowReplayer.replayRow(rows.peekNextSent(), rowTrace, taker);
            } catch (StepFailure e) {
                found = e.failure();
                rowTrace.verifyEnd(found);
            }
            events.clear();
            return found;
        }

        @Override
        public void notice(int call, String text) {
            rows.notice(call, text);
        }

        @Override
        public void note(String text) {
            rowOutcomeListener.note(text);
        }
    }
}
