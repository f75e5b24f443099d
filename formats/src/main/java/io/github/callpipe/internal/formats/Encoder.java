package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import java.io.IOException;
import java.io.Writer;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Encodes rows as the text of one format. */
interface Encoder {
    /**
     * Prepares to append to existing rows.
     *
     * @param earlier the existing content, or null if it cannot be read
     * @return the field names that the existing content dictates, or null
     */
    @Nullable
    List<String> continues(@Nullable Earlier earlier) throws IOException;

    /** Writes whatever precedes the first row, unless it has been written already. */
    void begin(List<Field> fields, Writer out) throws IOException;

    void rows(List<Field> fields, Iterable<@Nullable Object[]> rows, Writer out) throws IOException;

    /** Sets the sizes of the consecutive groups into which the next rows fall. */
    default void groups(Iterator<Long> sizes) {}

    /** Records that the last encoded text has been permanently written. */
    default void written() {}

    /** Returns the text that follows the last row. */
    default String end() {
        return "";
    }

    static Encoder of(Writing writing) {
        return switch (writing.format()) {
            case CSV, TSV -> new CsvEncoder(writing);
            case JSON -> new JsonEncoder(true);
            case JSONL -> new JsonEncoder(false);
            case XLSX, PARQUET -> throw new IllegalArgumentException(writing.format() + " is not text");
        };
    }

    /** Opens the content that a file already has. */
    interface Earlier {
        TextInput read() throws IOException;
    }
}
