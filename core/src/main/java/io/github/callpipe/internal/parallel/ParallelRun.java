package io.github.callpipe.internal.parallel;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.RejectLimit;
import io.github.callpipe.internal.engine.RowChannel;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunPlan;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.program.Programs;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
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
    private static final Duration GATHER = Duration.ofMillis(2);

    /** One connection's worker, plan and queue of rows. */
    private record Share(Worker worker, RunPlan plan, RowChannel channel, RowQueue queue) {}

    private final JobSpec job;
    private final Worker main;
    private final RunPlan plan;
    private final List<Field> fields;
    private final Answers answers;
    private final RowDistributor distributor;
    private final List<Worker> others = new ArrayList<>();
    private final List<Share> shares = new ArrayList<>();

    /**
     * Creates the run without opening further connections.
     *
     * @param main the run's own connection, on which the plan was made
     */
    public ParallelRun(JobSpec job, Worker main, RunPlan plan, List<Field> fields, Answers answers) {
        this.job = job;
        this.main = main;
        this.plan = plan;
        this.fields = fields;
        this.answers = answers;
        this.distributor = new RowDistributor(job.policy(), fields);
    }

    /** Opens the other connections. No output is touched yet. */
    public void connect() {
        int wanted = job.policy().workers();
        Problem.require(
                main.connection().hasSiblings(),
                Setting.PARALLEL,
                " needs further connections, which a single connection or the caller's transaction cannot give.");
        while (others.size() + 1 < wanted) {
            try {
                others.add(Worker.on(
                        main.connection().sibling(), job, job.hooks(), answers, main.listener(), main.stop()));
            } catch (SQLException e) {
                throw main.connection()
                        .problem(
                                Text.of(
                                        "open connection " + (others.size() + 2) + " of ",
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
    private void plan() throws SQLException {
        RejectLimit limit = new RejectLimit(plan.rules(), true, main.totals().rejectedEarlier);
        addShare(main, plan.program(), limit);
        for (Worker other : others) {
            other.hooks().runAndCommit(Hook.AFTER_OPEN);
            // The first connection's catalog cache is not used, because this connection lacks the first connection's
            // temporary objects.
            RowProgram own = Programs.plan(job, fields, new PlanContext(other.connection(), Notes.NONE, true, job.spelling()));
addShare(other, Programs.readiedBy(plan.program(), own), limit);
        }
    }

    private void addShare(Worker worker, RowProgram program, RejectLimit limit) {
        RowChannel channel = new RowChannel(GATHER);
        shares.add(new Share(
                worker.forShare(),
                new RunPlan(plan.rules(), program, plan.mode(), limit, plan.throttle(), plan.reconnect(), plan.known()),
                channel,
                new RowQueue(channel, main.stop(), main.clock())));
    }

    /**
     * Runs all rows.
     *
     * @return the reason why not every row was done, or null
     */
    public @Nullable EarlyEnd run(RowQueue input, UnitOfWork.Form form, List<SinkWriter> writers, SharedRecord record) {
        try {
            plan();
            shares.forEach(share -> writers.forEach(
                    writer -> writer.offer(share.plan().program().shape())));
        } catch (SQLException e) {
            return EarlyEnd.of("Cannot prepare the job on another connection", main.failure(e));
        } catch (CallpipeException e) {
            return EarlyEnd.of(
                    CallpipeException.Code.CANNOT_START,
                    Text.of("Cannot prepare the job on another connection. ", e.message()),
                    e);
        }
        List<EarlyEnd> ends = new ArrayList<>();
        try (OutputMerger merger = new OutputMerger(shares.size(), writers, main, form, record)) {
            List<CompletableFuture<@Nullable EarlyEnd>> running = IntStream.range(0, shares.size())
                    .mapToObj(index -> Threads.<@Nullable EarlyEnd>meanwhile(
                            () -> loop(index, input, form.forShare(), merger, record)))
                    .toList();
            EarlyEnd ofInput;
            try {
                ofInput = deal(input, merger);
            } finally {
                shares.forEach(share -> share.channel().end(null));
                running.forEach(loop -> ends.add(loop.join()));
            }
            ends.add(ofInput);
            ends.add(merger.finish());
        }
        shares.forEach(share -> main.totals().add(share.worker().totals()));
        main.totals().roundTrips += others.stream()
                .mapToLong(other -> other.connection().link().roundTrips())
                .sum();
        return ends.stream()
                .filter(Objects::nonNull)
                .distinct()
                .sorted(Comparator.comparingLong(end -> end.row() == 0 ? Long.MAX_VALUE : end.row()))
                .reduce(EarlyEnd::and)
                .orElse(null);
    }

    /** After a failure, the other connections finish the rows before the failed row and start no row after it. */
    private @Nullable EarlyEnd loop(
            int index, RowQueue input, UnitOfWork.Form form, OutputMerger merger, SharedRecord record) {
        Share share = shares.get(index);
        boolean finished = false;
        try (RowQueue queue = share.queue()) {
            EarlyEnd end = share.worker()
                    .loop(
                            share.plan(),
                            queue,
                            new UnitOfWork(form),
                            Stream.concat(
                                            record
                                                    .of(
                                                            index,
                                                            share.worker(),
                                                            share.plan().program())
                                                    .stream(),
                                            Stream.of(merger.of(index)))
                                    .toList());
            finished = end == null;
            return end;
        } finally {
            if (!finished) {
                long open = merger.firstOpen(index);
                shares.forEach(other -> other.queue().endAfter(open));
                input.endAfter(0);
                merger.release();
            }
        }
    }

    private @Nullable EarlyEnd deal(RowQueue input, OutputMerger merger) {
        OutputFields shape = plan.program().shape();
        // Columns that are known only from a result must be the same on all connections, so the first connection runs
        // alone until they are known.
        boolean learning = !shape.isSettled();
        long last = main.totals().committedThrough;
        input.awaitEarlierBy(() -> {
            try {
                merger.awaitAll();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                main.stop().request();
            }
        });
        try {
            for (Input first = input.next(); first != null; first = input.next()) {
                List<Input> chunk = input.batchFrom(first, distributor.chunkSize(), Long.MAX_VALUE);
                int[] chosen = distributor.workers(chunk);
                if (learning) {
                    Arrays.fill(chosen, 0);
                }
                merger.deal(chunk, chosen, input.progress());
                send(chunk, chosen);
                last = chunk.get(chunk.size() - 1).last();
                if (learning && merger.awaitAll()) {
                    learning = false;
                    shape.settle();
                    shares.forEach(share -> share.plan().program().shape().settle(Field.names(shape.fields())));
                }
                merger.awaitRoom();
            }
            return null;
        } catch (IOException | UncheckedIOException e) {
            return EarlyEnd.unreadable(last + 1, e);
        } catch (RuntimeException | Error e) {
            return EarlyEnd.of(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            main.stop().request();
            return EarlyEnd.stop();
        }
    }

    private void send(List<Input> chunk, int[] chosen) {
        List<List<Input>> dealt = Stream.<List<Input>>generate(ArrayList::new)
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
        for (Worker other : others) {
            other.connection().close();
            other.close();
        }
    }
}
