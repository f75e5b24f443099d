package io.github.callpipe.internal.execution;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.EffectCounter;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.HookRunner;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.engine.RejectLimit;
import io.github.callpipe.internal.engine.RowFilter;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunLoopConfig;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.SourceReader;
import io.github.callpipe.internal.engine.Throttle;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.engine.parallel.ParallelRun;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.journal.CheckpointOpener;
import io.github.callpipe.internal.journal.CheckpointRequest;
import io.github.callpipe.internal.journal.ExitCodes;
import io.github.callpipe.internal.journal.ProgressRecorder;
import io.github.callpipe.internal.journal.RequestKeyProgress;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.RowProgramPlanner;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.plan.step.StepPlanner;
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
public final class RunLifecycle {
    private final RunRequest request;
    private final JobSpec job;
    private final JobConnection connection;
    private final TransactionController transactionController;
    private final TransactionRules rules;
    private final RunWorker runWorker;
    private final StopRequest stop;
    private final RunOutputs runOutputs;
    private final RoutineChangeCheck routineCheck;
    private final Throttle throttle;
    private final InputRows input;
    private final RunAccounting accounting;
    private RoutineHints programHints = RoutineHints.NONE;
    private Runnable completeEffects = () -> {};
    private ProgressRecorder progressRecorder = ProgressRecorder.NONE;

    /** Is true if the open transaction holds the work of the before-loop hook. */
    private boolean isBeforeLoopUncommitted;

    /** Is true if the open transaction holds writes of the input query, as far as that can be determined. */
    private boolean queryHasWritten;

    private boolean preparationIsCommitted;
    private boolean hasChosenCheckpoint;
    private boolean hasSkippedCompletedRows;

    private RunLifecycle(RunRequest request, JobConnection connection) {
        this.request = request;
        this.job = request.job().withInputPlaces(request.rowLocations());
        this.connection = connection;
        this.transactionController = connection.transaction();
        this.rules = new TransactionRules(
                job.policy(),
                connection.isInCallerTransaction(),
                request.hasRejects(),
                request.keys() != null,
                connection.dialect().transactions());
        this.stop = request.stop();
        this.runWorker = RunWorker.create(
                connection,
                job,
                request.hooks(),
                request.catalogCache(),
                request.rowLocations().hasFiles()
                        ? new RowLocatingListener(request.listener(), request.rowLocations())
                        : request.listener(),
                stop);
        this.runOutputs = new RunOutputs(request.sinks());
        this.input = new InputRows(request, job);
        this.accounting = new RunAccounting(request, job, runWorker);
        String pause = job.throttleSettings().pauseWhile();
        // A dry run's transaction lasts until the run ends, so there is no point at which it could pause.
        this.throttle = new Throttle(
                job.throttleSettings().rate(),
                pause == null || job.policy().dryRun() ? null : new PauseQuery(pause),
                runWorker.clock());
        this.routineCheck = new RoutineChangeCheck(request.catalogCache().routineVersions(), connection);
        runWorker.totals().committedThrough = job.range().from() - 1;
    }

    /**
     * Runs the job and reports how it ended.
     *
     * @throws CallpipeException if no step ran
     */
    public static RunReport execute(RunRequest request, JobConnection connection) {
        RunLifecycle runLifecycle = new RunLifecycle(request, connection);
        RunTotals totals = runLifecycle.runWorker.totals();
        try {
            RunReport runReport = runLifecycle.execute();
            RunReport.RunFailure runFailure = runReport.failure();
            if (runFailure == null) {
                request.listener().finished(totals.rowsRejected + totals.rejectedEarlier);
            }
            runLifecycle.recordEnd(
                    ExitCodes.of(totals, runFailure == null ? null : runFailure.code(), false),
                    runFailure == null ? null : runFailure.message().in(request.wording()));
            return runReport;
        } catch (CallpipeException e) {
            MessageText message = MessageText.of(e.message()).withRowsNamed(request.rowLocations()::describeRows);
            runLifecycle.recordEnd(ExitCodes.of(totals, e.code(), e.isRefused()), message.in(request.wording()));
            throw request.rowLocations().hasFiles() ? new CallpipeException(e.code(), message, e.getCause()) : e;
        } finally {
            runLifecycle.progressRecorder.close();
            connection.unlock();
            runLifecycle.runWorker.close();
        }
    }

