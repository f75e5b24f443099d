package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Hooks;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RejectLimit;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunPlan;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.Sieve;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.SourceReader;
import io.github.callpipe.internal.engine.Throttle;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Rerun;
import io.github.callpipe.internal.parallel.ParallelRun;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.program.Programs;
import io.github.callpipe.internal.progress.CheckpointOpener;
import io.github.callpipe.internal.progress.CheckpointRequest;
import io.github.callpipe.internal.progress.ExitCodes;
import io.github.callpipe.internal.progress.Progress;
import io.github.callpipe.internal.progress.RequestKey;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.internal.step.Steps;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Executes one run of a job, and owns everything that happens before the first row and after the last. */
public final class Execution {
    private final RunRequest request;
    private final JobSpec job;
    private final JobConnection connection;
    private final Transaction transaction;
    private final RunRules rules;
    private final Worker worker;
    private final StopRequest stop;
    private final Outputs outputs;
    private final RoutineCheck routines;
    private final Throttle throttle;
    private final InputRows input;
    private Progress progress = Progress.NONE;

    /** Is true if the open transaction holds the work of the before-loop hook. */
    private boolean hookIsOpen;

    /** Is true if the open transaction holds writes of the input query, as far as that can be determined. */
    private boolean queryHasWritten;

    private boolean preparationIsCommitted;
    private boolean hasChosenCheckpoint;

    private Execution(RunRequest request, JobConnection connection) {
        this.request = request;
        this.job = request.job().in(request.places());
        this.connection = connection;
        this.transaction = connection.transaction();
        this.rules = new RunRules(
                job.policy(),
                connection.isCallers(),
                request.hasRejects(),
                request.keys() != null,
                connection.dialect().transactions());
        this.stop = request.stop();
        this.worker = Worker.on(
                connection,
                job,
                request.hooks(),
                request.answers(),
                request.places().hasFiles()
                        ? new PlacingListener(request.listener(), request.places())
                        : request.listener(),
                stop);
        this.outputs = new Outputs(request.sinks());
        this.input = new InputRows(request, job);
        String pause = job.pace().pauseWhile();
        // A dry run's transaction lasts until the run ends, so there is no point at which it could pause.
        this.throttle =
                new Throttle(job.pace().rate(), pause == null || job.policy().dryRun() ? null : new PauseQuery(pause), worker.clock());
        this.routines = new RoutineCheck(request.answers().stamps(), connection);
        worker.totals().committedThrough = job.range().from() - 1;
    }

    /**
     * Runs the job and reports how it ended.
     *
     * @throws CallpipeException if no step ran
     */
    public static Report execute(RunRequest request, JobConnection connection) {
        Execution execution = new Execution(request, connection);
        RunTotals totals = execution.worker.totals();
        try {
            Report report = execution.execute();
            Report.Trouble trouble = report.trouble();
            if (trouble == null) {
                request.listener().finished(totals.rowsRejected + totals.rejectedEarlier);
            }
            execution.progress.ended(
                    totals,
                    ExitCodes.of(totals, trouble == null ? null : trouble.code(), false),
                    trouble == null ? null : trouble.message().in(request.wording()));
            return report;
        } catch (CallpipeException e) {
            Text message = Text.of(e.message()).placed(request.places()::name);
            execution.progress.ended(
                    totals, ExitCodes.of(totals, e.code(), e.isRefused()), message.in(request.wording()));
            throw request.places().hasFiles() ? new CallpipeException(e.code(), message, e.getCause()) : e;
        } finally {
            execution.progress.close();
            connection.unlock();
            execution.worker.close();
        }
    }

