package io.github.callpipe.internal.shared;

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

    private record Block(long firstRow, long position, int length) {}

    private final long memoryBytes;
    private Scratch scratch = new Scratch();
    private List<Block> blocks = new ArrayList<>();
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

    public Spool take() {
        Spool taken = new Spool(memoryBytes);
        taken.scratch = scratch;
        taken.blocks = blocks;
        taken.tail = tail;
        taken.tailBytes = tailBytes;
        taken.size = size;
        scratch = new Scratch();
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
        tailBytes += Packing.weigh(row);
        size++;
    }

    private void spill() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            for (@Nullable Object[] row : tail) {
                Packing.write(out, row);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Block block = new Block(size - tail.size(), scratch.length(), bytes.size());
        scratch.append(bytes.toByteArray(), bytes.size());
        blocks.add(block);
        tail = new ArrayList<>();
        tailBytes = 0;
    }

    /** Keeps only the given number of rows, counted from the start. */
    public void cutTo(long rows) {
        if (rows == 0) {
            close();
            return;
        }
        while (rows < size - tail.size()) {
            Block last = blocks.remove(blocks.size() - 1);
            tail = load(last);
            size = last.firstRow() + tail.size();
            scratch.cutTo(last.position());
        }
        tail.subList((int) (tail.size() - (size - rows)), tail.size()).clear();
        tailBytes = tail.stream().mapToLong(Packing::weigh).sum();
        size = rows;
    }

    private List<@Nullable Object[]> load(Block block) {
        ByteBuffer bytes = scratch.read(block.position(), block.length());
        List<@Nullable Object[]> rows = new ArrayList<>();
        while (bytes.hasRemaining()) {
            rows.add(Packing.read(bytes));
        }
        return rows;
    }

    @Override
    public Iterator<@Nullable Object[]> iterator() {
        return blocks.isEmpty() ? tail.iterator() : new BlockByBlock();
    }

    /** Empties the spool, which can then be used again. */
    @Override
    public void close() {
        blocks.clear();
        tail.clear();
        tailBytes = 0;
        size = 0;
        scratch.close();
    }

    private final class BlockByBlock implements Iterator<@Nullable Object[]> {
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
