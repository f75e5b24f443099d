package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.BackgroundThreads;
import io.github.callpipe.internal.engine.columns.ColumnWait;
import io.github.callpipe.internal.engine.reject.RejectRowFormat;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Writes one kind of a unit's rows to a sink: the output, the rejects, or the rows without a result. */
public final class SinkWriter implements CommitParticipant {
    /** From this many rows on, it pays to encode and write the rows while the next batch runs. */
    private static final int ASYNC_MIN_ROWS = 100;

    /** Rows up to this total size are encoded without a temporary file, whose use might fail. */
    private static final long ASYNC_MAX_BYTES = 2 << 20;

    private final boolean isOutput;
    private final Sink sink;
    private final Function<UnitOfWork, Spool> spoolSelector;
    private final OutputFields outputFields;
    private boolean opened;
    private @Nullable List<String> existingColumns;
    private boolean begun;
    private boolean prepared;
    private @Nullable List<Field> fields;
    private MessageText.RowReference range = MessageText.row(0);
    private long count;
    private long written;
    private boolean isMissingRows;

    /** Holds the rows that will be encoded after their commit. */
    private @Nullable Spool deferredRows;

    private @Nullable CompletableFuture<?> pendingWrite;

    private final ColumnWait columnWait;

    /** Holds the prepared unit if its rows are to wait for the output's columns after their commit. */
    private @Nullable UnitOfWork unitToHold;

    private SinkWriter(
            boolean isOutput, Sink sink, Function<UnitOfWork, Spool> spoolSelector, OutputFields outputFields) {
        this.isOutput = isOutput;
        this.sink = sink;
        this.spoolSelector = spoolSelector;
        this.outputFields = outputFields;
        this.columnWait = new ColumnWait(sink, outputFields);
    }

    /**
     * Creates a writer for each sink.
     *
     * @param sinks the sinks, keyed by the setting that names each sink
     */
    public static List<SinkWriter> createAll(
            Map<Setting, Sink> sinks, List<Field> input, InputValueFormat inputValueFormat, OutputFields output) {
        RowLocations rowLocations = inputValueFormat.places();
        return sinks.entrySet().stream()
                .map(sink -> switch (sink.getKey()) {
                    case OUT -> ofOutput(sink.getValue(), output, rowLocations);
                    case REJECTS ->
                        new SinkWriter(
                                false,
                                sink.getValue(),
                                unit -> unit.rejects,
                                RejectRowFormat.outputFields(input, inputValueFormat));
                    default -> new SinkWriter(false, sink.getValue(), unit -> unit.noResult, () -> input);
                })
                .toList();
    }

    private static SinkWriter ofOutput(Sink sink, OutputFields output, RowLocations rowLocations) {
        SinkWriter writer = new SinkWriter(true, sink, unit -> unit.output, output);
        sink.expectDecimalCommas(column -> rowLocations.expectsDecimalComma(writer.range, column));
        return writer;
    }

    /** Writes rows that are already committed, and waits until the sinks have them. */
    public static void writeCommitted(UnitOfWork rows, List<SinkWriter> writers) throws RunAbortedException {
        Committer.forEachParticipant(writers, writer -> {
            Committer.prepareCommitted(writer, rows);
            writer.afterCommit();
            writer.awaitPendingWrites();
        });
    }

    /** Calls {@link #endColumnWait} on each writer. */
    public static void endColumnWaits(List<SinkWriter> writers) throws RunAbortedException {
        for (SinkWriter writer : writers) {
            writer.endColumnWait();
        }
    }

    public Sink sink() {
        return sink;
    }

    /** Returns a reject as {@link OutputFields#selfContained} does. Only the writer of the rejects changes the row. */
    public @Nullable Object[] selfContained(@Nullable Object[] reject) {
        return outputFields.selfContained(reject);
    }

    public void check() {
        advertiseLateColumns(outputFields);
        if (outputFields.isSettled()) {
            sink.check(outputFields.fields());
        }
    }

    /** Tells a step whose rows go to this sink whether the sink accepts columns that appear later. */
    public void advertiseLateColumns(OutputFields ofStep) {
        if (takesLateColumns()) {
            ofStep.acceptLateColumns();
        }
    }

    public boolean isOutput() {
        return isOutput;
    }

    public ColumnWait columnWait() {
        return columnWait;
    }

    /** Writes the rows that wait for the output's columns, with the columns that are known by now. */
    public void endColumnWait() throws RunAbortedException {
        if (!columnWait.hasRows()) {
            return;
        }
        try (columnWait) {
            outputFields.settle();
            fields = outputFields.fields();
            encode(columnWait.rows(), columnWait.groups());
            sink.committed();
            written += columnWait.rows().size();
        } catch (IOException | RuntimeException | VirtualMachineError e) {
            range = MessageText.rows(columnWait.firstRow(), range.last());
            throw reportMissingRows(e);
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
            outputFields.settle(existing);
            List<String> missing = Field.names(outputFields.fields()).stream()
                    .filter(name -> !existing.contains(name))
                    .toList();
            if (!missing.isEmpty()) {
                throw JobErrors.refused("Cannot add rows to " + sink.name() + ", which has no column for "
                        + String.join(", ", missing) + ". It has " + String.join(", ", existing)
                        + ". Move it away or name another file, to begin one with all columns.");
            }
        }
    }