    private Report execute() {
        long start = worker.clock().nanoTime();
        long roundTrips = connection.link().roundTrips();
        EarlyEnd end;
        try {
            end = job.policy().dryRun() ? dryRun() : begin();
        } catch (SQLException | CallpipeException e) {
            if (!stop.isRequested()) {
                outputs.close(EarlyEnd.stop(), worker.totals());
                if (!(e instanceof CallpipeException known && known.code() == Code.ROUTINE_CHANGED)) {
                    connection.tidy();
                    routines.explainFailure();
                }
                throw e instanceof SQLException error
                        ? connection.problem("prepare the job", error)
                        : (CallpipeException) e;
            }
            end = EarlyEnd.stop();
        } catch (StepFailure e) {
            end = EarlyEnd.of("A hook failed", e.failure());
        } catch (RuntimeException | Error e) {
            end = stop.isRequested() ? EarlyEnd.stop() : EarlyEnd.of(e);
        } finally {
            connection.tidy();
        }
        RunTotals totals = worker.totals();
        end = outputs.close(end, totals);
        totals.roundTrips += connection.link().roundTrips() - roundTrips;
        totals.nanos = worker.clock().nanoTime() - start;
        if (end == null) {
            return new Report(totals, null);
        }
        if (totals.rowsRead == 0 && end.caveat() == null && end.failure() != null && !stop.isRequested()) {
            routines.explainFailure();
        }
        EarlyEnd last = stop.isRequested() ? end.asStop() : end;
        return new Report(
                totals,
                new Account(request, rules, totals, last, besides(), progress.isResumable() || awaitsCheckpoint())
                        .of(code(last)));
    }

    private @Nullable EarlyEnd dryRun() throws SQLException {
        EarlyEnd end = transaction.asDryRun(() -> Optional.ofNullable(begin())).orElse(null);
        if (!transaction.leftWork()) {
            return end;
        }
        end = requireNonNullElseGet(
                end, () -> EarlyEnd.of(Code.CANNOT_UNDO, "The dry run could not be rolled back in full.", null));
        return end.isUnknown() ? end : end.keptUnknown(job.range().from());
    }

    /**
     * Sets up the hooks, the progress record and the input, in the order of their dependencies, and then runs the rows.
     */
    private @Nullable EarlyEnd begin() throws SQLException {
        Problem.require(
                job.policy().maxRejects() == null || request.hasRejects(),
                Setting.MAX_REJECTS,
                " limits the rejects, so it needs ",
                Setting.REJECTS,
                ".");
        Problem.require(
                job.pace().reconnect() == null || connection.hasSiblings(),
                Setting.RECONNECT,
                " needs a new connection, which a single connection or the caller's transaction cannot give.");
        Rerun rerun = job.policy().rerun();
        Problem.require(
                !rerun.takesUpEarlierRun()
                        || job.policy().checkpoint() != null
                        || hasCheckpointByInput()
                        || (rerun == Rerun.RESUME && !request.hasInput()),
                rerun == Rerun.RESUME ? Setting.RESUME : Setting.RETRY_REJECTS,
                " needs a checkpoint, and only a run that reads files has one unless it is named.",
                Setting.CHECKPOINT.set("name one"),
                request.query() == null
                        ? List.of()
                        : List.of(Setting.ONCE_PER.set("recognise a query's rows by their keys")));
        if (request.keys() != null) {
            // A repeated request must run only the hooks that the earlier request left pending.
            progress = request.keys().open(worker, job.policy(), request.sinks().get(Setting.OUT));
            boolean goesOn = progress.read(worker.totals());
            if (progress instanceof RequestKey key) {
                key.seeToAfterLoop(worker.hooks());
            }
            if (!goesOn) {
                return null;
            }
        }
        Hooks hooks = worker.hooks();
        hooks.check(Hook.AFTER_OPEN, rules);
        hooks.runAndCommit(Hook.AFTER_OPEN);
        for (Hook hook : Hook.values()) {
            hooks.check(hook, rules);
        }
        if (!awaitTurn()) {
            return EarlyEnd.stop();
        }
        openCheckpoint();
        // Work that the hook did before an earlier run's rows must not be repeated after those rows.
        hookIsOpen = !progress.isBegun() && hooks.runBeforeLoop();
        return connection
                .link()
                .remembering(request.answers(), () -> Optional.ofNullable(runInput()))
                .orElse(null);
    }

