package io.github.callpipe.internal.journal.keys;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RowFilter;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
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
public final class KeyFilter implements RowFilter {
    private static final int INSERT_BATCH_SIZE = 5000;

    /** Looks up keys, on whichever connection is free. */
    public interface KeyLookup {
        Set<String> findRecorded(List<String> keys) throws SQLException;
    }

    private final KeyTable table;
    private final RunWorker runWorker;
    private final boolean mayReplayEarlierRows;
    private final RowKeyEncoder rowKeyEncoder;
    private final boolean mayBeStoredAsText;
    private KeyLookup keyLookup = this::lookUpBetweenBatches;

    /** Holds the keys of the last prefetched rows that were found to be recorded. */
    private Set<String> recordedKeys = Set.of();

    /**
     * Maps the key of each row that passed the filter and has not failed to the row's number, until a lookup would find
     * the key in the table.
     */
    private final Map<String, Long> inFlightRowByKey = new ConcurrentHashMap<>();

    private final Queue<List<String>> committed = new ConcurrentLinkedQueue<>();
    private final Map<String, Long> earlierRejects = new HashMap<>();
    private volatile boolean anyFailed;

    /**
     * Creates the filter.
     *
     * @param mayBeStoredAsText whether the table may contain keys in their original spelling, from before keys were
     *     compared by type
     */
    public KeyFilter(
            KeyTable table,
            RowKeyEncoder rowKeyEncoder,
            boolean mayBeStoredAsText,
            CommitAndFailureSettings commitAndFailureSettings,
            RunWorker runWorker) {
        this.table = table;
        this.rowKeyEncoder = rowKeyEncoder;
        this.mayBeStoredAsText = mayBeStoredAsText;
        this.runWorker = runWorker;
        this.mayReplayEarlierRows = !commitAndFailureSettings.commit().keepsEarlierRows();
    }

    public void setLookup(KeyLookup other) {
        keyLookup = other;
    }

    /** Registers rows of the last run that count as earlier rejects until their keys appear again. */
    public void registerEarlierRejects(RejectedRows rejects, Stream<WorkRow> rows) {
        rows.filter(row -> rejects.mayRetry(row.number()))
                .forEach(row -> Optional.ofNullable(key(row))
                        .ifPresent(key -> earlierRejects.merge(key, (long) row.size(), Long::sum)));
    }

    private Set<String> lookUpBetweenBatches(List<String> keys) throws SQLException {
        Set<String> found = new HashSet<>();
        JobConnection connection = runWorker.connection();
        connection.transaction().runReadOnly(() -> found.addAll(table.findRecorded(connection.link(), keys)));
        return found;
    }

    private @Nullable String key(WorkRow row) {
        return rowKeyEncoder.keyOf(row);
    }

    private List<String> keys(Stream<WorkRow> rows) {
        return rows.map(this::key).filter(Objects::nonNull).toList();
    }

    private void forgetCommitted() {
        for (List<String> keys = committed.poll(); keys != null; keys = committed.poll()) {
            keys.forEach(inFlightRowByKey::remove);
        }
    }

    @Override
    public void prefetch(List<WorkRow> rows) throws SQLException {
        forgetCommitted();
        Stream<@Nullable String> texts =
                mayBeStoredAsText ? rows.stream().map(rowKeyEncoder::textKeyOf) : Stream.empty();
        recordedKeys =
                keyLookup.findRecorded(Stream.concat(keys(rows.stream()).stream(), texts.filter(Objects::nonNull))
                        .distinct()
                        .toList());
    }

    /** Returns whether another run has recorded the key of a row that this run has let through but not committed. */
    public boolean isOvertaken() throws SQLException {
        forgetCommitted();
        return !table.findRecorded(runWorker.connection().link(), List.copyOf(inFlightRowByKey.keySet()))
                .isEmpty();
    }

    /** Returns the keys of the unit's rejects, except for keys with which a later row succeeded after all. */
    public List<String> keysOfRejects(UnitOfWork unit) {
        return keys(unit.failedRows()).stream()
                .filter(key -> !inFlightRowByKey.containsKey(key))
                .toList();
    }

