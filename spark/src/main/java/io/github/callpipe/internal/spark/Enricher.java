package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.Spool;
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
public final class Enricher implements MapPartitionsFunction<Row, Row> {
    private static final long serialVersionUID = 2L;

    /** This extra field follows the columns, and links each output row to its input row. */
    private static final Field INDEX = new Field("callpipe row", Type.BIGINT);

    private final TaskOptions options;
    private final StructType input;
    private final StructType output;

    /** This is the position of {@link #INDEX} among the job's output fields. */
    private final int index;

    /** This holds the index of the input column that each output column passes through, or -1 if there is none. */
    private final int[] origins;

    private Enricher(TaskOptions options, StructType input, List<Field> planned) {
        List<Type> given =
                fields(input).stream().map(Field::type).limit(input.size()).toList();
        List<Field> columns =
                planned.stream().filter(field -> !field.equals(INDEX)).toList();
        this.options = options;
        this.input = input;
        this.index = planned.indexOf(INDEX);
        this.origins =
                columns.stream().mapToInt(field -> given.indexOf(field.type())).toArray();
        this.output = DataTypes.createStructType(IntStream.range(0, origins.length)
                .mapToObj(i -> origins[i] < 0
                        ? SparkValues.field(columns.get(i))
                        : SparkValues.renamed(
                                input.fields()[origins[i]], columns.get(i).name()))
                .toList());
    }

    public static Dataset<Row> enrich(Dataset<Row> rows, TaskOptions options) {
        if (options.get("run") != null || options.get("key") != null) {
            throw new IllegalArgumentException("The options run and key are for writing.");
        }
        List<Field> planned = Chunks.plan(options, session -> job(options, session), fields(rows.schema()))
                .orElseThrow(
                        () -> new IllegalArgumentException(
                                "Only a call can tell this routine's columns. List them in the option field, as name:type, name:type."));
        if (!planned.contains(INDEX)) {
            throw new IllegalArgumentException(
                    "To enrich, a job's fields steps cannot have keep or names. Use drop, or select from the Dataset.");
        }
        Enricher enricher = new Enricher(options, rows.schema(), planned);
        // A lenient encoder accepts dates as both java.sql and java.time values, whichever the session prefers.
        return options.capped(rows)
                .mapPartitions(
                        enricher,
                        RowEncoder.encoderFor(
                                options.isOn("rejects") ? Rejected.after(enricher.output) : enricher.output, true));
    }

    /**
     * Each column gets a unique type name. That name distinguishes the column from all others, and from a text
     * parameter that has replaced it.
     */
    private static List<Field> fields(StructType schema) {
        return Stream.concat(
                        IntStream.range(0, schema.size())
                                .mapToObj(i -> new Field(schema.fieldNames()[i], Type.TEXT.named("column " + i, ""))),
                        Stream.of(INDEX))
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
        Job job = options.isOn("repeatable") ? options.openJob(session) : job(options, session);
        PreparedJob prepared = session.prepare(job);
        Results results = new Results();
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> results.clear());
        return Chunks.through(rows, input.size() + 1, (chunk, before) -> {
            IntStream.range(0, chunk.size()).forEach(i -> chunk.get(i).values()[input.size()] = (long) i);
            results.clear();
            Map<Integer, Rejected> rejects = new TreeMap<>();
            Run run = Chunks.newRun(prepared, session, fields(input), chunk).to(results);
            try {
                (options.isOn("rejects") ? run.rejects(Rejected.sink(rejects)) : run).execute();
            } catch (CallpipeException e) {
                throw new Failures(options, input).of(e, place -> "its row " + (before + place + 1), session, job);
            }
            Stream<Row> made = StreamSupport.stream(results.spool.spliterator(), false)
                    .map(values -> row(values, chunk.get(((Long) requireNonNull(values[index])).intValue())));
            Stream<Row> failed = rejects.entrySet().stream()
                    .map(reject -> reject.getValue()
                            .after(withoutResults(chunk.get(reject.getKey()).row())));
            return Stream.concat(made, failed).iterator();
        });
    }

    private Row row(@Nullable Object[] made, Chunks.Entry from) {
        @Nullable Object[] values = new Object[origins.length];
        for (int i = 0; i < values.length; i++) {
            Object value = made[i < index ? i : i + 1];
            // Only a job's fields step can change a value without changing its type.
            boolean isOwn = origins[i] >= 0
                    && (options.get("job") == null || Objects.deepEquals(value, from.values()[origins[i]]));
            StructField column = output.fields()[i];
            try {
                values[i] = isOwn
                        ? from.row().get(origins[i])
                        : SparkValues.forSpark(value, column.dataType(), column.name());
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        e.getMessage() + (value instanceof Number ? new Failures(options, input).castForResult() : ""));
            }
        }
        return options.isOn("rejects") ? Rejected.NOT.after(values) : RowFactory.create(values);
    }

    private @Nullable Object[] withoutResults(Row own) {
        return IntStream.of(origins)
                .mapToObj(origin -> origin < 0 ? null : own.get(origin))
                .toArray();
    }

    /** Collects the output of one chunk. */
    private final class Results implements Sink {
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
            names.add(index, INDEX.name());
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
            spool.cutTo(committed);
        }
    }
}
