package io.github.callpipe.internal.files;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.CsvSource;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.formats.JsonArrayReader;
import io.github.callpipe.internal.formats.JsonLinesReader;
import io.github.callpipe.internal.formats.JsonSource;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.formats.TextInput;
import io.github.callpipe.internal.formats.parquet.ParquetSource;
import io.github.callpipe.internal.formats.xlsx.XlsxSource;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.Text;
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
public final class Sources {
    private interface Opener {
        SourceFile open() throws IOException;
    }

    private Sources() {}

    public static SourceFile file(Path path, Reading reading, Notes notes) {
        return file(InputFile.whole(path), reading, notes);
    }

    public static SourceFile file(InputFile file, Reading reading, Notes notes) {
        if (file.path() != null && !Files.exists(file.path())) {
            throw Problem.refused(
                    "Cannot read " + file.path() + ": there is no such file. Check the path; a relative one starts at "
                            + Path.of("").toAbsolutePath() + ".");
        }
        return reopening(
                refusing(file.name(), () -> open(file, reading, notes)), () -> file(file, reading, Notes.NONE));
    }

    /**
     * Opens bytes in memory as a source.
     *
     * @param name the name of the input in messages
     */
    public static SourceFile bytes(byte[] bytes, String name, Reading reading, Notes notes) {
        return reopening(
                refusing(
                        name,
                        () -> text(
                                TextInput.of(bytes, reading.encoding()), textFormat(reading.format()), reading, notes)),
                () -> bytes(bytes, name, reading, Notes.NONE));
    }

    public static SourceFile stream(InputStream in, Reading reading, Notes notes) {
        return refusing("standard input", () -> {
            Format format = textFormat(reading.format());
            return text(TextInput.of(in, reading.encoding()), format, reading, notes);
        });
    }

    private static SourceFile refusing(String name, Opener opener) {
        try {
            return opener.open();
        } catch (IOException | UncheckedIOException e) {
            throw Problem.refused("Cannot read " + name + ": ", Text.cause(e), ".");
        } catch (CallpipeException e) {
            throw Problem.of(e.code(), "Cannot read " + name + ". ", e.message());
        }
    }

    private static SourceFile reopening(SourceFile file, Supplier<Source> reopen) {
        return new SourceFile.Forwarding(file) {
            @Override
            public @Nullable Source again() {
                return isPipe() ? null : reopen.get();
            }
        };
    }

    private static SourceFile open(InputFile file, Reading reading, Notes notes) throws IOException {
        Format named = Format.of(file.contentName());
        Format format = requireNonNullElse(reading.format(), requireNonNullElse(named, Format.CSV));
        SourceFile rejects = named == null || named == format || !file.isRegular() ? null : asRejects(file, named);
        return rejects != null ? rejects : open(file, format, reading, notes);
    }

    /**
     * Returns the file as a source if it is a rejects file, and otherwise null. A rejects file has the format of its
     * own extension, even when it is fed back with the format setting of the original input.
     */
    private static @Nullable SourceFile asRejects(InputFile file, Format named) throws IOException {
        SourceFile source;
        try {
            source = open(file, named, Reading.of(named), Notes.NONE);
        } catch (IOException | CallpipeException e) {
            return null;
        }
        if (SourceFile.areRejects(Field.names(source.fields()))) {
            return source;
        }
        source.close();
        return null;
    }

    private static SourceFile open(InputFile file, Format format, Reading reading, Notes notes) throws IOException {
        if (format.isText() || !file.isRegular()) {
            Format ofText = textFormat(format);
            return text(TextInput.of(file, reading.encoding()), ofText, reading, notes);
        }
        return file.openByPath(
                path -> format == Format.XLSX ? XlsxSource.open(path, reading, notes) : new ParquetSource(path));
    }

    /**
     * Returns the names of a workbook's sheets. The list is empty for any other file, and for a file that cannot be
     * read.
     */
    public static List<String> sheets(InputFile file) {
        try {
            return Format.of(file.contentName()) == Format.XLSX ? file.openByPath(XlsxSource::sheets) : List.of();
        } catch (IOException e) {
            return List.of();
        }
    }

    private static Format textFormat(@Nullable Format format) throws IOException {
        if (format != null && !format.isText()) {
            throw new IOException(
                    format.word() + " is read from its end, so it must be one file, not a pipe or a folder");
        }
        return requireNonNullElse(format, Format.CSV);
    }

    private static SourceFile text(TextInput text, Format format, Reading reading, Notes notes) throws IOException {
        try {
            return switch (format) {
                case JSON -> JsonSource.of(text, JsonArrayReader::new);
                case JSONL -> JsonSource.of(text, JsonLinesReader::new);
                default -> new CsvSource(text, reading, notes);
            };
        } catch (IOException | RuntimeException e) {
            text.close();
            throw e;
        }
    }
}
