package io.github.callpipe.internal.spark;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/** {@code df.write().format("callpipe")}. Spark hides the options url and password in what it prints of a plan. */
public final class CallpipeFormat implements CreatableRelationProvider, DataSourceRegister {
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
        PartitionWriter.write(rows, new TaskOptions(CollectionConverters.asJava(options)));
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
}
