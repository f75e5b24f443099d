package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.ValueText;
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
    private final String[] key;

    PartitionWriter(TaskOptions options, StructType schema, List<String> key) {
        this.options = options;
        this.schema = schema;
        this.key = key.toArray(String[]::new);
    }

    @Override
    public Iterator<Row> call(Iterator<Row> rows) {
        if (!rows.hasNext()) {
            return rows;
        }
        Session session = options.openForTask();
        Job job = options.openJob(session);
        PreparedJob prepared = session.prepare(job);
        return Chunks.through(rows, schema.size(), (chunk, before) -> {
            List<Row> rejects = new ArrayList<>();
            try {
                write(chunk, session, prepared)
                        .forEach((index, reject) ->
                                rejects.add(reject.after(chunk.get(index).own())));
            } catch (CallpipeException e) {
                throw new Failures(options, schema)
                        .of(e, index -> name(chunk.get(index), before + index), session, job);
            }
            return rejects.iterator();
        });
    }

    private String name(Chunks.Entry row, long rowsBefore) {
        return key.length == 0 ? "its row " + (rowsBefore + 1) : "the row with key " + String.join(", ", keyOf(row));
    }

    /** Formats the row's key in the same way as the ledger compares keys. */
    private List<String> keyOf(Chunks.Entry row) {
        return List.of(key).stream()
                .map(column -> requireNonNullElse(row.values()[schema.fieldIndex(column)], "null"))
                .map(value -> value instanceof Number number && Numbers.isFinite(number)
                        ? ValueText.asKey(value)
                        : ValueText.of(value))
                .toList();
    }

    private Map<Integer, Rejected> write(List<Chunks.Entry> chunk, Session session, PreparedJob job) {
        while (true) {
            Map<Integer, Rejected> rejects = new TreeMap<>();
            Run run = Chunks.newRun(job, session, SparkValues.fields(schema), chunk);
            if (key.length > 0) {
                run.oncePer(requireNonNull(options.get("run")), List.of(key));
            }
            try {
                (options.get("rejects") == null ? run : run.rejects(Rejected.sink(rejects))).execute();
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
