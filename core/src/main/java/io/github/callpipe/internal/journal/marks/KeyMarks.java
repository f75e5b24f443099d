package io.github.callpipe.internal.journal.marks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.Reconnector;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.keys.KeyFilter;
import io.github.callpipe.internal.journal.keys.KeyMigration;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.journal.keys.ProcessedMarkTable;
import io.github.callpipe.internal.journal.keys.RowKeyEncoder;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.JsonText;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Treats a row as done if its key is recorded. The checkpoint's lock keeps the results of the lookups valid. */
public final class KeyMarks implements ProgressMarks {
    public static final String KIND = "keys";

    /**
     * These two details of the checkpoint's entry say how each part of a key is compared, and whether some keys could
     * not be converted to that form.
     */
    private static final String KEY_TYPES_DETAIL = "key-types";

    private static final String TEXT_KEYS_DETAIL = "text-keys";

    private final JobSpec job;
    private final ProcessedMarkTable table;
    private final RunWorker runWorker;
    private @Nullable KeyFilter filter;
    private @Nullable RowKeyEncoder keys;
    private @Nullable KeyMigration migration;

    /** Keys are looked up on this connection while the run's own connection is busy. */
    private @Nullable JobConnection lookupConnection;

    public KeyMarks(JobSpec job, ProcessedMarkTable table, RunWorker runWorker) {
        this.job = job;
        this.table = table;
        this.runWorker = runWorker;
    }

    @Override
    public String kind() {
        return KIND + " "
                + RowDigest.sha256Hex(JsonText.of(
                                job.oncePer().stream().map(NameMatch::normalize).toList()))
                        .substring(0, 16);
    }

    @Override
    public List<Object> identityParts(List<Field> input) {
        return List.of();
    }

    @Override
    public RowFingerprint markOf(WorkRow row, boolean withValues) {
        return RowFingerprint.selfContained(row, 0, job.spelling().places(), withValues);
    }

    /**
     * All the journal's rows are written at the start, since their keys prevent them from running again. Rows that
     * succeeded count as skipped if they appear in the input.
     */
    @Override
    public WrittenProgress skipCompletedRows(
            RowQueue queue, PlannedInput input, EarlierRun earlier, RecoveredRows recoveredRows) throws SQLException {
        CheckpointEntry entry = earlier.entry();
        TrackedConnection link = runWorker.connection().link();
        RowKeyEncoder own = new RowKeyEncoder(table, job.oncePer(), input);
        keys = own;
        KeyMigration changes =
                KeyMigration.plan(link, table, own, entry == null ? own.comparisonKinds() : storedKinds(entry));
        migration = changes;
        boolean hasTextKeys = changes.hasDigestOnlyKeys() || (entry != null && entry.detail(TEXT_KEYS_DETAIL) != null);
        filter = new KeyFilter(table, own, hasTextKeys, job.policy(), runWorker);
        queue.setFilter(filter);
        if (job.policy().dryRun()) {
            Set<String> migrated = changes.newKeys();
            filter.setLookup(wanted -> entry == null
                    ? Set.of()
                    : Stream.concat(
                                    table.findRecorded(link, wanted).stream(),
                                    wanted.stream().filter(migrated::contains))
                            .collect(Collectors.toSet()));
        }
        long written = entry == null ? 0 : requireNonNull(entry.series()).lastWrittenRow();
        earlier.backlog().skip(mark -> mark.number() <= written);
        while (earlier.backlog().peek() != null) {
            recoveredRows.addRowMissingFromInput(earlier.backlog().take());
        }
        // No run has finished with these rejects yet, so they count for this run, unless it retries them.
        runWorker.totals().rejectedEarlier +=
                recoveredRows.leadingRows().rejects.size();
        filter.registerEarlierRejects(
                RejectedRows.of(recoveredRows.leadingRows()),
                recoveredRows.leadingRows().inputs());
        pruneRejects(earlier.kept());
        Map<String, Object> details = new TreeMap<>(Map.of(KEY_TYPES_DETAIL, own.comparisonKinds()));
        if (hasTextKeys) {
            details.put(TEXT_KEYS_DETAIL, true);
        }
        return WrittenProgress.ofSeries(earlier, recoveredRows.leadingRows(), new KeyTally(kind(), details, changes));
    }

