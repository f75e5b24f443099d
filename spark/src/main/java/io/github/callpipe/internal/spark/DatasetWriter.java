package io.github.callpipe.internal.spark;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.encoders.RowEncoder;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** The driver's part in writing a Dataset or a stream. It refuses up front what every task would refuse. */
final class DatasetWriter {
    /** This is the length of the column that stores the name of a run. */
    private static final int MAX_RUN_NAME_LENGTH = 200;

    private final TaskOptions options;
    private final List<String> key;

    DatasetWriter(TaskOptions options, StructType schema) {
        String run = options.get("run");
        String columns = options.get("key");
        if ((run == null) != (columns == null) || (run == null && !options.isOn("repeatable"))) {
            throw new IllegalArgumentException(
                    "Spark may run a task twice. Pass the options run and key, so that each row takes effect once;"
                            + " or repeatable=true, if repeated calls do no harm.");
        } else if (run != null && (run.isBlank() || run.length() > MAX_RUN_NAME_LENGTH)) {
            throw new IllegalArgumentException("The option run must have 1 to " + MAX_RUN_NAME_LENGTH + " characters.");
        } else if (String.valueOf(options.get("rejects")).matches("(?i)true|false|\\s*")) {
            throw new IllegalArgumentException("For writing, the option rejects names the folder that takes them.");
        }
        List<Field> fields = SparkValues.fields(schema);
        this.options = options;
        this.key = columns == null ? List.of() : parseKeyColumns(columns, Field.names(fields));
        ChunkRunner.planOnDriver(options, options::job, fields);
    }

    /**
     * A single column's name may contain a comma. The columns are sorted, because the ledger would treat a different
     * order as different keys.
     */
    private static List<String> parseKeyColumns(String written, List<String> columns) {
        return (NameMatch.bestMatches(written, columns).isEmpty()
                        ? Stream.of(written.split(",", -1))
                        : Stream.of(written))
                .map(name -> {
                    List<Integer> found = NameMatch.bestMatches(name.strip(), columns);
                    if (found.size() != 1) {
                        throw new IllegalArgumentException("The option key must name one or more of " + columns
                                + ", with commas between them; not " + Words.quoted(name) + ".");
                    }
                    return columns.get(found.get(0));
                })
                .sorted(String.CASE_INSENSITIVE_ORDER)
                .toList();
    }

    void write(Dataset<Row> rows) {
        if (!key.isEmpty()) {
            checkKeys(rows);
        }
        write(rows, "", SaveMode.Append);
    }

    /**
     * Writes one micro-batch of a stream. A key may repeat within the batch, just as it may in a later batch.
     *
     * @param part the subfolder of the rejects folder for this batch's rejects, which are replaced if the batch
     *     runs again
     */
    void writeBatch(Dataset<Row> rows, String part) {
        write(rows, "/" + part, SaveMode.Overwrite);
    }

    private void write(Dataset<Row> given, String part, SaveMode mode) {
        String folder = options.get("rejects");
        Dataset<Row> rows = options.limitPartitions(given);
        PartitionWriter writer = new PartitionWriter(options, rows.schema(), key);
        if (folder == null) {
            rows.foreachPartition((ForeachPartitionFunction<Row>)
                    partition -> writer.call(partition).forEachRemaining(none -> {}));
        } else {
            // Spark keeps the files of only one attempt of each task. A rejected row's key is not recorded, so a later
            // attempt processes that row again.
            rows.mapPartitions(writer, RowEncoder.encoderFor(RejectReason.appendTo(rows.schema()), true))
                    .write()
                    .mode(mode)
                    .parquet(folder + part);
        }
    }

    /** If two rows had the same key, the second would be mistaken for a retry, and be lost. */
    private void checkKeys(Dataset<Row> rows) {
        Column[] parts = IntStream.range(0, key.size())
                .mapToObj(i -> functions.col("key" + i))
                .toArray(Column[]::new);
        Column isBad = Stream.of(parts)
                .map(Column::isNull)
                .reduce(functions.col("count").gt(1), Column::or);
        Column[] named = IntStream.range(0, key.size())
                .mapToObj(i -> functions
                        .col(IdentifierQuoting.quoteName(key.get(i), "`"))
                        .as("key" + i))
                .toArray(Column[]::new);
        for (Row bad : rows.select(named).groupBy(parts).count().where(isBad).takeAsList(1)) {
            List<String> values = IntStream.range(0, key.size())
                    .mapToObj(i -> key.get(i) + " is " + bad.get(i))
                    .toList();
            throw new IllegalArgumentException(
                    "The key must tell each row from all others, but " + String.join(" and ", values) + " in "
                            + Words.count(bad.getLong(key.size()), "row") + ". No call was made.");
        }
    }
}
