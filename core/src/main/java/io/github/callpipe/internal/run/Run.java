package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.step.CallStep;
import io.github.callpipe.internal.step.IdleStep;
import io.github.callpipe.internal.step.Step;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One execution of a job: everything that comes before the first row and after the last. */
public final class Run {
    private final Job job;
    private final Policy policy;
    private final Session session;
    private final Ends ends;
    private final Observer observer;
    private final Stop stop;
    private final Tally tally = new Tally();
    private final Transaction transaction;
    private List<Outlet> outlets = List.of();

    private Run(Job job, Session session, Ends ends, Observer observer, Stop stop) {
        this.job = job;
        this.policy = job.policy();
        this.session = session;
        this.ends = ends;
        this.observer = observer;
        this.stop = stop;
        this.transaction =
                new Transaction(session.link(), session.dialect().transactions(), session.isCallers(), policy.dryRun());
        tally.committedThrough = job.range().from() - 1;
    }

    /** @throws Problem if no step ran */
    public static Report execute(Job job, Session session, Ends ends, Observer observer, Stop stop) {
        return new Run(job, session, ends, observer, stop).execute();
    }

    private Report execute() {
        long start = System.nanoTime();
        long roundTrips = session.link().roundTrips();
        Halt halt;
        try (Watchdog watchdog = new Watchdog(session.link(), session.liveness(), stop, policy.onStop())) {
            try {
                halt = policy.dryRun()
                        ? session.undoing(() -> Optional.ofNullable(run(watchdog)))
                                .orElse(null)
                        : run(watchdog);
            } catch (SQLException e) {
                if (!stop.isRequested()) {
                    throw session.problem("prepare the job", e);
                }
                halt = Halt.stop();
            } catch (RuntimeException e) {
                closeOutlets(Halt.stop());
                throw e;
            } finally {
                session.tidy();
            }
        }
        halt = closeOutlets(halt);
        tally.roundTrips = session.link().roundTrips() - roundTrips;
        tally.nanos = System.nanoTime() - start;
        return new Report(tally, halt != null && stop.isRequested() ? halt.asStop() : halt, account(halt));
    }

    private @Nullable Halt run(Watchdog watchdog) throws SQLException {
        if (policy.maxRejects() != null && ends.rejects() == null) {
            throw Problem.refused("--max-rejects bounds the rejects, so it needs --rejects FILE.");
        }
        Source source = Rejects.fedBack(ends.source(), ends.rejects() != null, observer);
        Dialect dialect = session.dialect();
        Step step = session.sparing(() -> ends.source().isBlank()
                ? IdleStep.plan(job.call(), dialect.catalog(session.link()), observer::note)
                : CallStep.plan(job.call(), source.fields(), dialect, session.link(), observer::note));
        Transactions rules = dialect.transactions();
        Pace.Choice choice =
                Pace.choose(policy, needsRollback(), step.signs(), step.batching(), rules.innerCommitNeedsAutoCommit());
        Parts parts = new Parts(
                policy,
                needsRollback(),
                ends.rejects() != null,
                ends.noResult() != null,
                step,
                session.link(),
                rules,
                transaction,
                watchdog,
                stop,
                tally,
                observer);
        outlets = Outlet.all(ends, source.fields(), step.shape());
        try (Feed feed = new Feed(source, job.range(), stop);
                Unit unit = new Unit(source.fields().size())) {
            List<Participant> participants = new ArrayList<>(outlets);
            if (policy.checkpoint() == null) {
                openOutlets();
            } else {
                Checkpoint checkpoint = new Checkpoint(job, source.fields(), session, parts, outlets);
                if (!checkpoint.resume(feed)) {
                    return stop.isRequested() ? Halt.stop() : null;
                }
                openOutlets();
                checkpoint.begin();
                participants.add(checkpoint);
            }
            if (choice.note() != null && !source.fields().isEmpty()) {
                observer.note(choice.note());
            }
            return loop(new RunLoop(parts, choice.pace(), feed, unit, participants), parts, unit);
        } catch (IOException e) {
            throw Problem.refused("Cannot start: " + Words.cause(e) + ".");
        }
    }

    private @Nullable String needsRollback() {
        if (policy.dryRun()) {
            return "--dry-run";
        } else if (policy.checkpoint() != null) {
            return "--checkpoint";
        } else if (session.isCallers()) {
            return "A run inside the caller's transaction";
        }
        return policy.commit().keepsEarlierRows()
                ? null
                : "--commit " + policy.commit().word();
    }

    private void openOutlets() throws IOException {
        for (Outlet outlet : outlets) {
            outlet.open();
        }
        for (Outlet outlet : outlets) {
            outlet.begin();
        }
    }

    private @Nullable Halt loop(RunLoop loop, Parts parts, Unit unit) {
        Halt halt;
        try {
            loop.run();
            return null;
        } catch (Halt e) {
            halt = e;
        } catch (IOException | UncheckedIOException e) {
            long row = Math.max(tally.committedThrough, unit.lastRow()) + 1;
            halt = Halt.of("Cannot read row " + row + ": " + Words.cause(e) + ".", null);
        } catch (SQLException e) {
            halt = parts.broken(parts.rules().failure(e), "during a rollback");
        } catch (RuntimeException | OutOfMemoryError e) {
            halt = Halt.of("Cannot go on: " + e, null);
            halt.initCause(e);
        }
        try {
            transaction.rollback();
        } catch (SQLException e) {
            if (session.isCallers()) {
                halt.but(
                        "The caller's transaction could not be rolled back in part, and may have been lost as a whole.");
            }
        }
        return halt;
    }

    private @Nullable Halt closeOutlets(@Nullable Halt halt) {
        Halt result = halt;
        for (Outlet outlet : outlets) {
            try {
                outlet.close(halt == null);
            } catch (IOException | UncheckedIOException e) {
                if (result == null) {
                    result = Halt.of("Cannot write to " + outlet.sink().name() + ": " + Words.cause(e) + ".", null);
                }
            }
        }
        return result;
    }

    private String account(@Nullable Halt halt) {
        long first = job.range().from();
        long last = tally.committedThrough;
        String caveat = halt == null ? null : halt.caveat();
        String account;
        if (policy.dryRun()) {
            account = caveat == null ? "Nothing is committed: this was a dry run." : "This was a dry run.";
        } else if (last < first) {
            account = caveat == null ? "Nothing is committed." : "No row is known to be committed in full.";
        } else {
            account = (session.isCallers() ? "Done, in the caller's transaction: " : "Committed: ")
                    + Words.rows(first, last)
                    + (tally.allRejected() > 0 ? ", but for " + Words.count(tally.allRejected(), "reject") : "")
                    + (halt != null && caveat == null ? ", and nothing of any later row." : ".");
        }
        return caveat == null ? account : account + " " + caveat;
    }
}
