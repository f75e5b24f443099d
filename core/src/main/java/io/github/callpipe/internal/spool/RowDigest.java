package io.github.callpipe.internal.spool;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A running SHA-256 digest of rows. */
public final class RowDigest {
    private static final ThreadLocal<RowDigest> THREAD_LOCAL_DIGEST = ThreadLocal.withInitial(RowDigest::new);

    private final MessageDigest sha;
    private final DigestBuffer digestBuffer = new DigestBuffer();
    private final DataOutputStream out = new DataOutputStream(digestBuffer);

    public RowDigest() {
        this(sha256());
    }

    private RowDigest(MessageDigest sha) {
        this.sha = sha;
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    public static String sha256Hex(String text) {
        return HexFormat.of().formatHex(sha256().digest(text.getBytes(StandardCharsets.UTF_8)));
    }

    /**
     * Returns this thread's reusable digest, emptied, for use with {@link #takeChecksum}. Creating a digest takes
     * longer than digesting a row.
     */
    public static RowDigest forCurrentThread() {
        RowDigest rowDigest = THREAD_LOCAL_DIGEST.get();
        rowDigest.digestBuffer.flush();
        rowDigest.sha.reset();
        return rowDigest;
    }

    /** Returns the first 64 bits of the digest, and resets the digest. */
    public long takeChecksum() {
        digestBuffer.flush();
        return ByteBuffer.wrap(sha.digest()).getLong();
    }

    /** Returns the first 64 bits of the digest of one row. */
    public static long checksum(@Nullable Object[] values) {
        RowDigest rowDigest = forCurrentThread();
        rowDigest.add(values);
        return rowDigest.takeChecksum();
    }

    public void add(@Nullable Object[] values) {
        try {
            BinaryRowCodec.write(out, values);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public RowDigest copy() {
        digestBuffer.flush();
        try {
            return new RowDigest((MessageDigest) sha.clone());
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException("this provider's SHA-256 cannot be copied", e);
        }
    }

    public String hex() {
        return HexFormat.of().formatHex(copy().sha.digest());
    }

    /**
     * Buffers writes to the digest. A digest is slow when it is fed single bytes, and BufferedOutputStream takes a lock
     * for each byte.
     */
    private final class DigestBuffer extends OutputStream {
        private final ByteBuffer bytes = ByteBuffer.allocate(1024);

        @Override
        public void write(int b) {
            if (!bytes.hasRemaining()) {
                flush();
            }
            bytes.put((byte) b);
        }

        @Override
        public void write(byte[] more, int offset, int length) {
            if (length <= bytes.remaining()) {
                bytes.put(more, offset, length);
            } else {
                flush();
                sha.update(more, offset, length);
            }
        }

        @Override
        public void flush() {
            sha.update(bytes.flip());
            bytes.clear();
        }
    }
}
