package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.value.Spelling;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Writes one kind of a unit's rows to a sink: the output, the rejects, or the rows without a result. */
public final class SinkWriter implements Participant {
    /** From this many rows on, it pays to encode and write the rows while the next batch runs. */
    private static final int LATE_ROWS = 100;

    /** Rows up to this total size are encoded without a temporary file, whose use might fail. */
    private static final long LATE_BYTES = 2 << 20;

    private final boolean isOutput;
    private final Sink sink;
    private final Function<UnitOfWork, Spool> rows;
    private final OutputFields shape;
    private boolean opened;
    private @Nullable List<String> existingColumns;
    private boolean begun;
    private boolean prepared;
    private @Nullable List<Field> fields;
    private Text.Rows range = Text.row(0);
    private long count;
    private long written;
    private boolean lacksRows;

    /** Holds the rows that will be encoded after their commit. */
    private @Nullable Spool late;

    private @Nullable CompletableFuture<?> writing;

    private SinkWriter(boolean isOutput, Sink sink, Function<UnitOfWork, Spool> rows, OutputFields shape) {
        this.isOutput = isOutput;
        this.sink = sink;
        this.rows = rows;
        this.shape = shape;
    }

    /**
     * Creates a writer for each sink.
     *
     * @param sinks the sinks, keyed by the setting that names each sink
     */
    public static List<SinkWriter> all(
            Map<Setting, Sink> sinks, List<Field> input, Spelling spelling, OutputFields output) {
        Places places = spelling.places();
        return sinks.entrySet().stream()
                .map(sink -> switch (sink.getKey()) {
                    case OUT -> ofOutput(sink.getValue(), output, places);
                    case REJECTS ->
                        new SinkWriter(false, sink.getValue(), unit -> unit.rejects, Rejects.shape(input, spelling));
                    default -> new SinkWriter(false, sink.getValue(), unit -> unit.noResult, () -> input);
                })
                .toList();
    }

    private static SinkWriter ofOutput(Sink sink, OutputFields output, Places places) {
        SinkWriter writer = new SinkWriter(true, sink, unit -> unit.output, output);
        sink.expectDecimalCommas(column -> places.expectsDecimalComma(writer.range, column));
        return writer;
    }

    public Sink sink() {
        return sink;
    }

    /** Returns a reject as {@link OutputFields#selfContained} does. Only the writer of the rejects changes the row. */
    public @Nullable Object[] selfContained(@Nullable Object[] reject) {
        return shape.selfContained(reject);
    }

    public void check() {
        offer(shape);
        if (shape.isSettled()) {
            sink.check(shape.fields());
        }
    }

    /** Tells a step whose rows go to this sink whether the sink accepts columns that appear later. */
    public void offer(OutputFields ofStep) {
        if (takesLateColumns()) {
            ofStep.takeLateColumns();
        }
    }

    public void open() throws IOException {
        existingColumns = sink.open();
        opened = true;
    }

    /** Refuses to add rows to a destination that lacks one of their columns. */
    public void checkColumns() {
        List<String> existing = existingColumns;
        if (existing != null) {
            shape.settle(existing);
            List<String> missing = Field.names(shape.fields()).stream()
                    .filter(name -> !existing.contains(name))
                    .toList();
            if (!missing.isEmpty()) {
                throw Problem.refused("Cannot add rows to " + sink.name() + ", which has no column for "
                        + String.join(", ", missing) + ". It has " + String.join(", ", existing)
                        + ". Move it away or name another file, to begin one with all columns.");
            }
        }
    }

    /** Must be called only when every sink is open, so that no sink is written to if another sink is refused. */
    public void begin() throws IOException {
        begun = shape.isSettled();
        if (begun) {
            sink.begin(shape.fields());
        }
    }

    @Override
    public void prepare(UnitOfWork unit) throws IOException {
        Spool spool = rows.apply(unit);
        range = unit.range();
        count = spool.size();
        prepared = count > 0;
        if (!prepared) {
            return;
        }
        shape.settle();
        if (fields == null) {
            fields = shape.fields();
        } else if (unit.rows() >= LATE_ROWS && spool.weight() < LATE_BYTES && sink.takesAnyRow(fields)) {
            late = spool;
            return;
        }
        if (sink.wantsGroups()) {
            sink.groups(StreamSupport.stream(unit.groups.spliterator(), false)
                    .map(group -> (Long) group[0])
                    .filter(size -> size > 0)
                    .iterator());
        }
        encode(spool);
    }

    private void encode(Spool spool) throws IOException {
        sink.prepare(requireNonNull(fields), () -> completed(spool.iterator()));
    }

    private Iterator<@Nullable Object[]> completed(Iterator<@Nullable Object[]> spooled) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return spooled.hasNext();
            }

            @Override
            public @Nullable Object[] next() {
                return shape.complete(spooled.next());
            }
        };
    }

    @Override
    public void committed() throws EarlyEnd {
        if (late != null) {
            Spool own = late.take();
            writing = Threads.meanwhile(() -> {
                encode(own);
                sink.committed();
                return true;
            });
        } else if (prepared) {
            try {
                sink.committed();
                written += count;
            } catch (IOException | RuntimeException | VirtualMachineError e) {
                throw missing(e);
            }
        }
        late = null;
        prepared = false;
    }

    @Override
    public void catchUp() throws EarlyEnd {
        CompletableFuture<?> underWay = writing;
        writing = null;
        try {
            if (underWay != null) {
                underWay.join();
                written += count;
            }
        } catch (CompletionException e) {
            throw missing(requireNonNull(e.getCause()));
        }
    }

    /**
     * Records that the last prepared rows are committed but did not reach the sink, and returns the exception that
     * reports this.
     */
    public EarlyEnd missing(Throwable cause) {
        lacksRows = true;
        prepared = false;
        late = null;
        return EarlyEnd.ofOutput("Cannot write to " + sink.name(), cause)
                .but(Text.of("The results of ", range, " are missing from " + sink.name() + ", in whole or in part."));
    }

    /** Returns whether committed rows have failed to reach the sink. */
    public boolean lacksRows() {
        return lacksRows;
    }

    /**
     * Returns whether the sink may refuse an output row. The other sinks do not matter, because they take only rows
     * that have done no work.
     */
    public boolean mayRefuseOutput() {
        return isOutput && sink.mayRefuse(shape.fields());
    }

    public boolean takesLateColumns() {
        return isOutput && sink.takesLateColumns();
    }

    /**
     * If this writer takes the output, sets the total of written rows to the number that the sink has actually
     * accepted.
     */
    public void count(RunTotals totals) {
        totals.rowsWritten = isOutput ? written : totals.rowsWritten;
    }

    @Override
    public void undone() throws IOException {
        boolean encoded = prepared && late == null;
        late = null;
        prepared = false;
        if (encoded) {
            sink.undone();
        }
    }

    public void close(boolean finished) throws IOException {
        if (opened) {
            try {
                if (finished && !begun) {
                    sink.begin(shape.fields());
                }
            } finally {
                sink.close();
            }
        }
    }
}
