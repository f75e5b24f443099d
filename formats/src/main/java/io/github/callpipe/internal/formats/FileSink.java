package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Writes a text file that always ends with a complete row: a write that fails midway is truncated away. */
public final class FileSink extends TextSink implements Sink.Resumable {
    private static final int TAIL_BYTES = 4096;

    private final Path path;
    private final WriteOptions writeOptions;
    private final LockedFile locked;
    private @Nullable FileChannel file;
    private long length;
    private boolean lacksLineEnd;

    private boolean resumable;
    private long resumeLength = -1;
    private long syncedLength = -1;

    public FileSink(Path path, WriteOptions writeOptions) {
        super(writeOptions, FileFormat.isGzipped(path.toString()));
        this.path = path;
        this.locked = new LockedFile(path);
        this.writeOptions = writeOptions;
        if (writeOptions.append()
                && writeOptions.format() == FileFormat.JSON
                && FileFormat.isGzipped(path.toString())) {
            throw JobErrors.refused(
                    Setting.APPEND,
                    " cannot add to the zipped JSON array " + path
                            + ". Write the rest to another file, or use JSON Lines.");
        }
    }

    @Override
    public String name() {
        return path.toString();
    }

    /** A JSON array is complete only after it is closed. */
    @Override
    public boolean isRewritten() {
        return writeOptions.format() == FileFormat.JSON && !writeOptions.append();
    }

    @Override
    public String identity() {
        return withRealParent(path).toString();
    }

    @Override
    public void resumeAt(@Nullable String mark) throws IOException {
        resumable = true;
        if (mark == null) {
            return;
        }
        resumeLength = lengthAt(mark);
        FileChannel earlier = locked.channel();
        if (resumeLength > 0
                && (earlier.size() < resumeLength
                        || !mark(earlier, resumeLength).equals(mark))) {
            throw JobErrors.refused(
                    path + " no longer holds the rows that the checkpoint records. Put it back as it was.",
                    Setting.START_OVER.set("run every row again instead"));
        }
    }

    @Override
    public void resumeAtEnd() throws IOException {
        if (isRewritten()) {
            locked.requireEmpty();
        }
        resumeAt(null);
        resumeLength = locked.channel().size();
    }

    @Override
    public boolean isShared() {
        return writeOptions.append();
    }

    /** The closing bracket of a JSON array comes after the last mark, and does not count as rows. */
    @Override
    public boolean hasRowsAfter(String mark) throws IOException {
        return writeOptions.append()
                && locked.channel().size()
                        > lengthAt(mark) + (writeOptions.format() == FileFormat.JSON ? "\n]\n".length() : 0);
    }

    private static long lengthAt(String mark) {
        return Long.parseLong(mark.substring(0, mark.indexOf(':')));
    }

    @Override
    public String mark() throws IOException {
        if (length != syncedLength) {
            requireNonNull(file).force(false);
            syncedLength = length;
        }
        return mark(requireNonNull(file), length);
    }

    /**
     * Returns the length and a checksum of the last bytes. That is enough, because an edit earlier in the file nearly
     * always shifts those bytes.
     */
    private static String mark(FileChannel channel, long end) throws IOException {
        CRC32 checksum = new CRC32();
        checksum.update(tail(channel, end));
        return end + ":" + Long.toHexString(checksum.getValue());
    }

    private static byte[] tail(FileChannel channel, long end) throws IOException {
        long start = Math.max(0, end - TAIL_BYTES);
        return Channels.newInputStream(channel.position(start)).readNBytes((int) (end - start));
    }

    @Override
    public void claim() throws IOException {
        locked.claim();
    }

    @Override
    public void release() throws IOException {
        locked.release();
    }

    @Override
    public @Nullable List<String> open() throws IOException {
        file = locked.keep();
        length = resumeLength >= 0 ? resumeLength : writeOptions.append() ? file.size() : 0;
        if (length > 0 && writeOptions.format() == FileFormat.JSON) {
            length = endOfElements(file);
        }
        file.truncate(length);
        if (length > 0 && writeOptions.format() != FileFormat.JSON && !FileFormat.isGzipped(path.toString())) {
            byte[] tail = tail(file, length);
            lacksLineEnd = tail[tail.length - 1] != '\n' && tail[tail.length - 1] != '\r';
        }
        if (resumable) {
            syncFolder();
        }
        return length == 0
                ? null
                : encoder.prepareToAppend(() -> TextInput.of(path, requireNonNull(file), writeOptions.encoding()));
    }

    /** Returns the offset at which the JSON array's last element ends, or 0 if the array is empty. */
    private long endOfElements(FileChannel channel) throws IOException {
        String tail = new String(tail(channel, length), StandardCharsets.ISO_8859_1);
        String elements = tail.replaceFirst("\\s*]?\\s*$", "");
        if (!elements.endsWith("}") && !elements.matches("(\u00ef\u00bb\u00bf)?\\s*(\\[\\s*)?")) {
            throw new BadFileException(
                    path + " does not end like a JSON array of objects, so ", Setting.APPEND, " cannot add to it");
        }
        return elements.endsWith("}") ? length - tail.length() + elements.length() : 0;
    }

    /**
     * Syncs the folder, because a new file survives a power failure only after its directory entry is on disk. Not
     * every system can open a folder.
     */
    private void syncFolder() throws IOException {
        if (path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            try (FileChannel folder =
                    FileChannel.open(requireNonNull(withRealParent(path).getParent()))) {
                folder.force(true);
            }
        }
    }

    @Override
    boolean isEmpty() {
        return length == 0;
    }

    @Override
    void writePending() throws IOException {
        FileChannel channel = requireNonNull(file);

        try {
            OutputStream out = Channels.newOutputStream(channel.position(length));
            if (lacksLineEnd) {
                out.write('\n');
            }
            pending.copyTo(out);

            length = channel.position();
            lacksLineEnd = false;
        } catch (IOException e) {
            channel.truncate(length);
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        try {
            super.close();
        } finally {
            locked.release();
        }
    }

    /** Returns the path with symbolic links and dot segments resolved in its folder part. */
    public static Path withRealParent(Path path) {
        Path absolute = path.toAbsolutePath();
        try {
            return requireNonNullElse(absolute.getParent(), absolute)
                    .toRealPath()
                    .resolve(String.valueOf(absolute.getFileName()));
        } catch (IOException e) {
            return absolute.normalize();
        }
    }
}
