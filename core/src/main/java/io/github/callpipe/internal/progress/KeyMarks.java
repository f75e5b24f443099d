package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.Reconnection;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row is done if its key is recorded. The checkpoint's lock keeps the answers of the look-ups true. */
final class KeyMarks implements Marks {
    static final String KIND = "keys";

    private final JobSpec job;
    private final MarkTable table;
    private final Worker worker;
    private @Nullable KeyFilter filter;

    /** Where keys are looked up while the run's own connection is busy. */
    private @Nullable JobConnection beside;

    KeyMarks(JobSpec job, MarkTable table, Worker worker) {
        this.job = job;
        this.table = table;
        this.worker = worker;
    }

    @Override
    public String kind() {
        return KIND + " "
                + Digest.of(JsonText.of(
                                job.oncePer().stream().map(NameMatch::plainest).toList()))
                        .substring(0, 16);
    }

    @Override
    public List<Object> identity(List<Field> input) {
        return List.of();
    }

    @Override
    public RowMark mark(Input row, boolean withValues) {
        return RowMark.selfContained(row, 0, job.spelling().places(), withValues);
    }

    /** The journal's rows are all written first, since their keys keep them from coming again. */
    @Override
    public Tally skipDone(
            RowQueue queue,
            List<Field> input,
            CheckpointTable.@Nullable Entry entry,
            Backlog backlog,
            Recovered recovered,
            Worker ofRun)
            throws SQLException {
        filter = new KeyFilter(table, job.oncePer(), input, job.policy(), worker);
        queue.siftBy(filter);
        long written = entry == null ? 0 : requireNonNull(entry.series()).through();
        backlog.skip(mark -> mark.number() <= written);
        while (backlog.peek() != null) {
            recovered.writeWithoutInput(backlog.take());
        }
        return new Tally() {
            @Override
            public Tally plus(Stream<Input> rows) {
                return this;
            }

            @Override
            public String summary() {
                return kind();
            }
        };
    }

    @Override
    public void forget() throws SQLException {
        table.forget(worker.connection().link(), Long.MAX_VALUE);
    }

    @Override
    public void share() throws SQLException {
        JobConnection other = worker.connection().sibling();
        beside = other;
        requireNonNull(filter).lookUpBy(keys -> findOn(other, keys));
    }

    private Set<String> findOn(JobConnection other, List<String> keys) throws SQLException {
        Reconnection tries = new Reconnection(requireNonNullElse(job.pace().reconnect(), Duration.ZERO), worker.stop());
        for (boolean lost = false; ; lost = true) {
            try {
                if (lost) {
                    other.reconnect(null);
                }
                return table.recorded(other.link(), keys);
            } catch (SQLException e) {
                if (!other.link().isBroken(worker.failure(e)) || !tries.awaitTry(0)) {
                    throw e;
                }
            }
        }
    }

    @Override
    public Participant on(Worker share) {
        return requireNonNull(filter).recorder(share.connection().link());
    }

    @Override
    public void close() {
        if (beside != null) {
            beside.close();
        }
    }
}
