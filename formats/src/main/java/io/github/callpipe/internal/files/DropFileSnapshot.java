package io.github.callpipe.internal.files;

import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The size and modification time of a drop folder's file at one moment. */
public record DropFileSnapshot(Path path, long size, FileTime lastModified) {
    /** A file must be unchanged for this long before a last line without a line ending counts as complete. */
    public static final Duration QUIET_PERIOD = Duration.ofSeconds(30);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);
    private static final int TAIL_BYTES = 8;

    /** Matches a final line ending or Ctrl-Z, including the zero bytes that follow it in UTF-16 and UTF-32. */
    private static final Pattern LINE_END = Pattern.compile("[\\n\\r\\x1a]\\x00{0,3}\\z");

    private static final Pattern ARRAY_END = Pattern.compile("][\\s\\x00]*\\z");

    /** Returns null if the file no longer exists. */
    public static @Nullable DropFileSnapshot of(Path path) throws IOException {
        try {
            BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
            return new DropFileSnapshot(path, now.size(), now.lastModifiedTime());
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /**
     * Returns the time since the last change. A modification time in the future, from a sender whose clock is ahead,
     * counts as now.
     */
    public Duration age() {
        Duration age = Duration.between(lastModified.toInstant(), Instant.now());
        return age.isNegative() ? Duration.ZERO : age;
    }

    public boolean isQuiet() {
        return age().compareTo(QUIET_PERIOD) >= 0;
    }

    public boolean isUnchanged() throws IOException {
        return equals(of(path));
    }

    /**
     * Waits until the file reaches the given age and returns true, or returns false as soon as it changes. The time
     * spent waiting counts too, because the modification time may be in the future.
     */
    public boolean staysUnchangedFor(Duration quiet) throws IOException {
        Instant end = Instant.now().plus(quiet);
        while (isUnchanged()) {
            if (age().compareTo(quiet) >= 0 || Instant.now().isAfter(end)) {
                return true;
            }
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
        return false;
    }

    /**
     * Returns whether the file is uncompressed text. Any other kind of file cannot be read at all while it is
     * incomplete.
     */
    public boolean isPlainText(@Nullable FileFormat fileFormat) {
        return fileFormat != null
                && fileFormat.isText()
                && !FileFormat.isGzipped(path.toString())
                && !FileFormat.isZipArchive(path.toString());
    }

    /** Returns whether the file is plain text whose first {@link #size} bytes end in the middle of a line. */
    public boolean lacksLineEnd(@Nullable FileFormat fileFormat) {
        if (size == 0 || !isPlainText(fileFormat)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(path)) {
            in.skipNBytes(Math.max(0, size - TAIL_BYTES));
            String tail = new String(in.readNBytes((int) Math.min(size, TAIL_BYTES)), StandardCharsets.ISO_8859_1);
            return !(fileFormat == FileFormat.JSON ? ARRAY_END : LINE_END)
                    .matcher(tail)
                    .find();
        } catch (IOException e) {
            // The error is reported when the file is opened as input.
            return false;
        }
    }

    /**
     * Returns only the bytes that the file had at the snapshot. Refuses a file that has been rewritten since, if those
     * bytes would now end in the middle of a line.
     */
    public InputFile content(@Nullable FileFormat fileFormat) {
        try {
            DropFileSnapshot now = of(path);
            JobErrors.require(
                    now == null || equals(now) || (now.size >= size && !lacksLineEnd(fileFormat)),
                    "Cannot read " + path + ": it has changed since the run began. Run again.");
            return InputFile.upTo(path, size);
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read " + path + ": " + Words.messageOf(e) + ".");
        }
    }
}
