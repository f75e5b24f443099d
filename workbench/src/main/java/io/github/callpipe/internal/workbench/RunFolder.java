package io.github.callpipe.internal.workbench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.spool.RowDigest;
import java.io.ByteArrayInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * The folder on disk that holds one run. The engine's checkpoint records which rows are done, and this folder holds
 * everything else, so that the run outlives its server.
 */
record RunFolder(Path path) {
    private static final String STATE = "run.json";

    String id() {
        return String.valueOf(path.getFileName());
    }

    /** A folder without a state file does not count, because its creation was interrupted. */
    boolean exists() {
        return Files.exists(path.resolve(STATE));
    }

    long lastChanged() {
        return (exists() ? path.resolve(STATE) : path).toFile().lastModified();
    }

    RunState state() throws IOException {
        String record = Files.readString(path.resolve(STATE));
        try {
            return RunState.of(record);
        } catch (IOException | RuntimeException e) {
            throw new HttpProblem(
                    409,
                    "The run in " + path + " cannot be read: " + Words.messageOf(e)
                            + ". Move that folder away to use the workbench without it.");
        }
    }

    void save(RunState state) throws IOException {
        replaceAtomically(STATE, new ByteArrayInputStream(state.asJson().getBytes(UTF_8)));
    }

    CallChecksums calls() throws IOException {
        return CallChecksums.of(Files.readAllBytes(path.resolve("calls")));
    }

    void save(CallChecksums calls) throws IOException {
        replaceAtomically("calls", new ByteArrayInputStream(calls.bytes()));
    }

    void saveInput(Upload upload) throws IOException {
        replaceAtomically("input", upload.input());
    }

    Upload input(String name) throws IOException {
        return new Upload(name, new RandomAccessFile(path.resolve("input").toFile(), "r"));
    }

    void deleteInput() throws IOException {
        Files.deleteIfExists(path.resolve("input"));
    }

    /** Replaces a file atomically, so that a crash leaves either the old content or the new. */
    private void replaceAtomically(String name, InputStream content) throws IOException {
        Path next = path.resolve(name + ".new");
        try (FileOutputStream out = new FileOutputStream(next.toFile())) {
            content.transferTo(out);
            out.getFD().sync();
        }
        Files.move(next, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        if (path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            try (FileChannel folder = FileChannel.open(path)) {
                folder.force(true);
            }
        }
    }

    /**
     * Returns the run's stored rows.
     *
     * @param name "results" or "rejects"
     */
    StoredRows rows(String name) {
        return rows(name, false);
    }

    StoredRows rows(String name, boolean mustResume) {
        return new StoredRows(name, path.resolve(name), mustResume);
    }

    /** Returns the key by which the engine identifies the run's checkpoint. */
    String checkpointKey() {
        return "workbench-" + RowDigest.sha256Hex(id()).substring(0, 16);
    }

    /**
     * Locks the run against other servers for as long as the returned channel is open. It must not be called while this
     * server holds the lock, because closing any channel to a file releases the process's lock on that file.
     *
     * @return null if another server holds the lock
     */
    @Nullable
    FileChannel tryLock() throws IOException {
        FileChannel channel =
                FileChannel.open(path.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            return null;
        }
        return channel;
    }

    void delete() throws IOException {
        Files.deleteIfExists(path.resolve(STATE));
        PathUtils.deleteDirectory(path);
    }
}
