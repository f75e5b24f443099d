package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.encoders.RowEncoder;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** Adds a routine's results to a partition's rows. The input's own values pass through untouched. */
public final class PartitionEnricher implements MapPartitionsFunction<Row, Row> {
    private static final long serialVersionUID = 2L;

    /** This extra field follows the columns, and links each output row to its input row. */
    private static final Field ROW_INDEX_FIELD = new Field("callpipe row", Type.BIGINT);

    private final TaskOptions options;
    private final StructType input;
    private final StructType output;

    /** This is the position of {@link #ROW_INDEX_FIELD} among the job's output fields. */
    private final int rowIndexPosition;

    /** This holds the index of the input column that each output column passes through, or -1 if there is none. */
    private final int[] inputColumnIndexes;

    private PartitionEnricher(TaskOptions options, StructType input, List<Field> planned) {
        List<Type> given =
                inputFields(input).stream().map(Field::type).limit(input.size()).toList();
        List<Field> columns =
                planned.stream().filter(field -> !field.equals(ROW_INDEX_FIELD)).toList();
        this.options = options;
        this.input = input;
        this.rowIndexPosition = planned.indexOf(ROW_INDEX_FIELD);
        this.inputColumnIndexes =
                columns.stream().mapToInt(field -> given.indexOf(field.type())).toArray();
        this.output = DataTypes.createStructType(IntStream.range(0, inputColumnIndexes.length)
                .mapToObj(i -> inputColumnIndexes[i] < 0
                        ? SparkValues.toStructField(columns.get(i))
                        : SparkValues.renamed(
                                input.fields()[inputColumnIndexes[i]],
                                columns.get(i).name()))
                .toList());
    }

    public static Dataset<Row> enrich(Dataset<Row> rows, TaskOptions options) {
        if (options.get("run") != null || options.get("key") != null) {
            throw new IllegalArgumentException("The options run and key are for writing.");
        }
        List<Field> planned = ChunkRunner.planOnDriver(
                        options, session -> job(options, session), inputFields(rows.schema()))
                .orElseThrow(
                        () -> new IllegalArgumentException(
                                "Only a call can tell this routine's columns. List them in the option field, as name:type, name:type."));
        if (!planned.contains(ROW_INDEX_FIELD)) {
            throw new IllegalArgumentException(
                    "To enrich, a job's fields steps cannot have keep or names. Use drop, or select from the Dataset.");
        }
        PartitionEnricher partitionEnricher = new PartitionEnricher(options, rows.schema(), planned);
        // A lenient encoder accepts dates as both java.sql and java.time values, whichever the session prefers.
        return options.limitPartitions(rows)
                .mapPartitions(
                        partitionEnricher,
                        RowEncoder.encoderFor(
                                options.isOn("rejects")
                                        ? RejectReason.appendTo(partitionEnricher.output)
                                        : partitionEnricher.output,
                                true));
    }

    /**
     * Each column gets a unique type name. That name distinguishes the column from all others, and from a text
     * parameter that has replaced it.
     */
    private static List<Field> inputFields(StructType schema) {
        return Stream.concat(
                        IntStream.range(0, schema.size())
                                .mapToObj(i -> new Field(schema.fieldNames()[i], Type.TEXT.named("column " + i, ""))),
                        Stream.of(ROW_INDEX_FIELD))
                .toList();
    }

    /** A job that is not repeatable is rolled back, which also protects a database that cannot refuse writes. */
    private static Job job(TaskOptions options, Session session) {
        return options.isOn("repeatable")
                ? options.job(session)
                : options.job(session).dryRun();
    }

    @Override
    public Iterator<Row> call(Iterator<Row> rows) {
        if (!rows.hasNext()) {
            return rows;
        }
        Session session = options.openForTask();
        if (!options.isOn("repeatable")) {
            session.readOnly();
        }
        // If the job is rolled back, its hook is rolled back too, so each chunk must run the hook again.
        Job job = options.isOn("repeatable") ? options.jobAfterOpenHook(session) : job(options, session);
        PreparedJob prepared = session.prepare(job);
        ChunkOutputSink chunkOutputSink = new ChunkOutputSink();
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> chunkOutputSink.clear());
        return ChunkRunner.processInChunks(rows, input.size() + 1, (chunk, before) -> {
            IntStream.range(0, chunk.size()).forEach(i -> chunk.get(i).values()[input.size()] = (long) i);
            chunkOutputSink.clear();
            Map<Integer, RejectReason> rejects = new TreeMap<>();
            Run run = ChunkRunner.newRun(prepared, session, inputFields(input), chunk)
                    .to(chunkOutputSink);
            try {
                (options.isOn("rejects") ? run.rejects(RejectReason.sink(rejects)) : run).execute();
            } catch (CallpipeException e) {
                throw new TaskFailureMessages(options, input)
                        .toException(e, place -> "its row " + (before + place + 1), session, job);
            }
            Stream<Row> made = StreamSupport.stream(chunkOutputSink.spool.spliterator(), false)
                    .map(values -> toSparkRow(
                            values, chunk.get(((Long) requireNonNull(values[rowIndexPosition])).intValue())));
            Stream<Row> failed = rejects.entrySet().stream()
                    .map(reject -> reject.getValue()
                            .appendTo(withoutResults(chunk.get(reject.getKey()).row())));
            return Stream.concat(made, failed).iterator();
        });
    }

    private Row toSparkRow(@Nullable Object[] made, ChunkRunner.ChunkRow from) {
        @Nullable Object[] values = new Object[inputColumnIndexes.length];
        for (int i = 0; i < values.length; i++) {
            Object value = made[i < rowIndexPosition ? i : i + 1];
            // Only a job's fields step can change a value without changing its type.
            boolean isOwn = inputColumnIndexes[i] >= 0
                    && (options.get("job") == null || Objects.deepEquals(value, from.values()[inputColumnIndexes[i]]));
            StructField column = output.fields()[i];
            try {
                values[i] = isOwn
                        ? from.row().get(inputColumnIndexes[i])
                        : SparkValues.toSparkValue(value, column.dataType(), column.name());
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(e.getMessage()
                        + (value instanceof Number
                                ? new TaskFailureMessages(options, input).castAdviceForResult()
                                : ""));
            }
        }
        return options.isOn("rejects") ? RejectReason.NONE.appendTo(values) : RowFactory.create(values);
    }

    private @Nullable Object[] withoutResults(Row own) {
        return IntStream.of(inputColumnIndexes)
                .mapToObj(origin -> origin < 0 ? null : own.get(origin))
                .toArray();
    }

    /** Collects the output of one chunk. */
    private final class ChunkOutputSink implements Sink {
        private final Spool spool = new Spool();
        private long committed;

        void clear() {
            spool.close();
            committed = 0;
        }

        @Override
        public String name() {
            return "the partition";
        }

        @Override
        public void prepare(List<Field> fields, Iterable<@Nullable Object[]> made) throws IOException {
            List<String> names = new ArrayList<>(List.of(output.fieldNames()));
            names.add(rowIndexPosition, ROW_INDEX_FIELD.name());
            if (!names.equals(Field.names(fields))) {
                throw new IOException("the routine's signature has changed since the job was planned");
            }
            made.forEach(spool::add);
        }

        @Override
        public void committed() {
            committed = spool.size();
        }

        @Override
        public void undone() {
            spool.truncate(committed);
        }
    }
}
