package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.formats.table.TableLayout;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * The options for reading an input.
 *
 * @param format the format, or null to infer it from the name of the file or of the single file in a zip archive
 * @param encoding the encoding of text that has no byte order mark
 * @param takesHiddenRows whether a sheet's hidden rows are read, or null to refuse a sheet that has any
 */
public record Reading(
        @Nullable Format format,
        Charset encoding,
        CsvDialect csv,
        TableLayout layout,
        @Nullable String sheet,
        @Nullable Boolean takesHiddenRows) {
    public static Reading of(Format format) {
        return of(format, StandardCharsets.UTF_8);
    }

    public static Reading of(Format format, Charset encoding) {
        return new Reading(format, encoding, CsvDialect.USUAL, TableLayout.USUAL, null, null);
    }
}
