package io.github.callpipe.internal.loop;

import io.github.callpipe.internal.dialect.PerConnection;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Interleaving;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Packing;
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
    public interface Replay {
        void of(Input row, Trace trace, Outcomes outcomes);
    }

    /**
     * The values that are sent for one row.
     *
     * @param refusals the errors for values that could not be computed, keyed by action number
     */
    private record Slots(@Nullable Object[] values, Map<Integer, RuntimeException> refusals, long weight)
            implements Input.Heavy {}

    private final PerConnection<Loops.Loop> loop;
    private final IdentityHashMap<Object, Action> actions;
    private final List<Action> withSlots;
    private final int width;

    ServerLoop(PerConnection<Loops.Loop> loop, IdentityHashMap<Object, Action> actions, int width) {
        this.loop = loop;
        this.actions = actions;
        this.width = width;
        this.withSlots = actions.values().stream()
                .filter(action -> !action.slots.isEmpty())
                .sorted(Comparator.comparingInt(action -> action.number))
                .toList();
    }

    /**
     * Computes the values to send for a row. A refused value fails the row only if the row reaches the action that
     * needs the value.
     */
    public Input ready(Input row) {
        if (row.ready() instanceof Slots) {
            return row;
        }
        @Nullable Object[] values = new Object[width];
        Map<Integer, RuntimeException> refusals = Map.of();
        for (Action action : withSlots) {
            try {
                Input known = action.inputs.known(row);
                for (Action.Slot slot : action.slots) {
                    values[slot.index()] = slot.make().apply(known);
                }
            } catch (BadValue | Trace.Diverged e) {
                refusals = new LinkedHashMap<>(refusals);
                refusals.put(action.number, e);
                values[0] = refusals.keySet().stream().map(Long::valueOf).toList();
            }
        }
        return row.readied(new Slots(values, refusals, Packing.weigh(values)));
    }

    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes, Replay replay) throws SQLException {
        List<Slots> sent = new ArrayList<>(batch.size());
        Interleaving rows = new Interleaving(batch, limits, outcomes, row -> {
            sent.add((Slots) ready(row).ready());
            return null;
        });
        try {
            if (!sent.isEmpty()) {
                loop.get().run(
                        sent.stream().map(Slots::values).toList(),
                        rows.limits(),
                        new Follower(sent.iterator(), rows, outcomes, replay));
            }
        } catch (Trace.Diverged e) {
            throw new Unconfirmed(Unconfirmed.Reason.DIVERGED);
        }
        rows.end();
    }

    private final class Follower extends Results.Ignoring {
        private final Iterator<Slots> sent;
        private final Interleaving rows;
        private final Outcomes outcomes;
        private final Replay replay;
        private final List<Loops.Event> events = new ArrayList<>();

        Follower(Iterator<Slots> sent, Interleaving rows, Outcomes outcomes, Replay replay) {
            this.sent = sent;
            this.rows = rows;
            this.outcomes = outcomes;
            this.replay = replay;
        }

        @Override
        public void row(@Nullable Object[] values) {
            events.add((Loops.Event) values[0]);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            follow(null, outcomes);
            rows.succeeded();
        }

        @Override
        public void failed(Failure failure) {
            Failure found = requireNonNull(follow(failure, Outcomes.DISCARDED));
            rows.failed(failure.undone() ? found : found.notUndone());
        }

        @Override
        public void failedAsWhole(Failure failure) {
            sent.next();
            events.clear();
            rows.failed(failure);
        }

        /** Returns the row's failure as the steps describe it, or null if the replay did not fail. */
        private @Nullable Failure follow(@Nullable Failure failure, Outcomes taker) {
            Trace trace = new Trace(actions, sent.next().refusals(), events, failure);
            Failure found = null;
            try {
                replay.of(rows.peek(), trace, taker);
            } catch (StepFailure e) {
                found = e.failure();
                trace.end(found);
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
            outcomes.note(text);
        }
    }
}
