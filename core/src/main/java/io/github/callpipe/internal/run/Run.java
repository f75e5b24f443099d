package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.step.Failed;
import io.github.callpipe.internal.step.Setting;
import io.github.callpipe.internal.step.Step;
import io.github.callpipe.internal.step.Steps;
import java.io.Closeable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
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
    private final Lane lane;
    private final Transaction transaction;
    private List<Outlet> outlets = List.of();
    private @Nullable Ledger ledger;

    private Run(Job job, Session session, Ends ends, Observer observer, Stop stop) {
        this.job = job;
        this.policy = job.policy();
        this.session = session;
        this.ends = ends;
        this.observer = observer;
        this.stop = stop;
        this.lane = Lane.on(session, job, hooks(job, ends), observer, stop);
        this.transaction = lane.transaction();
        tally.committedThrough = job.range().from() - 1;
    }

    /** Those that fire in a run. */
    private static Map<Hook, String> hooks(Job job, Ends ends) {
        boolean hasInput = !(ends.input() instanceof Inlet.None);
        Map<Hook, String> texts = new HashMap<>(job.hooks());
        texts.keySet()
                .removeIf(hook -> hook == Hook.BEFORE_VALIDATE
                        || hook == Hook.AFTER_VALIDATE
                        || (!hasInput && (hook == Hook.BEFORE_LOOP || hook == Hook.AFTER_LOOP)));
        return texts;
    }

    /** @throws Problem if no step ran */
    public static Report execute(Job job, Session session, Ends ends, Observer observer, Stop stop) {
        return execute(job, session, ends, observer, stop, null);
    }

    /** @param ledger for a job on one connection */
    public static Report execute(
            Job job, Session session, Ends ends, Observer observer, Stop stop, @Nullable Ledger ledger) {
        Run run = new Run(job, session, ends, observer, stop);
        run.ledger = ledger;
        return run.execute();
    }

    private Report execute() {
        long start = System.nanoTime();
        long roundTrips = session.link().roundTrips();
        Halt halt;
        try (lane) {
            try {
                halt = policy.dryRun()
                        ? session.undoing(() -> Optional.ofNullable(run())).orElse(null)
                        : run();
                if (session.leftWork()) {
                    halt = requireNonNullElseGet(
                            halt, () -> Halt.of("The dry run could not be rolled back in full.", null));
                    halt = halt.isUnknown()
                            ? halt
                            : halt.keptUnknown(job.range().from());
                }
            } catch (SQLException e) {
                if (!stop.isRequested()) {
                    closeOutlets(Halt.stop());
                    throw session.problem("prepare the job", e);
                }
                halt = Halt.stop();
            } catch (Failed e) {
                halt = Halt.of("A hook failed", e.failure());
            } catch (Problem e) {
                if (!stop.isRequested()) {
                    closeOutlets(Halt.stop());
                    throw e;
                }
                halt = Halt.stop();
            } catch (RuntimeException | Error e) {
                halt = stop.isRequested() ? Halt.stop() : Halt.of(e);
            } finally {
                session.tidy();
            }
        }
        halt = closeOutlets(halt);
        for (Outlet outlet : outlets) {
            tally.rowsWritten = outlet.role().equals("out") ? outlet.written() : tally.rowsWritten;
        }
        tally.roundTrips += session.link().roundTrips() - roundTrips;
        tally.nanos = System.nanoTime() - start;
        return new Report(tally, halt != null && stop.isRequested() ? halt.asStop() : halt, account(halt));
    }

    private @Nullable Halt run() throws SQLException {
        if (policy.maxRejects() != null && ends.rejects() == null) {
            throw Problem.refused("--max-rejects bounds the rejects, so it needs --rejects FILE.");
        }
        Hooks hooks = lane.hooks();
        hooks.check(Hook.AFTER_OPEN, needsRollback());
        hooks.runAndCommit(Hook.AFTER_OPEN);
        for (Hook hook : Hook.values()) {
            hooks.check(hook, needsRollback());
        }
        Checkpoint checkpoint = null;
        if (policy.checkpoint() != null) {
            session.tidy();
            checkpoint = new Checkpoint(job, session, ends, observer);
        }
        claimOutputs();
        if (checkpoint != null) {
            // Only now can no other run be adding to the files that the record describes.
            checkpoint.read();
        }
        // What the hook did before an earlier run's rows must not be done again after them.
        if (checkpoint == null || !checkpoint.isBegun()) {
            beforeLoop(hooks);
        }
        if (ends.input() instanceof Inlet.Query query) {
            try (QuerySource rows = read(query)) {
                return run(rows, checkpoint);
            }
        }
        Source once = Source.of(List.of(), List.<Object[]>of(new Object[0]).iterator(), 1);
        return run(ends.input() instanceof Inlet.Rows rows ? rows.source() : once, checkpoint);
    }

    private void claimOutputs() {
        for (Sink sink : ends.sinks()) {
            try {
                sink.claim();
            } catch (IOException e) {
                throw Problem.refused("Cannot write to " + sink.name() + ": " + Words.cause(e) + ".");
            }
        }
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

    private QuerySource read(Inlet.Query query) throws SQLException {
        transaction.begin(false);
        lane.watchdog().arm(null);
        try {
            return new QuerySource(query.sql(), session, observer, stop);
        } catch (SQLException e) {
            throw session.problem("run the query", e);
        } finally {
            lane.watchdog().disarm();
        }
    }

    private @Nullable Halt run(Source given, @Nullable Checkpoint checkpoint) throws SQLException {
        Source source = Rejects.fedBack(given, ends.rejects() != null, job.spelling(), observer);
        Setting setting =
                new Setting(session.dialect(), session.link(), observer::note, needsRollback() == null, job.spelling());
        Step step = session.sparing(
                () -> given.isBlank() ? Steps.idle(job, setting) : Steps.plan(job, source.fields(), setting));
        Transactions rules = session.dialect().transactions();
        Pace.Choice choice =
                Pace.choose(policy, needsRollback(), step.signs(), step.batching(), rules.innerCommitNeedsAutoCommit());
        Parts parts = new Parts(
                policy,
                false,
                choice.pace(),
                Quota.UNSHARED,
                needsRollback(),
                ends.rejects() != null,
                ends.noResult() != null,
                ends.output() != null && ends.output().wantsGroups(),
                job.errorIfEmpty(),
                lane.hooks(),
                step,
                session.link(),
                rules,
                transaction,
                lane.watchdog(),
                stop,
                tally,
                observer);
        outlets = Outlet.all(ends, source.fields(), step.shape());
        outlets.forEach(Outlet::check);
        Dealer dealer = new Dealer(policy, source.fields());
        boolean spreads = policy.lanes() > 1 && !given.isBlank() && !(ends.input() instanceof Inlet.None);
        try (Feed feed = new Feed(new Intake(source, job.range(), step::ready), stop);
                Fleet fleet = new Fleet(job, lane, parts, source.fields())) {
            List<Participant> participants = new ArrayList<>(outlets);
            Stream.ofNullable(ledger).map(Recording::new).forEach(participants::add);
            if (checkpoint != null && !checkpoint.resume(feed, source.fields(), parts)) {
                return stop.isRequested() ? Halt.stop() : null;
            }
            if (choice.note() != null && !source.fields().isEmpty()) {
                observer.note(choice.note());
            }
            if (spreads) {
                fleet.connect();
            } else if (policy.parallel() > policy.lanes()) {
                observer.note("A dry run uses one connection, whatever --parallel says.");
            }
            eachOutlet(Outlet::open);
            eachOutlet(Outlet::begin);
            if (checkpoint != null) {
                // The files' first lengths must be on record before a row is added to them, whatever becomes of the
                // hook.
                transaction.setPrologueAside(checkpoint::begin);
                participants.add(checkpoint);
            }
            if (needsRollback() == null) {
                transaction.commit();
                if (transaction.droppedTables()) {
                    observer.note(
                            "Behind a pooler, the temporary tables of hook before-loop were dropped at its commit. --commit end keeps them.");
                }
            }

            // After a fleet, the loop finds the input at its end, and does what comes then.
            Halt halt = spreads ? fleet.run(feed, dealer, outlets) : null;
            return halt != null
                    ? halt
                    : lane.loop(parts, feed, participants, source.fields().size());
        } catch (IOException e) {
            throw Problem.refused("Cannot start: " + Words.cause(e) + ".");
        }
    }

    private @Nullable String needsRollback() {
        return session.isCallers() && !policy.dryRun()
                ? "A run inside the caller's transaction"
                : policy.needsRollback();
    }

    private interface Opening {
        void of(Outlet outlet) throws IOException;
    }

    private void eachOutlet(Opening opening) {
        for (Outlet outlet : outlets) {
            try {
                opening.of(outlet);
            } catch (IOException e) {
                throw Problem.failed(
                        "Cannot write to " + outlet.sink().name() + ": " + Words.cause(e) + ". No step has run.", e);
            }
        }
    }

    private @Nullable Halt closeOutlets(@Nullable Halt halt) {
        Halt result = halt;
        for (Outlet outlet : outlets) {
            result = closing(outlet.sink(), () -> outlet.close(halt == null), result);
        }
        for (Sink sink : ends.sinks()) {
            result = closing(sink, sink::release, result);
        }
        return result;
    }

    private static @Nullable Halt closing(Sink sink, Closeable work, @Nullable Halt earlier) {
        try {
            work.close();
            return earlier;
        } catch (IOException | RuntimeException | VirtualMachineError e) {
            Halt halt = Halt.of("Cannot finish writing " + sink.name() + ": " + Words.cause(e) + ".", null)
                    .but("Rows that are committed may be missing from " + sink.name() + ".");
            halt.initCause(e);
            return earlier == null ? halt : earlier.and(halt);
        }
    }

    private String account(@Nullable Halt halt) {
        long first = job.range().from();
        long last = tally.committedThrough;
        String caveat = halt == null ? null : halt.caveat();
        String account;
        if (policy.dryRun()) {
            account = caveat == null ? "Nothing is committed: this was a dry run." : "This was a dry run.";
        } else if (!tally.later.isEmpty()) {
            account = "Committed, and in the output" + (tally.allRejected() > 0 ? " or the rejects: " : ": ")
                    + (last < first ? "" : Words.rows(first, last) + ", and ")
                    + Words.count(tally.later.size(), "later row") + " up to row " + tally.later.last()
                    + ", which other connections had done.";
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
