package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.ValueText;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Table {@code callpipe_mark}: a row for each key and each file that a checkpoint has done. A mark has no spaces or quotes. */
record MarkTable(String table, String prefix, Transactions rules) implements KeyTable {
    static final String NAME = "callpipe_mark";

    /** Below the shortest list that a database allows after IN. */
    static final int AT_ONCE = 1000;

    private static final int PREFIX_LENGTH = 16;

    /** A longer key is recorded as its digest. Shorter ones keep their order, so that ascending keys touch few pages of the index. */
    private static final int LONGEST_KEY = 64;

    /** Makes the table if it is missing. */
    static MarkTable open(JobConnection connection, String name) throws SQLException {
        return of(OwnTable.ensure(connection, NAME, "marks.sql", Setting.CHECKPOINT), connection, name);
    }

    static MarkTable of(String table, JobConnection connection, String name) {
        return new MarkTable(
                table,
                Digest.of(name).substring(0, PREFIX_LENGTH),
                connection.dialect().transactions());
    }

    /** Those of the marks that are there, each with its content, or empty text. */
    Map<String, String> find(Link link, List<String> marks) throws SQLException {
        Map<String, String> found = new HashMap<>();
        for (String list : lists(marks)) {
            try (Statement statement = link.plainStatement()) {
                link.execute(statement, rules.selectByIds(table, "id, content", list));
                link.all(
                        statement.getResultSet(),
                        row -> found.put(
                                row.getString(1).substring(PREFIX_LENGTH), requireNonNullElse(row.getString(2), "")));
            }
        }
        return found;
    }

    private List<String> lists(List<String> marks) {
        return IntStream.iterate(0, from -> from < marks.size(), from -> from + AT_ONCE)
                .mapToObj(from -> "'" + prefix
                        + String.join("','" + prefix, marks.subList(from, Math.min(marks.size(), from + AT_ONCE)))
                        + "'")
                .toList();
    }

    /** Text that no database's collation takes for another key's; null if a part is null or blank. */
    @Override
    public @Nullable String key(@Nullable Object[] values, int[] columns) {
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
        return mark.length() > LONGEST_KEY ? "=" + Digest.of(mark.toString()) : mark.toString();
    }

    @Override
    public Set<String> recorded(Link link, List<String> keys) throws SQLException {
        return find(link, keys).keySet();
    }

    @Override
    public String insertSql(String key, String time) {
        return "INSERT INTO " + table + " (id, format_version, done_at) VALUES (CONCAT('" + prefix + "', " + key + "), "
                + OwnTable.SECOND_VERSION + ", " + time + ")";
    }

    @Override
    public String deleteSql(String key) {
        return "DELETE FROM " + table + " WHERE id = '" + prefix + key + "'";
    }

    @Override
    public void add(Link link, List<String> marks) throws SQLException {
        long now = System.currentTimeMillis();
        String insert = "INSERT INTO " + table + " (id, format_version, done_at) ";
        String words = rules.words();
        if (words != null) {
            link.update(
                    insert + "SELECT '" + prefix + "' || word, " + OwnTable.SECOND_VERSION + ", ? FROM " + words,
                    now,
                    String.join(" ", marks));
            return;
        }
        try (PreparedStatement each =
                link.connection().prepareStatement(insert + "VALUES (?, " + OwnTable.SECOND_VERSION + ", ?)")) {
            for (String mark : marks) {
                each.setString(1, prefix + mark);
                each.setLong(2, now);
                each.addBatch();
            }
            link.ask(each::executeBatch);
        }
    }

    /** @param contents by mark */
    void replace(Link link, Map<String, String> contents) throws SQLException {
        if (contents.isEmpty()) {
            return;
        }
        for (String list : lists(List.copyOf(contents.keySet()))) {
            link.execute("DELETE FROM " + table + " WHERE id IN (" + list + ")");
        }
        try (PreparedStatement each = link.connection()
                .prepareStatement("INSERT INTO " + table + " (id, format_version, done_at, content) VALUES (?, "
                        + OwnTable.SECOND_VERSION + ", ?, ?)")) {
            for (Map.Entry<String, String> mark : contents.entrySet()) {
                each.setString(1, prefix + mark.getKey());
                each.setLong(2, System.currentTimeMillis());
                each.setString(3, mark.getValue());
                each.addBatch();
            }
            link.ask(each::executeBatch);
        }
    }

    /** @param before milliseconds since 1970 */
    long count(Link link, long before) throws SQLException {
        return link.query("SELECT COUNT(*)" + older(before), row -> row.getLong(1))
                .get(0);
    }

    void forget(Link link, long before) throws SQLException {
        link.execute("DELETE" + older(before));
    }

    private String older(long before) {
        return " FROM " + table + " WHERE id LIKE '" + prefix + "%' AND done_at < " + before;
    }
}
