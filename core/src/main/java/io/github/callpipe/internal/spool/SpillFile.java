package io.github.callpipe.internal.spool;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/**
 * A temporary file that is created on first use. On Unix the file is unlinked as soon as it is open, so even a killed
 * process does not leave it behind.
 */
final class SpillFile implements AutoCloseable {
    private @Nullable FileChannel file;
    private long length;

    long length() {
        return length;
    }

    void append(byte[] bytes, int count) {
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile("callpipe-", ".spool"),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            ByteBuffer rest = ByteBuffer.wrap(bytes, 0, count);
            while (rest.hasRemaining()) {
                file.write(rest, length + rest.position());
            }
            length += count;
        } catch (IOException e) {
            throw tempFileError(e);
        }
    }

    ByteBuffer read(long position, int count) {
        ByteBuffer bytes = ByteBuffer.allocate(count);
        try {
            while (bytes.hasRemaining()) {
                if (requireNonNull(file).read(bytes, position + bytes.position()) < 0) {
                    throw new IOException("it is shorter than what was written");
                }
            }
        } catch (IOException e) {
            throw tempFileError(e);
        }
        return bytes.flip();
    }

    /** Discards everything after the position. Later writes overwrite those bytes. */
    void truncate(long position) {
        length = position;
    }

    @Override
    public void close() {
        length = 0;
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw tempFileError(e);
        } finally {
            file = null;
        }
    }

    private static UncheckedIOException tempFileError(IOException cause) {
        String folder = System.getProperty("java.io.tmpdir");
        return new UncheckedIOException(
                new IOException("cannot use a temporary file in " + folder + ": " + Words.messageOf(cause), cause));
    }
}
