package io.github.callpipe.internal.journal;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.spool.RowDigest;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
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
 * <p>A negative writer id stands for one of the lists of {@link CheckpointRowLists}.
 *
 * @param journalId the id that distinguishes this checkpoint's entries from those of other checkpoints
 */
record JournalTable(String table, long journalId) {

    /** This entry holds the names of the input's fields, for the rows that the server records. */
    static final long NAMES_ENTRY = 1;

    /**
     * Entries are read in pages of at most this many, since an entry may be large and not every driver streams results.
     */
    private static final int MAX_PAGE_ENTRIES = 1000;

    private static final int FIRST_PAGE_ENTRIES = 8;
    private static final long TARGET_PAGE_CHARS = 2 << 20;

    /** An inclusive range of one writer's entry numbers, not all of which need to exist. */
    record EntryRange(long writer, long first, long last) {
        private long[] toArguments() {
            return new long[] {writer, first, last};
        }
    }

    static JournalTable of(CallpipeTable table, String name) {
        return new JournalTable(
                table.fullName(), HexFormat.fromHexDigitsToLong(RowDigest.sha256Hex(table.toStoredName(name)), 0, 15));
    }

    private String whereWriter(long writer) {
        return " WHERE journal = " + journalId + " AND writer = " + writer;
    }

    /** In this method and the next two, the string arguments are SQL expressions. */
    String insertSql(long writer, String entry, String content) {
        return "INSERT INTO " + table + " (journal, writer, entry, format_version, content) VALUES (" + journalId + ", "
                + writer + ", " + entry + ", " + CallpipeTable.THIRD_VERSION + ", " + content + ")";
    }

    String updateSignatureSql(long writer, String entry) {
        return "UPDATE " + table + " SET content = " + entry + whereWriter(writer) + " AND entry = 0";
    }

    String deleteSql(long writer, long from, String content) {
        return "DELETE" + fromEntriesWith(writer, from, content);
    }

    private String fromEntriesWith(long writer, long from, String content) {
        return " FROM " + table + whereWriter(writer) + " AND entry >= " + from + " AND content = " + content;
    }

    /** Does what {@link #deleteSql} does, but locks no other entry. Returns whether there was such an entry. */
    boolean deleteEntryWith(TrackedConnection link, long writer, long from, String content) throws SQLException {
        String entry = link.queryString("SELECT entry" + fromEntriesWith(writer, from, content));
        if (entry != null) {
            deleteEntry(link, writer, Long.parseLong(entry));
        }
        return entry != null;
    }

    void insert(TrackedConnection link, long writer, long entry, String content) throws SQLException {
        link.update(insertSql(writer, "?", "?"), entry, content);
    }

    /**
     * Updates the writer's signature.
     *
     * @return false if another run has taken over
     */
    boolean updateSignature(TrackedConnection link, long writer, long entry) throws SQLException {
        return link.update(updateSignatureSql(writer, "?"), Long.toString(entry)) == 1;
    }

    /**
     * Waits for any commit of the writer that is still in progress, and returns the writer's signature, or null if it
     * has none.
     */
    @Nullable
    Long lockAndReadSignature(TrackedConnection link, long writer) throws SQLException {
        String where = whereWriter(writer) + " AND entry = 0";
        link.update("UPDATE " + table + " SET format_version = format_version" + where);
        String signed = link.queryString("SELECT content FROM " + table + where);
        return signed == null ? null : Long.valueOf(signed);
    }

    /**
     * Deletes all signatures, so that no earlier writer can commit.
     *
     * @return whether there was any signature to delete
     */
    boolean fenceOffWriters(TrackedConnection link) throws SQLException {
        List<EntryRange> signatures = readEntryRanges(link, " AND entry = 0");
        deleteBetweenExistingEntries(link, signatures);
        return !signatures.isEmpty();
    }

    /** Returns the range of each writer's entries, excluding its signature. */
    List<EntryRange> readEntryRanges(TrackedConnection link) throws SQLException {
        return readEntryRanges(link, " AND writer >= 0 AND entry > 0");
    }

    private List<EntryRange> readEntryRanges(TrackedConnection link, String condition) throws SQLException {
        return link.query(
                "SELECT writer, MIN(entry), MAX(entry) FROM " + table + " WHERE journal = " + journalId + condition
                        + " GROUP BY writer",
                row -> new EntryRange(row.getLong(1), row.getLong(2), row.getLong(3)));
    }

    JournalBacklog readBacklog(TrackedConnection link, List<EntryRange> spans, Comparator<RowFingerprint> order)
            throws SQLException {
        return JournalBacklog.read(
                spans.stream()
                        .<JournalBacklog.WriterEntrySource>map(entryRange -> reader -> read(link, entryRange, reader))
                        .toList(),
                order);
    }

    /** Passes the content of each entry to the reader, in order. */
    void read(TrackedConnection link, EntryRange entryRange, Consumer<String> reader) throws SQLException {
        String sql = "SELECT entry, format_version, content FROM " + table + whereWriter(entryRange.writer())
                + " AND entry BETWEEN ? AND ? ORDER BY entry";
        long next = entryRange.first();
        for (long count = FIRST_PAGE_ENTRIES; next <= entryRange.last(); ) {
            long[] length = {1};
            // The entries of a batch have consecutive numbers, and are followed by a gap.
            Long from = link.query(
                            "SELECT MIN(entry) FROM " + table + whereWriter(entryRange.writer())
                                    + " AND entry BETWEEN ? AND ?",
                            row -> row.getLong(1),
                            next,
                            entryRange.last())
                    .get(0);
            if (from == 0) {
                return;
            }
            next = Math.min(from + count, entryRange.last() + 1);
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
            count = Math.max(
                    1, Math.min(MAX_PAGE_ENTRIES, Math.min(4L * found, found * TARGET_PAGE_CHARS / length[0])));
        }
    }