    /**
     * Opens the checkpoint and claims the outputs. An unnamed checkpoint is opened only after planning, unless a hook
     * may write.
     */
    private void openCheckpoint() throws SQLException {
        String name = job.policy().checkpoint();
        if (!job.policy().dryRun() && (name != null || hasCheckpointByInput())) {
            connection.tidy();
        }
        if (name != null) {
            progress = checkpoints().withName(name);
        }
        outputs.claim();
        if (name != null) {
            // Only now is it certain that no other run is appending to the files that the record describes.
            progress.read(worker.totals());
        } else if (hasCheckpointByInput() && hasHooksBesideRows()) {
            progress = checkpoints().withoutName(null);
        }
    }

    private CheckpointOpener checkpoints() {
        return new CheckpointOpener(
                new CheckpointRequest(job, worker, request.sinks(), request.folder(), input.files()));
    }

    /** A dry run repeats no work, so it looks at the last run only if asked to. */
    private boolean hasCheckpointByInput() {
        return request.files() != null
                && job.policy().checkpoint() == null
                && request.keys() == null
                && !connection.isCallers()
                && (!job.policy().dryRun() || job.policy().rerun().takesUpEarlierRun());
    }

    /** Returns whether the run should have a checkpoint but ended before reaching it. */
    private boolean awaitsCheckpoint() {
        return !hasChosenCheckpoint
                && !job.policy().dryRun()
                && (job.policy().checkpoint() != null || hasCheckpointByInput());
    }

    private boolean hasHooksBesideRows() {
        return Stream.of(Hook.BEFORE_LOOP, Hook.AFTER_LOOP, Hook.BEFORE_COMMIT, Hook.AFTER_COMMIT)
                .anyMatch(worker.hooks()::has);
    }

    /**
     * Waits while the pause query says so.
     *
     * @return false if the run was stopped in the meantime
     */
    private boolean awaitTurn() {
        if (job.pace().pauseWhile() == null || job.policy().dryRun()) {
            return true;
        }
        Problem.require(
                !connection.isCallers(),
                Setting.PAUSE_WHILE,
                " waits outside any transaction, so it cannot run inside the caller's.");
        try {
            while (!stop.isRequested() && throttle.isPaused(worker)) {
                worker.pause(Throttle.GLANCE);
            }
        } catch (SQLException e) {
            Failure failure = worker.failure(e);
            throw connection.link().isBroken(failure)
                    ? connection.problem(Text.of("run the query of ", Setting.PAUSE_WHILE), e)
                    : Problem.refused(
                            "The database refuses the query of ", Setting.PAUSE_WHILE, ": ", failure.explain());
        }
        return !stop.isRequested();
    }

    private @Nullable EarlyEnd runInput() throws SQLException {
        if (request.query() == null) {
            return run(requireNonNullElseGet(
                    request.source(),
                    () -> Source.of(List.of(), List.<Object[]>of(new Object[0]).iterator(), 1)));
        }
        try (QuerySource rows = read(request.query())) {
            return run(rows);
        }
    }

    private QuerySource read(String query) throws SQLException {
        transaction.begin(false);
        worker.watchdog().arm(null);
        try {
            Transactions database = connection.dialect().transactions();
            String before = database.writeMark(connection.link());
            QuerySource rows = new QuerySource(query, connection, worker.listener(), stop);
            queryHasWritten =
                    before == null ? Steps.isCall(query) : !before.equals(database.writeMark(connection.link()));
            return rows;
        } catch (SQLException e) {
            throw connection.problem("run the query", e);
        } finally {
            worker.watchdog().disarm();
        }
    }

