package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.Message;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.connection.Watchdog;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.io.Listener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One connection of a run, together with its watchdog, hooks, listener and totals. */
public record RunWorker(
        JobConnection connection,
        Watchdog watchdog,
        HookRunner hooks,
        StopRequest stop,
        Listener listener,
        RunTotals totals)
        implements AutoCloseable {
    /**
     * Creates the worker for a connection.
     *
     * @param hooks the hooks that this run executes
     */
    public static RunWorker create(
            JobConnection connection,
            JobSpec job,
            Map<Hook, String> hooks,
            CatalogCache catalogCache,
            Listener listener,
            StopRequest stop) {
        Watchdog watchdog = connection.startWatchdog(stop, job.policy().onStop());
        PlanContext context = new PlanContext(
                connection,
                listener::note,
                !connection.isInCallerTransaction() && !job.policy().dryRun(),
                job.spelling());
        return new RunWorker(
                connection,
                watchdog,
                new HookRunner(hooks, context, catalogCache, watchdog, listener),
                stop,
                listener,
                new RunTotals());
    }

    /**
     * Returns a worker on the same connection for a share of the rows. That worker neither runs the before-loop and
     * after-loop hooks nor reports progress.
     */
    public RunWorker forParallelShare() {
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
        return new RunWorker(connection, watchdog, hooks.withoutLoopHooks(), stop, quiet, new RunTotals());
    }

    /**
     * Runs the rows, and reconnects if the plan allows it.
     *
     * @return null if all rows were done; otherwise the reason why not, after the open transaction has been rolled
     *     back
     */
    public @Nullable RunAbortedException runRows(
            RunLoopConfig plan, RowQueue queue, UnitOfWork unit, List<? extends CommitParticipant> participants) {
        Committer committer = new Committer(this, participants, plan.reconnectTimeout() != null);
        Reconnector reconnector =
                plan.reconnectTimeout() == null ? null : new Reconnector(plan.reconnectTimeout(), this);
        RunAbortedException end;
        try (unit) {
            do {
                end = runLoopOnce(plan, queue, unit, committer);
            } while (end != null
                    && reconnector != null
                    && reconnector.tryRecover(end, this, plan, queue, unit, committer));
        } catch (RunAbortedException e) {
            end = e;
        }
        if (end == null) {
            return null;
        }
        rollBackOpenWork(end);
        try {
            committer.awaitPendingWrites();
        } catch (RunAbortedException late) {
            end.merge(late);
        }
        return end;
    }

    private @Nullable RunAbortedException runLoopOnce(
            RunLoopConfig plan, RowQueue queue, UnitOfWork unit, Committer committer) {
        try {
            new RunLoop(this, plan, queue, unit, committer).run();
            return null;
        } catch (IOException | UncheckedIOException e) {
            Throwable cause = e instanceof UncheckedIOException unchecked
                    ? requireNonNull(unchecked.getCause()).getCause()
                    : null;
            return cause instanceof SQLException error && link().isBroken(toFailure(error))
                    ? transactionLost(toFailure(error), "while keys were looked up")
                    : RunAbortedException.inputFailed(Math.max(totals.committedThrough, unit.lastRunRow()) + 1, e);
        } catch (RunAbortedException e) {
            return e;
        } catch (SQLException e) {
            return transactionLost(toFailure(e), "during a rollback");
        } catch (RuntimeException | Error e) {
            return RunAbortedException.of(e);
        }
    }

    private void rollBackOpenWork(RunAbortedException end) {
        if (link().isUnusable() && watchdog.dropReason() == null) {
            watchdog.drop("it was dropped in the middle of an answer");
        }
        try {
            if (!transaction().rollback()
                    && !end.hasUnknownOutcome()
                    && end.partlyCommittedRows().isEmpty()) {
                end.markRollbackIncomplete(totals.committedThrough + 1);
            }
        } catch (SQLException | RuntimeException e) {
            if (connection.isInCallerTransaction()) {
                end.addCaveat(
                        "The caller's transaction could not be rolled back in part, and may have been lost as a whole.");
            }
        }
    }

    /**
     * Reports how far the run has got.
     *
     * @param queue the queue that reads the input
     */
    public void reportProgress(long rows, long rejects, RowQueue queue, double share) {
        totals.timeline.add(clock().nanoTime(), rows);
        listener.counts(rejects, queue.rowsToRun());
        listener.progress(rows, share);
    }

    public Clock clock() {
        return link().clock();
    }

    /** Returns early if the run is asked to stop. */
    public void pause(Duration time) {
        stop.await(time, clock());
    }

    TrackedConnection link() {
        return connection.link();
    }

    TransactionController transaction() {
        return connection.transaction();
    }

    public Failure toFailure(SQLException error) {
        return connection.dialect().transactions().toFailure(error);
    }

    /**
     * Sends a note to the listener.
     *
     * @param parts the parts of the message, as for {@link MessageText#of}
     */
    public void note(Object... parts) {
        listener.note(MessageText.of(parts));
    }

    RunAbortedException hookFailed(StepFailure error) {
        return link().isBroken(error.failure())
                ? transactionLost(error.failure(), "in a hook")
                : RunAbortedException.of("A hook failed", error.failure());
    }

    /** Returns the exception that ends a run which can no longer control its transaction. */
    public RunAbortedException transactionLost(Failure failure, Object when) {
        String dropped = watchdog.dropReason();
        if (dropped != null) {
            return RunAbortedException.of(
                    MessageText.of("The connection was lost ", when), new Failure("08006", 0, dropped));
        }
        return RunAbortedException.of(
                MessageText.of(link().isBroken(failure) ? "The connection was lost " : "The transaction failed ", when),
                failure);
    }

    @Override
    public void close() {
        watchdog.close();
    }
}
