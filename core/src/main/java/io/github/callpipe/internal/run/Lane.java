package io.github.callpipe.internal.run;

import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.step.Setting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One connection of a run, with what watches over it. */
record Lane(Session session, Transaction transaction, Watchdog watchdog, Hooks hooks) implements AutoCloseable {
    /** @param hooks those that this run fires */
    static Lane on(Session session, Job job, Map<Hook, String> hooks, Observer observer, Stop stop) {
        Transaction transaction = new Transaction(
                session.link(),
                session.dialect().transactions(),
                session.isCallers(),
                job.policy().dryRun());
        Watchdog watchdog = new Watchdog(
                session.link(), session.liveness(), stop, job.policy().onStop());
        Setting setting =
                new Setting(session.dialect(), session.link(), observer::note, !transaction.isNested(), job.spelling());
        return new Lane(session, transaction, watchdog, new Hooks(hooks, setting, transaction, watchdog, observer));
    }

    /** @return why the rows were not all done, with what was open undone; null if they were */
    @Nullable
    Halt loop(Parts parts, Feed feed, List<? extends Participant> participants, int width) {
        Committer committer = new Committer(parts, participants);
        Halt halt;
        try (Unit unit = new Unit(width)) {
            try {
                new RunLoop(parts, feed, unit, committer).run();
                return null;
            } catch (IOException | UncheckedIOException e) {
                halt = Halt.unreadable(Math.max(parts.tally().committedThrough, unit.lastTaken()) + 1, e);
            }
        } catch (Halt e) {
            halt = e;
        } catch (SQLException e) {
            halt = parts.broken(parts.rules().failure(e), "during a rollback");
        } catch (RuntimeException | Error e) {
            halt = Halt.of(e);
        }
        if (session.link().isTorn() && watchdog.dropped() == null) {
            watchdog.drop("it was dropped in the middle of an answer");
        }
        try {
            if (!transaction.rollback() && !halt.isUnknown() && !halt.skipsRow()) {
                halt.keptUnknown(parts.tally().committedThrough + 1);
            }
        } catch (SQLException | RuntimeException e) {
            if (session.isCallers()) {
                halt.but(
                        "The caller's transaction could not be rolled back in part, and may have been lost as a whole.");
            }
        }
        try {
            committer.catchUp();
        } catch (Halt late) {
            halt.and(late);
        }
        return halt;
    }

    @Override
    public void close() {
        watchdog.close();
    }
}
