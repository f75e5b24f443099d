package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Sink;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The reason why a row failed, in the form of two columns that are appended to the row. */
record RejectReason(@Nullable String code, @Nullable String message) {
    static final RejectReason NONE = new RejectReason(null, null);

    private static final List<String> COLUMNS = List.of("error_code", "error_message");

    /** Existing columns with the same names are renamed, as in the command's rejects. */
    static StructType appendTo(StructType schema) {
        Set<String> taken = new HashSet<>(COLUMNS);
        Stream.of(schema.fieldNames()).map(Words::lower).forEach(taken::add);
        StructType all = new StructType();
        for (StructField column : schema.fields()) {
            String lower = Words.lower(column.name());
            all = all.add(COLUMNS.contains(lower) ? SparkValues.renamed(column, Field.claim(lower, taken)) : column);
        }
        return all.add(COLUMNS.get(0), DataTypes.StringType).add(COLUMNS.get(1), DataTypes.StringType);
    }

    /**
     * Returns a sink for rejected rows.
     *
     * @param found receives each reason under the index of its row in the chunk, once the chunk's work is committed
     */
    static Sink sink(Map<Integer, RejectReason> found) {
        return Sink.of(row -> found.put(
                requireNonNull(row.get("error_row", Integer.class)) - 1,
                new RejectReason(row.get(COLUMNS.get(0), String.class), row.get(COLUMNS.get(1), String.class))));
    }

    Row appendTo(@Nullable Object[] values) {
        return RowFactory.create(
                Stream.concat(Stream.of(values), Stream.of(code, message)).toArray());
    }
}
