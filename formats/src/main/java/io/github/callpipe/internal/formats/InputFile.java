package io.github.callpipe.internal.formats;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.spool.RowDigest;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.ChecksumInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file to read, which may be compressed.
 *
 * @param name the file's name in messages, which also indicates its format
 * @param path the file's path, or null if it has no name on disk
 * @param length how many bytes to read. A file in a drop folder may grow while it is read, and would then end in a
 *     partial line.
 */
public record InputFile(String name, @Nullable Path path, long length, ByteStreamOpener bytes) {
    public interface ByteStreamOpener {
        InputStream open() throws IOException;
    }

    private static final int BUFFER_BYTES = 64 << 10;
    private static final long MAX_UNPACKED_BYTES = 4L << 30;

    /** Matches the files that macOS and Windows add to an archive automatically. */
    private static final Pattern SYSTEM_FILE = Pattern.compile("(?is)(.*/)?(__MACOSX/.*|\\.DS_Store|Thumbs\\.db)");

    /**
     * An open stream with its progress.
     *
     * @param fractionRead the fraction of the file that has been read, from 0 to 1, or -1 if it is unknown
     */
    record OpenedContent(InputStream bytes, DoubleSupplier fractionRead) {}

    public static InputFile whole(Path path) {
        return upTo(path, Long.MAX_VALUE);
    }

    public static InputFile upTo(Path path, long length) {
        return new InputFile(
                path.toString(),
                path,
                length,
                () -> Files.isRegularFile(path) ? Files.newInputStream(path) : new FileInputStream(path.toFile()));
    }

    /** Returns whether the file can be read more than once, which a pipe cannot. */
    public boolean isRegular() {
        return path == null || Files.isRegularFile(path);
    }

    public boolean isArchive() {
        return FileFormat.isZipArchive(name);
    }

    /**
     * Returns the name that indicates the format: the file's own name, or the name of the file inside a zip archive.
     */
    public String contentName() throws IOException {
        if (!isArchive()) {
            return name;
        }
        try (ZipFile zip = archive()) {
            return onlyFile(zip).getName();
        }
    }

    private ZipFile archive() throws IOException {
        Path file = path != null ? path : copy(bytes);
        try {
            // Every byte sequence is a valid name in this encoding. Names that are flagged as UTF-8 are still read as
            // UTF-8.
            return new ZipFile(file.toFile(), StandardCharsets.ISO_8859_1);
        } catch (ZipException e) {
            throw new IOException("it is no zip archive, only a part of one, or one with a password", e);
        } finally {
            if (path == null) {
                unlink(file);
            }
        }
    }

    /**
     * Deletes a temporary file that is already open. On systems that can delete an open file, not even a killed process
     * then leaves it behind.
     */
    public static void unlink(Path file) {
        if (!file.toFile().delete()) {
            file.toFile().deleteOnExit();
        }
    }

    private static ZipEntry onlyFile(ZipFile zip) throws IOException {
        List<? extends ZipEntry> files = zip.stream()
                .filter(entry -> !entry.isDirectory()
                        && !SYSTEM_FILE.matcher(entry.getName()).matches())
                .toList();
        if (files.size() != 1) {
            throw new IOException(
                    files.isEmpty()
                            ? "the archive holds no file"
                            : "the archive holds " + Words.count(files.size(), "file") + ": "
                                    + files.stream()
                                            .limit(10)
                                            .map(ZipEntry::getName)
                                            .collect(joining(", "))
                                    + ". Unpack it, and name those that are to be read");
        }
        return files.get(0);
    }

    /** Opens the file's decompressed bytes. */
    OpenedContent open() throws IOException {
        if (isArchive()) {
            return openArchive();
        }
        boolean isRegular = isRegular();
        long size = Math.max(1, path != null && isRegular ? Math.min(length, Files.size(path)) : length);
        BoundedInputStream stored = BoundedInputStream.builder()
                .setInputStream(bytes.open())
                .setMaxCount(length)
                .get();
        try {
            return new OpenedContent(
                    unpacked(name, stored), () -> isRegular ? Math.min(1, (double) stored.getCount() / size) : -1);
        } catch (IOException e) {
            stored.close();
            throw e;
        }
    }

    static InputStream unpacked(String name, InputStream stored) throws IOException {
        return FileFormat.isGzipped(name) ? new GZIPInputStream(stored, BUFFER_BYTES) : stored;
    }

    private OpenedContent openArchive() throws IOException {
        ZipFile zip = archive();
        try {
            ZipEntry entry = onlyFile(zip);
            // ZipFile itself does not verify the checksum.
            BoundedInputStream counted = BoundedInputStream.builder()
                    .setInputStream(ChecksumInputStream.builder()
                            .setInputStream(zip.getInputStream(entry))
                            .setChecksum(new CRC32())
                            .setExpectedChecksumValue(entry.getCrc())
                            .get())
                    .get();
            InputStream content = new FilterInputStream(counted) {
                @Override
                public void close() throws IOException {
                    zip.close();
                }
            };
            return new OpenedContent(
                    content, () -> Math.min(1, (double) counted.getCount() / Math.max(1, entry.getSize())));
        } catch (IOException e) {
            zip.close();
            throw e;
        }
    }

    public interface PathOpener<T> {
        T open(Path content) throws IOException;
    }

    /**
     * Opens a format that is read from its end and therefore needs a real file. Content that is not a plain file is
     * first copied to a temporary file.
     */
    public <T> T openByPath(PathOpener<T> pathOpener) throws IOException {
        if (path != null && !isArchive()) {
            return pathOpener.open(path);
        }
        Path copy = copy(() -> open().bytes());
        try {
            return pathOpener.open(copy);
        } finally {
            unlink(copy);
        }
    }

    private static Path copy(ByteStreamOpener content) throws IOException {
        Path copy = Files.createTempFile("callpipe-", ".unpacked");
        try (InputStream in = content.open();
                OutputStream out = Files.newOutputStream(copy)) {
            if (IOUtils.copyLarge(in, out, 0, MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES) {
                throw new IOException("unpacked, it is larger than 4 GiB");
            }
            return copy;
        } catch (IOException e) {
            Files.delete(copy);
            throw e;
        }
    }

    /** Returns the checksum of the bytes as they are stored, in hexadecimal. */
    public String sha256() throws IOException {
        MessageDigest digest = RowDigest.sha256();
        try (InputStream in = new DigestInputStream(bytes.open(), digest)) {
            IOUtils.copyLarge(in, OutputStream.nullOutputStream(), 0, length, new byte[BUFFER_BYTES]);
        }
        return HexFormat.of().formatHex(digest.digest());
    }
}
