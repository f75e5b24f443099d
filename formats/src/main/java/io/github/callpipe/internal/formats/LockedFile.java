package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.shared.Problem;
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
 * An output file that no other run may write. On Unix a process loses its locks on a file when it closes any handle on
 * it, so all reading and writing goes through this one.
 */
public final class LockedFile implements StreamSink.Opener {
    /** Past all content, because on Windows a lock keeps readers out too. */
    private static final long PLACE = Long.MAX_VALUE - 1;

    /** Those of this process, which the system would let it lock twice. */
    private static final Set<Object> HELD = ConcurrentHashMap.newKeySet();

    private final Path path;
    private @Nullable FileChannel channel;
    private @Nullable Object key;

    /** Whether the file was made only to be locked, and so must not outlast a run that never begins. */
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
        if (!HELD.add(found)) {
            throw inUse();
        }
        key = found;
        try {
            channel = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
            // The run that had the lock may have removed its provisional file in the meantime.
            if (isTaken(channel) || !found.equals(key())) {
                throw inUse();
            }
            provisional = made && channel.size() == 0;
        } catch (IOException e) {
            release();
            throw e;
        }
    }

    /** Takes the lock, if it is free. */
    private static boolean isTaken(FileChannel file) {
        try {
            return file.tryLock(PLACE, 1, false) == null;
        } catch (IOException e) {
            // Some network file systems have no locks, and can be written all the same.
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

    /** To look at the file, without beginning to write it. */
    FileChannel channel() throws IOException {
        claim();
        return requireNonNull(channel);
    }

    @Override
    public void requireEmpty() throws IOException {
        Problem.require(
                channel().size() == 0,
                "Cannot add rows to " + path
                        + ", which has those of an earlier run. Move it away, or name another file.");
    }

    /** The file is the run's output from now on. */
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
                HELD.remove(key);
            }
            channel = null;
            key = null;
            provisional = false;
        }
    }
}