    private void recordEnd(int exitCode, @Nullable String error) {
        progressRecorder.afterRunEnded(runWorker.totals(), accounting.end(exitCode, error));
    }

    private RunReport execute() {
        accounting.start();
        long start = runWorker.clock().nanoTime();
        long roundTrips = connection.link().roundTrips();
        RunAbortedException end;
        try {
            end = job.policy().dryRun() ? dryRun() : prepareAndRun();
        } catch (SQLException | CallpipeException e) {
            if (!stop.isRequested()) {
                runOutputs.close(RunAbortedException.stopRequested(), runWorker.totals());
                if (!(e instanceof CallpipeException known && known.code() == Code.ROUTINE_CHANGED)) {
                    connection.cleanUpAfterRun();
                    routineCheck.throwIfFailureIsFromChange();
                }
                throw e instanceof SQLException error
                        ? connection.toUserError("prepare the job", error)
                        : (CallpipeException) e;
            }
            end = RunAbortedException.stopRequested();
        } catch (StepFailure e) {
            end = RunAbortedException.of("A hook failed", e.failure());
        } catch (RuntimeException | Error e) {
            end = stop.isRequested() ? RunAbortedException.stopRequested() : RunAbortedException.of(e);
        } finally {
            connection.cleanUpAfterRun();
        }
        RunTotals totals = runWorker.totals();
        end = runOutputs.close(end, totals);
        totals.roundTrips += connection.link().roundTrips() - roundTrips;
        totals.nanos = runWorker.clock().nanoTime() - start;
        if (end == null) {
            return new RunReport(totals, null);
        }
        if (totals.rowsRead == 0 && end.caveat() == null && end.failure() != null && !stop.isRequested()) {
            routineCheck.throwIfFailureIsFromChange();
        }
        RunAbortedException last = stop.isRequested() ? end.markStopped() : end;
        return new RunReport(
                totals,
                new FailureReport(
                                request,
                                rules,
                                totals,
                                last,
                                otherCommittedWork(),
                                progressRecorder.isResumable() || endedBeforeCheckpoint())
                        .toRunFailure(errorCodeFor(last)));
    }

    private @Nullable RunAbortedException dryRun() throws SQLException {
        RunAbortedException end = transactionController
                .runAsDryRun(() -> Optional.ofNullable(runCountingEffects()))
                .orElse(null);
        completeEffects.run();
        if (!transactionController.wasRollbackIncomplete()) {
            return end;
        }
        end = requireNonNullElseGet(
                end,
                () -> RunAbortedException.of(Code.CANNOT_UNDO, "The dry run could not be rolled back in full.", null));
        return end.hasUnknownOutcome()
                ? end
                : end.markRollbackIncomplete(job.range().from());
    }

    private @Nullable RunAbortedException runCountingEffects() throws SQLException {
        EffectCounter counter = connection.dialect().transactions().createEffectCounter(connection.link());
        connection.link().setEffectCounter(counter);
        try {
            RunAbortedException end = prepareAndRun();
            if (counter != null && !connection.link().isUnusable()) {
                completeEffects = accounting.readEffects(
                        counter, programHints.merge(runWorker.hooks().hints()));
            }
            return end;
        } finally {
            connection.link().setEffectCounter(null);
        }
    }