    private RowProgram plan(Source source, List<Field> fields, PlanContext context) throws SQLException {
        boolean blank = source.isBlank();
        Link.Exchange<RowProgram> planning =
                () -> blank ? Programs.idle(job, context) : Programs.plan(job, fields, context);
        // Planning again for the same fields sends no queries, so it cannot invalidate a transaction.
        Object planned = List.of("planned", Field.names(fields));
        NeededFields files = neededFields(source, fields);
        RowProgram program;
        try {
            program = request.answers().has(planned) ? planning.run() : transaction.sparing(planning);
        } catch (CallpipeException e) {
            if (files != null && e.isRefused()) {
                files.explainRefusal(progress.earlierFields());
            }
            throw e;
        }
        request.answers().to(planned, () -> true);
        if (files != null) {
            files.check(context.bound().keySet(), progress.earlierFields());
        }
        return program;
    }

    private @Nullable NeededFields neededFields(Source source, List<Field> fields) {
        return source instanceof SeveralSources files ? new NeededFields(files, fields, job, connection) : null;
    }

    /**
     * A series appends to outputs that have the fields of earlier runs, so an empty folder must not start those outputs
     * without fields.
     */
    private @Nullable EarlyEnd runOnNothing() throws SQLException {
        List<Field> earlier = progress.earlierFields().stream()
                .map(name -> new Field(name, Type.TEXT))
                .toList();
        if (!earlier.isEmpty()) {
            return run(Source.of(earlier, Collections.emptyIterator(), 0));
        }
        Programs.idle(job, new PlanContext(connection, worker.listener()::note, true, job.spelling()));
        return job.errorIfEmpty() ? EarlyEnd.emptyInput() : null;
    }

    /** Returns why the server may not commit a row's writes without waiting for Callpipe, or null. */
    private @Nullable Text commitCheck(List<SinkWriter> writers) {
        if (job.hooks().containsKey(Hook.BEFORE_COMMIT)) {
            return Text.of("hook before-commit must run in each row's transaction");
        } else if (job.pace().reconnect() != null && !progress.commitsWithWork()) {
            return Text.of(
                    "under ",
                    Setting.RECONNECT,
                    " without a checkpoint in the database, nothing could tell what a lost batch had committed");
        }
        return writers.stream()
                .filter(SinkWriter::mayRefuseOutput)
                .map(writer -> Text.of(
                        writer.sink().name() + " might refuse a row's output, which must be checked before that row is committed"))
                .findFirst()
                .orElse(null);
    }

    private @Nullable EarlyEnd run(Source source) throws SQLException {
        if (request.isSeries() && source.isBlank()) {
            return runOnNothing();
        }
        NumberedRows rows = input.numbered(source, request.places(), progress.earlierFields(), worker.listener()::note);
        List<Field> fields = rows.fields();
        PlanContext context =
                new PlanContext(connection, worker.listener()::note, !rules.needsRollback(), job.spelling());
        RowProgram program = plan(source, fields, context);
        List<SinkWriter> writers = outputs.check(fields, job.spelling(), program.shape());
        if (hasCheckpointByInput() && !hasHooksBesideRows()) {
            // Each row may bring its own SQL, and a blank input has no plan, so in both cases the hints are unknown.
            progress = checkpoints().withoutName(program.variesByRow() || source.isBlank() ? null : program.hints());
        }
        boolean checksColumns =
                program.hints().has(Hint.LEARNS_COLUMNS) && writers.stream().noneMatch(SinkWriter::takesLateColumns);
        RunRules checked = rules.withChecks(commitCheck(writers), checksColumns);
        RunMode.Choice choice = RunMode.choose(checked, program.hints(), program.batching());
        routines.begin(choice.mode());
        RunPlan plan = new RunPlan(
                checked,
                program,
                choice.mode(),
                new RejectLimit(rules, false, 0),
                throttle,
                job.policy().dryRun() ? null : job.pace().reconnect(),
                progress.known());
        boolean spreads = job.policy().workers() > 1 && !source.isBlank() && request.hasInput();
        try (ParallelRun parallel = new ParallelRun(job, worker, plan, fields, request.answers());
                NumberedRows taken = input.grouped(rows, source);
                RowQueue queue = new RowQueue(new SourceReader(source, taken, job, program::ready), stop, worker.clock())) {
            hasChosenCheckpoint = true;
            if (!progress.skipDone(
                    queue, new PlannedInput(fields, context.bound(), job.spelling()), program, form(fields, null))) {
                progress.repeatOutput(writers);
                return stop.isRequested() ? EarlyEnd.stop() : null;
            }
            if (choice.note() != null && !fields.isEmpty()) {
                worker.note(choice.note());
            }
            if (spreads) {
                parallel.connect();
            } else if (job.policy().parallel() > job.policy().workers()) {
                worker.note("A dry run uses one connection, whatever ", Setting.PARALLEL, " says.");
            }
            outputs.open(refusal -> {
                progress.afterRefusedColumns();
                Optional.ofNullable(neededFields(source, fields))
                        .ifPresent(files -> files.explainNewFields(progress.earlierFields(), refusal));
            });
            UnitOfWork.Form form = form(fields, queue.sieve());
            List<Participant> participants = new ArrayList<>(writers);
            participants.addAll(progress.begin(writers, program));
            endPreparation();
            // After a parallel run, this loop finds the input exhausted and only does the final work.
            EarlyEnd end = spreads
                    ? parallel.run(
                            queue, form, writers, progress.share(job.policy().workers()))
                    : null;
            end = end != null ? end : worker.loop(plan, queue, new UnitOfWork(form), participants);
            if (end != null) {
                progress.afterEarlyEnd(end);
            }
            return end;
        } catch (EarlyEnd e) {
            return e;
        } catch (IOException e) {
            throw Problem.refused("Cannot start: ", Text.cause(e), ".");
        }
    }

