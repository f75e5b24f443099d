package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import java.io.IOException;
import java.io.Writer;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows as the text of one format. */
interface Encoder {
    /**
     * Rows will follow others that are there already.
     *
     * @param earlier those, if they can be read
     * @return the fields that they fix, or null
     */
    @Nullable
    List<String> continues(@Nullable Earlier earlier) throws IOException;

    /** What comes before the first row, unless that is there already. */
    void begin(List<Field> fields, Writer out) throws IOException;

    void rows(List<Field> fields, Iterable<@Nullable Object[]> rows, Writer out) throws IOException;

    /** How many of the next rows belong together, in turn. */
    default void groups(Iterator<Long> sizes) {}

    /** What was encoded last has been written for good. */
    default void written() {}

    /** What comes after the last row. */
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

    /** What a file holds already. */
    interface Earlier {
        TextInput read() throws IOException;
    }
}