    private List<String> storedKinds(CheckpointEntry entry) {
        return entry.detail(KEY_TYPES_DETAIL) instanceof List<?> kinds
                ? kinds.stream().map(String::valueOf).toList()
                : Collections.nCopies(job.oncePer().size(), RowKeyEncoder.TEXT);
    }

    /** The keys themselves are stored with their rows, so this tally has something to store only at the run's start. */
    private record KeyTally(String summary, Map<String, Object> details, KeyMigration migration)
            implements ProgressTally {
        @Override
        public ProgressTally plus(Stream<WorkRow> rows, RejectedRows rejects, Iterator<RowSuccess> successes) {
            return this;
        }

        @Override
        public void store(TrackedConnection link) throws SQLException {
            migration.apply(link);
        }

        @Override
        public void afterStoreCommitted() {
            migration.close();
        }
    }

    /** A row without a key is identified by the checksum of its values. */
    @Override
    public Spool recordsOfRejects(Stream<WorkRow> rows, RejectedRows rejects) {
        Spool records = new Spool();
        rows.filter(row -> rejects.contains(row.number()))
                .forEach(row -> records.add(new Object[] {
                    requireNonNullElseGet(
                            requireNonNull(keys).keyOf(row), () -> "-" + Long.toHexString(RowChecksums.checksum(row))),
                    (long) row.size(),
                    !rejects.mayRetry(row.number())
                }));
        return records;
    }

    private void pruneRejects(CheckpointRowLists kept) throws SQLException {
        Spool open = new Spool();
        unresolvedRejects(kept, table, runWorker.connection().link()).forEach(open::add);
        kept.clear(CheckpointRowLists.RowListKind.REJECTED_ROWS);
        kept.add(CheckpointRowLists.RowListKind.REJECTED_ROWS, open);
    }

    /**
     * Returns a record for each key that was rejected and has not succeeded since. A reject that left work in the
     * database has its key stored, but is still included.
     */
    private static Collection<@Nullable Object[]> unresolvedRejects(
            CheckpointRowLists kept, ProcessedMarkTable table, TrackedConnection link) throws SQLException {
        Map<String, @Nullable Object[]> byKey = new LinkedHashMap<>();
        kept.read(CheckpointRowLists.RowListKind.REJECTED_ROWS, record -> byKey.put(String.valueOf(record[0]), record));
        for (String key : table.findRecorded(link, List.copyOf(byKey.keySet()))) {
            byKey.computeIfPresent(key, (same, record) -> Boolean.TRUE.equals(record[2]) ? record : null);
        }
        return byKey.values();
    }

    /**
     * Returns how many rows are currently rejects, however often each was tried. A checkpoint of format version 2 has
     * only the total of all attempts.
     */
    public static long countRejects(
            CheckpointEntry entry, CheckpointRowLists kept, ProcessedMarkTable table, TrackedConnection link)
            throws SQLException {
        return entry.detail(KEY_TYPES_DETAIL) == null
                ? entry.rejected()
                : unresolvedRejects(kept, table, link).stream()
                        .mapToLong(record -> (Long) requireNonNull(record[1]))
                        .sum();
    }

    @Override
    public void deleteStoredMarks() throws SQLException {
        table.deleteBefore(runWorker.connection().link(), Long.MAX_VALUE);
    }

    @Override
    public void prepareForParallelRun() throws SQLException {
        JobConnection other = runWorker.connection().openSibling();
        lookupConnection = other;
        requireNonNull(filter).setLookup(wanted -> findOn(other, wanted));
    }

    private Set<String> findOn(JobConnection other, List<String> wanted) throws SQLException {
        Reconnector tries = new Reconnector(
                requireNonNullElse(job.throttleSettings().reconnectTimeout(), Duration.ZERO), runWorker);
        for (boolean lost = false; ; lost = true) {
            try {
                if (lost) {
                    other.reconnect(null);
                }
                return table.findRecorded(other.link(), wanted);
            } catch (SQLException e) {
                if (!other.link().isBroken(runWorker.toFailure(e)) || !tries.awaitNextAttempt(0)) {
                    throw e;
                }
            }
        }
    }

    @Override
    public CommitParticipant participantFor(RunWorker share) {
        return requireNonNull(filter).recorder(share.connection().link());
    }

    @Override
    public void close() {
        Optional.ofNullable(migration).ifPresent(KeyMigration::close);
        if (lookupConnection != null) {
            lookupConnection.close();
        }
    }
}
