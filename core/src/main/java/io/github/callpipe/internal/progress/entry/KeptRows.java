package io.github.callpipe.internal.progress.entry;

import io.github.callpipe.internal.shared.Spool;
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
public final class KeptRows implements AutoCloseable {
    public enum Kind {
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
        public static final Set<Kind> COPIES = EnumSet.range(OUTPUT, NO_RESULT);
    }

    /**
     * The id and the length of a list.
     *
     * @param id changes each time that the list is started again
     */
    public record Extent(long id, long count) {}

    public interface Reader {
        /** Passes the content of each piece to the consumer, in order. */
        void read(Extent list, Consumer<String> pieces) throws SQLException;
    }

    public interface Writer {
        /**
         * Stores a piece of a list.
         *
         * @param number the piece's number, which ascends within a list and is at most the list's count
         */
        void write(long id, long number, String piece) throws SQLException;
    }

    /** Records that are not stored yet. The index is the position of the first record in its list. */
    private record Chunk(long id, long index, Spool records) {}

    private final Reader reader;
    private final Map<Kind, Extent> extents = new EnumMap<>(Kind.class);
    private final List<Chunk> unstored = new ArrayList<>();

    public KeptRows(@Nullable CheckpointEntry entry, Reader reader) {
        this.reader = reader;
        if (entry != null) {
            extents.putAll(extentsOf(entry));
        }
    }

    public static KeptRows none() {
        return new KeptRows(null, (list, pieces) -> {});
    }

    public static Map<Kind, Extent> extentsOf(CheckpointEntry entry) {
        Map<Kind, Extent> found = new EnumMap<>(Kind.class);
        if (entry.detail(CheckpointEntry.KEPT) instanceof Map<?, ?> lists) {
            lists.forEach((kind, text) -> {
                String[] numbers = String.valueOf(text).split(" ", -1);
                found.put(
                        Kind.valueOf(String.valueOf(kind)),
                        new Extent(Long.parseLong(numbers[0]), Long.parseLong(numbers[1])));
            });
        }
        return found;
    }

    public static Map<String, String> asJson(Map<Kind, Extent> lists) {
        Map<String, String> json = new TreeMap<>();
        lists.forEach((kind, list) -> json.put(kind.name(), list.id() + " " + list.count()));
        return json;
    }

    public static CheckpointEntry withoutCopies(CheckpointEntry entry) {
        Map<Kind, Extent> lists = extentsOf(entry);
        lists.keySet().removeAll(Kind.COPIES);
        return entry.with(CheckpointEntry.KEPT, asJson(lists));
    }

    public synchronized Map<Kind, Extent> extents() {
        return new EnumMap<>(extents);
    }

    public boolean hasCopies() {
        return !Collections.disjoint(extents().keySet(), Kind.COPIES);
    }

    /** Reads the records that earlier runs have stored. Call this before adding anything. */
    public void read(Kind kind, Consumer<@Nullable Object[]> records) throws SQLException {
        Extent list = extents().get(kind);
        if (list != null) {
            try (JournalFormat.Unpacker pieces = new JournalFormat.Unpacker(records)) {
                reader.read(list, pieces);
            }
        }
    }

    /** Appends the records to a list, and takes ownership of the spool. */
    public synchronized void add(Kind kind, Spool records) {
        if (records.size() > 0) {
            Extent list = extents.computeIfAbsent(
                    kind, any -> new Extent(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE), 0));
            unstored.add(new Chunk(list.id(), list.count(), records));
            extents.put(kind, new Extent(list.id(), list.count() + records.size()));
        }
    }

    public synchronized void clear(Kind kind) {
        extents.remove(kind);
    }

    /** Writes the records that are not stored yet, up to the given extents. */
    public void store(Map<Kind, Extent> upTo, Writer writer) throws SQLException {
        for (Extent list : upTo.values()) {
            List<Chunk> chunks = chunksWithin(list);
            long[] next = {chunks.isEmpty() ? 0 : chunks.get(0).index() + 1};
            JournalFormat.Packer packer = new JournalFormat.Packer(piece -> writer.write(list.id(), next[0]++, piece));
            for (Chunk chunk : chunks) {
                for (@Nullable Object[] record : chunk.records()) {
                    packer.add(record);
                }
            }
            packer.finish();
        }
    }

    private synchronized List<Chunk> chunksWithin(Extent list) {
        return unstored.stream().filter(chunk -> isWithin(chunk, list)).toList();
    }

    private static boolean isWithin(Chunk chunk, Extent list) {
        return chunk.id() == list.id() && chunk.index() < list.count();
    }

    /** Records that the writes of {@link #store} are committed. */
    public synchronized void wasStored(Map<Kind, Extent> upTo) {
        for (Extent list : upTo.values()) {
            chunksWithin(list).forEach(chunk -> chunk.records().close());
            unstored.removeIf(chunk -> isWithin(chunk, list));
        }
    }

    @Override
    public synchronized void close() {
        unstored.forEach(chunk -> chunk.records().close());
        unstored.clear();
    }
}
