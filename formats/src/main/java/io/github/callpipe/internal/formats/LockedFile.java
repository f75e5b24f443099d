package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.JobErrors;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An output file that is locked against other runs. On Unix a process loses its locks on a file when it closes any
 * handle to it, so all reads and writes go through this one channel.
 */
public final class LockedFile implements StreamSink.OutputOpener {
    /** The lock is placed beyond all content, because on Windows a lock also blocks readers. */
    private static final long LOCK_POSITION = Long.MAX_VALUE - 1;

    /**
     * These are the keys of the files that this process has locked, because the operating system would let the same
     * process lock a file twice.
     */
    private static final Set<Object> LOCKED_FILE_KEYS = ConcurrentHashMap.newKeySet();

    private final Path path;
    private @Nullable FileChannel channel;
    private @Nullable Object key;

    /** This is true if the file was created only to be locked, and so must be deleted if the run never begins. */
    private boolean provisional;

    public LockedFile(Path path) {
        this.path = path;
    }

    @Override
    public void claim() throws IOException {
        if (channel != null) {
            return;
        }
        boolean made = !Files.exists(path);
        if (made) {
            FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE)
                    .close();
        }
        Object found = key();
        if (!LOCKED_FILE_KEYS.add(found)) {
            throw inUse();
        }
        key = found;
        try {
            channel = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
            // The run that held the lock may have deleted its provisional file in the meantime.
            if (failsToLock(channel) || !found.equals(key())) {
                throw inUse();
            }
            provisional = made && channel.size() == 0;
        } catch (IOException e) {
            release();
            throw e;
        }
    }

    /** Tries to acquire the lock, and returns true if another process holds it. */
    private static boolean failsToLock(FileChannel file) {
        try {
            return file.tryLock(LOCK_POSITION, 1, false) == null;
        } catch (IOException e) {
            // Some network file systems do not support locks, but can still be written.
            return false;
        }
    }

    private Object key() throws IOException {
        return requireNonNullElse(
                Files.readAttributes(path, BasicFileAttributes.class).fileKey(), path.toRealPath());
    }

    private static IOException inUse() {
        return new IOException("it is in use by another run. Wait for that run to end, or name another file");
    }

    /** Returns the channel for inspecting the file, without making the file the run's output yet. */
    FileChannel channel() throws IOException {
        claim();
        return requireNonNull(channel);
    }

    @Override
    public void requireEmpty() throws IOException {
        JobErrors.require(
                channel().size() == 0,
                "Cannot add rows to " + path
                        + ", which has those of an earlier run. Move it away, or name another file.");
    }

    /** Returns the channel and makes the file the run's output, so that it is no longer deleted on release. */
    FileChannel keep() throws IOException {
        FileChannel kept = channel();
        provisional = false;
        return kept;
    }

    @Override
    public OutputStream open() throws IOException {
        return Channels.newOutputStream(keep().truncate(0));
    }

    @Override
    public void release() throws IOException {
        try (FileChannel closing = channel) {
            if (provisional && closing != null) {
                Files.deleteIfExists(path.toRealPath());
            }
        } finally {
            if (key != null) {
                LOCKED_FILE_KEYS.remove(key);
            }
            channel = null;
            key = null;
            provisional = false;
        }
    }
}
