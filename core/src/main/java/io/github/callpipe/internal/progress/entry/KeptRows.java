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
 * Lists that a checkpoint keeps until its run is over: copies of the outputs that cannot be cut back, and the rows that were rejected.
 * A list only grows, and is stored in pieces. The checkpoint's entry says how much of it counts.
 */
public final class KeptRows implements AutoCloseable {
    public enum Kind {
        OUTPUT,
        /** How many output rows each input row gave. */
        GROUPS,
        REJECTS,
        NO_RESULT,
        /** What tells each rejected row to a later run, in the form of the checkpoint's marks. */
        REJECTED_ROWS,
        /** The rows that a retry has still to run. */
        ROWS_TO_RETRY;

        /** The copies of outputs. */
        public static final Set<Kind> COPIES = EnumSet.range(OUTPUT, NO_RESULT);
    }

    /** @param id is new each time that a list begins again */
    public record Extent(long id, long count) {}

    public interface Reader {
        /** Gives the content of each piece in order. */
        void read(Extent list, Consumer<String> pieces) throws SQLException;
    }

    public interface Writer {
        /** @param number ascends within a list, and is at most the list's count */
        void write(long id, long number, String piece) throws SQLException;
    }

    /** Records that are not stored yet. The first has that index in its list. */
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

    /** Gives the records that earlier runs have stored. It must come before anything is added. */
    public void read(Kind kind, Consumer<@Nullable Object[]> records) throws SQLException {
        Extent list = extents().get(kind);
        if (list != null) {
            try (JournalFormat.Unpacker pieces = new JournalFormat.Unpacker(records)) {
                reader.read(list, pieces);
            }
        }
    }

    /** Takes over the spool. */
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

    /** Writes what the store lacks of the lists up to these extents. */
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

    /** What {@link #store} wrote is committed. */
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
