package io.github.callpipe.internal.shared;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** A sequence of bytes that uses bounded memory, and spills to a temporary file. */
public final class ByteSpool extends OutputStream {
    private static final int MEMORY_BYTES = 4 << 20;

    private final Scratch scratch = new Scratch();
    private byte[] tail = new byte[1 << 13];
    private int held;

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int count) {
        if (held + count > MEMORY_BYTES) {
            scratch.append(tail, held);
            held = 0;
        }
        if (held + count > tail.length) {
            tail = Arrays.copyOf(tail, Math.max(held + count, 2 * tail.length));
        }
        System.arraycopy(bytes, offset, tail, held, count);
        held += count;
    }

    public long size() {
        return scratch.length() + held;
    }

    public void copyTo(OutputStream out) throws IOException {
        for (long position = 0; position < scratch.length(); position += MEMORY_BYTES) {
            out.write(scratch.read(position, (int) Math.min(MEMORY_BYTES, scratch.length() - position))
                    .array());
        }
        out.write(tail, 0, held);
    }

    /** Empties the spool, which can then be used again. */
    @Override
    public void close() {
        held = 0;
        scratch.close();
    }
}
