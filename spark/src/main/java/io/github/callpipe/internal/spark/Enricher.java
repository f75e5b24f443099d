package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.encoders.RowEncoder;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Adds a routine's results to a partition's rows. The input's own values pass through untouched. */
public final class Enricher implements MapPartitionsFunction<Row, Row> {
    private static final long serialVersionUID = 1L;

    /** A field after the columns, by which each output row finds its input row. */
    private static final Field INDEX = new Field("callpipe row", Type.BIGINT);

    private final TaskOptions options;
    private final StructType input;
    private final StructType output;

    /** The columns that an INOUT value replaces. */
    private final BitSet replaced;

    private Enricher(TaskOptions options, StructType input, StructType output, BitSet replaced) {
        this.options = options;
        this.input = input;
        this.output = output;
        this.replaced = replaced;
    }

    public static Dataset<Row> enrich(Dataset<Row> rows, TaskOptions options) {
        if (options.get("run") != null || options.get("key") != null) {
            throw new IllegalArgumentException("The options run and key are for writing.");
        }
        List<Field> given = fields(rows.schema());
        List<Field> planned = Chunks.plan(options, () -> job(options), given)
                .orElseThrow(
                        () -> new IllegalArgumentException(
                                "Only a call can tell this routine's columns. List them in the option field, as name:type, name:type."));
        BitSet replaced = new BitSet();
        List<StructField> columns = new ArrayList<>();
        for (int i = 0; i < planned.size(); i++) {
            boolean own = i < given.size() && planned.get(i).equals(given.get(i));
            replaced.set(i, !own);
            if (i != given.size() - 1) {
                columns.add(own ? rows.schema().fields()[i] : SparkValues.field(planned.get(i)));
            }
        }
        StructType output = DataTypes.createStructType(columns);
        // A lenient encoder takes dates both as java.sql and as java.time, whatever the session prefers.
        return options.capped(rows)
                .mapPartitions(
                        new Enricher(options, rows.schema(), output, replaced), RowEncoder.encoderFor(output, true));
    }

    private static List<Field> fields(StructType schema) {
        // The type's name tells a column from a text parameter that has replaced it.
        return Stream.concat(
                        SparkValues.fields(schema).stream()
                                .map(field ->
                                        new Field(field.name(), field.type().named("column", ""))),
                        Stream.of(INDEX))
                .toList();
    }

    /** Rolling back also covers a database that cannot refuse writes. */
    private static Job job(TaskOptions options) {
        return options.isOn("repeatable") ? options.job() : options.job().dryRun();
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
        return new Results(rows, session);
    }

    private final class Results implements Iterator<Row>, Sink {
        private final Iterator<Row> rows;
        private final Session session;
        private final PreparedJob job;
        private final Spool spool = new Spool();
        private List<Map.Entry<Row, @Nullable Object[]>> chunk = List.of();
        private Iterator<@Nullable Object[]> ready = Collections.emptyIterator();
        private long before;
        private long committed;

        Results(Iterator<Row> rows, Session session) {
            this.rows = rows;
            this.session = session;
            this.job = session.prepare(job(options));
        }

        @Override
        public boolean hasNext() {
            while (!ready.hasNext()) {
                spool.close();
                ready = Collections.emptyIterator();
                committed = 0;
                if (!rows.hasNext()) {
                    return false;
                }
                before += chunk.size();
                chunk = Chunks.next(rows, input.size() + 1);
                IntStream.range(0, chunk.size()).forEach(i -> chunk.get(i).getValue()[input.size()] = (long) i);
                try {
                    Chunks.newRun(
                                    job,
                                    session,
                                    fields(input),
                                    chunk.stream().map(Map.Entry::getValue).toList())
                            .to(this)
                            .execute();
                } catch (CallpipeException e) {
                    throw Chunks.failure(e, index -> "its row " + (before + index + 1));
                }
                ready = spool.iterator();
            }
            return true;
        }

        @Override
        public Row next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            @Nullable Object[] made = ready.next();
            Row own = chunk.get(((Long) requireNonNull(made[input.size()])).intValue())
                    .getKey();
            @Nullable Object[] values = new Object[output.size()];
            for (int i = 0; i < values.length; i++) {
                int place = i < input.size() ? i : i + 1;
                StructField column = output.fields()[i];
                values[i] = replaced.get(place)
                        ? SparkValues.forSpark(made[place], column.dataType(), column.name())
                        : own.get(i);
            }
            return RowFactory.create(values);
        }

        @Override
        public String name() {
            return "the partition";
        }

        @Override
        public void prepare(List<Field> fields, Iterable<@Nullable Object[]> made) throws IOException {
            List<String> names = new ArrayList<>(Field.names(fields));
            names.remove(input.size());
            if (!names.equals(List.of(output.fieldNames()))) {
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
