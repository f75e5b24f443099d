package io.github.callpipe.internal.spool;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** A sequence of rows that uses bounded memory, and spills to a temporary file. Rows can be removed from its end. */
public final class Spool implements Iterable<@Nullable Object[]>, AutoCloseable {
    /** This limit exceeds the size of one batch, so that only long transactions and large results spill to disk. */
    private static final long MEMORY_BYTES = 4 << 20;

    private record SpilledBlock(long firstRow, long position, int length) {}

    private final long memoryBytes;
    private SpillFile spillFile = new SpillFile();
    private List<SpilledBlock> blocks = new ArrayList<>();
    private List<@Nullable Object[]> tail = new ArrayList<>();
    private long tailBytes;
    private long size;

    public Spool() {
        this(MEMORY_BYTES);
    }

    Spool(long memoryBytes) {
        this.memoryBytes = memoryBytes;
    }

    public long size() {
        return size;
    }

    /** Returns roughly how much memory the rows would use if none had been spilled. */
    public long weight() {
        return blocks.size() * memoryBytes + tailBytes;
    }

    public Spool moveToNewSpool() {
        Spool taken = new Spool(memoryBytes);
        taken.spillFile = spillFile;
        taken.blocks = blocks;
        taken.tail = tail;
        taken.tailBytes = tailBytes;
        taken.size = size;
        spillFile = new SpillFile();
        blocks = new ArrayList<>();
        tail = new ArrayList<>(tail.size());
        close();
        return taken;
    }

    public void add(@Nullable Object[] row) {
        if (tailBytes > memoryBytes) {
            spill();
        }
        tail.add(row);
        tailBytes += BinaryRowCodec.estimateMemory(row);
        size++;
    }

    private void spill() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            for (@Nullable Object[] row : tail) {
                BinaryRowCodec.write(out, row);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        SpilledBlock spilledBlock = new SpilledBlock(size - tail.size(), spillFile.length(), bytes.size());
        spillFile.append(bytes.toByteArray(), bytes.size());
        blocks.add(spilledBlock);
        tail = new ArrayList<>();
        tailBytes = 0;
    }

    /** Keeps only the given number of rows, counted from the start. */
    public void truncate(long rows) {
        if (rows == 0) {
            close();
            return;
        }
        while (rows < size - tail.size()) {
            SpilledBlock last = blocks.remove(blocks.size() - 1);
            tail = load(last);
            size = last.firstRow() + tail.size();
            spillFile.truncate(last.position());
        }
        tail.subList((int) (tail.size() - (size - rows)), tail.size()).clear();
        tailBytes = tail.stream().mapToLong(BinaryRowCodec::estimateMemory).sum();
        size = rows;
    }

    private List<@Nullable Object[]> load(SpilledBlock spilledBlock) {
        ByteBuffer bytes = spillFile.read(spilledBlock.position(), spilledBlock.length());
        List<@Nullable Object[]> rows = new ArrayList<>();
        while (bytes.hasRemaining()) {
            rows.add(BinaryRowCodec.read(bytes));
        }
        return rows;
    }

    @Override
    public Iterator<@Nullable Object[]> iterator() {
        return blocks.isEmpty() ? tail.iterator() : new BlockIterator();
    }

    /** Empties the spool, which can then be used again. */
    @Override
    public void close() {
        blocks.clear();
        tail.clear();
        tailBytes = 0;
        size = 0;
        spillFile.close();
    }

    private final class BlockIterator implements Iterator<@Nullable Object[]> {
        private Iterator<@Nullable Object[]> rows = Collections.emptyIterator();
        private int nextBlock;

        @Override
        public boolean hasNext() {
            while (!rows.hasNext() && nextBlock <= blocks.size()) {
                rows = (nextBlock < blocks.size() ? load(blocks.get(nextBlock)) : tail).iterator();
                nextBlock++;
            }
            return rows.hasNext();
        }

        @Override
        public @Nullable Object[] next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return rows.next();
        }
    }
}
