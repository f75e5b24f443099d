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

/** What the server's loop reported of one row. The steps go through it as they would have through their own answers. */
public final class Trace {
    /** The server did something else than the steps would have done, one statement after another. */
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

    /** @param failure with which the server undid the row, if it did */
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

    /** Whether the server rolled the row back. */
    boolean hasFailed() {
        return failure != null;
    }

    /** Checks the values that the server handed to the action, and then {@link #admit}s it. */
    public void begin(Object owner, Input row) {
        confirm(owner, row);
        admit(owner);
    }

    /** Checks the values that the server handed to the action. */
    public void confirm(Object owner, Input row) {
        try {
            for (BiPredicate<Input, Trace> handover : action(owner).handovers) {
                if (!handover.test(row, this)) {
                    throw new Diverged();
                }
            }
        } catch (BadValue e) {
            // Where the server has rolled the row back too, the row fails as it would have alone.
            if (failure == null) {
                throw new Diverged();
            }
            events.forEachRemaining(event -> {});
            metFailure = true;
            throw e;
        }
    }

    /** @throws BadValue if one of the values that Callpipe made for the action was refused */
    public void admit(Object owner) {
        RuntimeException refusal = refusals.get(action(owner).number);
        if (refusal != null) {
            throw refusal;
        }
    }

    /**
     * Reports what the action gave at its next turn.
     *
     * @throws StepFailure if it failed there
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

    /** The steps have found the row to fail here, for a reason that the loop checks too. */
    public void failHere() {
        metFailure = true;
    }

    /** As {@link #play}, for an action that gives only a number. */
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

    /** As {@link #play}, for the value of a variable. */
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

    /** Whether the loop itself raised it, for a reason that the steps must find too. */
    private static boolean isOwn(Failure failure) {
        return failure.sqlState().equals(LoopProgram.GAVE_UP)
                || failure.sqlState().equals(LoopProgram.FAILED_CONDITION);
    }

    /**
     * Checks that the steps ended where the server did.
     *
     * @param found the failure that they met, if any
     */
    public void end(@Nullable Failure found) {
        if (events.hasNext() || (failure == null ? found != null : found == null || !(metFailure || isOwn(failure)))) {
            throw new Diverged();
        }
    }
}
