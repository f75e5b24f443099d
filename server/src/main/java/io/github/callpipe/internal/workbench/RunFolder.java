package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.shared.Words;

import io.github.callpipe.internal.server.HttpProblem;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.internal.shared.Digest;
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

/** What the disk has of one run. The engine's checkpoint says which rows are done; this has all else, so that the run outlives its server. */
record RunFolder(Path path) {
    private static final String STATE = "run.json";

    String id() {
        return String.valueOf(path.getFileName());
    }

    /** A folder without its state is one whose making was cut off. */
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
throw new HttpProblem(409, "The run in " + path + " cannot be read: " + Words.cause(e) + ". Move that folder away to use the workbench without it.");
}
    }

    void save(RunState state) throws IOException {
        replace(STATE, new ByteArrayInputStream(state.asJson().getBytes(UTF_8)));
    }

    CallList calls() throws IOException {
        return CallList.of(Files.readAllBytes(path.resolve("calls")));
    }

    void save(CallList calls) throws IOException {
        replace("calls", new ByteArrayInputStream(calls.bytes()));
    }

    void keepInput(Upload upload) throws IOException {
        replace("input", upload.input());
    }

    Upload input(String name) throws IOException {
        return new Upload(name, new RandomAccessFile(path.resolve("input").toFile(), "r"));
    }

    void dropInput() throws IOException {
        Files.deleteIfExists(path.resolve("input"));
    }

    /** A crash leaves the old content or the new. */
    private void replace(String name, InputStream content) throws IOException {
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

    /** @param name results or rejects */
    StoredRows rows(String name) {
        return rows(name, false);
    }

    StoredRows rows(String name, boolean mustResume) {
        return new StoredRows(name, path.resolve(name), mustResume);
    }

    /** What the engine knows the run's checkpoint by. */
    String checkpointKey() {
        return "workbench-" + Digest.of(id()).substring(0, 16);
    }

    /**
     * Keeps other servers from the run, for as long as the channel is open. It must not be asked for while this server holds it, since
     * closing any channel of a file gives up a process's lock on it.
     *
     * @return null if another server has it
     */
    @Nullable
    FileChannel lock() throws IOException {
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
