package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.Reconnection;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.Sieve;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.ValueText;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A row is done if its key is recorded. Keys are looked up many at a time, ahead of their rows. The checkpoint's lock keeps
 * those answers true, and the table's primary key would stop a second attempt even without it.
 */
final class KeyMarks implements Marks, Sieve {
    static final String KIND = "keys";

    /** A longer key is recorded as its digest. Shorter ones keep their order, so that ascending keys touch few pages of the index. */
    private static final int LONGEST = 64;

    private static final int INSERTED_AT_ONCE = 5000;

    private final JobSpec job;
    private final MarkTable table;
    private final JobConnection connection;
    private final Worker worker;
    private final List<String> names = new ArrayList<>();
    private int[] columns = {};

    /** Where keys are looked up while the run's own connection is busy. */
    private @Nullable JobConnection beside;

    /** Of the rows that were last looked at. */
    private Set<String> recorded = Set.of();

    /** The number of each row that was let through and has not failed, by its key, until a look-up would find it. */
    private final Map<String, Long> underWay = new ConcurrentHashMap<>();

    private final Queue<List<String>> committed = new ConcurrentLinkedQueue<>();
    private volatile boolean anyFailed;

    KeyMarks(JobSpec job, MarkTable table, Worker worker) {
        this.job = job;
        this.table = table;
        this.worker = worker;
        this.connection = worker.connection();
    }

    /** Text that no database's collation takes for another key's; null if a part is null or blank. */
    static @Nullable String mark(@Nullable Object[] values, int[] columns) {
        StringBuilder mark = new StringBuilder();
        for (int column : columns) {
            String text = ValueText.asKey(values[column]);
            if (text.isEmpty()) {
                return null;
            }
            mark.append('+');
            for (int i = 0; i < text.length(); i++) {
                char letter = text.charAt(i);
                if ((letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || letter == '-') {
                    mark.append(letter);
                } else if (letter >= 'A' && letter <= 'Z') {
                    mark.append('.').append(Character.toLowerCase(letter));
                } else {
                    mark.append('_').append(HexFormat.of().toHexDigits(letter));
                }
            }
        }
        return mark.length() > LONGEST ? "=" + Digest.of(mark.toString()) : mark.toString();
    }

    private @Nullable String mark(Input row) {
        return mark(row.values(), columns);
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
    public Tally passOverDone(RowQueue queue, List<Field> input, CheckpointTable.@Nullable Entry entry, Worker ofRun) {
        columns = job.oncePer().stream()
                .mapToInt(name -> NameMatch.field(Text.of(Setting.ONCE_PER, " " + name), name, input))
                .toArray();
        Arrays.stream(columns).forEach(column -> names.add(input.get(column).name()));
        queue.siftBy(this);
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
        table.forget(connection.link(), Long.MAX_VALUE);
    }

    @Override
    public void share() throws SQLException {
        beside = connection.sibling();
    }

    @Override
    public void lookAt(List<Input> rows) throws SQLException {
        for (List<String> keys = committed.poll(); keys != null; keys = committed.poll()) {
            keys.forEach(underWay::remove);
        }
        List<String> keys =
                rows.stream().map(this::mark).filter(Objects::nonNull).toList();
        if (beside == null) {
            connection
                    .transaction()
                    .reading(
                            () -> recorded = table.find(connection.link(), keys).keySet());
        } else {
            recorded = findOn(beside, keys);
        }
    }

    private Set<String> findOn(JobConnection other, List<String> keys) throws SQLException {
        Reconnection tries = new Reconnection(requireNonNullElse(job.pace().reconnect(), Duration.ZERO), worker.stop());
        for (boolean lost = false; ; lost = true) {
            try {
                if (lost) {
                    other.reconnect(null);
                }
                return table.find(other.link(), keys).keySet();
            } catch (SQLException e) {
                if (!other.link().isBroken(worker.failure(e)) || !tries.awaitTry(0)) {
                    throw e;
                }
            }
        }
    }

    @Override
    public long waitsFor(Input row) {
        String key = mark(row);
        return key == null ? 0 : underWay.getOrDefault(key, 0L);
    }

    @Override
    public @Nullable Input sift(Input row) {
        String key = mark(row);
        if (key == null) {
            return row.fault() != null
                    ? row
                    : row.failing(Failure.of(BadValue.of("its key " + String.join(" or ", names) + " is null")));
        } else if (row.size() > 1 && row.lines().stream().anyMatch(line -> !key.equals(mark(line)))) {
            return row.fault() != null
                    ? row
                    : row.failing(Failure.of(
                            BadValue.of("the rows of the group differ in their key " + String.join(" and ", names))));
        } else if (recorded.contains(key) || underWay.putIfAbsent(key, row.number()) != null) {
            worker.totals().rowsSkipped += row.size();
            return null;
        }
        return row;
    }

    @Override
    public void ran(Input row, boolean succeeded) {
        if (!succeeded) {
            anyFailed = true;
        }
        String key = anyFailed ? mark(row) : null;
        if (key != null && succeeded) {
            underWay.putIfAbsent(key, row.number());
        } else if (key != null) {
            underWay.remove(key, row.number());
        }
    }

    @Override
    public Participant on(Link link) {
        return new Participant() {
            private List<String> prepared = List.of();

            @Override
            public void prepare(UnitOfWork unit) throws SQLException {
                prepared =
                        unit.succeeded().map(row -> requireNonNull(mark(row))).toList();
                for (int from = 0; from < prepared.size(); from += INSERTED_AT_ONCE) {
                    table.add(link, prepared.subList(from, Math.min(prepared.size(), from + INSERTED_AT_ONCE)));
                }
            }

            @Override
            public void committed() {
                committed.add(prepared);
                prepared = List.of();
            }

            @Override
            public void undone() {
                prepared = List.of();
            }
        };
    }

    @Override
    public void close() {
        if (beside != null) {
            beside.close();
        }
    }
}
