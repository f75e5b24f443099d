package io.github.callpipe.internal.progress.marks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.Reconnection;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.keys.KeyFilter;
import io.github.callpipe.internal.progress.keys.KeyMigration;
import io.github.callpipe.internal.progress.keys.MarkTable;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.progress.keys.RowKeys;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Spool;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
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
public final class KeyMarks implements Marks {
    public static final String KIND = "keys";

    /**
     * These two details of the checkpoint's entry say how each part of a key is compared, and whether some keys could
     * not be converted to that form.
     */
    private static final String KINDS = "key-types";

    private static final String HAS_TEXT_KEYS = "text-keys";

    private final JobSpec job;
    private final MarkTable table;
    private final Worker worker;
    private @Nullable KeyFilter filter;
    private @Nullable RowKeys keys;
    private @Nullable KeyMigration migration;

    /** Keys are looked up on this connection while the run's own connection is busy. */
    private @Nullable JobConnection beside;

    public KeyMarks(JobSpec job, MarkTable table, Worker worker) {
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

    /**
     * All the journal's rows are written at the start, since their keys prevent them from running again. Rows that
     * succeeded count as skipped if they appear in the input.
     */
    @Override
    public Reach skipDone(RowQueue queue, PlannedInput input, EarlierRun earlier, Recovered recovered)
            throws SQLException {
        CheckpointEntry entry = earlier.entry();
        Link link = worker.connection().link();
        RowKeys own = new RowKeys(table, job.oncePer(), input);
        keys = own;
        KeyMigration changes = KeyMigration.plan(link, table, own, entry == null ? own.kinds() : storedKinds(entry));
        migration = changes;
        boolean hasTextKeys = changes.leavesDigests() || (entry != null && entry.detail(HAS_TEXT_KEYS) != null);
        filter = new KeyFilter(table, own, hasTextKeys, job.policy(), worker);
        queue.siftBy(filter);
        if (job.policy().dryRun()) {
            Set<String> migrated = changes.newKeys();
            filter.lookUpBy(wanted -> entry == null
                    ? Set.of()
                    : Stream.concat(
                                    table.recorded(link, wanted).stream(),
                                    wanted.stream().filter(migrated::contains))
                            .collect(Collectors.toSet()));
        }
        long written = entry == null ? 0 : requireNonNull(entry.series()).through();
        earlier.backlog().skip(mark -> mark.number() <= written);
        while (earlier.backlog().peek() != null) {
            recovered.writeWithoutInput(earlier.backlog().take());
        }
        // No run has finished with these rejects yet, so they count for this run, unless it retries them.
        worker.totals().rejectedEarlier += recovered.first().rejects.size();
        filter.countOnce(RejectedRows.of(recovered.first()), recovered.first().inputs());
        pruneRejects(earlier.kept());
        Map<String, Object> details = new TreeMap<>(Map.of(KINDS, own.kinds()));
        if (hasTextKeys) {
            details.put(HAS_TEXT_KEYS, true);
        }
        return Reach.ofSeries(earlier, recovered.first(), new KeyTally(kind(), details, changes));
    }

    private List<String> storedKinds(CheckpointEntry entry) {
        return entry.detail(KINDS) instanceof List<?> kinds
                ? kinds.stream().map(String::valueOf).toList()
                : Collections.nCopies(job.oncePer().size(), RowKeys.TEXT);
    }

    /** The keys themselves are stored with their rows, so this tally has something to store only at the run's start. */
    private record KeyTally(String summary, Map<String, Object> details, KeyMigration migration) implements Tally {
        @Override
        public Tally plus(Stream<Input> rows, RejectedRows rejects) {
            return this;
        }

        @Override
        public void store(Link link) throws SQLException {
            migration.apply(link);
        }

        @Override
        public void stored() {
            migration.close();
        }
    }

    /** A row without a key is identified by the checksum of its values. */
    @Override
    public Spool recordsOfRejects(Stream<Input> rows, RejectedRows rejects) {
        Spool records = new Spool();
        rows.filter(row -> rejects.has(row.number()))
                .forEach(row -> records.add(new Object[] {
                    requireNonNullElseGet(
                            requireNonNull(keys).of(row), () -> "-" + Long.toHexString(RowSums.checksum(row))),
                    (long) row.size(),
                    !rejects.mayRetry(row.number())
                }));
        return records;
    }

    private void pruneRejects(KeptRows kept) throws SQLException {
        Spool open = new Spool();
        openRejects(kept, table, worker.connection().link()).forEach(open::add);
        kept.clear(KeptRows.Kind.REJECTED_ROWS);
        kept.add(KeptRows.Kind.REJECTED_ROWS, open);
    }

    /**
     * Returns a record for each key that was rejected and has not succeeded since. A reject that left work in the
     * database has its key stored, but is still included.
     */
    private static Collection<@Nullable Object[]> openRejects(KeptRows kept, MarkTable table, Link link)
            throws SQLException {
        Map<String, @Nullable Object[]> byKey = new LinkedHashMap<>();
        kept.read(KeptRows.Kind.REJECTED_ROWS, record -> byKey.put(String.valueOf(record[0]), record));
        for (String key : table.recorded(link, List.copyOf(byKey.keySet()))) {
            byKey.computeIfPresent(key, (same, record) -> Boolean.TRUE.equals(record[2]) ? record : null);
        }
        return byKey.values();
    }

    /**
     * Returns how many rows are currently rejects, however often each was tried. A checkpoint of format version 2 has
     * only the total of all attempts.
     */
    public static long countRejects(CheckpointEntry entry, KeptRows kept, MarkTable table, Link link)
            throws SQLException {
        return entry.detail(KINDS) == null
                ? entry.rejected()
                : openRejects(kept, table, link).stream()
                        .mapToLong(record -> (Long) requireNonNull(record[1]))
                        .sum();
    }

    @Override
    public void forget() throws SQLException {
        table.forget(worker.connection().link(), Long.MAX_VALUE);
    }

    @Override
    public void share() throws SQLException {
        JobConnection other = worker.connection().sibling();
        beside = other;
        requireNonNull(filter).lookUpBy(wanted -> findOn(other, wanted));
    }

    private Set<String> findOn(JobConnection other, List<String> wanted) throws SQLException {
        Reconnection tries = new Reconnection(requireNonNullElse(job.pace().reconnect(), Duration.ZERO), worker);
        for (boolean lost = false; ; lost = true) {
            try {
                if (lost) {
                    other.reconnect(null);
                }
                return table.recorded(other.link(), wanted);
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
        Optional.ofNullable(migration).ifPresent(KeyMigration::close);
        if (beside != null) {
            beside.close();
        }
    }
}