    @Override
    public long dependsOnRow(WorkRow row) {
        String key = key(row);
        return key == null ? 0 : inFlightRowByKey.getOrDefault(key, 0L);
    }

    @Override
    public boolean repeatsUncommittedRow(WorkRow row) {
        return mayReplayEarlierRows && dependsOnRow(row) > 0;
    }

    @Override
    public void unskip(WorkRow row) {
        countSkipped(row, -1);
    }

    private void countSkipped(WorkRow row, int sign) {
        runWorker.totals().rowsSkipped += (long) sign * row.size();
        runWorker.totals().tally.addSkipped(row, sign);
    }

    @Override
    public @Nullable WorkRow filter(WorkRow row) {
        String key = key(row);
        if (key == null) {
            return row.fault() != null
                    ? row
                    : row.withFault(Failure.of(BadValueException.of(
                            "its key " + String.join(" or ", rowKeyEncoder.fieldNames()) + " is null")));
        } else if (row.size() > 1 && row.memberRows().stream().anyMatch(line -> !key.equals(key(line)))) {
            return row.fault() != null
                    ? row
                    : row.withFault(Failure.of(BadValueException.of("the rows of the group differ in their key "
                            + String.join(" and ", rowKeyEncoder.fieldNames()))));
        } else if (recordedKeys.contains(key)
                || (mayBeStoredAsText && recordedKeys.contains(requireNonNullElse(rowKeyEncoder.textKeyOf(row), key)))
                || inFlightRowByKey.putIfAbsent(key, row.number()) != null) {
            countSkipped(row, 1);
            return null;
        }
        runWorker.totals().rejectedEarlier -= requireNonNullElse(earlierRejects.remove(key), 0L);
        return row;
    }

    @Override
    public void recordOutcome(WorkRow row, boolean succeeded) {
        if (!succeeded) {
            anyFailed = true;
        }
        String key = anyFailed ? key(row) : null;
        if (key != null && succeeded) {
            inFlightRowByKey.putIfAbsent(key, row.number());
        } else if (key != null) {
            inFlightRowByKey.remove(key, row.number());
        }
    }

    /** Returns the participant that records the keys of one connection's rows. */
    public CommitParticipant recorder(TrackedConnection link) {
        return new KeyRecorder(link);
    }

    private final class KeyRecorder implements CommitParticipant {
        private final TrackedConnection link;
        private List<String> prepared = List.of();

        KeyRecorder(TrackedConnection link) {
            this.link = link;
        }

        @Override
        public void addServerSideRecording(List<WorkRow> batch, RowCommits commits) {
            LongFunction<WorkRow> rows = WorkRow.indexByNumber(batch);
            commits.recordIn(new RowCommits.LoopKeySql() {
                @Override
                public String key(long row) {
                    return requireNonNull(KeyFilter.this.key(rows.apply(row)));
                }

                @Override
                public String insertSql(String key, String time) {
                    return table.insertSql(key, time);
                }

                @Override
                public String deleteSql(long row) {
                    return table.deleteSql(key(row));
                }
            });
        }

        @Override
        public void recordCallStart(WorkRow row) throws SQLException {
            table.add(link, keys(Stream.of(row)));
        }

        @Override
        public void retractCallStart(WorkRow row) throws SQLException {
            link.execute(table.deleteSql(requireNonNull(key(row))));
        }

        @Override
        public void prepare(UnitOfWork unit) throws IOException {
            prepared = keys(unit.succeededRows());
            List<String> missing = unit.hasRecordedKeys() ? List.of() : prepared;
            try {
                for (int from = 0; from < missing.size(); from += INSERT_BATCH_SIZE) {
                    table.add(link, missing.subList(from, Math.min(missing.size(), from + INSERT_BATCH_SIZE)));
                }
            } catch (SQLException e) {
                // No row caused this failure, so the calls must not be repeated to look for a faulty row.
                throw new IOException("their keys cannot be recorded: " + Words.messageOf(e), e);
            }
        }

        @Override
        public void afterCommit() {
            committed.add(prepared);
            prepared = List.of();
        }

        @Override
        public void afterRollback() {
            prepared = List.of();
        }
    }
}
