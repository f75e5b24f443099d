package io.github.callpipe.internal.spark;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.streaming.Sink;
import org.jspecify.annotations.Nullable;

/**
 * Writes each micro-batch in the same way as a Dataset. After a restart Spark delivers a batch again, and the rows
 * whose keys are recorded are then skipped.
 */
final class StreamWriter implements Sink {
    private static final String QUERY_ID = "sql.streaming.queryId";

    private final TaskOptions options;

    /** The writer is created lazily, because Spark provides the schema only with the first batch. */
    private @Nullable DatasetWriter datasetWriter;

    StreamWriter(TaskOptions options) {
        this.options = options;
    }

    @Override
    public void addBatch(long batch, Dataset<Row> data) {
        SparkSession spark = (SparkSession) data.sparkSession();
        // The Dataset that a sink receives still counts as a stream, on which no other operation can run.
        Dataset<Row> rows = spark.internalCreateDataFrame(data.queryExecution().toRdd(), data.schema(), false);
        if (datasetWriter == null) {
            datasetWriter = new DatasetWriter(options, rows.schema());
        }
        datasetWriter.writeBatch(rows, "query=" + spark.sparkContext().getLocalProperty(QUERY_ID) + "/batch=" + batch);
    }

    @Override
    public String toString() {
        return "callpipe";
    }
}
