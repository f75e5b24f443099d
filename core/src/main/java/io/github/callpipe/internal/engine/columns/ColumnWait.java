package io.github.callpipe.internal.engine.columns;

import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.mapping.ObjectSink;
import io.github.callpipe.io.Sink;

/**
 * Holds the first committed output rows while no call has returned a result set, because the output's columns cannot
 * change once it has begun. Only the number of rows ends the wait, so the columns depend neither on where a batch ends
 * nor on how long the calls take. No row waits unless the run has called {@link #allow}.
 */
public final class ColumnWait implements AutoCloseable {
    /** If the calls for this many output rows return no result set, the output begins without result columns. */
    public static final int MAX_ROWS = 1000;

    private final OutputFields fields;
    private final boolean sinkMayRefuse;
    private final boolean sinkTakesNewFields;
    private final boolean isFile;
    private final Spool rows = new Spool();
    private final Spool groups = new Spool();
    private long limit = 1;
    private long firstRow;
    private long rowsPassedOn;

    public ColumnWait(Sink sink, OutputFields fields) {
        this.fields = fields;
        this.sinkMayRefuse = !fields.isSettled() && sink.mayRefuse(fields.fields());
        // Only a file can wait. A program expects its rows as soon as they are committed, and a checkpoint could not
        // tell after a crash whether a stream or a table had received the rows that waited.
        this.isFile = (sink instanceof Sink.Resumable || sink.isRewritten()) && !(sink instanceof Sink.Replayable);
        this.sinkTakesNewFields = sink instanceof ObjectSink<?> && !sinkMayRefuse;
    }

    /** Lets rows wait, which a crash loses unless a checkpoint has a copy of them. */
    public void allow() {
        limit = isFile ? MAX_ROWS : 1;
    }

    /**
     * Fixes the output's columns, because this many rows are about to be written. A program that receives each row with
     * its own fields does not need that, so for such a program the first result set tells the columns whenever it comes.
     */
    public void settleColumns(long count) {
        rowsPassedOn += count;
        if (!sinkTakesNewFields) {
            fields.settle();
        }
    }

    /** Returns whether rows are waiting, or the output has had few enough rows to expect its columns from a later call. */
    public boolean isUnderWay() {
        return hasRows() || (!fields.isSettled() && rowsPassedOn < MAX_ROWS);
    }

    /** Returns whether this many further output rows are to wait instead of being written. */
    public boolean takes(long count) {
        return !fields.isSettled() && rows.size() + count < limit;
    }

    /**
     * Returns how many calls may follow before the next commit, so that no batch runs past the end of the wait, or past
     * a row that the sink would refuse without result columns.
     *
     * @param uncommitted the number of output rows that the open transaction already has
     */
    public long maxCallsBeforeCommit(long uncommitted) {
        if (fields.isSettled() || sinkTakesNewFields) {
            return Long.MAX_VALUE;
        }
        return sinkMayRefuse ? 1 : Math.max(1, limit - rows.size() - uncommitted);
    }

    /** Adds committed output rows, and the sizes of their groups. */
    public void add(long firstInputRow, Spool output, Spool outputCounts) {
        firstRow = hasRows() ? firstRow : firstInputRow;
        output.forEach(rows::add);
        outputCounts.forEach(groups::add);
    }

    public boolean hasRows() {
        return rows.size() > 0;
    }

    /** Returns the number of the first input row whose output is waiting. */
    public long firstRow() {
        return firstRow;
    }

    public Spool rows() {
        return rows;
    }

    public Spool groups() {
        return groups;
    }

    /** Forgets the rows, once they have been written. */
    @Override
    public void close() {
        rows.close();
        groups.close();
    }
}
