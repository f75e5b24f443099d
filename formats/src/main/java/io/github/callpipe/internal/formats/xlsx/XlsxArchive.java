package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.Words;
import java.io.Closeable;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** The zip file of a workbook, with its parts and the relationships between them. */
final class XlsxArchive implements Closeable {
    /**
     * A relationship that points to a part.
     *
     * @param kind the last segment of the relationship's type, such as {@code worksheet}
     */
    record PartRelationship(String id, String kind, String part) {}

    private static final byte[] COMPOUND_FILE = HexFormat.of().parseHex("d0cf11e0a1b11ae1");
    private static final long MAX_STREAMED_BYTES = 4L << 30;
    private static final long MAX_IN_MEMORY_BYTES = 512L << 20;

    private final ZipFile zip;
    private final Map<String, ZipEntry> parts = new HashMap<>();
    private long inMemoryBytes;

    XlsxArchive(Path path) throws IOException {
        try (InputStream in = Files.newInputStream(path)) {
            // The signature is checked first, because many .xls files embed their theme as a zip file, which ZipFile
            // would find and open.
            if (Arrays.equals(in.readNBytes(COMPOUND_FILE.length), COMPOUND_FILE)) {
                throw new IOException(
                        "it is an old .xls workbook, or one with a password. Save it again as plain .xlsx");
            }
        }
        try {
            // Every byte sequence is a valid name in this encoding, so an oddly named picture does no harm.
            zip = new ZipFile(path.toFile(), StandardCharsets.ISO_8859_1);
        } catch (ZipException e) {
            throw new IOException("it is not an xlsx workbook, or only a part of one", e);
        }
        zip.stream().forEach(entry -> parts.put(normalizePartName(entry.getName()), entry));
    }

    /** Normalizes a part name. Part names are case-insensitive, and some writers put backslashes in them. */
    private static String normalizePartName(String name) {
        Deque<String> steps = new ArrayDeque<>();
        for (String step : Words.lower(name).split("[/\\\\]", -1)) {
            switch (step) {
                case "", "." -> {}
                case ".." -> steps.pollLast();
                default -> steps.add(step);
            }
        }
        return String.join("/", steps);
    }

    /** Returns the relationships of a part, or those of the whole package if the name is empty. */
    List<PartRelationship> relationships(String from) throws IOException {
        String folder = from.substring(0, from.lastIndexOf('/') + 1);
        String list = folder + "_rels/" + from.substring(folder.length()) + ".rels";
        List<PartRelationship> links = new ArrayList<>();
        if (has(list)) {
            try (XlsxPartReader xml = openForLoading(list)) {
                while (xml.enter("Relationship")) {
                    String type = requireNonNullElse(xml.attribute("Type"), "");
                    String target = requireNonNullElse(xml.attribute("Target"), "");
                    links.add(new PartRelationship(
                            requireNonNullElse(xml.attribute("Id"), ""),
                            type.substring(type.lastIndexOf('/') + 1),
                            normalizePartName(target.startsWith("/") ? target : folder + target)));
                    xml.leave();
                }
            }
        }
        return links;
    }

    boolean has(String part) {
        return parts.containsKey(part);
    }

    /** Opens a part whose content will be kept in memory, and counts its size toward the memory limit. */
    XlsxPartReader openForLoading(String part) throws IOException {
        inMemoryBytes += entry(part).getSize();
        return openForStreaming(part);
    }

    XlsxPartReader openForStreaming(String part) throws IOException {
        ZipEntry entry = entry(part);
        if (entry.getSize() > MAX_STREAMED_BYTES || inMemoryBytes > MAX_IN_MEMORY_BYTES) {
            throw new IOException(
                    "unpacked, a sheet is larger than 4 GiB, or the rest of the workbook larger than 512 MiB");
        }
        return new XlsxPartReader(bounded(zip.getInputStream(entry), entry.getSize()));
    }

    private ZipEntry entry(String part) throws IOException {
        ZipEntry entry = parts.get(part);
        if (entry == null) {
            throw XlsxPartReader.damaged("its part " + part + " is missing");
        }
        return entry;
    }

    /**
     * Enforces the size that an entry declares. The limits are checked against that size, and {@link ZipFile} does not
     * enforce it.
     */
    private static InputStream bounded(InputStream part, long size) {
        return new FilterInputStream(part) {
            private long unpacked;

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                int count = super.read(buffer, offset, length);
                unpacked += Math.max(0, count);
                if (unpacked > size) {
                    throw new IOException("it unpacks to more than it says");
                }
                return count;
            }
        };
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }
}
