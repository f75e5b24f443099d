package io.github.callpipe.internal.formats;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Words;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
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

/**
 * A file to read, which may be packed.
 *
 * @param length how much of it counts. A file in a drop folder may grow while it is read, and then end in half a line.
 */
public record InputFile(Path path, long length) {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final long MOST_UNPACKED = 4L << 30;

    /** What macOS and Windows put into an archive unasked. */
    private static final Pattern SYSTEM_FILE = Pattern.compile("(?is)(.*/)?(__MACOSX/.*|\\.DS_Store|Thumbs\\.db)");

    /** @param share how much of the file has been read, from 0 to 1; or -1 if that is not known */
    record Content(InputStream bytes, DoubleSupplier share) {}

    public static InputFile whole(Path path) {
        return new InputFile(path, Long.MAX_VALUE);
    }

    public boolean isArchive() {
        return Format.isZipArchive(path.toString());
    }

    /** The name that tells its format: its own, or that of the file in it. */
    public String contentName() throws IOException {
        if (!isArchive()) {
            return path.toString();
        }
        try (ZipFile zip = archive()) {
            return onlyFile(zip).getName();
        }
    }

    private ZipFile archive() throws IOException {
        try {
            // Any bytes are a name in this encoding. Names that are marked as UTF-8 are still read as that.
            return new ZipFile(path.toFile(), StandardCharsets.ISO_8859_1);
        } catch (ZipException e) {
            throw new IOException("it is no zip archive, only a part of one, or one with a password", e);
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

    /** Its bytes, unpacked. */
    Content open() throws IOException {
        if (isArchive()) {
            return openArchive();
        }
        boolean isRegular = Files.isRegularFile(path);
        long size = isRegular ? Math.max(1, Math.min(length, Files.size(path))) : 0;
        BoundedInputStream stored = BoundedInputStream.builder()
                .setInputStream(isRegular ? Files.newInputStream(path) : new FileInputStream(path.toFile()))
                .setMaxCount(length)
                .get();
        try {
            return new Content(
                    unpacked(path, stored), () -> isRegular ? Math.min(1, (double) stored.getCount() / size) : -1);
        } catch (IOException e) {
            stored.close();
            throw e;
        }
    }

    static InputStream unpacked(Path path, InputStream stored) throws IOException {
        return Format.isZipped(path.toString()) ? new GZIPInputStream(stored, BUFFER_BYTES) : stored;
    }

    private Content openArchive() throws IOException {
        ZipFile zip = archive();
        try {
            ZipEntry entry = onlyFile(zip);
            // ZipFile itself compares no checksum.
            BoundedInputStream counted = BoundedInputStream.builder()
                    .setInputStream(ChecksumInputStream.builder()
                            .setInputStream(zip.getInputStream(entry))
                            .setChecksum(new CRC32())
                            .setExpectedChecksumValue(entry.getCrc())
                            .get())
                    .get();
            InputStream bytes = new FilterInputStream(counted) {
                @Override
                public void close() throws IOException {
                    zip.close();
                }
            };
            return new Content(bytes, () -> Math.min(1, (double) counted.getCount() / Math.max(1, entry.getSize())));
        } catch (IOException e) {
            zip.close();
            throw e;
        }
    }

    /** A temporary copy of what the archive holds, for a format that is read from its end. The caller deletes it. */
    public Path unpack() throws IOException {
        Path copy = Files.createTempFile("callpipe-", ".unpacked");
        try (InputStream in = open().bytes();
                OutputStream out = Files.newOutputStream(copy)) {
            if (IOUtils.copyLarge(in, out, 0, MOST_UNPACKED + 1) > MOST_UNPACKED) {
                throw new IOException("unpacked, it is larger than 4 GiB");
            }
            return copy;
        } catch (IOException e) {
            Files.delete(copy);
            throw e;
        }
    }
}
