package io.github.callpipe.internal.formats.parquet;

import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import java.nio.ByteBuffer;

/**
 * Decompresses a page of the legacy {@code LZ4} codec. Java writers use Hadoop's frames and other writers use a raw
 * block, and the file does not say which. Frames are therefore tried first, and accepted only if all their lengths add
 * up.
 */
final class ParquetLz4 {
    private static final Lz4Decompressor BLOCKS = new Lz4Decompressor();

    private ParquetLz4() {}

    /** Returns the number of decompressed bytes. */
    static int unpack(byte[] packed, byte[] plain) {
        return unpackFrames(packed, plain)
                ? plain.length
                : BLOCKS.decompress(packed, 0, packed.length, plain, 0, plain.length);
    }

    /**
     * A frame has its decompressed length, followed by one or more blocks that are each prefixed with their compressed
     * length.
     */
    private static boolean unpackFrames(byte[] packed, byte[] plain) {
        ByteBuffer in = ByteBuffer.wrap(packed);
        int done = 0;
        while (in.hasRemaining()) {
            int frame = length(in);
            if (frame < 0 || frame > plain.length - done) {
                return false;
            }
            int end = done + frame;
            while (done < end) {
                int block = length(in);
                if (block <= 0 || block > in.remaining()) {
                    return false;
                }
                try {
                    done += BLOCKS.decompress(packed, in.position(), block, plain, done, end - done);
                } catch (MalformedInputException e) {
                    return false;
                }
                in.position(in.position() + block);
            }
        }
        return done == plain.length;
    }

    private static int length(ByteBuffer in) {
        return in.remaining() < Integer.BYTES ? -1 : in.getInt();
    }
}
