package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.step.Counts;
import io.github.callpipe.internal.step.Input;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The work of the open transaction: its input rows, for a replay, and what they gave. */
final class Unit implements AutoCloseable {
    private static final int FAULT_WIDTH = 6;

    record Mark(
            long inputs,
            long output,
            long rejects,
            long noResult,
            long groups,
            Counts counts,
            long lastRow,
            List<Input> held,
            long released) {}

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

    /** Rejects that a connection among several has recorded, and whose neighbours in the input it does not know. */
    final Set<Long> suspects = new HashSet<>();

    /**
     * The last rows, if all failed with one error that may yet prove the job's. They did no work, so they can wait outside
     * any transaction: they join the unit once another outcome follows.
     */
    private List<Input> held = List.of();

    /** How many rows were held when the transaction began, and how many have joined it since. */
    private long heldBefore;

    private long released;

    Unit(int width) {
        this.width = width;
    }

    /** How many rows have been run since the transaction began. */
    long taken() {
        return rows() + held.size() - heldBefore;
    }

    /** How many of its rows are there because of a call in this transaction that did not fail like its neighbours. */
    long calls() {
        return rows() - released;
    }

    long rejectedCalls() {
        return rejects.size() - released;
    }

    /** The last row that has been run. */
    long lastTaken() {
        return held.isEmpty() ? lastRow : held.get(held.size() - 1).number();
    }

    long allRejects() {
        return rejects.size() + held.size();
    }

    /** The held rows, if they failed as this one did; else none. */
    List<Input> streak(Failure failure) {
        return !held.isEmpty() && ErrorRules.isSame(requireNonNull(held.get(0).fault()), failure) ? held : List.of();
    }

    void hold(Input row, Failure failure) {
        if (streak(failure).isEmpty()) {
            release();
        }
        held = Stream.concat(held.stream(), Stream.of(row.failing(failure))).toList();
    }

    /** The held rows become rejects. */
    void release() {
        List<Input> rows = held;
        held = List.of();
        released += rows.size();
        for (Input row : rows) {
            reject(row, requireNonNull(row.fault()));
        }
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
        if (!held.isEmpty()) {
            release();
        }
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

        release();
        Stream<Input> rows = inputs().onClose(inputs::close);
        inputs = new Spool();
        close();
        return rows;
    }

    Mark mark() {
        return new Mark(
                inputs.size(),
                output.size(),
                rejects.size(),
                noResult.size(),
                groups.size(),
                counts,
                lastRow,
                held,
                released);
    }

    void cutTo(Mark mark) {
        inputs.cutTo(mark.inputs());
        output.cutTo(mark.output());
        rejects.cutTo(mark.rejects());
        noResult.cutTo(mark.noResult());
        groups.cutTo(mark.groups());
        counts = mark.counts();
        lastRow = mark.lastRow();
        held = mark.held();
        released = mark.released();
    }

    /** Empties the unit, for the next transaction. Held rows stay. */
    @Override
    public void close() {
        cutTo(new Mark(0, 0, 0, 0, 0, Counts.NONE, lastRow, held, 0));
        heldBefore = held.size();
        suspects.clear();
        irrevocable = false;
        last = false;
    }
}
