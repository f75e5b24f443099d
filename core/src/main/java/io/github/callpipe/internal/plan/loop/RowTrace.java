package io.github.callpipe.internal.plan.loop;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * What the server's loop reported for one row. The steps replay the trace in place of the results that they would have
 * fetched themselves.
 */
public final class RowTrace {
    /**
     * Signals that the server did something different from what the steps would have done with one statement at a time.
     */
    static final class LoopDivergedException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        LoopDivergedException() {
            super(null, null, false, false);
        }
    }

    private final IdentityHashMap<Object, LoopAction> actions;
    private final Map<Integer, RuntimeException> refusals;
    private final Iterator<ServerLoopSupport.ActionEvent> events;
    private final @Nullable Failure failure;
    private boolean reachedFailure;

    /**
     * Creates the trace of one row.
     *
     * @param failure the error for which the server rolled the row back, or null if it did not
     */
    RowTrace(
            IdentityHashMap<Object, LoopAction> actions,
            Map<Integer, RuntimeException> refusals,
            List<ServerLoopSupport.ActionEvent> events,
            @Nullable Failure failure) {
        this.actions = actions;
        this.refusals = refusals;
        this.events = events.iterator();
        this.failure = failure;
    }

    /** Returns whether the server rolled the row back. */
    boolean hasFailed() {
        return failure != null;
    }

    /**
     * Verifies the values that the server passed to the action, and then checks that Callpipe refused none of its own
     * values for the action.
     */
    public void beginAction(Object owner, WorkRow row) {
        verifyServerValues(owner, row);
        throwIfValueRefused(owner);
    }

    /** Verifies that the server passed the action the same values as Callpipe would have sent. */
    public void verifyServerValues(Object owner, WorkRow row) {
        try {
            for (BiPredicate<WorkRow, RowTrace> handover : action(owner).serverCastChecks) {
                if (!handover.test(row, this)) {
                    throw new LoopDivergedException();
                }
            }
        } catch (BadValueException e) {
            // If the server rolled the row back too, the row fails just as it would have when run alone.
            if (failure == null) {
                throw new LoopDivergedException();
            }
            events.forEachRemaining(actionEvent -> {});
            reachedFailure = true;
            throw e;
        }
    }

    /**
     * Checks the values that Callpipe computed for the action.
     *
     * @throws BadValueException if one of them was refused
     */
    public void throwIfValueRefused(Object owner) {
        RuntimeException refusal = refusals.get(action(owner).number);
        if (refusal != null) {
            throw refusal;
        }
    }

    /**
     * Reports the results of the action's next execution.
     *
     * @throws StepFailure if that execution failed
     */
    public void replayAction(Object owner, CallResultHandler callResultHandler) {
        int number = action(owner).number;
        ServerLoopSupport.ActionEvent actionEvent;
        do {
            if (!events.hasNext() && failure != null && !isRaisedByLoop(failure)) {
                reachedFailure = true;
                throw new StepFailure(failure, StepFailure.WorkDone.UNKNOWN);
            }
            actionEvent = events.hasNext() ? events.next() : null;
            if (actionEvent == null || actionEvent.action() != number) {
                throw new LoopDivergedException();
            }
            actionEvent.report().accept(callResultHandler);
        } while (!actionEvent.endsAction());
    }

    /** Records that the steps found the row to fail at this point, for a reason that the loop also checks. */
    public void markFailureReached() {
        reachedFailure = true;
    }

    /** Works like {@link #replayAction}, for an action that returns only a number. */
    public long replayCount(Object owner) {
        long[] count = {0};
        replayAction(owner, new CallResultHandler.NoOpResultHandler() {
            @Override
            public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
                count[0] = updateCount;
            }
        });
        return count[0];
    }

    /** Works like {@link #replayAction}, for the reported value of a variable. */
    @Nullable
    Object replayEcho(Object owner) {
        @Nullable Object[] value = new Object[1];
        replayAction(owner, new CallResultHandler.NoOpResultHandler() {
            @Override
            public void row(@Nullable Object[] values) {
                value[0] = values[0];
            }
        });
        return value[0];
    }

    private LoopAction action(Object owner) {
        return requireNonNull(actions.get(owner));
    }

    /** Returns whether the loop itself raised the failure, for a reason that the steps must also detect. */
    private static boolean isRaisedByLoop(Failure failure) {
        return failure.sqlState().equals(LoopProgram.ABANDONED_STATE)
                || failure.sqlState().equals(LoopProgram.FAILED_CONDITION_STATE);
    }

    /**
     * Checks that the steps ended at the same point as the server.
     *
     * @param found the failure that the steps encountered, or null
     */
    public void verifyEnd(@Nullable Failure found) {
        if (events.hasNext()
                || (failure == null ? found != null : found == null || !(reachedFailure || isRaisedByLoop(failure)))) {
            throw new LoopDivergedException();
        }
    }
}