    /**
     * Sets up the hooks, the progress record and the input, in the order of their dependencies, and then runs the rows.
     */
    private @Nullable RunAbortedException prepareAndRun() throws SQLException {
        JobErrors.require(
                job.policy().maxRejects() == null || request.hasRejects(),
                Setting.MAX_REJECTS,
                " limits the rejects, so it needs ",
                Setting.REJECTS,
                ".");
        JobErrors.require(
                job.throttleSettings().reconnectTimeout() == null || connection.canOpenSibling(),
                Setting.RECONNECT,
                " needs a new connection, which a single connection or the caller's transaction cannot give.");
        RerunMode rerunMode = job.policy().rerun();
        JobErrors.require(
                !rerunMode.continuesEarlierRun()
                        || job.policy().checkpoint() != null
                        || usesUnnamedCheckpoint()
                        || (rerunMode == RerunMode.RESUME && !request.hasInput()),
                rerunMode == RerunMode.RESUME ? Setting.RESUME : Setting.RETRY_REJECTS,
                " needs a checkpoint, and only a run that reads files has one unless it is named.",
                Setting.CHECKPOINT.set("name one"),
                request.query() == null
                        ? List.of()
                        : List.of(Setting.ONCE_PER.set("recognise a query's rows by their keys")));
        if (request.keys() != null) {
            // A repeated request must run only the hooks that the earlier request left pending.
            progressRecorder =
                    request.keys().open(runWorker, job.policy(), request.sinks().get(Setting.OUT));
            boolean goesOn = progressRecorder.read(runWorker.totals());
            if (progressRecorder instanceof RequestKeyProgress key) {
                key.runPendingAfterLoopHook(runWorker.hooks());
            }
            if (!goesOn) {
                return null;
            }
        }
        HookRunner hookRunner = runWorker.hooks();
        hookRunner.check(Hook.AFTER_OPEN, rules);
        hookRunner.runAndCommit(Hook.AFTER_OPEN);
        for (Hook hook : Hook.values()) {
            hookRunner.check(hook, rules);
        }
        if (!waitWhilePaused()) {
            return RunAbortedException.stopRequested();
        }
        openCheckpoint();
        // Work that the hook did before an earlier run's rows must not be repeated after those rows.
        isBeforeLoopUncommitted = !progressRecorder.isBeforeLoopDone() && hookRunner.runBeforeLoop();
        return connection
                .link()
                .withCatalogCache(request.catalogCache(), () -> Optional.ofNullable(runInput()))
                .orElse(null);
    }

    /**
     * Opens the checkpoint and claims the outputs. An unnamed checkpoint is opened only after planning, unless a hook
     * may write.
     */
    private void openCheckpoint() throws SQLException {
        String name = job.policy().checkpoint();
        if (!job.policy().dryRun() && (name != null || usesUnnamedCheckpoint())) {
            connection.cleanUpAfterRun();
        }
        if (name != null) {
            progressRecorder = checkpointOpener().openNamed(name);
        }
        runOutputs.claim();
        if (name != null) {
            // Only now is it certain that no other run is appending to the files that the record describes.
            progressRecorder.read(runWorker.totals());
        } else if (usesUnnamedCheckpoint() && hasLoopOrCommitHooks()) {
            progressRecorder = checkpointOpener().openUnnamed(null);
        }
    }

    private CheckpointOpener checkpointOpener() {
        return new CheckpointOpener(
                new CheckpointRequest(job, runWorker, request.sinks(), request.folder(), input.files()));
    }

    /** A dry run repeats no work, so it looks at the last run only if asked to. */
    private boolean usesUnnamedCheckpoint() {
        return request.files() != null
                && job.policy().checkpoint() == null
                && request.keys() == null
                && !connection.isInCallerTransaction()
                && (!job.policy().dryRun() || job.policy().rerun().continuesEarlierRun());
    }

    /** Returns whether the run should have a checkpoint but ended before reaching it. */
    private boolean endedBeforeCheckpoint() {
        return !hasChosenCheckpoint
                && !job.policy().dryRun()
                && (job.policy().checkpoint() != null || usesUnnamedCheckpoint());
    }

    /** Returns whether the run ended before it had found out which rows earlier runs have committed. */
    private boolean endedBeforeEarlierRowsWereKnown() {
        return !hasSkippedCompletedRows
                && (progressRecorder != ProgressRecorder.NONE
                        ? progressRecorder.mayHaveEarlierRows()
                        : endedBeforeCheckpoint()
                                && (job.policy().checkpoint() != null
                                        || job.policy().rerun().continuesEarlierRun()));
    }

    private boolean hasLoopOrCommitHooks() {
        return Stream.of(Hook.BEFORE_LOOP, Hook.AFTER_LOOP, Hook.BEFORE_COMMIT, Hook.AFTER_COMMIT)
                .anyMatch(runWorker.hooks()::has);
    }

