package io.github.callpipe.internal.engine.parallel;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.BackgroundThreads;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.engine.RejectLimit;
import io.github.callpipe.internal.engine.RowChannel;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunLoopConfig;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.columns.ColumnWait;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.RowProgramPlanner;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a job's rows on several connections, each with a run loop of its own. */
public final class ParallelRun implements AutoCloseable {
    /** Rows are distributed as soon as possible, so a batch gains nothing by waiting longer. */
    private static final Duration BATCH_WAIT = Duration.ofMillis(2);

    /** One connection's worker, plan and queue of rows. */
    private record WorkerShare(RunWorker worker, RunLoopConfig plan, RowChannel channel, RowQueue queue) {}

    private final JobSpec job;
    private final RunWorker main;
    private final List<Field> fields;
    private final CatalogCache catalogCache;
    private final RowDistributor distributor;
    private final List<RunWorker> otherWorkers = new ArrayList<>();
    private final List<WorkerShare> shares = new ArrayList<>();
    private boolean hasReportedColumnWait;

    /**
     * Creates the run without opening further connections.
     *
     * @param main the run's own connection, on which the plan was made
     */
    public ParallelRun(JobSpec job, RunWorker main, List<Field> fields, CatalogCache catalogCache) {
        this.job = job;
        this.main = main;
        this.fields = fields;
        this.catalogCache = catalogCache;
        this.distributor = new RowDistributor(job.policy(), fields);
    }

    /** Opens the other connections. No output is touched yet. */
    public void connect() {
        int wanted = job.policy().workers();
        JobErrors.require(
                main.connection().canOpenSibling(),
                Setting.PARALLEL,
                " needs further connections, which a single connection or the caller's transaction cannot give.");
        while (otherWorkers.size() + 1 < wanted) {
            try {
                otherWorkers.add(RunWorker.create(
                        main.connection().openSibling(), job, job.hooks(), catalogCache, main.listener(), main.stop()));
            } catch (SQLException e) {
                throw main.connection()
                        .toUserError(
                                MessageText.of(
                                        "open connection " + (otherWorkers.size() + 2) + " of ",
                                        Setting.PARALLEL,
                                        " " + wanted),
                                e);
            }
        }
    }

    /**
     * Plans the job on the other connections. The before-loop hook must be committed first, since the steps may need
     * what the hook created.
     */
    private void planShares(RunLoopConfig plan) throws SQLException {
        RejectLimit limit = plan.rejectLimit().shared(main.totals().rejectedEarlier);
        addShare(main, plan, plan.program(), limit);
        for (RunWorker other : otherWorkers) {
            other.hooks().runAndCommit(Hook.AFTER_OPEN);
            // The first connection's catalog cache is not used, because this connection lacks the first connection's
            // temporary objects.
            RowProgram own = RowProgramPlanner.plan(
                    job, fields, new PlanContext(other.connection(), NoteListener.NONE, true, job.spelling()));
            addShare(other, plan, RowProgramPlanner.withRowsPreparedBy(plan.program(), own), limit);
        }
    }

    private void addShare(RunWorker runWorker, RunLoopConfig plan, RowProgram program, RejectLimit limit) {
        RowChannel channel = new RowChannel(BATCH_WAIT);
        shares.add(new WorkerShare(
                runWorker.forParallelShare(),
                new RunLoopConfig(
                        plan.rules(),
                        program,
                        plan.mode(),
                        limit,
                        plan.throttle(),
                        plan.reconnectTimeout(),
                        plan.knownOutcomes(),
                        plan.output()),
                channel,
                new RowQueue(channel, main.stop(), main.clock())));
    }

    /**
     * Runs all rows.
     *
     * @return the reason why not every row was done, or null
     */
    public @Nullable RunAbortedException run(
            RunLoopConfig plan,
            RowQueue input,
            UnitOfWork.UnitOptions form,
            List<SinkWriter> writers,
            ParallelProgress record) {
        try {
            planShares(plan);
            shares.forEach(workerShare -> writers.forEach(writer ->
                    writer.advertiseLateColumns(workerShare.plan().program().outputFields())));
        } catch (SQLException e) {
            return RunAbortedException.of("Cannot prepare the job on another connection", main.toFailure(e));
        } catch (CallpipeException e) {
            return RunAbortedException.of(
                    CallpipeException.Code.CANNOT_START,
                    MessageText.of("Cannot prepare the job on another connection. ", e.message()),
                    e);
        }
        List<RunAbortedException> aborts = new ArrayList<>();
        try (OutputMerger merger = new OutputMerger(shares.size(), writers, main, input, form, record)) {
            List<CompletableFuture<@Nullable RunAbortedException>> running = IntStream.range(0, shares.size())
                    .mapToObj(index -> BackgroundThreads.<@Nullable RunAbortedException>supplyAsync(
                            () -> runShare(index, input, form.forParallelWorker(), merger, record)))
                    .toList();
            RunAbortedException ofInput;
            try {
                ofInput = distributeRows(input, merger, plan);
            } finally {
                shares.forEach(workerShare -> workerShare.channel().end(null));
                running.forEach(loop -> aborts.add(loop.join()));
            }
            aborts.add(ofInput);
            aborts.add(merger.finish());
        }
        shares.forEach(workerShare -> main.totals().add(workerShare.worker().totals()));
        main.totals().roundTrips += otherWorkers.stream()
                .mapToLong(other -> other.connection().link().roundTrips())
                .sum();
        return aborts.stream()
                .filter(Objects::nonNull)
                .distinct()
                .sorted(Comparator.comparingLong(end -> end.row() == 0 ? Long.MAX_VALUE : end.row()))
                .reduce(RunAbortedException::merge)
                .orElse(null);
    }

