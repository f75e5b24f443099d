package io.github.callpipe.internal.spark;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.StreamSinkProvider;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Implements {@code format("callpipe")} for Datasets and streams. Spark hides the options url and password when it
 * prints a plan.
 */
public final class CallpipeFormat implements CreatableRelationProvider, StreamSinkProvider, DataSourceRegister {
    @Override
    public String shortName() {
        return "callpipe";
    }

    @Override
    public BaseRelation createRelation(
            SQLContext context,
            SaveMode mode,
            scala.collection.immutable.Map<String, String> options,
            Dataset<Row> rows) {
        if (mode == SaveMode.Overwrite || mode == SaveMode.Ignore) {
            throw new IllegalArgumentException(
                    "Calls can only be added to what a database holds, so the mode must be append.");
        }
        new DatasetWriter(new TaskOptions(withOriginalCase(options)), rows.schema()).write(rows);
        return new BaseRelation() {
            @Override
            public SQLContext sqlContext() {
                return context;
            }

            @Override
            public StructType schema() {
                return rows.schema();
            }
        };
    }

    @Override
    public Sink createSink(
            SQLContext context,
            scala.collection.immutable.Map<String, String> options,
            Seq<String> partitionColumns,
            OutputMode mode) {
        Map<String, String> own = new HashMap<>(withOriginalCase(options));
        own.keySet().removeIf(key -> key.matches("(?i)checkpointLocation|queryName"));
        TaskOptions given = new TaskOptions(own);
        if (!mode.equals(OutputMode.Append()) && given.get("key") != null) {
            throw new IllegalArgumentException(
                    "A row whose key is recorded is skipped, and so each update would be skipped too. Use the output mode append, or repeatable=true without a key.");
        }
        return new StreamWriter(given);
    }

    /** Spark passes option names in lower case, but a variable's name is case-sensitive. */
    private static Map<String, String> withOriginalCase(scala.collection.immutable.Map<String, String> options) {
        return CollectionConverters.asJava(
                options instanceof CaseInsensitiveMap<String> folded ? folded.originalMap() : options);
    }
}
