package io.github.callpipe.internal.formats.parquet;

import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import java.nio.ByteBuffer;

/**
 * A page of the older codec {@code LZ4}. Java writers put Hadoop's frames there and others a raw block, and nothing in
 * the file says which. So frames are tried first, and believed only if all their lengths add up.
 */
final class ParquetLz4 {
    private static final Lz4Decompressor BLOCKS = new Lz4Decompressor();

    private ParquetLz4() {}

    /** Gives the number of bytes unpacked. */
    static int unpack(byte[] packed, byte[] plain) {
        return unpackFrames(packed, plain)
                ? plain.length
                : BLOCKS.decompress(packed, 0, packed.length, plain, 0, plain.length);
    }

    /** A frame is its unpacked length, then one or more blocks, each behind its packed length. */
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
