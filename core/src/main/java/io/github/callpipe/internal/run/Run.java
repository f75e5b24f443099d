package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.step.Failed;
import io.github.callpipe.internal.step.Setting;
import io.github.callpipe.internal.step.Step;
import io.github.callpipe.internal.step.Steps;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
            } catch (Failed e) {
                halt = Halt.of("A hook failed", e.failure());
            } catch (RuntimeException e) {
                if (!stop.isRequested()) {
                    closeOutlets(Halt.stop());
                    throw e;
                }
                halt = Halt.stop();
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
        boolean hasInput = !(ends.input() instanceof Inlet.None);
        Map<Hook, String> texts = new HashMap<>(job.hooks());
        texts.keySet()
                .removeIf(hook -> hook == Hook.BEFORE_VALIDATE
                        || hook == Hook.AFTER_VALIDATE
                        || (!hasInput && (hook == Hook.BEFORE_LOOP || hook == Hook.AFTER_LOOP)));
        Hooks hooks = new Hooks(texts, setting(!transaction.isNested()), transaction, watchdog, observer);
        hooks.check(Hook.AFTER_OPEN, needsRollback());
        hooks.runAndCommit(Hook.AFTER_OPEN);
        for (Hook hook : texts.keySet()) {
            hooks.check(hook, needsRollback());
        }
        Checkpoint checkpoint = null;
        if (policy.checkpoint() != null) {
            session.tidy();
            checkpoint = new Checkpoint(job, session, ends, observer);
        }
        // What the hook did before an earlier run's rows must not be done again after them.
        if (checkpoint == null || !checkpoint.isBegun()) {
            beforeLoop(hooks);
        }
        if (ends.input() instanceof Inlet.Query query) {
            try (QuerySource rows = read(query, watchdog)) {
                return run(rows, hooks, checkpoint, watchdog);
            }
        }
        Source once = Source.of(List.of(), List.<Object[]>of(new Object[0]).iterator(), 1);
        return run(ends.input() instanceof Inlet.Rows rows ? rows.source() : once, hooks, checkpoint, watchdog);
    }

    private Setting setting(boolean mayCommit) {
        return new Setting(session.dialect(), session.link(), observer::note, mayCommit, job.spelling());
    }

    /** The hook is part of the first transaction, so that a refusal or a failure before the first commit undoes it. */
    private void beforeLoop(Hooks hooks) throws SQLException {
        if (hooks.canBeUndone(Hook.BEFORE_LOOP)) {
            transaction.beginWith(() -> hooks.run(Hook.BEFORE_LOOP));
            transaction.begin(false);
        } else {
            hooks.runAndCommit(Hook.BEFORE_LOOP);
        }
    }

    private QuerySource read(Inlet.Query query, Watchdog watchdog) throws SQLException {
        transaction.begin(false);
        watchdog.arm(null);
        try {
            return new QuerySource(query.sql(), session, observer, stop);
        } catch (SQLException e) {
            throw session.problem("run the query", e);
        } finally {
            watchdog.disarm();
        }
    }

    private @Nullable Halt run(Source given, Hooks hooks, @Nullable Checkpoint checkpoint, Watchdog watchdog)
            throws SQLException {
        Source source = Rejects.fedBack(given, ends.rejects() != null, job.spelling(), observer);
        Setting setting = setting(needsRollback() == null);
        Step step = session.sparing(
                () -> given.isBlank() ? Steps.idle(job, setting) : Steps.plan(job, source.fields(), setting));
        Transactions rules = session.dialect().transactions();
        Pace.Choice choice =
                Pace.choose(policy, needsRollback(), step.signs(), step.batching(), rules.innerCommitNeedsAutoCommit());
        Parts parts = new Parts(
                policy,
                needsRollback(),
                ends.rejects() != null,
                ends.noResult() != null,
                ends.output() != null && ends.output().wantsGroups(),
                job.errorIfEmpty(),
                hooks,
                step,
                session.link(),
                rules,
                transaction,
                watchdog,
                stop,
                tally,
                observer);
        outlets = Outlet.all(ends, source.fields(), step.shape());
        outlets.forEach(Outlet::check);
        try (Feed feed = new Feed(source, job.range(), stop);
                Unit unit = new Unit(source.fields().size())) {
            List<Participant> participants = new ArrayList<>(outlets);
            if (checkpoint != null && !checkpoint.resume(feed, source.fields(), parts)) {
                return stop.isRequested() ? Halt.stop() : null;
            }
            if (choice.note() != null && !source.fields().isEmpty()) {
                observer.note(choice.note());
            }
            openOutlets();
            if (checkpoint != null) {
                // The files' first lengths must be on record before a row is added to them, whatever becomes of the
                // hook.
                transaction.setPrologueAside(checkpoint::begin);
                participants.add(checkpoint);
            }
            if (needsRollback() == null) {
                transaction.commit();
            }

            return loop(new RunLoop(parts, choice.pace(), feed, unit, participants), parts, unit);
        } catch (IOException e) {
            throw Problem.refused("Cannot start: " + Words.cause(e) + ".");
        }
    }

    private @Nullable String needsRollback() {
        return session.isCallers() && !policy.dryRun()
                ? "A run inside the caller's transaction"
                : policy.needsRollback();
    }

    private void openOutlets() {
        for (boolean opening : new boolean[] {true, false}) {
            for (Outlet outlet : outlets) {
                try {
                    if (opening) {
                        outlet.open();
                    } else {
                        outlet.begin();
                    }
                } catch (IOException e) {
                    throw Problem.failed(
                            "Cannot write to " + outlet.sink().name() + ": " + Words.cause(e) + ". No step has run.",
                            e);
                }
            }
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
        boolean queryKept = halt != null
                && ends.input() instanceof Inlet.Query query
                && Steps.isCall(query.sql())
                && (needsRollback() == null || (last >= first && !policy.dryRun()));
        return account
                + (caveat == null ? "" : " " + caveat)
                + (queryKept ? " Whatever the query's own call wrote is committed in full." : "");
    }
}
