package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.step.Failed;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.step.Step;
import org.jspecify.annotations.Nullable;

/**
 * What the run loop and its helpers work with.
 *
 * @param needsRollback the option that depends on undoing work after its call has ended, if there is one
 */
record Parts(
        Policy policy,
        boolean isOneOfSeveral,
        Pace pace,
        Quota quota,
        @Nullable String needsRollback,
        boolean hasRejects,
        boolean wantsNoResult,
        boolean wantsGroups,
        boolean errorIfEmpty,
        Hooks hooks,
        Step step,
        Link link,
        Transactions rules,
        Transaction transaction,
        Watchdog watchdog,
        Stop stop,
        Tally tally,
        Observer observer) {

    /** The same job on one of several connections, whose output is put in order afterwards. */
    Parts on(Lane lane, Step own, Quota shared, Observer quiet) {
        return new Parts(
                policy,
                true,
                pace,
                shared,
                needsRollback,
                hasRejects,
                wantsNoResult,
                true,
                false,
                lane.hooks().withoutLoop(),
                own,
                lane.session().link(),
                rules,
                lane.transaction(),
                lane.watchdog(),
                stop,
                new Tally(),
                quiet);
    }

    ErrorRules errors() {
        return new ErrorRules(policy.onError(), rules);
    }

    /** Sets a row aside, at once or when it is known not to be one of a streak. */
    void reject(Unit unit, Input row, Failure failure) {
        if (!errors().isSuspect(failure)) {
            unit.reject(row, failure);
        } else if (isOneOfSeveral) {
            unit.reject(row, failure);
            unit.suspects.add(row.number());
        } else {
            unit.hold(row, failure);
        }
    }

    Halt hookFailed(Failed error) {
        return link.isBroken(error.failure())
                ? broken(error.failure(), "in a hook")
                : Halt.of("A hook failed", error.failure());
    }

    /** The end of a run that can no longer control its transaction. */
    Halt broken(Failure failure, String when) {
        String dropped = watchdog.dropped();
        if (dropped != null) {
            return Halt.of("The connection was lost " + when, new Failure("08006", 0, dropped));
        }
        return Halt.of(
                (link.isBroken(failure) ? "The connection was lost " : "The transaction failed ") + when, failure);
    }
}
