package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Calls a routine for each row of a partition, one chunk at a time. It returns the rejected rows, and does its work
 * lazily as they are consumed.
 */
final class PartitionWriter implements MapPartitionsFunction<Row, Row> {
    private static final long serialVersionUID = 2L;

    private final TaskOptions options;
    private final StructType schema;

    /** The array is empty if calls may be repeated. */
    private final String[] keyColumns;

    PartitionWriter(TaskOptions options, StructType schema, List<String> key) {
        this.options = options;
        this.schema = schema;
        this.keyColumns = key.toArray(String[]::new);
    }

    @Override
    public Iterator<Row> call(Iterator<Row> rows) {
        if (!rows.hasNext()) {
            return rows;
        }
        Session session = options.openForTask();
        Job job = options.jobAfterOpenHook(session);
        PreparedJob prepared = session.prepare(job);
        return ChunkRunner.processInChunks(rows, schema.size(), (chunk, before) -> {
            List<Row> rejects = new ArrayList<>();
            try {
                write(chunk, session, prepared)
                        .forEach((index, reject) ->
                                rejects.add(reject.appendTo(chunk.get(index).sparkValues())));
            } catch (CallpipeException e) {
                throw new TaskFailureMessages(options, schema)
                        .toException(e, index -> describeRow(chunk.get(index), before + index), session, job);
            }
            return rejects.iterator();
        });
    }

    private String describeRow(ChunkRunner.ChunkRow row, long rowsBefore) {
        return keyColumns.length == 0
                ? "its row " + (rowsBefore + 1)
                : "the row with key " + String.join(", ", keyOf(row));
    }

    /** Formats the row's key in the same way as the ledger compares keys. */
    private List<String> keyOf(ChunkRunner.ChunkRow row) {
        return List.of(keyColumns).stream()
                .map(column -> requireNonNullElse(row.values()[schema.fieldIndex(column)], "null"))
                .map(value -> value instanceof Number number && Numbers.isFinite(number)
                        ? ValueText.asKey(value)
                        : ValueText.of(value))
                .toList();
    }

    private Map<Integer, RejectReason> write(List<ChunkRunner.ChunkRow> chunk, Session session, PreparedJob job) {
        while (true) {
            Map<Integer, RejectReason> rejects = new TreeMap<>();
            Run run = ChunkRunner.newRun(job, session, SparkValues.fields(schema), chunk);
            if (keyColumns.length > 0) {
                run.oncePer(requireNonNull(options.get("run")), List.of(keyColumns));
            }
            try {
                (options.get("rejects") == null ? run : run.rejects(RejectReason.sink(rejects))).execute();
                return rejects;
            } catch (CallpipeException e) {
                // Another attempt of this task may have committed some of the rows in the meantime.
                if (e.code() != CallpipeException.Code.OVERTAKEN) {
                    throw e;
                }
            }
        }
    }
}
