package io.github.callpipe.internal.journal.local;

import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Defines the lines of a journal that is stored on this machine. Such a journal cannot commit with the work, so it
 * records beforehand which rows a connection is about to commit, and afterwards their outcomes. Each line has its kind,
 * the connection's id, a row number and a payload:
 * <ul>
 * <li>{@code sent}: the last row that may be committed, and the
 * first such row;
 * <li>{@code outcome}: the last row of a transaction, and a piece of the transaction's records in
 * {@link JournalFormat};
 * <li>{@code committed}: the last row of the transaction again. Pieces that are not followed by
 * this line are ignored.
 * </ul>
 */
public final class LocalJournal {
    private static final String SENT = "sent";
    private static final String OUTCOME = "outcome";
    private static final String COMMITTED = "committed";

    private record JournalLine(String kind, long writer, long row, String payload) {
        static JournalLine of(String text) {
            String[] parts = text.split(" ", 4);
            return new JournalLine(parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]), parts[3]);
        }

        @Override
        public String toString() {
            return kind + " " + writer + " " + row + " " + payload;
        }
    }

    private LocalJournal() {}

    public static String sentLine(long writer, RowNumberSet rows) {
        return new JournalLine(SENT, writer, rows.last(), Long.toString(rows.first())).toString();
    }

    public static String outcomeLine(long writer, long lastRow, String piece) {
        return new JournalLine(OUTCOME, writer, lastRow, piece).toString();
    }

    public static String committedLine(long writer, long lastRow) {
        return new JournalLine(COMMITTED, writer, lastRow, "").toString();
    }

    /** Returns whether the line concerns the outcome of a row after the given row. */
    public static boolean hasOutcomeAfter(String text, long row) {
        JournalLine journalLine = JournalLine.of(text);
        return !journalLine.kind().equals(SENT) && journalLine.row() > row;
    }

    public static EarlierRun read(LocalCheckpointFolder folder, CheckpointEntry entry, Comparator<RowFingerprint> order)
            throws IOException, SQLException {
        Map<Long, RowNumberSet> open = new HashMap<>();
        Map<Long, Long> committedThrough = new TreeMap<>();
        try (Stream<String> lines = folder.journalLines()) {
            lines.map(JournalLine::of).forEach(journalLine -> {
                if (journalLine.kind().equals(SENT)) {
                    open.put(
                            journalLine.writer(),
                            RowNumberSet.of(Long.parseLong(journalLine.payload()), journalLine.row()));
                } else if (journalLine.kind().equals(COMMITTED)) {
                    committedThrough.put(journalLine.writer(), journalLine.row());
                    open.computeIfPresent(
                            journalLine.writer(),
                            (writer, rows) -> rows.without(RowNumberSet.of(1, journalLine.row())));
                }
            });
        }
        JournalBacklog journalBacklog = JournalBacklog.read(
                committedThrough.entrySet().stream()
                        .<JournalBacklog.WriterEntrySource>map(
                                writer -> reader -> readOutcomes(folder, writer.getKey(), writer.getValue(), reader))
                        .toList(),
                order);
        return new EarlierRun(
                entry,
                journalBacklog,
                new CheckpointRowLists(entry, folder::readPieces),
                open.values().stream().reduce(entry.inDoubt(), RowNumberSet::union));
    }

    private static void readOutcomes(LocalCheckpointFolder folder, long writer, long through, Consumer<String> reader) {
        try (Stream<String> lines = folder.journalLines()) {
            lines.map(JournalLine::of)
                    .filter(journalLine -> journalLine.kind().equals(OUTCOME)
                            && journalLine.writer() == writer
                            && journalLine.row() <= through)
                    .forEachOrdered(journalLine -> reader.accept(journalLine.payload()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
