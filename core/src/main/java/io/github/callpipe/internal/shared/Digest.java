package io.github.callpipe.internal.shared;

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
public final class Digest {
    private static final ThreadLocal<Digest> REUSED = ThreadLocal.withInitial(Digest::new);

    private final MessageDigest sha;
    private final Buffer buffer = new Buffer();
    private final DataOutputStream out = new DataOutputStream(buffer);

    public Digest() {
        this(sha256());
    }

    private Digest(MessageDigest sha) {
        this.sha = sha;
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    public static String of(String text) {
        return HexFormat.of().formatHex(sha256().digest(text.getBytes(StandardCharsets.UTF_8)));
    }

    /**
     * Returns this thread's reusable digest, emptied, for use with {@link #takeChecksum}. Creating a digest takes
     * longer than digesting a row.
     */
    public static Digest reused() {
        Digest digest = REUSED.get();
        digest.buffer.flush();
        digest.sha.reset();
        return digest;
    }

    /** Returns the first 64 bits of the digest, and resets the digest. */
    public long takeChecksum() {
        buffer.flush();
        return ByteBuffer.wrap(sha.digest()).getLong();
    }

    /** Returns the first 64 bits of the digest of one row. */
    public static long checksum(@Nullable Object[] values) {
        Digest digest = reused();
        digest.add(values);
        return digest.takeChecksum();
    }

    public void add(@Nullable Object[] values) {
        try {
            Packing.write(out, values);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Digest copy() {
        buffer.flush();
        try {
            return new Digest((MessageDigest) sha.clone());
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
    private final class Buffer extends OutputStream {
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
