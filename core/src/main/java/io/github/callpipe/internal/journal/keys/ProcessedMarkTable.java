package io.github.callpipe.internal.journal.keys;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.value.ValueText;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Accesses the table {@code callpipe_mark}, which has a row, called a mark, for each key and each file that a
 * checkpoint has processed. A mark contains no spaces or quotes.
 */
public record ProcessedMarkTable(String table, String checkpointHashPrefix, TransactionSupport transactionSupport)
        implements KeyTable {

    /** This size is within the shortest IN list that any database allows. */
    static final int MAX_IN_LIST_SIZE = 1000;

    private static final int PREFIX_LENGTH = 16;
    private static final int PAGE_SIZE = 50_000;
    private static final Pattern ESCAPE = Pattern.compile("\\.([a-z])|_(\\p{XDigit}{4})");

    /**
     * A longer key is stored as its digest. Shorter keys keep their order, so that ascending keys touch few pages of
     * the index.
     */
    private static final int MAX_KEY_LENGTH = 64;

    public static ProcessedMarkTable of(CallpipeTable table, JobConnection connection, String name) {
        return new ProcessedMarkTable(
                table.fullName(),
                RowDigest.sha256Hex(table.toStoredName(name)).substring(0, PREFIX_LENGTH),
                connection.dialect().transactions());
    }

    /** Returns the marks that exist, each with its content or with an empty string. */
    public Map<String, String> find(TrackedConnection link, List<String> marks) throws SQLException {
        Map<String, String> found = new HashMap<>();
        for (String list : toInLists(marks)) {
            try (Statement statement = link.createRawStatement()) {
                link.execute(statement, transactionSupport.selectByIdsSql(table, "id, content", list));
                link.readAllRows(
                        statement.getResultSet(),
                        row -> found.put(
                                row.getString(1).substring(PREFIX_LENGTH), requireNonNullElse(row.getString(2), "")));
            }
        }
        return found;
    }

    /** Returns the content of every file mark. Other marks have no content. */
    public List<String> fileMarkContents(TrackedConnection link) throws SQLException {
        return link.query(
                "SELECT content FROM " + table + " WHERE id LIKE '" + checkpointHashPrefix + "/%'",
                row -> row.getString(1));
    }

    private List<String> toInLists(List<String> marks) {
        return IntStream.iterate(0, from -> from < marks.size(), from -> from + MAX_IN_LIST_SIZE)
                .mapToObj(from -> "'" + checkpointHashPrefix
                        + String.join(
                                "','" + checkpointHashPrefix,
                                marks.subList(from, Math.min(marks.size(), from + MAX_IN_LIST_SIZE)))
                        + "'")
                .toList();
    }

    /**
     * Encodes a key so that no database's collation treats it as equal to another key. Returns null if a part is null
     * or blank.
     */
    @Override
    public @Nullable String encodeKey(@Nullable Object[] parts) {
        StringBuilder mark = new StringBuilder();
        for (Object part : parts) {
            String text = ValueText.asKey(part);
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
        return mark.length() > MAX_KEY_LENGTH ? "=" + RowDigest.sha256Hex(mark.toString()) : mark.toString();
    }

    /** Returns the parts of a key, or null if the key is stored as a digest. */
    static @Nullable List<String> decodeKey(String mark) {
        return !mark.startsWith("+")
                ? null
                : Stream.of(mark.substring(1).split("\\+", -1))
                        .map(part -> ESCAPE.matcher(part)
                                .replaceAll(found -> Matcher.quoteReplacement(
                                        found.group(1) != null
                                                ? found.group(1).toUpperCase(Locale.ROOT)
                                                : Character.toString(HexFormat.fromHexDigits(found.group(2))))))
                        .toList();
    }

    /** Passes each mark to the reader with the time at which it was recorded, reading a page at a time. */
    void forEach(TrackedConnection link, BiConsumer<String, Long> reader) throws SQLException {
        String sql = "SELECT id, done_at FROM " + table + " WHERE id LIKE '" + checkpointHashPrefix
                + "%' AND id > ? ORDER BY id";
        try (PreparedStatement page = link.connection().prepareStatement(sql)) {
            page.setMaxRows(PAGE_SIZE);
            List<String> ids = List.of(checkpointHashPrefix);
            do {
                page.setString(1, ids.get(ids.size() - 1));
                link.execute(page);
                ids = link.readAllRows(page.getResultSet(), row -> {
                    String id = row.getString(1);
                    reader.accept(id.substring(PREFIX_LENGTH), row.getLong(2));
                    return id;
                });
            } while (ids.size() == PAGE_SIZE);
        }
    }

    void delete(TrackedConnection link, List<String> marks) throws SQLException {
        for (String list : toInLists(marks)) {
            link.execute("DELETE FROM " + table + " WHERE id IN (" + list + ")");
        }
    }

    @Override
    public Set<String> findRecorded(TrackedConnection link, List<String> keys) throws SQLException {
        return find(link, keys).keySet();
    }

    @Override
    public String insertSql(String key, String time) {
        return "INSERT INTO " + table + " (id, format_version, done_at) VALUES (CONCAT('" + checkpointHashPrefix + "', "
                + key + "), " + CallpipeTable.SECOND_VERSION + ", " + time + ")";
    }

    @Override
    public String deleteSql(String key) {
        return "DELETE FROM " + table + " WHERE id = '" + checkpointHashPrefix + key + "'";
    }

    @Override
    public void add(TrackedConnection link, List<String> marks) throws SQLException {
        add(link, marks, link.clock().epochMillis());
    }

    /**
     * Inserts the marks.
     *
     * @param now the time to record, in milliseconds since the epoch
     */
    void add(TrackedConnection link, List<String> marks, long now) throws SQLException {
        String insert = "INSERT INTO " + table + " (id, format_version, done_at) ";
        String words = transactionSupport.splitWordsTableExpression();
        if (words != null) {
            link.update(
                    insert + "SELECT '" + checkpointHashPrefix + "' || word, " + CallpipeTable.SECOND_VERSION
                            + ", ? FROM " + words,
                    now,
                    String.join(" ", marks));
            return;
        }
        try (PreparedStatement each =
                link.connection().prepareStatement(insert + "VALUES (?, " + CallpipeTable.SECOND_VERSION + ", ?)")) {
            for (String mark : marks) {
                each.setString(1, checkpointHashPrefix + mark);
                each.setLong(2, now);
                each.addBatch();
            }
            link.callDriver(each::executeBatch);
        }
    }

    /**
     * Inserts or replaces marks that have content.
     *
     * @param contents the content of each mark
     */
    public void replace(TrackedConnection link, Map<String, String> contents) throws SQLException {
        if (contents.isEmpty()) {
            return;
        }
        // Only existing marks are deleted, because InnoDB would lock the gap of a missing mark against other runs.
        delete(link, List.copyOf(find(link, List.copyOf(contents.keySet())).keySet()));
        try (PreparedStatement each = link.connection()
                .prepareStatement("INSERT INTO " + table + " (id, format_version, done_at, content) VALUES (?, "
                        + CallpipeTable.SECOND_VERSION + ", ?, ?)")) {
            for (Map.Entry<String, String> mark : contents.entrySet()) {
                each.setString(1, checkpointHashPrefix + mark.getKey());
                each.setLong(2, link.clock().epochMillis());
                each.setString(3, mark.getValue());
                each.addBatch();
            }
            link.callDriver(each::executeBatch);
        }
    }

    /**
     * Counts the marks that were recorded before the given time.
     *
     * @param before milliseconds since the epoch
     */
    public long countBefore(TrackedConnection link, long before) throws SQLException {
        return link.query("SELECT COUNT(*)" + olderThanClause(before), row -> row.getLong(1))
                .get(0);
    }

    /**
     * InnoDB locks the record that follows a range, which may be another run's mark. So the range stops short of the
     * last mark, and that mark is deleted by its key.
     */
    public void deleteBefore(TrackedConnection link, long before) throws SQLException {
        String first = link.queryString("SELECT MIN(id)" + olderThanClause(before));
        String last = first == null ? null : link.queryString("SELECT MAX(id)" + olderThanClause(before));
        if (first != null && last != null) {
            link.update("DELETE" + olderThanClause(before) + " AND id >= ? AND id < ?", first, last);
            link.update("DELETE FROM " + table + " WHERE id = ?", last);
        }
    }

    private String olderThanClause(long before) {
        return " FROM " + table + " WHERE id LIKE '" + checkpointHashPrefix + "%' AND done_at < " + before;
    }
}
