package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.step.Counts;
import io.github.callpipe.internal.step.Failed;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.step.Outcomes;
import io.github.callpipe.internal.value.BadValue;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends one batch through the step, inside a fence and under the watchdog, and puts the outcomes in the unit. */
final class Sender {
    private final Parts parts;
    private final Link link;
    private final Transactions rules;
    private final Unit unit;
    private final DeadlockWatch deadlocks;

    Sender(Parts parts, Unit unit, Contention contention) {
        this.deadlocks = new DeadlockWatch(parts.link(), parts.rules(), contention);
        this.parts = parts;
        this.link = parts.link();
        this.rules = parts.rules();
        this.unit = unit;
    }

    /** @param checkDeferred whether to check after the batch what a commit would check */
    Attempt send(Batch taken, Allowance allowance, boolean checkDeferred) throws Halt {
        List<Input> batch = taken.rows();
        boolean autoCommit = taken.pace() == Pace.AUTO_COMMIT;
        Unit.Mark mark = unit.mark();
        Fence around = rules.fence(link, taken.signs(), autoCommit);
        boolean savepoint = !unit.isEmpty() && (batch.size() > 1 || allowance.isolate());
        boolean endsAtOnce = batch.size() == 1 && parts.needsRollback() == null;
        Collector outcomes = new Collector(batch);
        try {
            parts.transaction().begin(autoCommit);
            if (batch.size() > 1 && allowance.apart() && !parts.transaction().isNested()) {
                deadlocks.look();
            }
            around.open(savepoint);
            Failure whole = call(batch, allowance, outcomes, autoCommit, checkDeferred);
            if (whole == null) {
                Fence.Ending ending = noted(around.close(outcomes.pending));
                if (ending == Fence.Ending.INTACT
                        && (!endsAtOnce || taken.signs().first(Sign.OPAQUE, Sign.WRITES_FOR_GOOD) != null)) {
                    ending = around.reversible();
                }
                return new Attempt(outcomes.handled, outcomes.pending, true, ending, null);
            }
            if (link.isBroken(whole)) {
                throw lost(taken, whole);
            }
            Fence.Ending ending = autoCommit && outcomes.progress == Failed.Progress.SOME
                    ? Fence.Ending.COMMITTED
                    : noted(around.undo(whole));
            if (outcomes.progress == Failed.Progress.NONE
                    && unit.isEmpty()
                    && ending.mayKeepWork()
                    && !taken.signs().has(Sign.WRITES_FOR_GOOD)) {
                // A statement that commits before it starts had nothing to commit.
                ending = Fence.Ending.ROLLED_BACK;
            }
            if (!savepoint && ending == Fence.Ending.INTACT) {
                parts.transaction().rollback();
            }
            unit.cutTo(mark);
            return new Attempt(0, whole, batch.size() == 1, ending, outcomes.doubt);
        } catch (SQLException e) {
            throw lost(taken, rules.failure(e));
        } catch (Failed e) {
            throw parts.hookFailed(e);
        } catch (UncheckedIOException e) {
            throw doubting(Halt.of("Cannot go on at " + rows(batch) + ": " + Words.cause(e) + ".", null), taken);
        }
    }

    private Fence.Ending noted(Fence.Ending ending) {
        if (ending.isEnded()) {
            parts.transaction().wasEnded();
        }
        return ending;
    }

