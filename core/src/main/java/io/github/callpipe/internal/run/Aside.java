package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.step.Description;
import io.github.callpipe.internal.step.Failed;
import io.github.callpipe.internal.step.Probe;
import io.github.callpipe.internal.step.Setting;
import io.github.callpipe.internal.value.Spelling;
import java.sql.SQLException;
import java.util.Map;

/** Work that is no part of a run, in a transaction of its own. */
public final class Aside {
    private Aside() {}

    /** Runs the connection's after-open hook and then the work, and commits. */
    public static <T> T run(
            Session session, Map<Hook, String> hooks, Observer observer, String doing, Link.Exchange<T> work) {
        Transaction transaction =
                new Transaction(session.link(), session.dialect().transactions(), false, false);
        try {
            hook(session, hooks, Hook.AFTER_OPEN, observer);
            transaction.begin(false);
            T result = work.run();
            transaction.commit();
            return result;
        } catch (SQLException e) {
            throw session.problem(doing, e);
        } finally {
            session.tidy();
        }
    }

    /** The description with the result sets of a call with nulls, which is rolled back. */
    public static Description probe(Session session, Description known) {
        try {
            return known.withResultSets(
                    session.undoing(() -> Probe.resultSets(known.routine(), session.dialect(), session.link())));
        } catch (SQLException e) {
            throw session.problem("probe " + known.routine().qualifiedName() + " with nulls", e);
        }
    }

    /** Runs a hook, if there is one, and commits. */
    public static void hook(Session session, Map<Hook, String> hooks, Hook hook, Observer observer)
            throws SQLException {
        Transaction transaction =
                new Transaction(session.link(), session.dialect().transactions(), false, false);
        try (Watchdog watchdog = new Watchdog(session.link(), session.liveness(), new Stop(), OnStop.CANCEL)) {
            new Hooks(
                            hooks,
                            new Setting(session.dialect(), session.link(), observer::note, true, Spelling.UNSAID),
                            transaction,
                            watchdog,
                            observer)
                    .runAndCommit(hook);
        } catch (Failed e) {
            throw Problem.failed("A hook failed: " + e.failure().describe(), e);
        } finally {
            session.tidy();
        }
    }
}
