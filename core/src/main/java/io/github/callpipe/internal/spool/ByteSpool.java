package io.github.callpipe.internal.spool;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** A sequence of bytes that uses bounded memory, and spills to a temporary file. */
public final class ByteSpool extends OutputStream {
    private static final int MEMORY_BYTES = 4 << 20;

    private final SpillFile spillFile = new SpillFile();
    private byte[] tail = new byte[1 << 13];
    private int tailLength;

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int count) {
        if (tailLength + count > MEMORY_BYTES) {
            spillFile.append(tail, tailLength);
            tailLength = 0;
        }
        if (tailLength + count > tail.length) {
            tail = Arrays.copyOf(tail, Math.max(tailLength + count, 2 * tail.length));
        }
        System.arraycopy(bytes, offset, tail, tailLength, count);
        tailLength += count;
    }

    public long size() {
        return spillFile.length() + tailLength;
    }

    public void copyTo(OutputStream out) throws IOException {
        for (long position = 0; position < spillFile.length(); position += MEMORY_BYTES) {
            out.write(spillFile
                    .read(position, (int) Math.min(MEMORY_BYTES, spillFile.length() - position))
                    .array());
        }
        out.write(tail, 0, tailLength);
    }

    /** Empties the spool, which can then be used again. */
    @Override
    public void close() {
        tailLength = 0;
        spillFile.close();
    }
}
