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
 * Accesses the table {@code callpipe_journal}. Each connection of a run is a writer, whose entries have ascending
 * numbers.
 *
 * <p>A writer's entry 0 is its signature, which holds the highest entry number that the writer has used. Each of the
 * writer's transactions or batches updates the signature. A run that takes over deletes the signatures first, so that
 * it waits for any commit in progress and no later commit can succeed.
 *
 * <p>A negative writer id stands for one of the lists of {@link KeptRows}.
 *
 * @param journal the id that distinguishes this checkpoint's entries from those of other checkpoints
 */
record JournalTable(String table, long journal) {

    /** This entry holds the names of the input's fields, for the rows that the server records. */
    static final long NAMES_ENTRY = 1;

    /**
     * Entries are read in pages of at most this many, since an entry may be large and not every driver streams results.
     */
    private static final int MOST_READ = 1000;

    private static final int FIRST_READ = 8;
    private static final long PAGE_LENGTH = 2 << 20;

    /** An inclusive range of one writer's entry numbers, not all of which need to exist. */
    record Span(long writer, long first, long last) {}

    static JournalTable of(OwnTable table, String name) {
        return new JournalTable(table.fullName(), HexFormat.fromHexDigitsToLong(Digest.of(table.stored(name)), 0, 15));
    }

    private String whereWriter(long writer) {
        return " WHERE journal = " + journal + " AND writer = " + writer;
    }

    /** In this method and the next two, the string arguments are SQL expressions. */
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

    /**
     * Updates the writer's signature.
     *
     * @return false if another run has taken over
     */
    boolean sign(Link link, long writer, long entry) throws SQLException {
        return link.update(signSql(writer, "?"), Long.toString(entry)) == 1;
    }

    /**
     * Waits for any commit of the writer that is still in progress, and returns the writer's signature, or null if it
     * has none.
     */
    @Nullable
    Long signature(Link link, long writer) throws SQLException {
        String where = whereWriter(writer) + " AND entry = 0";
        link.update("UPDATE " + table + " SET format_version = format_version" + where);
        String signed = link.text("SELECT content FROM " + table + where);
        return signed == null ? null : Long.valueOf(signed);
    }

    /**
     * Deletes all signatures, so that no earlier writer can commit.
     *
     * @return whether there was any signature to delete
     */
    boolean shutOutWriters(Link link) throws SQLException {
        List<Long> writers = link.query(
                "SELECT writer FROM " + table + " WHERE journal = " + journal + " AND entry = 0",
                row -> row.getLong(1));
        delete(link, writers.stream().map(writer -> new Span(writer, 0, 0)).toList());
        return !writers.isEmpty();
    }

    /** Returns the range of each writer's entries, excluding its signature. */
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

    /** Passes the content of each entry to the reader, in order. */
    void read(Link link, Span span, Consumer<String> reader) throws SQLException {
        String sql = "SELECT entry, format_version, content FROM " + table + whereWriter(span.writer())
                + " AND entry BETWEEN ? AND ? ORDER BY entry";
        long next = span.first();
        for (long count = FIRST_READ; next <= span.last(); ) {
            long[] length = {1};
            // The entries of a batch have consecutive numbers, and are followed by a gap.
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

    /**
     * A single entry is deleted by its full key, so that no range lock blocks the entries that others are inserting.
     */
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

    /**
     * Deletes all entries except those of the given lists of kept rows. This may lock a range, so only the commit
     * should follow.
     */
    void deleteAllBut(Link link, Collection<KeptRows.Extent> kept) throws SQLException {
        link.update("DELETE" + fromAllBut(kept));
    }

    /**
     * Deletes what an earlier run has left, except the given lists of kept rows. Each entry is deleted by its full key,
     * because InnoDB would otherwise lock the gaps in which other runs begin their journals, and two runs that start
     * together would deadlock.
     *
     * @param onlyLists whether to keep the writers' entries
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
