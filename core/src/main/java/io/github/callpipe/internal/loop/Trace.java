package io.github.callpipe.internal.loop;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.BadValue;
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
public final class Trace {
    /**
     * Signals that the server did something different from what the steps would have done with one statement at a time.
     */
    static final class Diverged extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Diverged() {
            super(null, null, false, false);
        }
    }

    private final IdentityHashMap<Object, Action> actions;
    private final Map<Integer, RuntimeException> refusals;
    private final Iterator<Loops.Event> events;
    private final @Nullable Failure failure;
    private boolean metFailure;

    /**
     * Creates the trace of one row.
     *
     * @param failure the error for which the server rolled the row back, or null if it did not
     */
    Trace(
            IdentityHashMap<Object, Action> actions,
            Map<Integer, RuntimeException> refusals,
            List<Loops.Event> events,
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
    public void begin(Object owner, Input row) {
        confirm(owner, row);
        admit(owner);
    }

    /** Verifies that the server passed the action the same values as Callpipe would have sent. */
    public void confirm(Object owner, Input row) {
        try {
            for (BiPredicate<Input, Trace> handover : action(owner).handovers) {
                if (!handover.test(row, this)) {
                    throw new Diverged();
                }
            }
        } catch (BadValue e) {
            // If the server rolled the row back too, the row fails just as it would have when run alone.
            if (failure == null) {
                throw new Diverged();
            }
            events.forEachRemaining(event -> {});
            metFailure = true;
            throw e;
        }
    }

    /**
     * Checks the values that Callpipe computed for the action.
     *
     * @throws BadValue if one of them was refused
     */
    public void admit(Object owner) {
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
    public void play(Object owner, Results results) {
        int number = action(owner).number;
        Loops.Event event;
        do {
            if (!events.hasNext() && failure != null && !isOwn(failure)) {
                metFailure = true;
                throw new StepFailure(failure, StepFailure.Progress.UNKNOWN);
            }
            event = events.hasNext() ? events.next() : null;
            if (event == null || event.action() != number) {
                throw new Diverged();
            }
            event.report().accept(results);
        } while (!event.ends());
    }

    /** Records that the steps found the row to fail at this point, for a reason that the loop also checks. */
    public void failHere() {
        metFailure = true;
    }

    /** Works like {@link #play}, for an action that returns only a number. */
    public long count(Object owner) {
        long[] count = {0};
        play(owner, new Results.Ignoring() {
            @Override
            public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
                count[0] = updateCount;
            }
        });
        return count[0];
    }

    /** Works like {@link #play}, for the reported value of a variable. */
    @Nullable
    Object echo(Object owner) {
        @Nullable Object[] value = new Object[1];
        play(owner, new Results.Ignoring() {
            @Override
            public void row(@Nullable Object[] values) {
                value[0] = values[0];
            }
        });
        return value[0];
    }

    private Action action(Object owner) {
        return requireNonNull(actions.get(owner));
    }

    /** Returns whether the loop itself raised the failure, for a reason that the steps must also detect. */
    private static boolean isOwn(Failure failure) {
        return failure.sqlState().equals(LoopProgram.GAVE_UP)
                || failure.sqlState().equals(LoopProgram.FAILED_CONDITION);
    }

    /**
     * Checks that the steps ended at the same point as the server.
     *
     * @param found the failure that the steps encountered, or null
     */
    public void end(@Nullable Failure found) {
        if (events.hasNext() || (failure == null ? found != null : found == null || !(metFailure || isOwn(failure)))) {
            throw new Diverged();
        }
    }
}
