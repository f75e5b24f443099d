package io.github.callpipe.internal.engine;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Replaces a lost connection, determines what was committed, and returns all other rows to the queue. */
public final class Reconnector {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

    private final Duration timeout;
    private final StopRequest stop;
    private final Clock clock;
    private long deadline;
    private Duration pause = FIRST_PAUSE;

    /**
     * The timeout restarts only when the run has advanced beyond this value. Otherwise a row that kills every
     * connection would be retried forever.
     */
    private long progressAtTimeoutStart = -1;

    public Reconnector(Duration timeout, RunWorker runWorker) {
        this.clock = runWorker.clock();
        this.timeout = timeout;
        this.stop = runWorker.stop();
    }

    /** Waits before the next attempt. Returns false if the timeout has expired or a stop was requested. */
    public boolean awaitNextAttempt(long progressSoFar) {
        if (progressSoFar != progressAtTimeoutStart) {
            progressAtTimeoutStart = progressSoFar;
            deadline = clock.nanoTime() + timeout.toNanos();
            pause = FIRST_PAUSE;
        }
        Duration left = Duration.ofNanos(deadline - clock.nanoTime());
        if (left.isNegative() || left.isZero()) {
            return false;
        }
        stop.await(Collections.min(List.of(pause, left)), clock);
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
        return !stop.isRequested();
    }

    /**
     * Tries to recover from the failure by reconnecting.
     *
     * @return false if the run must end after all
     */
    boolean tryRecover(
            RunAbortedException end,
            RunWorker runWorker,
            RunLoopConfig plan,
            RowQueue queue,
            UnitOfWork unit,
            Committer committer)
            throws RunAbortedException {
        Failure failure = end.failure();
        if (stop.isRequested()
                || end.code() != null
                || failure == null
                || !runWorker.link().isBroken(failure)) {
            return false;
        }
        if (unit.irrevocable
                || !end.partlyCommittedRows().isEmpty()
                || (end.hasUnknownOutcome() && !end.isCausedByOwnCommit())
                || !committer.canResolveAfterReconnect(unit)) {
            end.addCaveat("The run did not reconnect, since a new connection could not tell what took effect.");
            return false;
        }
        runWorker.note("The connection was lost: " + failure.describe() + ". Trying to reconnect.");
        Object obstacle = "it was lost again before anything was committed";
        while (awaitNextAttempt(runWorker.totals().rowsRead + runWorker.totals().rowsSkipped)) {
            try {
                runWorker.connection().reconnect(runWorker.watchdog());
                if (committer.mayServerLackCommits()) {
                    throw new CommitParticipant.LostCommitsException("");
                }
                runWorker.hooks().runAndCommit(Hook.AFTER_OPEN);
                boolean committed = committer.recoverAfterReconnect();
                runWorker.transaction().resumeAfterReconnect(committed, () -> {
                    refuseChangedRoutines(plan.program(), runWorker.connection());
                    runWorker.link().restoreStatements();
                });
                committer.resolveInterruptedCommit(unit, committed);
                queue.requeueRowsAfter(
                        unit.isEmpty() && !unit.hasDeferredRejects()
                                ? runWorker.totals().committedThrough
                                : unit.lastRunRow());
                queue.requeueRolledBack(unit.drainInputs());
                runWorker.note("Reconnected, and continuing.");
                return true;
            } catch (RunAbortedException next) {
                // The work that follows a commit may lose the connection again.
                if (tryRecover(next, runWorker, plan, queue, unit, committer)) {
                    return true;
                }
                throw next;
            } catch (SQLException e) {
                obstacle = runWorker.toFailure(e).describe();
                if (runWorker.transaction().hasLostPreparation()) {
                    break;
                }
            } catch (StepFailure e) {
                obstacle = e.failure().describe();
            } catch (CommitParticipant.LostCommitsException e) {
                end.addCaveat("The run did not continue, because " + e.getMessage() + ".")
                        .markOutcomeUnknown(1, Math.max(1, runWorker.totals().committedThrough));
                return false;
            } catch (IOException | CallpipeException e) {
                obstacle = MessageText.ofException(e);
                if (!(e instanceof CallpipeException known)
                        || (known.isRefused() && known.code() != CallpipeException.Code.PROGRESS_IN_USE)) {
                    break;
                }
            }
        }
        end.addCaveat(MessageText.of(
                "Reconnecting failed: ", obstacle, obstacle.toString().endsWith(".") ? "" : "."));
        return false;
    }

    /** The run keeps its plan, and after a failover the new server may have other routines. */
    private static void refuseChangedRoutines(RowProgram program, JobConnection connection) throws SQLException {
        CatalogReader catalog = connection.dialect().catalog(connection.link());
        for (Routine routine : program.routines()) {
            if (!routine.declared() && !catalog.routines(routine.name()).contains(routine)) {
                throw JobErrors.of(
                        CallpipeException.Code.ROUTINE_CHANGED,
                        "The job's routines are no longer as they were when the run began.");
            }
        }
    }
}
