package io.github.callpipe.internal.journal.keys;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts a checkpoint's stored keys to the types by which their fields are now compared, for example from the text
 * 007 to the integer 7.
 */
public final class KeyMigration implements AutoCloseable {
    private final ProcessedMarkTable table;

    /** Each record holds the old key, the new key and the key's timestamp. */
    private final Spool changes = new Spool();

    private boolean hasDigestOnlyKeys;

    private KeyMigration(ProcessedMarkTable table) {
        this.table = table;
    }

    /** Reads all keys, without changing anything yet. */
    public static KeyMigration plan(
            TrackedConnection link, ProcessedMarkTable table, RowKeyEncoder keys, List<String> storedKinds)
            throws SQLException {
        KeyMigration migration = new KeyMigration(table);
        if (!storedKinds.equals(keys.comparisonKinds())) {
            table.forEach(link, (mark, time) -> {
                List<String> parts = ProcessedMarkTable.decodeKey(mark);
                String typed = parts == null ? null : keys.convertStoredKey(parts, storedKinds);
                migration.hasDigestOnlyKeys |= parts == null;
                if (typed != null && !typed.equals(mark)) {
                    migration.changes.add(new Object[] {mark, typed, time});
                }
            });
        }
        return migration;
    }

    /**
     * Returns whether some keys are so long that only their digests are stored. Such keys can be found only in their
     * original spelling.
     */
    public boolean hasDigestOnlyKeys() {
        return hasDigestOnlyKeys;
    }

    public Set<String> newKeys() {
        Set<String> keys = new HashSet<>();
        changes.forEach(change -> keys.add(String.valueOf(change[1])));
        return keys;
    }

    /**
     * Applies the changes in the open transaction. All old keys are deleted first, since an old key may equal the new
     * form of another key.
     */
    public void apply(TrackedConnection link) throws SQLException {
        for (List<@Nullable Object[]> page : pages()) {
            table.delete(
                    link, page.stream().map(change -> String.valueOf(change[0])).toList());
        }
        for (List<@Nullable Object[]> page : pages()) {
            Set<String> keys = page.stream()
                    .map(change -> String.valueOf(change[1]))
                    .collect(Collectors.toCollection(TreeSet::new));
            keys.removeAll(table.findRecorded(link, List.copyOf(keys)));
            // A key may be retained longer than its own timestamp requires, but never shorter.
            long time = page.stream()
                    .mapToLong(change -> (Long) requireNonNull(change[2]))
                    .max()
                    .orElseThrow();
            if (!keys.isEmpty()) {
                table.add(link, List.copyOf(keys), time);
            }
        }
    }

    private Iterable<List<@Nullable Object[]>> pages() {
        Iterator<@Nullable Object[]> rest = changes.iterator();
        return () -> Stream.generate(() -> {
                    List<@Nullable Object[]> page = new ArrayList<>();
                    while (page.size() < ProcessedMarkTable.MAX_IN_LIST_SIZE && rest.hasNext()) {
                        page.add(rest.next());
                    }
                    return page;
                })
                .takeWhile(page -> !page.isEmpty())
                .iterator();
    }

    @Override
    public void close() {
        changes.close();
    }
}
