package io.github.callpipe.internal.engine;

import java.time.Duration;

import io.github.callpipe.internal.shared.Clock;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.Message;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.connection.Watchdog;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.io.Listener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One connection of a run, together with its watchdog, hooks, listener and totals. */
public record Worker(
        JobConnection connection, Watchdog watchdog, Hooks hooks, StopRequest stop, Listener listener, RunTotals totals)
        implements AutoCloseable {
    /**
     * Creates the worker for a connection.
     *
     * @param hooks the hooks that this run executes
     */
    public static Worker on(
            JobConnection connection,
            JobSpec job,
            Map<Hook, String> hooks,
            Answers answers,
            Listener listener,
            StopRequest stop) {
        Watchdog watchdog = connection.watchdog(stop, job.policy().onStop());
        PlanContext context = new PlanContext(
                connection,
                listener::note,
                !connection.isCallers() && !job.policy().dryRun(),
                job.spelling());
        return new Worker(
                connection,
                watchdog,
                new Hooks(hooks, context, answers, watchdog, listener),
                stop,
                listener,
                new RunTotals());
    }

    /**
     * Returns a worker on the same connection for a share of the rows. That worker neither runs the before-loop and
     * after-loop hooks nor reports progress.
     */
    public Worker forShare() {
        Listener quiet = new Listener() {
            @Override
            public void note(Message note) {
                listener.note(note);
            }

            @Override
            public void notice(long row, String text) {
                listener.notice(row, text);
            }
        };
        return new Worker(connection, watchdog, hooks.withoutLoop(), stop, quiet, new RunTotals());
    }

    /**
     * Runs the rows, and reconnects if the plan allows it.
     *
     * @return null if all rows were done; otherwise the reason why not, after the open transaction has been rolled
     *     back
     */
    public @Nullable EarlyEnd loop(
            RunPlan plan, RowQueue queue, UnitOfWork unit, List<? extends Participant> participants) {
        Committer committer = new Committer(this, participants, plan.reconnect() != null);
        Reconnection reconnection = plan.reconnect() == null ? null : new Reconnection(plan.reconnect(), this);
        EarlyEnd end;
        try (unit) {
            do {
                end = attempt(plan, queue, unit, committer);
            } while (end != null
                    && reconnection != null
                    && reconnection.mends(end, this, plan, queue, unit, committer));
        } catch (EarlyEnd e) {
            end = e;
        }
        if (end == null) {
            return null;
        }
        undoOpenWork(end);
        try {
            committer.catchUp();
        } catch (EarlyEnd late) {
            end.and(late);
        }
        return end;
    }

    private @Nullable EarlyEnd attempt(RunPlan plan, RowQueue queue, UnitOfWork unit, Committer committer) {
        try {
            new RunLoop(this, plan, queue, unit, committer).run();
            return null;
        } catch (IOException | UncheckedIOException e) {
            Throwable cause = e instanceof UncheckedIOException unchecked
                    ? requireNonNull(unchecked.getCause()).getCause()
                    : null;
            return cause instanceof SQLException error && link().isBroken(failure(error))
                    ? broken(failure(error), "while keys were looked up")
                    : EarlyEnd.unreadable(Math.max(totals.committedThrough, unit.lastTaken()) + 1, e);
        } catch (EarlyEnd e) {
            return e;
        } catch (SQLException e) {
            return broken(failure(e), "during a rollback");
        } catch (RuntimeException | Error e) {
            return EarlyEnd.of(e);
        }
    }

    private void undoOpenWork(EarlyEnd end) {
        if (link().isTorn() && watchdog.dropped() == null) {
            watchdog.drop("it was dropped in the middle of an answer");
        }
        try {
            if (!transaction().rollback() && !end.isUnknown() && end.kept().isEmpty()) {
                end.keptUnknown(totals.committedThrough + 1);
            }
        } catch (SQLException | RuntimeException e) {
            if (connection.isCallers()) {
                end.but(
                        "The caller's transaction could not be rolled back in part, and may have been lost as a whole.");
            }
        }
    }

    public Clock clock() {
return link().clock();
}

/** Returns early if the run is asked to stop. */
public void pause(Duration time) {
stop.await(time, clock());
}

Link link() {
        return connection.link();
    }

    Transaction transaction() {
        return connection.transaction();
    }

    public Failure failure(SQLException error) {
        return connection.dialect().transactions().failure(error);
    }

    /**
     * Sends a note to the listener.
     *
     * @param parts the parts of the message, as for {@link Text#of}
     */
    public void note(Object... parts) {
        listener.note(Text.of(parts));
    }

    EarlyEnd hookFailed(StepFailure error) {
        return link().isBroken(error.failure())
                ? broken(error.failure(), "in a hook")
                : EarlyEnd.of("A hook failed", error.failure());
    }

    /** Returns the exception that ends a run which can no longer control its transaction. */
    EarlyEnd broken(Failure failure, Object when) {
        String dropped = watchdog.dropped();
        if (dropped != null) {
            return EarlyEnd.of(Text.of("The connection was lost ", when), new Failure("08006", 0, dropped));
        }
        return EarlyEnd.of(
                Text.of(link().isBroken(failure) ? "The connection was lost " : "The transaction failed ", when),
                failure);
    }

    @Override
    public void close() {
        watchdog.close();
    }
}
