package io.github.callpipe.internal.journal.local;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.JournalFormat;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds the files of one checkpoint on this machine, which only their owner may read. The file {@code record} has the
 * checkpoint's entry in its first line and the journal in the other lines, and is either appended to or replaced as a
 * whole. Each piece of {@link CheckpointRowLists} is a separate file in the same folder.
 */
public final class LocalCheckpointFolder {
    private static final String RECORD = "record";
    private static final Pattern PIECE = Pattern.compile("kept-(\\d+)-(\\d+)");

    /** This suffix shows that a line was written completely. */
    private static final String LINE_END = ";";

    private final Path folder;

    LocalCheckpointFolder(Path folder) {
        this.folder = folder;
    }

    boolean hasRecord() {
        return Files.exists(folder.resolve(RECORD));
    }

    /** Creates the folder and any missing parents, accessible only to their owner. */
    static void createPrivateDirectories(Path folder) throws IOException {
        Files.createDirectories(folder, ownerOnly(folder, "rwx------"));
    }

    static FileAttribute<?>[] ownerOnly(Path path, String permissions) {
        return isPosix(path)
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }

    private static boolean isPosix(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    @Nullable
    public CheckpointEntry readEntry() throws IOException {
        if (!hasRecord()) {
            return null;
        }
        try (Stream<String> lines = completeLines()) {
            @Nullable
            Object[] values =
                    BinaryRowCodec.read(JournalFormat.decode(lines.findFirst().orElseThrow()));
            if (!Objects.equals(values[0], (long) CallpipeTable.THIRD_VERSION)) {
                throw CheckpointName.refusal("The record in " + folder + " has format version " + values[0]
                        + ". Use the release that wrote it, or a newer one.");
            }
            return new CheckpointEntry(
                    String.valueOf(values[1]),
                    (Long) requireNonNull(values[2]),
                    String.valueOf(values[3]),
                    (Long) requireNonNull(values[4]),
                    Boolean.TRUE.equals(values[5]),
                    String.valueOf(values[6]),
                    false,
                    null);
        }
    }

    /** Returns the journal's lines. The caller must close the stream. */
    Stream<String> journalLines() throws IOException {
        return hasRecord() ? completeLines().skip(1) : Stream.empty();
    }

    @SuppressWarnings("StreamResourceLeak") // Each caller closes the stream.
    private Stream<String> completeLines() throws IOException {
        return Files.lines(folder.resolve(RECORD), StandardCharsets.ISO_8859_1)
                .filter(line -> line.endsWith(LINE_END))
                .map(line -> line.substring(0, line.length() - LINE_END.length()));
    }

    /**
     * Appends lines to the journal.
     *
     * @param waitsForDisk whether the lines must survive a power cut, and not only the end of this process
     */
    public void append(Stream<String> lines, boolean waitsForDisk) throws IOException {
        write(RECORD, StandardOpenOption.APPEND, lines, waitsForDisk);
    }

    /** Atomically stores the entry, the journal lines that are still needed, and the further lines. */
    public void replace(CheckpointEntry entry, Predicate<String> isNeeded, List<String> further) throws IOException {
        createPrivateDirectories(folder);
        String head = JournalFormat.encode(new Object[] {
            (long) CallpipeTable.THIRD_VERSION,
            entry.stepsDigest(),
            entry.lastRow(),
            entry.rowSummary(),
            entry.rejected(),
            entry.finished(),
            entry.outputsJson()
        });
        try (Stream<String> journal = journalLines()) {
            write(
                    "next",
                    StandardOpenOption.TRUNCATE_EXISTING,
                    Stream.concat(Stream.concat(Stream.of(head), journal.filter(isNeeded)), further.stream()),
                    true);
        }
        boolean isFirst = !hasRecord();
        Files.move(folder.resolve("next"), folder.resolve(RECORD), StandardCopyOption.ATOMIC_MOVE);
        sync(folder);
        if (isFirst) {
            sync(requireNonNull(folder.getParent()));
            sync(requireNonNull(folder.getParent().getParent()));
        }
    }

    /** Not every operating system can open a folder as a channel. */
    private static void sync(Path folder) throws IOException {
        if (isPosix(folder)) {
            try (FileChannel channel = FileChannel.open(folder)) {
                channel.force(true);
            }
        }
    }

    private void write(String file, StandardOpenOption how, Stream<String> lines, boolean waitsForDisk)
            throws IOException {
        Set<StandardOpenOption> options = Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, how);
        try (FileChannel channel = FileChannel.open(folder.resolve(file), options, ownerOnly(folder, "rw-------"));
                Writer out = Channels.newWriter(channel, StandardCharsets.ISO_8859_1)) {
            for (Iterator<String> rest = lines.iterator(); rest.hasNext(); ) {
                out.append(rest.next()).append(LINE_END).append('\n');
            }
            out.flush();
            if (waitsForDisk) {
                channel.force(false);
            }
        }
    }

    public void writePiece(long id, long number, String piece) {
        try {
            createPrivateDirectories(folder);
            write("kept-" + id + "-" + number, StandardOpenOption.TRUNCATE_EXISTING, Stream.of(piece), true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private record PieceFile(long id, long number, Path file) {
        boolean belongsTo(CheckpointRowLists.ListExtent list) {
            return id == list.id() && number <= list.count();
        }
    }

    private List<PieceFile> pieces() throws IOException {
        try (Stream<Path> files = Files.isDirectory(folder) ? Files.list(folder) : Stream.empty()) {
            return files.flatMap(file -> PIECE.matcher(String.valueOf(file.getFileName()))
                            .results()
                            .map(name ->
                                    new PieceFile(Long.parseLong(name.group(1)), Long.parseLong(name.group(2)), file)))
                    .sorted(Comparator.comparingLong(PieceFile::number))
                    .toList();
        }
    }

    public void readPieces(CheckpointRowLists.ListExtent list, Consumer<String> reader) {
        try {
            for (PieceFile pieceFile : pieces()) {
                if (pieceFile.belongsTo(list)) {
                    reader.accept(Files.readString(pieceFile.file()).replace(LINE_END + "\n", ""));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void deletePiecesExcept(Collection<CheckpointRowLists.ListExtent> lists) throws IOException {
        for (PieceFile pieceFile : pieces()) {
            if (lists.stream().noneMatch(pieceFile::belongsTo)) {
                Files.delete(pieceFile.file());
            }
        }
    }

    /** The record is deleted first, so that it never refers to a piece that is gone. */
    public void remove() throws IOException {
        Files.deleteIfExists(folder.resolve(RECORD));
        Files.deleteIfExists(folder.resolve("next"));
        deletePiecesExcept(List.of());
        Files.deleteIfExists(folder);
        try {
            Files.deleteIfExists(requireNonNull(folder.getParent()));
        } catch (DirectoryNotEmptyException e) {
            // The same command has a record for another database.
        }
    }
}
