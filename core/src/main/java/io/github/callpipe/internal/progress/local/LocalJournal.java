package io.github.callpipe.internal.progress.local;

import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.RowMark;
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

    private record Line(String kind, long writer, long row, String more) {
        static Line of(String text) {
            String[] parts = text.split(" ", 4);
            return new Line(parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]), parts[3]);
        }

        @Override
        public String toString() {
            return kind + " " + writer + " " + row + " " + more;
        }
    }

    private LocalJournal() {}

    public static String sent(long writer, RowSet rows) {
        return new Line(SENT, writer, rows.last(), Long.toString(rows.first())).toString();
    }

    public static String outcome(long writer, long lastRow, String piece) {
        return new Line(OUTCOME, writer, lastRow, piece).toString();
    }

    public static String committed(long writer, long lastRow) {
        return new Line(COMMITTED, writer, lastRow, "").toString();
    }

    /** Returns whether the line concerns the outcome of a row after the given row. */
    public static boolean hasOutcomeAfter(String text, long row) {
        Line line = Line.of(text);
        return !line.kind().equals(SENT) && line.row() > row;
    }

    public static EarlierRun read(RecordFolder folder, CheckpointEntry entry, Comparator<RowMark> order)
            throws IOException, SQLException {
        Map<Long, RowSet> open = new HashMap<>();
        Map<Long, Long> committedThrough = new TreeMap<>();
        try (Stream<String> lines = folder.journal()) {
            lines.map(Line::of).forEach(line -> {
                if (line.kind().equals(SENT)) {
                    open.put(line.writer(), RowSet.of(Long.parseLong(line.more()), line.row()));
                } else if (line.kind().equals(COMMITTED)) {
                    committedThrough.put(line.writer(), line.row());
                    open.computeIfPresent(line.writer(), (writer, rows) -> rows.without(RowSet.of(1, line.row())));
                }
            });
        }
        Backlog backlog = Backlog.read(
                committedThrough.entrySet().stream()
                        .<Backlog.Entries>map(
                                writer -> reader -> readOutcomes(folder, writer.getKey(), writer.getValue(), reader))
                        .toList(),
                order);
        return new EarlierRun(
                entry,
                backlog,
                new KeptRows(entry, folder::readPieces),
                open.values().stream().reduce(entry.inDoubt(), RowSet::with));
    }

    private static void readOutcomes(RecordFolder folder, long writer, long through, Consumer<String> reader) {
        try (Stream<String> lines = folder.journal()) {
            lines.map(Line::of)
                    .filter(line -> line.kind().equals(OUTCOME) && line.writer() == writer && line.row() <= through)
                    .forEachOrdered(line -> reader.accept(line.more()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
