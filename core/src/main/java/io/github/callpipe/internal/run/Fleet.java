package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.step.Setting;
import io.github.callpipe.internal.step.Shape;
import io.github.callpipe.internal.step.Step;
import io.github.callpipe.internal.step.Steps;
import io.github.callpipe.internal.value.Field;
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
final class Fleet implements AutoCloseable {
    /** The dealer sends what it has as soon as it can, so a batch gains nothing by waiting for long. */
    private static final Duration GATHER = Duration.ofMillis(2);

    private final Job job;
    private final Parts parts;
    private final List<Field> fields;
    private final List<Lane> lanes = new ArrayList<>();
    private final List<Parts> ofLanes = new ArrayList<>();
    private final List<Pipe> pipes = new ArrayList<>();
    private final List<Feed> feeds = new ArrayList<>();

    /** @param first the run's own connection, which {@code parts} are for */
    Fleet(Job job, Lane first, Parts parts, List<Field> fields) {
        this.job = job;
        this.parts = parts;
        this.fields = fields;
        lanes.add(first);
    }

    /** Opens the other connections. No output is touched yet. */
    void connect() throws SQLException {
        while (lanes.size() < job.policy().lanes()) {
            Session session;
            try {
                session = lanes.get(0).session().another();
            } catch (SQLException e) {
                throw lanes.get(0)
                        .session()
                        .problem(
                                "open connection " + (lanes.size() + 1) + " of --parallel "
                                        + job.policy().lanes(),
                                e);
            }
            lanes.add(Lane.on(session, job, job.hooks(), parts.observer(), parts.stop()));
        }
    }

    /** Comes once the before-loop hook is committed, since the steps may need what it made. */
    private void plan() throws SQLException {
        Quota quota = job.policy().maxRejects() == null
                ? Quota.UNSHARED
                : new Quota(job.policy().maxRejects());
        Observer quiet = new Quiet(parts.observer());
        for (Lane lane : lanes) {
            Step step = parts.step();
            if (!ofLanes.isEmpty()) {
                lane.hooks().runAndCommit(Hook.AFTER_OPEN);
                step = Steps.plan(
                        job,
                        fields,
                        new Setting(lane.session().dialect(), lane.session().link(), note -> {}, true, job.spelling()));
                step = Steps.readiedBy(parts.step(), step);
            }
            ofLanes.add(parts.on(lane, step, quota, quiet));
            pipes.add(new Pipe(GATHER));
            feeds.add(new Feed(pipes.get(pipes.size() - 1), parts.stop()));
        }
    }

    /** @return why not every row was done, or null */
    @Nullable
    Halt run(Feed input, Dealer dealer, List<Outlet> outlets) {
        try {
            plan();
            ofLanes.forEach(
                    own -> outlets.forEach(outlet -> outlet.offer(own.step().shape())));
        } catch (SQLException e) {
            return Halt.of(
                    "Cannot prepare the job on another connection",
                    parts.rules().failure(e));
        } catch (Problem e) {
            return Halt.of("Cannot prepare the job on another connection. " + e.getMessage(), null);
        }
        List<Halt> halts = new ArrayList<>();
        try (Merger merger = new Merger(lanes.size(), outlets, parts, fields.size())) {
            List<CompletableFuture<@Nullable Halt>> running = IntStream.range(0, lanes.size())
                    .mapToObj(lane -> Threads.<@Nullable Halt>meanwhile(() -> loop(lane, input, merger)))
                    .toList();
            Halt ofInput;
            try {
                ofInput = deal(input, dealer, merger);
            } finally {
                pipes.forEach(pipe -> pipe.end(null));
                running.forEach(lane -> halts.add(lane.join()));
            }
            halts.add(ofInput);
            halts.add(merger.finish());
        }
        ofLanes.forEach(own -> parts.tally().add(own.tally()));
        parts.tally().roundTrips += lanes.stream()
                .skip(1)
                .mapToLong(lane -> lane.session().link().roundTrips())
                .sum();
        parts.tally().rowsWritten +=
                ofLanes.stream().mapToLong(own -> own.tally().rowsWritten).sum();
        return halts.stream()
                .filter(Objects::nonNull)
                .distinct()
                .sorted(Comparator.comparingLong(halt -> halt.row() == 0 ? Long.MAX_VALUE : halt.row()))
                .reduce(Halt::and)
                .orElse(null);
    }

    /** After a failure the other connections finish the rows before it, and begin none after it. */
    private @Nullable Halt loop(int lane, Feed input, Merger merger) {
        boolean finished = false;
        try (Feed feed = feeds.get(lane)) {
            Halt halt = lanes.get(lane).loop(ofLanes.get(lane), feed, List.of(merger.of(lane)), fields.size());
            finished = halt == null;
            return halt;
        } finally {
            if (!finished) {
                long open = merger.firstOpen(lane);
                feeds.forEach(other -> other.endAfter(open));
                input.endAfter(0);
                merger.release();
            }
        }
    }

    private @Nullable Halt deal(Feed input, Dealer dealer, Merger merger) {
        Shape shape = parts.step().shape();
        // Columns that only a result can tell must be the same for all, so the first connection learns them alone.
        boolean learning = !shape.isSettled();
        long last = parts.tally().committedThrough;
        try {
            for (Input first = input.next(); first != null; first = input.next()) {
                List<Input> chunk = input.batchFrom(first, dealer.chunkSize(), Long.MAX_VALUE);
                int[] chosen = dealer.lanes(chunk);
                if (learning) {
                    Arrays.fill(chosen, 0);
                }
                merger.deal(chunk, chosen, input.progress());
                send(chunk, chosen);
                last = chunk.get(chunk.size() - 1).number();
                if (learning && merger.awaitAll()) {
                    learning = false;
                    shape.settle();
                    ofLanes.forEach(own -> own.step().shape().settle(Field.names(shape.fields())));
                }
                merger.awaitRoom();
            }
            return null;
        } catch (IOException | UncheckedIOException e) {
            return Halt.unreadable(last + 1, e);
        } catch (RuntimeException | Error e) {
            return Halt.of(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            parts.stop().request();
            return Halt.stop();
        }
    }

    private void send(List<Input> chunk, int[] chosen) {
        List<List<Input>> shares =
                Stream.<List<Input>>generate(ArrayList::new).limit(pipes.size()).toList();
        for (int i = 0; i < chosen.length; i++) {
            shares.get(chosen[i]).add(chunk.get(i));
        }
        for (int lane = 0; lane < pipes.size(); lane++) {
            pipes.get(lane).put(shares.get(lane), 0, -1);
        }
    }

    @Override
    public void close() {
        for (Lane lane : lanes.subList(1, lanes.size())) {
            lane.session().close();
            lane.close();
        }
    }

    /** One connection's progress is not the run's. */
    private record Quiet(Observer observer) implements Observer {
        @Override
        public void note(String text) {
            observer.note(text);
        }

        @Override
        public void notice(long row, String text) {
            observer.notice(row, text);
        }
    }
}
