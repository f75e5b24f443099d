package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.step.Counts;
import io.github.callpipe.internal.step.Input;
import java.util.Arrays;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The work of the open transaction: its input rows, for a replay, and what they gave. */
final class Unit implements AutoCloseable {
    private static final int FAULT_WIDTH = 6;

    record Mark(long inputs, long output, long rejects, long noResult, long groups, Counts counts, long lastRow) {}

    final Spool output = new Spool();
    final Spool rejects = new Spool();
    final Spool noResult = new Spool();

    /** For each row that was done: how many output rows it gave, and whether it is in {@link #noResult}. Kept only if wanted. */
    final Spool groups = new Spool();

    Counts counts = Counts.NONE;

    private final int width;
    private Spool inputs = new Spool();
    private long firstRow;
    private long lastRow;

    /** Whether the database has kept this work already, so that there is no way back. */
    boolean irrevocable;

    /** Whether the input ends with this unit. */
    boolean last;

    Unit(int width) {
        this.width = width;
    }

    long rows() {
        return inputs.size();
    }

    boolean isEmpty() {
        return rows() == 0;
    }

    long firstRow() {
        return firstRow;
    }

    long lastRow() {
        return lastRow;
    }

    String range() {
        return Words.rows(firstRow, lastRow);
    }

    /** For a unit that holds only what rows gave. */
    void spans(long first, long last) {
        firstRow = first;
        lastRow = last;
    }

    void add(Input row) {
        spans(isEmpty() ? row.number() : firstRow, row.number());
        Failure fault = row.fault();
        @Nullable Object[] packed = Arrays.copyOf(row.values(), width + 1 + (fault == null ? 0 : FAULT_WIDTH));
        packed[width] = row.number();
        if (fault != null) {
            Object[] rest = {
                fault.sqlState(), (long) fault.vendorCode(), fault.message(), fault.undone(), row.raw(), fault.ofValue()
            };
            System.arraycopy(rest, 0, packed, width + 1, FAULT_WIDTH);
        }
        inputs.add(packed);
    }

    void reject(Input row, Failure failure) {
        add(row);
        rejects.add(Rejects.row(row, failure));
    }

    private Input unpack(@Nullable Object[] packed) {
        long number = (Long) requireNonNull(packed[width]);
        @Nullable Object[] values = Arrays.copyOf(packed, width);
        if (packed.length == width + 1) {
            return new Input(number, values);
        }
        Failure fault = new Failure(
                (String) packed[width + 1],
                ((Long) packed[width + 2]).intValue(),
                (String) packed[width + 3],
                (Boolean) packed[width + 4],
                (Boolean) packed[width + 6]);
        return new Input(number, values, fault, (String) packed[width + 5]);
    }

    Stream<Input> inputs() {
        return StreamSupport.stream(inputs.spliterator(), false).map(this::unpack);
    }

    /** Empties the unit and hands over its input rows. Closing the stream frees them. */
    Stream<Input> surrender() {
        Stream<Input> rows = inputs().onClose(inputs::close);
        inputs = new Spool();
        close();
        return rows;
    }

    Mark mark() {
        return new Mark(inputs.size(), output.size(), rejects.size(), noResult.size(), groups.size(), counts, lastRow);
    }

    void cutTo(Mark mark) {
        inputs.cutTo(mark.inputs());
        output.cutTo(mark.output());
        rejects.cutTo(mark.rejects());
        noResult.cutTo(mark.noResult());
        groups.cutTo(mark.groups());
        counts = mark.counts();
        lastRow = mark.lastRow();
    }

    /** Empties the unit, for the next transaction. */
    @Override
    public void close() {
        cutTo(new Mark(0, 0, 0, 0, 0, Counts.NONE, lastRow));
        irrevocable = false;
        last = false;
    }
}
