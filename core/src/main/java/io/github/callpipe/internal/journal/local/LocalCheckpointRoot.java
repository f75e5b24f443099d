package io.github.callpipe.internal.journal.local;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.spool.RowDigest;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The folder on this machine that stores unnamed checkpoints when the database cannot have tables for them. */
public record LocalCheckpointRoot(Path root, JobConnection connection) {
    /**
     * A process loses its locks on a file when it closes any handle to that file, so each lock file is opened once and
     * stays open.
     */
    private static final Map<Path, FileChannel> LOCK_FILES = new HashMap<>();

    /**
     * Returns whether the checkpoint exists. The database is queried only if the command has a record for some
     * database.
     */
    public boolean hasCheckpoint(String name) throws SQLException {
        return Files.isDirectory(root.resolve(name)) && folder(name).hasRecord();
    }

    public LocalCheckpointFolder folder(String name) throws SQLException {
        return new LocalCheckpointFolder(path(name));
    }

    /** The URL's options are ignored, since they may contain a password or change from run to run. */
    private Path path(String name) throws SQLException {
        Connection jdbc = connection.link().connection();
        String address = Secrets.removeFromAddress(
                        String.valueOf(jdbc.getMetaData().getURL()))
                .replaceFirst("(?s)[?;].*", "");
        String database = address + " " + jdbc.getCatalog() + " " + new CallpipeTables(connection).currentSchema();
        return root.resolve(name).resolve(RowDigest.sha256Hex(database).substring(0, 16));
    }

    public List<String> names() throws IOException {
        try (Stream<Path> folders = Files.isDirectory(root) ? Files.list(root) : Stream.empty()) {
            return folders.map(folder -> String.valueOf(folder.getFileName())).toList();
        }
    }

    /** Locks other runs out of the checkpoint, or refuses this run if another run holds the lock. */
    public FileLock lock(CheckpointName name) throws SQLException, IOException {
        LocalCheckpointFolder.createPrivateDirectories(root);
        long place = HexFormat.fromHexDigitsToLong(
                RowDigest.sha256Hex(root.relativize(path(name.text())).toString()), 0, 15);
        try {
            FileLock lock = lockFile(root.toRealPath().resolve("locks")).tryLock(place, 1, false);
            if (lock == null) {
                throw name.inUseError();
            }
            return lock;
        } catch (OverlappingFileLockException e) {
            throw name.inUseError();
        }
    }

    private static synchronized FileChannel lockFile(Path file) throws IOException {
        FileChannel channel = LOCK_FILES.get(file);
        if (channel == null || !channel.isOpen()) {
            channel = FileChannel.open(
                    file,
                    Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                    LocalCheckpointFolder.ownerOnly(file, "rw-------"));
            LOCK_FILES.put(file, channel);
        }
        return channel;
    }

    public CallpipeException unusableError(Exception cause) {
        return JobErrors.refused(
                "Cannot record this run's progress: the database has no tables for that which this user may write, and "
                        + root + " cannot be used either: ",
                MessageText.ofException(cause),
                ".",
                Setting.INIT.set("make the tables"),
                Setting.NO_CHECKPOINT.set("run without a record"));
    }
}
