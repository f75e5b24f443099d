package io.github.callpipe.internal.progress.keys;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.Sieve;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Skips the rows whose key is already recorded, and records the keys of the other rows together with their work. Keys
 * are looked up in bulk, ahead of their rows.
 */
public final class KeyFilter implements Sieve {
    private static final int INSERTED_AT_ONCE = 5000;

    /** Looks up keys, on whichever connection is free. */
    public interface Lookup {
        Set<String> recorded(List<String> keys) throws SQLException;
    }

    private final KeyTable table;
    private final Worker worker;
    private final boolean replaysLater;
    private final RowKeys rowKeys;
    private final boolean mayBeStoredAsText;
    private Lookup lookup = this::lookUpBetweenBatches;

    /** Holds the keys of the last prefetched rows that were found to be recorded. */
    private Set<String> recorded = Set.of();

    /**
     * Maps the key of each row that passed the filter and has not failed to the row's number, until a lookup would find
     * the key in the table.
     */
    private final Map<String, Long> underWay = new ConcurrentHashMap<>();

    private final Queue<List<String>> committed = new ConcurrentLinkedQueue<>();
    private final Map<String, Long> earlierRejects = new HashMap<>();
    private volatile boolean anyFailed;

    /**
     * Creates the filter.
     *
     * @param mayBeStoredAsText whether the table may contain keys in their original spelling, from before keys were
     *     compared by type
     */
    public KeyFilter(KeyTable table, RowKeys rowKeys, boolean mayBeStoredAsText, Policy policy, Worker worker) {
        this.table = table;
        this.rowKeys = rowKeys;
        this.mayBeStoredAsText = mayBeStoredAsText;
        this.worker = worker;
        this.replaysLater = !policy.commit().keepsEarlierRows();
    }

    public void lookUpBy(Lookup other) {
        lookup = other;
    }

    /** Registers rows of the last run that count as earlier rejects until their keys appear again. */
    public void countOnce(RejectedRows rejects, Stream<Input> rows) {
        rows.filter(row -> rejects.mayRetry(row.number()))
                .forEach(row -> Optional.ofNullable(key(row))
                        .ifPresent(key -> earlierRejects.merge(key, (long) row.size(), Long::sum)));
    }

    private Set<String> lookUpBetweenBatches(List<String> keys) throws SQLException {
        Set<String> found = new HashSet<>();
        JobConnection connection = worker.connection();
        connection.transaction().reading(() -> found.addAll(table.recorded(connection.link(), keys)));
        return found;
    }

    private @Nullable String key(Input row) {
        return rowKeys.of(row);
    }

    private List<String> keys(Stream<Input> rows) {
        return rows.map(this::key).filter(Objects::nonNull).toList();
    }

    private void forgetCommitted() {
        for (List<String> keys = committed.poll(); keys != null; keys = committed.poll()) {
            keys.forEach(underWay::remove);
        }
    }

    @Override
    public void lookAt(List<Input> rows) throws SQLException {
        forgetCommitted();
        Stream<@Nullable String> texts = mayBeStoredAsText ? rows.stream().map(rowKeys::asText) : Stream.empty();
        recorded = lookup.recorded(Stream.concat(keys(rows.stream()).stream(), texts.filter(Objects::nonNull))
                .distinct()
                .toList());
    }

    /** Returns whether another run has recorded the key of a row that this run has let through but not committed. */
    public boolean isOvertaken() throws SQLException {
        forgetCommitted();
        return !table.recorded(worker.connection().link(), List.copyOf(underWay.keySet()))
                .isEmpty();
    }

    /** Returns the keys of the unit's rejects, except for keys with which a later row succeeded after all. */
    public List<String> keysOfRejects(UnitOfWork unit) {
        return keys(unit.failed()).stream()
                .filter(key -> !underWay.containsKey(key))
                .toList();
    }

    @Override
    public long waitsFor(Input row) {
        String key = key(row);
        return key == null ? 0 : underWay.getOrDefault(key, 0L);
    }

    @Override
    public boolean repeatsUncommittedRow(Input row) {
        return replaysLater && waitsFor(row) > 0;
    }

    @Override
    public void unskip(long rows) {
        worker.totals().rowsSkipped -= rows;
    }

    @Override
    public @Nullable Input sift(Input row) {
        String key = key(row);
        if (key == null) {
            return row.fault() != null
                    ? row
                    : row.failing(Failure.of(
                            BadValue.of("its key " + String.join(" or ", rowKeys.fieldNames()) + " is null")));
        } else if (row.size() > 1 && row.lines().stream().anyMatch(line -> !key.equals(key(line)))) {
            return row.fault() != null
                    ? row
                    : row.failing(Failure.of(BadValue.of("the rows of the group differ in their key "
                            + String.join(" and ", rowKeys.fieldNames()))));
        } else if (recorded.contains(key)
                || (mayBeStoredAsText && recorded.contains(requireNonNullElse(rowKeys.asText(row), key)))
                || underWay.putIfAbsent(key, row.number()) != null) {
            worker.totals().rowsSkipped += row.size();
            return null;
        }
        worker.totals().rejectedEarlier -= requireNonNullElse(earlierRejects.remove(key), 0L);
        return row;
    }

    @Override
    public void ran(Input row, boolean succeeded) {
        if (!succeeded) {
            anyFailed = true;
        }
        String key = anyFailed ? key(row) : null;
        if (key != null && succeeded) {
            underWay.putIfAbsent(key, row.number());
        } else if (key != null) {
            underWay.remove(key, row.number());
        }
    }

    /** Returns the participant that records the keys of one connection's rows. */
    public Participant recorder(Link link) {
        return new Recorder(link);
    }

    private final class Recorder implements Participant {
        private final Link link;
        private List<String> prepared = List.of();

        Recorder(Link link) {
            this.link = link;
        }

        @Override
        public void recordInServer(List<Input> batch, RowCommits commits) {
            LongFunction<Input> rows = Input.byNumber(batch);
            commits.recordIn(new RowCommits.Keys() {
                @Override
                public String key(long row) {
                    return requireNonNull(KeyFilter.this.key(rows.apply(row)));
                }

                @Override
                public String insert(String key, String time) {
                    return table.insertSql(key, time);
                }

                @Override
                public String delete(long row) {
                    return table.deleteSql(key(row));
                }
            });
        }

        @Override
        public void recordStart(Input row) throws SQLException {
            table.add(link, keys(Stream.of(row)));
        }

        @Override
        public void retractStart(Input row) throws SQLException {
            link.execute(table.deleteSql(requireNonNull(key(row))));
        }

        @Override
        public void prepare(UnitOfWork unit) throws IOException {
            prepared = keys(unit.succeeded());
            List<String> missing = unit.hasRecordedKeys() ? List.of() : prepared;
            try {
                for (int from = 0; from < missing.size(); from += INSERTED_AT_ONCE) {
                    table.add(link, missing.subList(from, Math.min(missing.size(), from + INSERTED_AT_ONCE)));
                }
            } catch (SQLException e) {
                // No row caused this failure, so the calls must not be repeated to look for a faulty row.
                throw new IOException("their keys cannot be recorded: " + Words.cause(e), e);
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
    }
}
