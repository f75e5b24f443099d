package io.github.callpipe.internal.journal.keys;

import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A table of the keys of rows that are done. Its primary key prevents a second attempt at a row. A key contains no
 * quotes, commas or spaces.
 */
interface KeyTable {
    /** Returns the key for these parts as this table stores it, or null if the parts do not make a key. */
    @Nullable
    String encodeKey(@Nullable Object[] parts);

    /** Returns the subset of the keys that the table contains. */
    Set<String> findRecorded(TrackedConnection link, List<String> keys) throws SQLException;

    /** Inserts the keys, and fails if any of them already exists. */
    void add(TrackedConnection link, List<String> keys) throws SQLException;

    /** See {@link RowCommits.Keys#insert}. */
    String insertSql(String key, String time);

    String deleteSql(String key);
}
