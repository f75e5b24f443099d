package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import java.io.IOException;
import java.io.Writer;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Encodes rows as the text of one format. */
interface RowTextEncoder {
    /**
     * Prepares to append to existing rows.
     *
     * @param existingContent the existing content, or null if it cannot be read
     * @return the field names that the existing content dictates, or null
     */
    @Nullable
    List<String> prepareToAppend(@Nullable ExistingContent existingContent) throws IOException;

    /** Writes whatever precedes the first row, unless it has been written already. */
    void begin(List<Field> fields, Writer out) throws IOException;

    void writeRows(List<Field> fields, Iterable<@Nullable Object[]> rows, Writer out) throws IOException;

    /** Sets the sizes of the consecutive groups into which the next rows fall. */
    default void setGroupSizes(Iterator<Long> sizes) {}

    /** Records that the last encoded text has been permanently written. */
    default void confirmWritten() {}

    /** Returns the text that follows the last row. */
    default String trailer() {
        return "";
    }

    static RowTextEncoder of(WriteOptions writeOptions) {
        return switch (writeOptions.format()) {
            case CSV, TSV -> new CsvEncoder(writeOptions);
            case JSON -> new JsonEncoder(true);
            case JSONL -> new JsonEncoder(false);
            case XLSX, PARQUET -> throw new IllegalArgumentException(writeOptions.format() + " is not text");
        };
    }

    /** Opens the content that a file already has. */
    interface ExistingContent {
        TextInput read() throws IOException;
    }
}
