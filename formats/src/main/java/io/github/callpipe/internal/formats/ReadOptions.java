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
 * @param includesHiddenRows whether a sheet's hidden rows are read, or null to refuse a sheet that has any
 */
public record ReadOptions(
        @Nullable FileFormat format,
        Charset encoding,
        CsvDialect csv,
        TableLayout layout,
        @Nullable String sheet,
        @Nullable Boolean includesHiddenRows) {
    public static ReadOptions of(FileFormat fileFormat) {
        return of(fileFormat, StandardCharsets.UTF_8);
    }

    public static ReadOptions of(FileFormat fileFormat, Charset encoding) {
        return new ReadOptions(fileFormat, encoding, CsvDialect.DEFAULT, TableLayout.DEFAULT, null, null);
    }
}
