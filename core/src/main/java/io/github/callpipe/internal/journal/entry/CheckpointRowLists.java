package io.github.callpipe.internal.journal.entry;

import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds the lists that a checkpoint stores until its run is over: copies of the outputs that cannot be truncated, and
 * the rows that were rejected. A list only grows, and is stored in pieces. The checkpoint's entry says how much of each
 * list is valid.
 */
public final class CheckpointRowLists implements AutoCloseable {
    public enum RowListKind {
        OUTPUT,
        /** This list holds the number of output rows that each input row produced. */
        GROUPS,
        REJECTS,
        NO_RESULT,
        /** This list identifies each rejected row for a later run, in the format of the checkpoint's marks. */
        REJECTED_ROWS,
        /** This list holds the rows that a retry still has to run. */
        ROWS_TO_RETRY;

        /** These kinds are the copies of outputs. */
        public static final Set<RowListKind> COPIES = EnumSet.range(OUTPUT, NO_RESULT);
    }

    /**
     * The id and the length of a list.
     *
     * @param id changes each time that the list is started again
     */
    public record ListExtent(long id, long count) {}

    public interface ListPieceReader {
        /** Passes the content of each piece to the consumer, in order. */
        void read(ListExtent list, Consumer<String> pieces) throws SQLException;
    }

    public interface ListPieceWriter {
        /**
         * Stores a piece of a list.
         *
         * @param number the piece's number, which ascends within a list and is at most the list's count
         */
        void write(long id, long number, String piece) throws SQLException;
    }

    /** Records that are not stored yet. The index is the position of the first record in its list. */
    private record UnstoredChunk(long id, long index, Spool records) {}

    private final ListPieceReader listPieceReader;
    private final Map<RowListKind, ListExtent> extents = new EnumMap<>(RowListKind.class);
    private final List<UnstoredChunk> unstored = new ArrayList<>();

    public CheckpointRowLists(@Nullable CheckpointEntry entry, ListPieceReader listPieceReader) {
        this.listPieceReader = listPieceReader;
        if (entry != null) {
            extents.putAll(extentsOf(entry));
        }
    }

    public static CheckpointRowLists none() {
        return new CheckpointRowLists(null, (list, pieces) -> {});
    }

    public static Map<RowListKind, ListExtent> extentsOf(CheckpointEntry entry) {
        Map<RowListKind, ListExtent> found = new EnumMap<>(RowListKind.class);
        if (entry.detail(CheckpointEntry.KEPT_LISTS) instanceof Map<?, ?> lists) {
            lists.forEach((kind, text) -> {
                String[] numbers = String.valueOf(text).split(" ", -1);
                found.put(
                        RowListKind.valueOf(String.valueOf(kind)),
                        new ListExtent(Long.parseLong(numbers[0]), Long.parseLong(numbers[1])));
            });
        }
        return found;
    }

    public static Map<String, String> asJson(Map<RowListKind, ListExtent> lists) {
        Map<String, String> json = new TreeMap<>();
        lists.forEach((rowListKind, list) -> json.put(rowListKind.name(), list.id() + " " + list.count()));
        return json;
    }

    public static CheckpointEntry withoutCopies(CheckpointEntry entry) {
        Map<RowListKind, ListExtent> lists = extentsOf(entry);
        lists.keySet().removeAll(RowListKind.COPIES);
        return entry.withDetail(CheckpointEntry.KEPT_LISTS, asJson(lists));
    }

    public synchronized Map<RowListKind, ListExtent> extents() {
        return new EnumMap<>(extents);
    }

    public synchronized long size(RowListKind rowListKind) {
        ListExtent list = extents.get(rowListKind);
        return list == null ? 0 : list.count();
    }

    public boolean hasCopies() {
        return !Collections.disjoint(extents().keySet(), RowListKind.COPIES);
    }

    /** Reads the records that earlier runs have stored. Call this before adding anything. */
    public void read(RowListKind rowListKind, Consumer<@Nullable Object[]> records) throws SQLException {
        ListExtent list = extents().get(rowListKind);
        if (list != null) {
            try (JournalFormat.RecordUnpacker pieces = new JournalFormat.RecordUnpacker(records)) {
                listPieceReader.read(list, pieces);
            }
        }
    }

    /** Appends the records to a list, and takes ownership of the spool. */
    public synchronized void add(RowListKind rowListKind, Spool records) {
        if (records.size() > 0) {
            ListExtent list = extents.computeIfAbsent(
                    rowListKind,
                    any -> new ListExtent(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE), 0));
            unstored.add(new UnstoredChunk(list.id(), list.count(), records));
            extents.put(rowListKind, new ListExtent(list.id(), list.count() + records.size()));
        }
    }

    public synchronized void clear(RowListKind rowListKind) {
        extents.remove(rowListKind);
    }

    /** Writes the records that are not stored yet, up to the given extents. */
    public void store(Map<RowListKind, ListExtent> upTo, ListPieceWriter listPieceWriter) throws SQLException {
        for (ListExtent list : upTo.values()) {
            List<UnstoredChunk> chunks = chunksWithin(list);
            long[] next = {chunks.isEmpty() ? 0 : chunks.get(0).index() + 1};
            JournalFormat.RecordPacker recordPacker =
                    new JournalFormat.RecordPacker(piece -> listPieceWriter.write(list.id(), next[0]++, piece));
            for (UnstoredChunk unstoredChunk : chunks) {
                for (@Nullable Object[] record : unstoredChunk.records()) {
                    recordPacker.add(record);
                }
            }
            recordPacker.flush();
        }
    }

    private synchronized List<UnstoredChunk> chunksWithin(ListExtent list) {
        return unstored.stream()
                .filter(unstoredChunk -> isWithin(unstoredChunk, list))
                .toList();
    }

    private static boolean isWithin(UnstoredChunk unstoredChunk, ListExtent list) {
        return unstoredChunk.id() == list.id() && unstoredChunk.index() < list.count();
    }

    /** Records that the writes of {@link #store} are committed. */
    public synchronized void markStored(Map<RowListKind, ListExtent> upTo) {
        for (ListExtent list : upTo.values()) {
            chunksWithin(list).forEach(unstoredChunk -> unstoredChunk.records().close());
            unstored.removeIf(unstoredChunk -> isWithin(unstoredChunk, list));
        }
    }

    @Override
    public synchronized void close() {
        unstored.forEach(unstoredChunk -> unstoredChunk.records().close());
        unstored.clear();
    }
}