    /** After a failure, the other connections finish the rows before the failed row and start no row after it. */
    private @Nullable RunAbortedException runShare(
            int index, RowQueue input, UnitOfWork.UnitOptions form, OutputMerger merger, ParallelProgress record) {
        WorkerShare workerShare = shares.get(index);
        boolean finished = false;
        try (RowQueue queue = workerShare.queue()) {
            RunAbortedException end = workerShare
                    .worker()
                    .runRows(
                            workerShare.plan(),
                            queue,
                            new UnitOfWork(form),
                            Stream.concat(
                                            record
                                                    .participantsFor(
                                                            index,
                                                            workerShare.worker(),
                                                            workerShare.plan().program())
                                                    .stream(),
                                            Stream.of(merger.participantFor(index)))
                                    .toList());
            finished = end == null;
            return end;
        } finally {
            if (!finished) {
                long firstUncommittedRow = merger.firstUncommittedRow(index);
                shares.forEach(other -> other.queue().endAfter(firstUncommittedRow));
                input.endAfter(0);
                merger.releaseWaiters();
            }
        }
    }

    private @Nullable RunAbortedException distributeRows(RowQueue input, OutputMerger merger, RunLoopConfig plan) {
        OutputFields outputFields = plan.program().outputFields();
        // Columns that are known only from a result must be the same on all connections, so the first connection runs
        // alone until they are known.
        boolean columnsAreUnknown = !outputFields.isSettled();
        long last = main.totals().committedThrough;
        input.setEarlierRowsBarrier(() -> {
            try {
                merger.awaitAllWritten();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                main.stop().request();
            }
        });
        try {
            for (WorkRow first = input.next(); first != null; first = input.next()) {
                List<WorkRow> chunk = input.takeBatch(first, distributor.chunkSize(), Long.MAX_VALUE);
                int[] chosen = distributor.chooseWorkers(chunk);
                if (columnsAreUnknown) {
                    Arrays.fill(chosen, 0);
                }
                merger.assign(chunk, chosen, input.progress());
                send(chunk, chosen);
                last = chunk.get(chunk.size() - 1).lastRowNumber();
                if (columnsAreUnknown && hasOutputBegun(input, merger, plan)) {
                    columnsAreUnknown = false;
                    outputFields.settle();
                    shares.forEach(workerShare ->
                            workerShare.plan().program().outputFields().settle(Field.names(outputFields.fields())));
                }
                merger.awaitCapacity();
            }
            return null;
        } catch (RunAbortedException e) {
            return e;
        } catch (IOException | UncheckedIOException e) {
            return RunAbortedException.inputFailed(last + 1, e);
        } catch (RuntimeException | Error e) {
            return RunAbortedException.of(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            main.stop().request();
            return RunAbortedException.stopRequested();
        }
    }

    /** Waits for the rows that were sent, and returns whether the output's columns are final by then. */
    private boolean hasOutputBegun(RowQueue input, OutputMerger merger, RunLoopConfig plan)
            throws InterruptedException, IOException, RunAbortedException {
        boolean hasOutputRows = merger.awaitAllWritten();
        plan.endColumnWaitIfSilent(input);
        if (hasOutputRows && plan.isAwaitingColumns() && !hasReportedColumnWait) {
            hasReportedColumnWait = true;
            main.note("Calls use one connection until a result set tells the output's columns, for up to "
                    + Words.count(ColumnWait.MAX_ROWS, "row") + ".");
        }
        return hasOutputRows && !plan.isAwaitingColumns();
    }

    private void send(List<WorkRow> chunk, int[] chosen) {
        List<List<WorkRow>> dealt = Stream.<List<WorkRow>>generate(ArrayList::new)
                .limit(shares.size())
                .toList();
        for (int i = 0; i < chosen.length; i++) {
            dealt.get(chosen[i]).add(chunk.get(i));
        }
        for (int i = 0; i < shares.size(); i++) {
            shares.get(i).channel().put(dealt.get(i), 0, -1);
        }
    }

    @Override
    public void close() {
        for (RunWorker other : otherWorkers) {
            other.connection().close();
            other.close();
        }
    }
}