    /**
     * Waits while the pause query says so.
     *
     * @return false if the run was stopped in the meantime
     */
    private boolean waitWhilePaused() {
        if (job.throttleSettings().pauseWhile() == null || job.policy().dryRun()) {
            return true;
        }
        JobErrors.require(
                !connection.isInCallerTransaction(),
                Setting.PAUSE_WHILE,
                " waits outside any transaction, so it cannot run inside the caller's.");
        try {
            while (!stop.isRequested() && throttle.isPaused(runWorker)) {
                runWorker.pause(Throttle.PAUSE_POLL_INTERVAL);
            }
        } catch (SQLException e) {
            Failure failure = runWorker.toFailure(e);
            throw connection.link().isBroken(failure)
                    ? connection.toUserError(MessageText.of("run the query of ", Setting.PAUSE_WHILE), e)
                    : JobErrors.refused(
                            "The database refuses the query of ", Setting.PAUSE_WHILE, ": ", failure.explain());
        }
        return !stop.isRequested();
    }

    private @Nullable RunAbortedException runInput() throws SQLException {
        if (request.query() == null) {
            return run(requireNonNullElseGet(
                    request.source(),
                    () -> Source.of(List.of(), List.<Object[]>of(new Object[0]).iterator(), 1)));
        }
        try (QuerySource rows = runInputQuery(request.query())) {
            return run(rows);
        }
    }

    private QuerySource runInputQuery(String query) throws SQLException {
        transactionController.begin(false);
        runWorker.watchdog().arm(null);
        try {
            TransactionSupport database = connection.dialect().transactions();
            String before = database.writeMarker(connection.link());
            QuerySource rows = new QuerySource(query, connection, runWorker.listener(), stop);
            queryHasWritten = before == null
                    ? StepPlanner.isCall(query)
                    : !before.equals(database.writeMarker(connection.link()));
            return rows;
        } catch (SQLException e) {
            throw connection.toUserError("run the query", e);
        } finally {
            runWorker.watchdog().disarm();
        }
    }

    private RowProgram plan(Source source, List<Field> fields, PlanContext context) throws SQLException {
        boolean blank = source.isBlank();
        TrackedConnection.SqlSupplier<RowProgram> planning = () -> blank
                ? RowProgramPlanner.planForEmptyInput(job, context)
                : RowProgramPlanner.plan(job, fields, context);
        // Planning again for the same fields sends no queries, so it cannot invalidate a transaction.
        Object planned = List.of("planned", Field.names(fields));
        FileFieldsCheck files = neededFields(source, fields);
        RowProgram program;
        try {
            program = request.catalogCache().contains(planned)
                    ? planning.run()
                    : transactionController.runShieldingCallerTransaction(planning);
        } catch (CallpipeException e) {
            if (files != null && e.isRefused()) {
                files.refuseUnsuitableFiles(progressRecorder.earlierFieldNames());
            }
            throw e;
        }
        request.catalogCache().getOrLoad(planned, () -> true);
        if (files != null) {
            files.check(context.parameterTypesByField().keySet(), progressRecorder.earlierFieldNames());
        }
        return program;
    }

    private @Nullable FileFieldsCheck neededFields(Source source, List<Field> fields) {
        return source instanceof MultiFileSource files ? new FileFieldsCheck(files, fields, job, connection) : null;
    }

    /**
     * A series appends to outputs that have the fields of earlier runs, so an empty folder must not start those outputs
     * without fields.
     */
    private @Nullable RunAbortedException runSeriesOnBlankInput() throws SQLException {
        List<Field> earlier = progressRecorder.earlierFieldNames().stream()
                .map(name -> new Field(name, Type.TEXT))
                .toList();
        if (!earlier.isEmpty()) {
            return run(Source.of(earlier, Collections.emptyIterator(), 0));
        }
        RowProgramPlanner.planForEmptyInput(
                job, new PlanContext(connection, runWorker.listener()::note, true, job.spelling()));
        return job.errorIfEmpty() ? RunAbortedException.emptyInput() : null;
    }

