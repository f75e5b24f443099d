package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.step.RowProgram;

import io.github.callpipe.internal.shared.Clock;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Replaces a lost connection, determines what was committed, and returns all other rows to the queue. */
public final class Reconnection {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

    private final Duration patience;
    private final StopRequest stop;
private final Clock clock;
    private long deadline;
    private Duration pause = FIRST_PAUSE;

    /**
     * The timeout restarts only when the run has advanced beyond this value. Otherwise a row that kills every
     * connection would be retried forever.
     */
    private long progress = -1;

    public Reconnection(Duration patience, Worker worker) {
this.clock = worker.clock();
        this.patience = patience;
        this.stop = worker.stop();
    }

    /** Waits before the next attempt. Returns false if the timeout has expired or a stop was requested. */
    public boolean awaitTry(long progressSoFar) {
        if (progressSoFar != progress) {
            progress = progressSoFar;
            deadline = clock.nanoTime() + patience.toNanos();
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
    boolean mends(EarlyEnd end, Worker worker, RunPlan plan, RowQueue queue, UnitOfWork unit, Committer committer)
            throws EarlyEnd {
        Failure failure = end.failure();
        if (stop.isRequested()
                || end.code() != null
                || failure == null
                || !worker.link().isBroken(failure)) {
            return false;
        }
        if (unit.irrevocable
                || !end.kept().isEmpty()
                || (end.isUnknown() && !end.isOfOwnCommit())
                || !committer.canSettle(unit)) {
            end.but("The run did not reconnect, since a new connection could not tell what took effect.");
            return false;
        }
        worker.note("The connection was lost: " + failure.describe() + ". Trying to reconnect.");
        Object obstacle = "it was lost again before anything was committed";
        while (awaitTry(worker.totals().rowsRead + worker.totals().rowsSkipped)) {
            try {
                worker.connection().reconnect(worker.watchdog());
                if (committer.missesCommits()) {
                    throw new Participant.RecordIsBehind("");
                }
                worker.hooks().runAndCommit(Hook.AFTER_OPEN);
                boolean committed = committer.rejoin();
                worker.transaction().resume(committed, () -> refuseChangedRoutines(plan.program(), worker.connection()));
                committer.settle(unit, committed);
                queue.restoreAfter(
                        unit.isEmpty() && !unit.holdsRows() ? worker.totals().committedThrough : unit.lastTaken());
                queue.replay(unit.surrender());
                worker.note("Reconnected, and continuing.");
                return true;
            } catch (EarlyEnd next) {
                // The work that follows a commit may lose the connection again.
                if (mends(next, worker, plan, queue, unit, committer)) {
                    return true;
                }
                throw next;
            } catch (SQLException e) {
                obstacle = worker.failure(e).describe();
                if (worker.transaction().hasLostPreparation()) {
                    break;
                }
            } catch (StepFailure e) {
                obstacle = e.failure().describe();
            } catch (Participant.RecordIsBehind e) {
                end.but("The run did not continue, because " + e.getMessage() + ".")
                        .unknown(1, Math.max(1, worker.totals().committedThrough));
                return false;
            } catch (IOException | CallpipeException e) {
                obstacle = Text.cause(e);
                if (!(e instanceof CallpipeException known)
                        || (known.isRefused() && known.code() != CallpipeException.Code.PROGRESS_IN_USE)) {
                    break;
                }
            }
        }
        end.but(Text.of("Reconnecting failed: ", obstacle, obstacle.toString().endsWith(".") ? "" : "."));
        return false;
    }

/** The run keeps its plan, and after a failover the new server may have other routines. */
private static void refuseChangedRoutines(RowProgram program, JobConnection connection) throws SQLException {
    CatalogReader catalog = connection.dialect().catalog(connection.link());
    for (Routine routine : program.routines()) {
        if (!routine.declared() && !catalog.routines(routine.name()).contains(routine)) {
            throw Problem.of(CallpipeException.Code.ROUTINE_CHANGED, "The job's routines are no longer as they were when the run began.");
        }
    }
}
}