    private UnitOfWork.Form form(List<Field> fields, @Nullable Sieve sieve) {
        return outputs.form(fields.size(), progress.keepsOutcomes(), rules.errors(), request.wording(), sieve);
    }

    /**
     * Commits the setup work that preceded the rows, unless the user has asked for it to share the rows' transaction.
     * In that case, work that the input was read from must never be rolled back and repeated, and neither may work that
     * leaves something behind after a rollback.
     */
    private void endPreparation() throws SQLException, IOException {
        boolean hasQuery = request.query() != null;
        if (rules.keepsEarlierRows() || !(hookIsOpen || hasQuery)) {
            transaction.commit();
            progress.startIsCommitted();
            preparationIsCommitted = true;
            if (connection.droppedTables()) {
                worker.note(
                        "Behind a pooler, the temporary tables of hook before-loop were dropped at its commit.",
                        Setting.COMMIT.set("keep them", "end"));
            }
        } else if (queryHasWritten || (hookIsOpen && (hasQuery || worker.hooks().beforeLoopRunsOnlyOnce()))) {
            transaction.protectPreparation();
        }
    }

    private Account.Besides besides() {
        Set<Hook> hooks = EnumSet.noneOf(Hook.class);
        hooks.addAll(worker.hooks().committed());
        boolean prepared = preparationIsCommitted || worker.totals().commits > 0;
        if (hookIsOpen && prepared) {
            hooks.add(Hook.BEFORE_LOOP);
        }
        return new Account.Besides(
                hooks, prepared && request.query() != null && (queryHasWritten || Steps.isCall(request.query())));
    }

    private Code code(EarlyEnd end) {
        Code known = end.code();
        Failure failure = end.failure();
        if (known != Code.STOPPED && wasOvertaken()) {
            return Code.OVERTAKEN;
        } else if (known != null || failure == null) {
            return requireNonNullElse(known, Code.UNEXPECTED);
        } else if (failure.sqlState().equals("57014")) {
            return Code.TIMED_OUT;
        } else if (connection.link().isBroken(failure)) {
            return Code.CONNECTION_LOST;
        }
        return rules.fault(failure) == Transactions.Fault.OF_TIMING
                ? Code.CONFLICT
                : failure.ofValue() ? Code.BAD_VALUE : Code.DATABASE_ERROR;
    }

    private boolean wasOvertaken() {
        try {
            return progress.wasOvertaken();
        } catch (SQLException e) {
            // The run's own error is more informative.
            return false;
        }
    }
}