    /** Returns why the server may not commit a row's writes without waiting for Callpipe, or null. */
    private @Nullable MessageText clientCommitReason(List<SinkWriter> writers) {
        if (job.hooks().containsKey(Hook.BEFORE_COMMIT)) {
            return MessageText.of("hook before-commit must run in each row's transaction");
        } else if (job.throttleSettings().reconnectTimeout() != null && !progressRecorder.commitsAtomicallyWithRows()) {
            return MessageText.of(
                    "under ",
                    Setting.RECONNECT,
                    " without a checkpoint in the database, nothing could tell what a lost batch had committed");
        }
        return writers.stream()
                .filter(SinkWriter::mayRefuseOutput)
                .map(writer -> MessageText.of(writer.sink().name()
                        + " might refuse a row's output, which must be checked before that row is committed"))
                .findFirst()
                .orElse(null);
    }

    private @Nullable RunAbortedException run(Source source) throws SQLException {
        if (request.isSeries() && source.isBlank()) {
            return runSeriesOnBlankInput();
        }
        NumberedRows rows = input.numbered(
                source, request.rowLocations(), progressRecorder.earlierFieldNames(), runWorker.listener()::note);
        List<Field> fields = rows.fields();
        PlanContext context =
                new PlanContext(connection, runWorker.listener()::note, !rules.needsRollback(), job.spelling());
        RowProgram program = plan(source, fields, context);
        programHints = program.hints();
        accounting.beginRows(source, fields);
        long selectedRows = accounting.countForRejectLimit(source);
        List<SinkWriter> writers = runOutputs.check(fields, job.spelling(), program.outputFields());
        if (usesUnnamedCheckpoint() && !hasLoopOrCommitHooks()) {
            // Each row may bring its own SQL, and a blank input has no plan, so in both cases the hints are unknown.
            progressRecorder =
                    checkpointOpener().openUnnamed(program.variesByRow() || source.isBlank() ? null : program.hints());
        }
        // Rows that wait for their columns survive a crash only in a checkpoint.
        if (request.hasOrDeclinesCheckpoint() || program.hints().has(RoutineHint.READS_ONLY)) {
            writers.forEach(writer -> writer.columnWait().allow());
        }
        boolean checksColumns = program.hints().has(RoutineHint.HAS_DYNAMIC_COLUMNS)
                && writers.stream().noneMatch(SinkWriter::takesLateColumns);
        TransactionRules checked = rules.withChecks(clientCommitReason(writers), checksColumns);
        RunMode.ModeChoice modeChoice = RunMode.choose(checked, program.hints(), program.batching());
        routineCheck.begin(modeChoice.mode());
        boolean spreads = job.policy().workers() > 1 && !source.isBlank() && request.hasInput();
        RowTally tally = runWorker.totals().tally;
        try (ParallelRun parallel = new ParallelRun(job, runWorker, fields, request.catalogCache());
                NumberedRows taken = input.grouped(rows, source);
                SourceReader reader = new SourceReader(source, taken, job, tally, program::prepareRow);
                RowQueue queue = new RowQueue(reader, stop, runWorker.clock())) {
            hasChosenCheckpoint = true;
            if (!progressRecorder.skipCompletedRows(
                    queue,
                    new PlannedInput(fields, context.parameterTypesByField(), job.spelling()),
                    program,
                    unitOptions(fields, null))) {
                progressRecorder.replayEarlierOutput(writers);
                accounting.endRows(reader, null);
                return stop.isRequested() ? RunAbortedException.stopRequested() : null;
            }
            hasSkippedCompletedRows = true;
            boolean takesOnlyNewRows = request.isSeries() && job.policy().rerun() != RerunMode.RETRY_REJECTS;
            RunLoopConfig plan = new RunLoopConfig(
                    checked,
                    program,
                    modeChoice.mode(),
                    RejectLimit.of(rules, selectedRows - (takesOnlyNewRows ? tally.rowsFromEarlierRuns() : 0)),
                    throttle,
                    job.policy().dryRun() ? null : job.throttleSettings().reconnectTimeout(),
                    progressRecorder.knownOutcomes(),
                    runOutputs.output());
            if (modeChoice.note() != null && !fields.isEmpty()) {
                runWorker.note(modeChoice.note());
            }
            if (spreads) {
                parallel.connect();
            } else if (job.policy().parallel() > job.policy().workers()) {
                runWorker.note("A dry run uses one connection, whatever ", Setting.PARALLEL, " says.");
            }
            runOutputs.open(refusal -> {
                progressRecorder.afterRefusedColumns();
                Optional.ofNullable(neededFields(source, fields))
                        .ifPresent(
                                files -> files.refuseFilesWithNewFields(progressRecorder.earlierFieldNames(), refusal));
            });
            UnitOfWork.UnitOptions form = unitOptions(fields, queue.filter());
            List<CommitParticipant> participants = new ArrayList<>(writers);
            participants.addAll(progressRecorder.begin(writers, program));
            endPreparation();
            runWorker.totals().timeline.start(runWorker.clock().nanoTime());
            // After a parallel run, this loop finds the input exhausted and only does the final work.
            RunAbortedException end = spreads
                    ? parallel.run(
                            plan,
                            queue,
                            form,
                            writers,
                            progressRecorder.shareAmongConnections(job.policy().workers()))
                    : null;
            end = end != null ? end : runWorker.runRows(plan, queue, new UnitOfWork(form), participants);
            if (end != null) {
                progressRecorder.afterEarlyEnd(end);
            }
            accounting.endRows(reader, end);
            return end;
        } catch (RunAbortedException e) {
            return e;
        } catch (IOException e) {
            throw JobErrors.refused("Cannot start: ", MessageText.ofException(e), ".");
        }
    }