    /** @return the failure for which the whole batch must be undone, if there is one */
    private @Nullable Failure call(
            List<Input> batch, Allowance allowance, Collector outcomes, boolean autoCommit, boolean checkDeferred) {
        Duration timeout = parts.policy().timeout();
        Failure whole = null;
        boolean timedOut;
        long start = System.nanoTime();
        parts.watchdog().arm(timeout == null || batch.size() == 1 ? timeout : timeout.plusMillis(allowance.millis()));
        try {
            parts.step().run(batch, allowance, outcomes);
            if (checkDeferred) {
                rules.checkDeferred(link);
            }
        } catch (Unconfirmed e) {
            whole = outcomes.doubted(e);
        } catch (Overrun e) {
            whole = outcomes.doubted(new Unconfirmed(Unconfirmed.Reason.OVERRUN));
        } catch (SQLException e) {
            whole = rules.failure(e);
        } catch (BadValue e) {
            whole = Failure.of(e);
            // The call is over, and it is its result that we refuse.
            outcomes.progress = Failed.Progress.SOME;
        } catch (Failed e) {
            whole = e.failure();
            outcomes.progress = e.progress();
        } finally {
            timedOut = parts.watchdog().disarm();
            long nanos = System.nanoTime() - start;
            parts.tally().nanosInCalls += nanos;
            deadlocks.went(batch.size(), nanos);
        }
        Failure last = outcomes.pending;
        Transactions.Fault fault = last == null || outcomes.pendingWasKnown() ? null : rules.fault(last);
        if (timedOut && !(autoCommit && whole == null)) {
            // A cancelled call may report success, so only the cancel's own error shows which call of a batch it hit.
            outcomes.doubt = null;
            outcomes.pending = Failure.timeout(requireNonNull(timeout));
            return whole == null && fault == Transactions.Fault.CANCELLED ? null : outcomes.pending;
        }
        return whole == null && fault == Transactions.Fault.OF_COMPANY && batch.size() > 1 ? last : whole;
    }

    private Halt lost(Batch batch, Failure failure) {
        return doubting(parts.broken(failure, "at " + rows(batch.rows())), batch);
    }

    /** Nobody saw how the call ended, and it is of a kind that may have kept work. */
    private Halt doubting(Halt halt, Batch taken) {
        List<Input> batch = taken.rows();
        boolean mayKeep = taken.pace() == Pace.AUTO_COMMIT
                || taken.signs().first(Sign.COMMITS, Sign.OPAQUE, Sign.WRITES_FOR_GOOD) != null;
        long first = unit.isEmpty() ? batch.get(0).number() : unit.firstRow();
        return mayKeep ? halt.unknown(first, batch.get(batch.size() - 1).number()) : halt;
    }

    private static String rows(List<Input> batch) {
        return Words.rows(batch.get(0).number(), batch.get(batch.size() - 1).number());
    }

    /** Another row follows a failure that is no simple reject. */
    private static final class Overrun extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Overrun() {
            super(null, null, false, false);
        }
    }

    /** A failure that another row follows is a reject. The last one is left pending, for the run loop to judge. */
    private final class Collector implements Outcomes {
        private final List<Input> batch;
        private int handled;
        private Failed.Progress progress = Failed.Progress.UNKNOWN;
        private long groupSize;
        private Attempt.@Nullable Doubt doubt;
        private @Nullable Failure pending;

        Collector(List<Input> batch) {
            this.batch = batch;
        }

        Failure doubted(Unconfirmed cause) {
            boolean isOfNext = cause.reason() == Unconfirmed.Reason.SLOW_CALL && pending != null;
            doubt = new Attempt.Doubt(cause.reason(), Math.min(batch.size() - 1, handled + (isOfNext ? 1 : 0)));
            return Failure.of(cause);
        }

        boolean pendingWasKnown() {
            return batch.get(handled).fault() != null;
        }

        @Override
        public void output(@Nullable Object[] row) {
            rejectPending();
            unit.output.add(row);
            groupSize++;
        }

        @Override
        public void counted(Counts counts) {
            unit.counts = unit.counts.plus(counts);
        }

        @Override
        public void done(boolean gaveResult, long updateCount) {
            rejectPending();
            Input row = batch.get(handled++);
            unit.add(row);
            boolean noResult = !gaveResult && parts.wantsNoResult();
            if (parts.wantsGroups()) {
                unit.groups.add(new Object[] {groupSize, noResult});
            }
            groupSize = 0;
            if (noResult) {
                unit.noResult.add(row.values());
            }
            parts.tally().lastUpdateCount = Math.max(0, updateCount);
        }

        @Override
        public void failed(Failure failure) {
            rejectPending();
            pending = failure;
        }

        private void rejectPending() {
            if (pending != null) {
                OnError.Action action = parts.errors().action(pending);
                if (action == OnError.Action.STOP
                        || (action == OnError.Action.RETRY && !pendingWasKnown())
                        || unit.streak(pending).size() + 1 >= ErrorRules.STREAK) {
                    throw new Overrun();
                }
                parts.reject(unit, batch.get(handled++), pending);
                pending = null;
            }
        }

        @Override
        public void notice(long row, String text) {
            parts.observer().notice(row, text);
        }

        @Override
        public void note(String text) {
            parts.observer().note(text);
        }
    }
}
