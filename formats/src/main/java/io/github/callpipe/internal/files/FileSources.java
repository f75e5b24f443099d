package io.github.callpipe.internal.files;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.CsvSource;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.formats.JsonArrayReader;
import io.github.callpipe.internal.formats.JsonLinesReader;
import io.github.callpipe.internal.formats.JsonSource;
import io.github.callpipe.internal.formats.ReadOptions;
import io.github.callpipe.internal.formats.TextInput;
import io.github.callpipe.internal.formats.parquet.ParquetSource;
import io.github.callpipe.internal.formats.xlsx.XlsxSource;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Opens files and streams as sources. Any error at the start of an input is refused here, before any step runs. */
public final class FileSources {
    private interface SourceFileOpener {
        FileBackedSource open() throws IOException;
    }

    private FileSources() {}

    public static FileBackedSource file(Path path, ReadOptions readOptions, NoteListener noteListener) {
        return file(InputFile.whole(path), readOptions, noteListener);
    }

    public static FileBackedSource file(InputFile file, ReadOptions readOptions, NoteListener noteListener) {
        if (file.path() != null && !Files.exists(file.path())) {
            throw JobErrors.refused(
                    "Cannot read " + file.path() + ": there is no such file. Check the path; a relative one starts at "
                            + Path.of("").toAbsolutePath() + ".");
        }
        return withReopenSupport(
                openOrRefuse(file.name(), () -> open(file, readOptions, noteListener)),
                () -> file(file, readOptions, NoteListener.NONE));
    }

    /**
     * Opens bytes in memory as a source.
     *
     * @param name the name of the input in messages
     */
    public static FileBackedSource bytes(
            byte[] bytes, String name, ReadOptions readOptions, NoteListener noteListener) {
        return withReopenSupport(
                openOrRefuse(
                        name,
                        () -> text(
                                TextInput.of(bytes, readOptions.encoding()),
                                textFormat(readOptions.format()),
                                readOptions,
                                noteListener)),
                () -> bytes(bytes, name, readOptions, NoteListener.NONE));
    }

    public static FileBackedSource stream(InputStream in, ReadOptions readOptions, NoteListener noteListener) {
        return openOrRefuse("standard input", () -> {
            FileFormat fileFormat = textFormat(readOptions.format());
            return text(TextInput.of(in, readOptions.encoding()), fileFormat, readOptions, noteListener);
        });
    }

    private static FileBackedSource openOrRefuse(String name, SourceFileOpener sourceFileOpener) {
        try {
            return sourceFileOpener.open();
        } catch (IOException | UncheckedIOException e) {
            throw JobErrors.refused("Cannot read " + name + ": ", MessageText.ofException(e), ".");
        } catch (CallpipeException e) {
            throw JobErrors.of(e.code(), "Cannot read " + name + ". ", e.message());
        }
    }

    private static FileBackedSource withReopenSupport(FileBackedSource file, Supplier<Source> reopen) {
        return new FileBackedSource.ForwardingSource(file) {
            @Override
            public @Nullable Source reopen() {
                return isPipe() ? null : reopen.get();
            }
        };
    }

    private static FileBackedSource open(InputFile file, ReadOptions readOptions, NoteListener noteListener)
            throws IOException {
        FileFormat named = FileFormat.fromFileName(file.contentName());
        FileFormat fileFormat = requireNonNullElse(readOptions.format(), requireNonNullElse(named, FileFormat.CSV));
        FileBackedSource rejects =
                named == null || named == fileFormat || !file.isRegular() ? null : openIfRejectsFile(file, named);
        return rejects != null ? rejects : open(file, fileFormat, readOptions, noteListener);
    }

    /**
     * Returns the file as a source if it is a rejects file, and otherwise null. A rejects file has the format of its
     * own extension, even when it is fed back with the format setting of the original input.
     */
    private static @Nullable FileBackedSource openIfRejectsFile(InputFile file, FileFormat named) throws IOException {
        FileBackedSource source;
        try {
            source = open(file, named, ReadOptions.of(named), NoteListener.NONE);
        } catch (IOException | CallpipeException e) {
            return null;
        }
        if (FileBackedSource.isRejectsHeader(Field.names(source.fields()))) {
            return source;
        }
        source.close();
        return null;
    }

    private static FileBackedSource open(
            InputFile file, FileFormat fileFormat, ReadOptions readOptions, NoteListener noteListener)
            throws IOException {
        if (fileFormat.isText() || !file.isRegular()) {
            FileFormat ofText = textFormat(fileFormat);
            return text(TextInput.of(file, readOptions.encoding()), ofText, readOptions, noteListener);
        }
        return file.openByPath(path -> switch (fileFormat) {
            case XLSX -> XlsxSource.open(path, readOptions, noteListener);
            case PARQUET -> ParquetSource.open(path);
            case CSV, TSV, JSON, JSONL -> throw new IllegalArgumentException(fileFormat + " is text");
        });
    }

    /**
     * Returns the names of a workbook's sheets. The list is empty for any other file, and for a file that cannot be
     * read.
     */
    public static List<String> sheets(InputFile file) {
        try {
            return FileFormat.fromFileName(file.contentName()) == FileFormat.XLSX
                    ? file.openByPath(XlsxSource::sheets)
                    : List.of();
        } catch (IOException e) {
            return List.of();
        }
    }

    private static FileFormat textFormat(@Nullable FileFormat fileFormat) throws IOException {
        if (fileFormat != null && !fileFormat.isText()) {
            throw new IOException(fileFormat.lowerCaseName()
                    + " is read from its end, so it must be one file, not a pipe or a folder");
        }
        return requireNonNullElse(fileFormat, FileFormat.CSV);
    }

    private static FileBackedSource text(
            TextInput text, FileFormat fileFormat, ReadOptions readOptions, NoteListener noteListener)
            throws IOException {
        try {
            return switch (fileFormat) {
                case JSON -> JsonSource.of(text, JsonArrayReader::new);
                case JSONL -> JsonSource.of(text, JsonLinesReader::new);
                default -> new CsvSource(text, readOptions, noteListener);
            };
        } catch (IOException | RuntimeException e) {
            text.close();
            throw e;
        }
    }
}
