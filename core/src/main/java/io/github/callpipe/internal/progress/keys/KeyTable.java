package io.github.callpipe.internal.progress.keys;

import io.github.callpipe.internal.dialect.Link;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A table of the keys of rows that are done. Its primary key stops a second attempt at a row. A key has no quotes, commas or spaces. */
interface KeyTable {
    /** The key of these parts as this table stores it; null if they make none. */
    @Nullable
    String key(@Nullable Object[] parts);

    /** Those of the keys that are there. */
    Set<String> recorded(Link link, List<String> keys) throws SQLException;

    /** Fails if one is there already. */
    void add(Link link, List<String> keys) throws SQLException;

    /** As {@link RowCommits.Keys#insert}. */
    String insertSql(String key, String time);

    String deleteSql(String key);
}