    private UnitOfWork.UnitOptions unitOptions(List<Field> fields, @Nullable RowFilter rowFilter) {
        return runOutputs.unitOptions(
                fields.size(), progressRecorder.needsRowOutcomes(), rules.errorRules(), request.wording(), rowFilter);
    }

    /**
     * Commits the setup work that preceded the rows, unless the user has asked for it to share the rows' transaction.
     * In that case, work that the input was read from must never be rolled back and repeated, and neither may work that
     * leaves something behind after a rollback.
     */
    private void endPreparation() throws SQLException, IOException {
        boolean hasQuery = request.query() != null;
        if (rules.keepsEarlierRows() || !(isBeforeLoopUncommitted || hasQuery)) {
            transactionController.commit();
            progressRecorder.afterStartCommitted();
            preparationIsCommitted = true;
            if (connection.pollDroppedTempTables()) {
                runWorker.note(
                        "Behind a pooler, the temporary tables of hook before-loop were dropped at its commit.",
                        Setting.COMMIT.set("keep them", "end"));
            }
        } else if (queryHasWritten
                || (isBeforeLoopUncommitted && (hasQuery || runWorker.hooks().isBeforeLoopUnrepeatable()))) {
            transactionController.protectPreparation();
        }
    }

    private FailureReport.OtherCommittedWork otherCommittedWork() {
        Set<Hook> hooks = EnumSet.noneOf(Hook.class);
        hooks.addAll(runWorker.hooks().committedHooks());
        boolean prepared = preparationIsCommitted || runWorker.totals().commits > 0;
        if (isBeforeLoopUncommitted && prepared) {
            hooks.add(Hook.BEFORE_LOOP);
        }
        return new FailureReport.OtherCommittedWork(
                hooks,
                prepared && request.query() != null && (queryHasWritten || StepPlanner.isCall(request.query())),
                endedBeforeEarlierRowsWereKnown());
    }

    private Code errorCodeFor(RunAbortedException end) {
        Code known = end.code();
        Failure failure = end.failure();
        if (known != Code.STOPPED && wasOvertaken()) {
            return Code.OVERTAKEN;
        } else if (known != null || failure == null) {
            return requireNonNullElse(known, Code.UNEXPECTED);
        } else if (failure.isTimeout() || failure.raiser() == Failure.Raiser.SERVER_TIMEOUT) {
            return Code.TIMED_OUT;
        } else if (connection.link().isBroken(failure)) {
            return Code.CONNECTION_LOST;
        }
        return rules.classifyFailure(failure) == TransactionSupport.FailureCause.CAUSED_BY_CONTENTION
                ? Code.CONFLICT
                : failure.causedByBadValue() ? Code.BAD_VALUE : Code.DATABASE_ERROR;
    }

    private boolean wasOvertaken() {
        try {
            return progressRecorder.wasOvertaken();
        } catch (SQLException e) {
            // The run's own error is more informative.
            return false;
        }
    }
}
