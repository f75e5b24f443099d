package io.github.callpipe.spark;

import io.github.callpipe.internal.spark.PartitionEnricher;
import io.github.callpipe.internal.spark.TaskOptions;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Calls a routine for each row of a Dataset. To write, use {@code format("callpipe")} with {@code write} or {@code writeStream}. */
public final class CallpipeSpark {
    private CallpipeSpark() {}

    /**
     * Returns the rows with the routine's results added. Spark may compute the rows more than once, so the calls are
     * read-only unless the option {@code repeatable} is true.
     *
     * @param rows the input, whose columns are matched to the routine's parameters
     * @param options {@code url}, {@code routine} or {@code job}, and any other options that the manual lists
     * @return the input's columns, followed by the result columns of the routine's signature
     * @throws IllegalArgumentException if the options or the columns do not fit the routine
     */
    public static Dataset<Row> enrich(Dataset<Row> rows, Map<String, String> options) {
        return PartitionEnricher.enrich(rows, new TaskOptions(options));
    }
}