    /** Must be called only when every sink is open, so that no sink is written to if another sink is refused. */
    public void begin() throws IOException {
        begun = outputFields.isSettled();
        if (begun) {
            sink.begin(outputFields.fields());
        }
    }

    @Override
    public void prepare(UnitOfWork unit) throws IOException, RunAbortedException {
        // A sink holds the rows of one unit at a time.
        awaitPendingWrites();
        Spool spool = spoolSelector.apply(unit);
        if (!unit.isFinal && columnWait.takes(spool.size())) {
            hold(unit, spool);
            return;
        }
        endColumnWait();
        range = unit.range();
        count = spool.size();
        prepared = count > 0;
        if (!prepared) {
            return;
        }
        columnWait.settleColumns(count);
        if (fields == null) {
            fields = outputFields.isSettled() ? outputFields.fields() : null;
        } else if (unit.rowCount() >= ASYNC_MIN_ROWS
                && spool.weight() < ASYNC_MAX_BYTES
                && sink.takesAnyRow(fields)
                && !sink.wantsGroups()) {
            deferredRows = spool;
            return;
        }
        encode(spool, unit.outputCounts);
    }

    /** A sink that may refuse rows tries them now, together with the rows that are already waiting. */
    private void hold(UnitOfWork unit, Spool spool) throws IOException {
        if (spool.size() == 0) {
            return;
        }
        range = unit.range();
        if (mayRefuseOutput()) {
            try {
                encode(concat(columnWait.rows(), spool), concat(columnWait.groups(), unit.outputCounts));
            } finally {
                sink.undone();
            }
        }
        unitToHold = unit;
    }

    private static Iterable<@Nullable Object[]> concat(Spool first, Spool second) {
        return () -> Stream.concat(stream(first), stream(second)).iterator();
    }

    private static Stream<@Nullable Object[]> stream(Iterable<@Nullable Object[]> rows) {
        return StreamSupport.stream(rows.spliterator(), false);
    }

    private void encode(Iterable<@Nullable Object[]> rows, Iterable<@Nullable Object[]> outputCounts)
            throws IOException {
        if (sink.wantsGroups()) {
            sink.groups(stream(outputCounts)
                    .map(group -> (Long) group[0])
                    .filter(size -> size > 0)
                    .iterator());
        }
        sink.prepare(fields != null ? fields : outputFields.fields(), () -> completed(rows.iterator()));
    }

    private Iterator<@Nullable Object[]> completed(Iterator<@Nullable Object[]> spooled) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return spooled.hasNext();
            }

            @Override
            public @Nullable Object[] next() {
                return outputFields.padToCurrentFields(spooled.next());
            }
        };
    }

    @Override
    public void afterCommit() throws RunAbortedException {
        if (unitToHold != null) {
            columnWait.add(unitToHold.firstRow(), unitToHold.output, unitToHold.outputCounts);
            unitToHold = null;
        } else if (deferredRows != null) {
            Spool own = deferredRows.moveToNewSpool();
            pendingWrite = BackgroundThreads.supplyAsync(() -> {
                encode(own, List.of());
                sink.committed();
                return true;
            });
        } else if (prepared) {
            try {
                sink.committed();
                written += count;
            } catch (IOException | RuntimeException | VirtualMachineError e) {
                throw reportMissingRows(e);
            }
        }
        deferredRows = null;
        prepared = false;
    }

    @Override
    public void awaitPendingWrites() throws RunAbortedException {
        CompletableFuture<?> underWay = pendingWrite;
        pendingWrite = null;
        try {
            if (underWay != null) {
                underWay.join();
                written += count;
            }
        } catch (CompletionException e) {
            throw reportMissingRows(requireNonNull(e.getCause()));
        }
    }

    /**
     * Records that the last prepared rows are committed but did not reach the sink, and returns the exception that
     * reports this.
     */
    public RunAbortedException reportMissingRows(Throwable cause) {
        isMissingRows = true;
        prepared = false;
        deferredRows = null;
        return RunAbortedException.outputFailed("Cannot write to " + sink.name(), cause)
                .addCaveat(MessageText.of(
                        "The results of ", range, " are missing from " + sink.name() + ", in whole or in part."));
    }

    /** Returns whether committed rows have failed to reach the sink. */
    public boolean isMissingRows() {
        return isMissingRows;
    }

    /**
     * Returns whether the sink may refuse an output row. The other sinks do not matter, because they take only rows
     * that have done no work.
     */
    public boolean mayRefuseOutput() {
        return isOutput && sink.mayRefuse(outputFields.fields());
    }

    public boolean takesLateColumns() {
        return isOutput && sink.takesLateColumns();
    }

    /**
     * If this writer takes the output, sets the total of written rows to the number that the sink has actually
     * accepted.
     */
    public void updateRowsWritten(RunTotals totals) {
        totals.rowsWritten = isOutput ? written : totals.rowsWritten;
    }

    @Override
    public void afterRollback() throws IOException {
        boolean encoded = prepared && deferredRows == null;
        unitToHold = null;
        deferredRows = null;
        prepared = false;
        if (encoded) {
            sink.undone();
        }
    }

    public void close(boolean finished) throws IOException {
        if (opened) {
            try {
                if (finished && !begun) {
                    sink.begin(outputFields.fields());
                }
            } finally {
                sink.close();
            }
        }
    }
}
