package io.github.callpipe.internal.files;

import io.github.callpipe.internal.formats.CsvSource;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.JsonArrayReader;
import io.github.callpipe.internal.formats.JsonLinesReader;
import io.github.callpipe.internal.formats.JsonSource;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.formats.TextInput;
import io.github.callpipe.internal.formats.parquet.ParquetSource;
import io.github.callpipe.internal.formats.xlsx.XlsxSource;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Opens inputs. Whatever is wrong with the beginning of one is refused here, before any step runs. */
public final class Sources {
    private interface Opener {
        TextInput open() throws IOException;
    }

    private Sources() {}

    public static Source file(Path path, Reading reading, Notes notes) {
        if (!Files.exists(path)) {
            throw Problem.refused(
                    "Cannot read " + path + ": there is no such file. Check the path; a relative one starts at "
                            + Path.of("").toAbsolutePath() + ".");
        }
        if (!reading.format().isText() && Files.isRegularFile(path)) {
            try {
                return reading.format() == Format.XLSX
                        ? XlsxSource.open(path, reading, notes)
                        : new ParquetSource(path);
            } catch (IOException e) {
                throw Problem.refused("Cannot read " + path + ": ", Text.cause(e), ".");
            }
        }
        return open(path.toString(), () -> TextInput.of(path, reading.encoding()), reading, notes);
    }

    /** @param name what a message calls them */
    public static Source bytes(byte[] bytes, String name, Reading reading, Notes notes) {
        return open(name, () -> TextInput.of(bytes, reading.encoding()), reading, notes);
    }

    public static Source stream(InputStream in, Reading reading, Notes notes) {
        return open("standard input", () -> TextInput.of(in, reading.encoding()), reading, notes);
    }

    private static Source open(String name, Opener opener, Reading reading, Notes notes) {
        if (!reading.format().isText()) {
            throw Problem.refused(
                    "Cannot read " + name + ": " + reading.format().word()
                            + " is read from its end, so it must be one file, not a pipe or a folder.");
        }
        try {
            TextInput text = opener.open();
            try {
                return switch (reading.format()) {
                    case JSON -> JsonSource.of(text, JsonArrayReader::new);
                    case JSONL -> JsonSource.of(text, JsonLinesReader::new);
                    default -> new CsvSource(text, reading, notes);
                };
            } catch (IOException | RuntimeException e) {
                text.close();
                throw e;
            }
        } catch (IOException | UncheckedIOException e) {
            throw Problem.refused("Cannot read " + name + ": ", Text.cause(e), ".");
        }
    }
}
