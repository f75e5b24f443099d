package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Calls a routine for each of a partition's rows, a transaction for each chunk. */
final class PartitionWriter implements ForeachPartitionFunction<Row> {
    private static final long serialVersionUID = 1L;

    /** The length of the column that holds the name of a run. */
    private static final int MAX_NAME = 200;

    private final TaskOptions options;
    private final StructType schema;

    /** The key's column, or -1. */
    private final int key;

    private PartitionWriter(TaskOptions options, StructType schema, int key) {
        this.options = options;
        this.schema = schema;
        this.key = key;
    }

    static void write(Dataset<Row> rows, TaskOptions options) {
        String run = options.get("run");
        String column = options.get("key");
        if ((run == null) != (column == null) || (run == null && !options.isOn("repeatable"))) {
            throw new IllegalArgumentException(
                    "Spark may run a task twice. Give the options run and key, so that each row takes effect once;"
                            + " or repeatable=true, if repeated calls do no harm.");
        }
        List<Field> fields = SparkValues.fields(rows.schema());
        List<Integer> key = column == null ? List.of(-1) : NameMatch.best(column, Field.names(fields));
        if (key.size() != 1 || (run != null && (run.isBlank() || run.length() > MAX_NAME))) {
            throw new IllegalArgumentException("The option key must name one of " + Field.names(fields)
                    + ", and run must have 1 to " + MAX_NAME + " characters.");
        }
        PartitionWriter writer = new PartitionWriter(options, rows.schema(), key.get(0));
        Chunks.plan(options, writer::job, fields);
        if (run != null) {
            checkKeys(rows, fields.get(key.get(0)).name());
        }
        options.capped(rows).foreachPartition(writer);
    }

    /** Of two rows with one key, the second would be taken for a repeat, and be lost. */
    private static void checkKeys(Dataset<Row> rows, String name) {
        Column key = functions.col("key");
        for (Row bad : rows.select(functions.col(Quotes.name(name, "`")).as("key"))
                .groupBy(key)
                .count()
                .where(key.isNull().or(functions.col("count").gt(1)))
                .takeAsList(1)) {
            throw new IllegalArgumentException("The key must tell each row from all others, but " + name + " is "
                    + bad.get(0) + " in " + Words.count(bad.getLong(1), "row") + ". No call was made.");
        }
    }

    private Job job() {
        return key < 0 ? options.job() : options.job().commitAtEnd();
    }

    @Override
    public void call(Iterator<Row> rows) {
        if (!rows.hasNext()) {
            return;
        }
        Session session = options.openForTask();
        PreparedJob job = session.prepare(job());
        long before = 0;
        while (rows.hasNext()) {
            List<@Nullable Object[]> chunk = Chunks.next(rows, schema.size()).stream()
                    .map(Map.Entry::getValue)
                    .toList();
            write(chunk, before, session, job);
            before += chunk.size();
        }
    }

    private void write(List<@Nullable Object[]> chunk, long before, Session session, PreparedJob job) {
        while (true) {
            try {
                Run run = Chunks.newRun(job, session, SparkValues.fields(schema), chunk);
                (key < 0 ? run : run.oncePer(requireNonNull(options.get("run")), schema.fieldNames()[key])).execute();
                return;
            } catch (CallpipeException e) {
                // Another attempt of this task may have committed some of the rows in the meantime.
                if (e.code() != CallpipeException.Code.OVERTAKEN) {
                    throw Chunks.failure(
                            e,
                            index -> key < 0
                                    ? "its row " + (before + index + 1)
                                    : "the row with key "
                                            + ValueText.of(requireNonNullElse(chunk.get(index)[key], "null")));
                }
            }
        }
    }
}
