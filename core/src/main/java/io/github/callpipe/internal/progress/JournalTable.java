package io.github.callpipe.internal.progress;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.tables.OwnTable;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Problem;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Table {@code callpipe_journal}. Each connection of a run is a writer, whose entries are numbered upwards.
 *
 * <p>A writer's entry 0 is its signature: the highest number that it has used. Each of its transactions, or batches, changes
 * that. A run that takes over deletes the signatures first, so it waits for a commit that is under way, and no later one succeeds.
 *
 * <p>A negative writer is one of the lists of {@link KeptRows}.
 *
 * @param journal tells the checkpoint's entries from those of others
 */
record JournalTable(String table, long journal) {

    /** The entry with the names of the input's fields, for rows that the server records. */
    static final long NAMES_ENTRY = 1;

    /** Entries are read so many at a time, since one may be large and not every driver streams. */
    private static final int MOST_READ = 1000;

    private static final int FIRST_READ = 8;
    private static final long PAGE_LENGTH = 2 << 20;

    /** The entries of one writer from the first to the last, which need not all exist. */
    record Span(long writer, long first, long last) {}

    static JournalTable of(OwnTable table, String name) {
        return new JournalTable(table.fullName(), HexFormat.fromHexDigitsToLong(Digest.of(table.stored(name)), 0, 15));
    }

    private String whereWriter(long writer) {
        return " WHERE journal = " + journal + " AND writer = " + writer;
    }

    /** In this and the next two statements, what is given as text is an SQL expression. */
    String insertSql(long writer, String entry, String content) {
        return "INSERT INTO " + table + " (journal, writer, entry, format_version, content) VALUES (" + journal + ", "
                + writer + ", " + entry + ", " + OwnTable.THIRD_VERSION + ", " + content + ")";
    }

    String signSql(long writer, String entry) {
        return "UPDATE " + table + " SET content = " + entry + whereWriter(writer) + " AND entry = 0";
    }

    String deleteSql(long writer, long from, String content) {
        return "DELETE FROM " + table + whereWriter(writer) + " AND entry >= " + from + " AND content = " + content;
    }

    void insert(Link link, long writer, long entry, String content) throws SQLException {
        link.update(insertSql(writer, "?", "?"), entry, content);
    }

    /** @return false if another run has taken over */
    boolean sign(Link link, long writer, long entry) throws SQLException {
        return link.update(signSql(writer, "?"), Long.toString(entry)) == 1;
    }

    /** The writer's signature, once a commit that is still under way has ended; null if it has none. */
    @Nullable
    Long signature(Link link, long writer) throws SQLException {
        String where = whereWriter(writer) + " AND entry = 0";
        link.update("UPDATE " + table + " SET format_version = format_version" + where);
        String signed = link.text("SELECT content FROM " + table + where);
        return signed == null ? null : Long.valueOf(signed);
    }

    /** @return whether there was any writer left to shut out */
    boolean shutOutWriters(Link link) throws SQLException {
        List<Long> writers = link.query(
                "SELECT writer FROM " + table + " WHERE journal = " + journal + " AND entry = 0",
                row -> row.getLong(1));
        delete(link, writers.stream().map(writer -> new Span(writer, 0, 0)).toList());
        return !writers.isEmpty();
    }

    /** Each writer's entries, but for its signature. */
    List<Span> spans(Link link) throws SQLException {
        return link.query(
                "SELECT writer, MIN(entry), MAX(entry) FROM " + table + " WHERE journal = " + journal
                        + " AND writer >= 0 AND entry > 0 GROUP BY writer",
                row -> new Span(row.getLong(1), row.getLong(2), row.getLong(3)));
    }

    Backlog backlog(Link link, List<Span> spans, Comparator<RowMark> order) throws SQLException {
        return Backlog.read(
                spans.stream()
                        .<Backlog.Entries>map(span -> reader -> read(link, span, reader))
                        .toList(),
                order);
    }