    private static void checkVersion(int version) {
        if (version != CallpipeTable.THIRD_VERSION) {
            throw JobErrors.of(
                    CallpipeException.Code.PROGRESS_MISMATCH,
                    "Table " + CallpipeTable.CallpipeTableKind.JOURNAL.tableName() + " has format version " + version
                            + ". Use the release that wrote it, or a newer one.");
        }
    }

    /** Deletes the entries that exist in these ranges. */
    void delete(JobConnection connection, List<EntryRange> spans) throws SQLException {
        TrackedConnection link = connection.link();
        if (!connection.dialect().transactions().deleteLocksNeighbouringRows()) {
            deleteInBatch(
                    link,
                    " AND entry BETWEEN ? AND ?",
                    spans.stream().map(EntryRange::toArguments).toList());
            return;
        }
        List<EntryRange> narrowed = new ArrayList<>();
        for (List<EntryRange> ofWriter :
                spans.stream().collect(groupingBy(EntryRange::writer)).values()) {
            narrowed.addAll(narrowToExistingEntries(link, ofWriter));
        }
        deleteBetweenExistingEntries(link, narrowed);
    }

    private List<EntryRange> narrowToExistingEntries(TrackedConnection link, List<EntryRange> ofWriter)
            throws SQLException {
        long writer = ofWriter.get(0).writer();
        NavigableSet<Long> existing = new TreeSet<>(link.query(
                "SELECT entry FROM " + table + whereWriter(writer) + " AND entry BETWEEN ? AND ?",
                row -> row.getLong(1),
                ofWriter.stream().mapToLong(EntryRange::first).min().orElseThrow(),
                ofWriter.stream().mapToLong(EntryRange::last).max().orElseThrow()));
        return ofWriter.stream()
                .map(span -> existing.subSet(span.first(), true, span.last(), true))
                .filter(entries -> !entries.isEmpty())
                .map(entries -> new EntryRange(writer, entries.first(), entries.last()))
                .toList();
    }

    /** Deletes an entry that is known to exist. */
    void deleteEntry(TrackedConnection link, long writer, long entry) throws SQLException {
        link.update("DELETE FROM " + table + whereWriter(writer) + " AND entry = ?", entry);
    }

    /**
     * Deletes ranges whose first and last entries exist. InnoDB locks the record that follows a range and the gap
     * around a missing key, and both may belong to another run, which would then block this run or deadlock with it. So
     * each range stops short of its last entry, and that entry is deleted by its key.
     */
    private void deleteBetweenExistingEntries(TrackedConnection link, List<EntryRange> spans) throws SQLException {
        deleteInBatch(
                link,
                " AND entry >= ? AND entry < ?",
                spans.stream()
                        .filter(span -> span.first() < span.last())
                        .map(EntryRange::toArguments)
                        .toList());
        deleteInBatch(
                link,
                " AND entry = ?",
                spans.stream()
                        .map(span -> new long[] {span.writer(), span.last()})
                        .toList());
    }

    private void deleteInBatch(TrackedConnection link, String condition, List<long[]> arguments) throws SQLException {
        if (arguments.isEmpty()) {
            return;
        }
        try (PreparedStatement delete = link.connection()
                .prepareStatement(
                        "DELETE FROM " + table + " WHERE journal = " + journalId + " AND writer = ?" + condition)) {
            for (long[] values : arguments) {
                for (int i = 0; i < values.length; i++) {
                    delete.setLong(i + 1, values[i]);
                }
                delete.addBatch();
            }
            link.callDriver(delete::executeBatch);
        }
    }

    /** Deletes all entries except those of the given lists of kept rows. */
    void deleteAllBut(TrackedConnection link, Collection<CheckpointRowLists.ListExtent> kept) throws SQLException {
        deleteBetweenExistingEntries(link, readEntryRanges(link, except(kept)));
    }

    /** Deletes all lists of kept rows except the given ones, and leaves the writers' entries. */
    void deleteListsBut(TrackedConnection link, Collection<CheckpointRowLists.ListExtent> kept) throws SQLException {
        deleteBetweenExistingEntries(link, readEntryRanges(link, except(kept) + " AND writer < 0"));
    }

    private static String except(Collection<CheckpointRowLists.ListExtent> kept) {
        return kept.stream().map(list -> " AND writer <> " + -list.id()).collect(joining());
    }

    EarlierRun readEarlierRun(
            TrackedConnection link, CheckpointEntry entry, List<EntryRange> spans, Comparator<RowFingerprint> order)
            throws SQLException {
        return new EarlierRun(
                entry,
                readBacklog(link, spans, order),
                new CheckpointRowLists(entry, keptRowsReader(link)),
                entry.inDoubt());
    }

    private CheckpointRowLists.ListPieceReader keptRowsReader(TrackedConnection link) {
        return (list, reader) -> read(link, new EntryRange(-list.id(), 1, list.count()), reader);
    }

    void deleteAll(TrackedConnection link) throws SQLException {
        deleteAllBut(link, List.of());
    }
}
