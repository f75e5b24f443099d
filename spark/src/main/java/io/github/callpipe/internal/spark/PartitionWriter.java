package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.plan.NameMatch;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.sql.Quotes;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.ValueText;
import java.sql.SQLException;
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
        if (key.size() != 1 || (run != null && (run.isBlank() || run.length() > Policy.MAX_NAME))) {
            throw new IllegalArgumentException("The option key must name one of " + Field.names(fields)
                    + ", and run must have 1 to " + Policy.MAX_NAME + " characters.");
        }
        PartitionWriter writer = new PartitionWriter(options, rows.schema(), key.get(0));
        Chunks.plan(options, writer.job(), fields);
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
        return options.job(key < 0 ? Commit.AUTO : Commit.END, false);
    }

    @Override
    public void call(Iterator<Row> rows) throws SQLException {
        if (!rows.hasNext()) {
            return;
        }
        Session session = options.openForTask();
        KeyLedger ledger = key < 0 ? null : new KeyLedger(session, requireNonNull(options.get("run")), key);
        long before = 0;
        while (rows.hasNext()) {
            List<@Nullable Object[]> chunk = Chunks.next(rows, schema.size()).stream()
                    .map(Map.Entry::getValue)
                    .toList();
            write(chunk, before, session, ledger);
            before += chunk.size();
        }
    }

    private void write(List<@Nullable Object[]> chunk, long before, Session session, @Nullable KeyLedger ledger)
            throws SQLException {
        List<@Nullable Object[]> open = ledger == null ? chunk : ledger.open(chunk);
        while (!open.isEmpty()) {
            List<@Nullable Object[]> sent = open;
            Halt halt = Chunks.run(job(), session, SparkValues.fields(schema), sent, null, ledger)
                    .halt();
            if (halt == null) {
                return;
            }
            // Another attempt of this task may have committed some of the rows in the meantime.
            open = ledger == null
                            || halt.isStop()
                            || session.link().connection().isClosed()
                    ? sent
                    : ledger.open(sent);
            if (open.size() == sent.size()) {
                throw Chunks.failure(
                        halt,
                        index -> key < 0
                                ? "its row " + (before + index + 1)
                                : "the row with key " + ValueText.of(requireNonNull(sent.get(index)[key])));
            }
        }
    }
}