    /** Gives the content of each entry in order. */
    void read(Link link, Span span, Consumer<String> reader) throws SQLException {
        String sql = "SELECT entry, format_version, content FROM " + table + whereWriter(span.writer())
                + " AND entry BETWEEN ? AND ? ORDER BY entry";
        long next = span.first();
        for (long count = FIRST_READ; next <= span.last(); ) {
            long[] length = {1};
            // The entries of a batch have neighbouring numbers, and a gap follows them.
            Long from = link.query(
                            "SELECT MIN(entry) FROM " + table + whereWriter(span.writer())
                                    + " AND entry BETWEEN ? AND ?",
                            row -> row.getLong(1),
                            next,
                            span.last())
                    .get(0);
            if (from == 0) {
                return;
            }
            next = Math.min(from + count, span.last() + 1);
            int found = link.query(
                            sql,
                            row -> {
                                checkVersion(row.getInt(2));
                                String content = row.getString(3);
                                length[0] += content.length();
                                reader.accept(content);
                                return true;
                            },
                            from,
                            next - 1)
                    .size();
            count = Math.max(1, Math.min(MOST_READ, Math.min(4L * found, found * PAGE_LENGTH / length[0])));
        }
    }

    private static void checkVersion(int version) {
        if (version != OwnTable.THIRD_VERSION) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_MISMATCH,
                    "Table " + OwnTable.Kind.JOURNAL.tableName() + " has format version " + version
                            + ". Use the release that wrote it, or a newer one.");
        }
    }

    /** A single entry goes by its whole key, so that no range is locked against the entries that others are adding. */
    void delete(Link link, List<Span> spans) throws SQLException {
        delete(
                link,
                " AND entry = ?",
                spans.stream().filter(span -> span.first() == span.last()).toList());
        delete(
                link,
                " AND entry BETWEEN ? AND ?",
                spans.stream().filter(span -> span.first() != span.last()).toList());
    }

    private void delete(Link link, String entries, List<Span> spans) throws SQLException {
        if (spans.isEmpty()) {
            return;
        }
        try (PreparedStatement delete = link.connection()
                .prepareStatement(
                        "DELETE FROM " + table + " WHERE journal = " + journal + " AND writer = ?" + entries)) {
            for (Span span : spans) {
                delete.setLong(1, span.writer());
                delete.setLong(2, span.first());
                if (span.first() != span.last()) {
                    delete.setLong(3, span.last());
                }
                delete.addBatch();
            }
            link.ask(delete::executeBatch);
        }
    }

    /** Deletes all entries but those of these lists of kept rows. It may lock a range, so nothing but the commit is to follow it. */
    void deleteAllBut(Link link, Collection<KeptRows.Extent> kept) throws SQLException {
        link.update("DELETE" + fromAllBut(kept));
    }

    /**
     * Deletes what an earlier run has left, but for these lists of kept rows. Each entry goes by its whole key, because InnoDB
     * would otherwise lock the gaps in which other runs begin their journals, and two runs that start together would deadlock.
     *
     * @param onlyLists whether the writers' entries stay
     */
    void deleteLeftovers(Link link, Collection<KeptRows.Extent> kept, boolean onlyLists) throws SQLException {
        delete(
                link,
                link.query(
                        "SELECT writer, entry" + fromAllBut(kept) + (onlyLists ? " AND writer < 0" : ""),
                        row -> new Span(row.getLong(1), row.getLong(2), row.getLong(2))));
    }

    private String fromAllBut(Collection<KeptRows.Extent> kept) {
        return " FROM " + table + " WHERE journal = " + journal
                + kept.stream().map(list -> " AND writer <> " + -list.id()).collect(joining());
    }

    EarlierRun earlierRun(Link link, CheckpointEntry entry, List<Span> spans, Comparator<RowMark> order)
            throws SQLException {
        return new EarlierRun(entry, backlog(link, spans, order), new KeptRows(entry, keptRows(link)), entry.inDoubt());
    }

    private KeptRows.Reader keptRows(Link link) {
        return (list, reader) -> read(link, new Span(-list.id(), 1, list.count()), reader);
    }

    void deleteAll(Link link) throws SQLException {
        deleteAllBut(link, List.of());
    }
}
