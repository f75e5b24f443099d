package io.github.callpipe.internal.engine.columns;

import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.io.Sink;

/**
 * Holds the first committed output rows while no call has returned a result set, because the output's columns cannot
 * change once it has begun. Only the number of rows ends the wait, so the columns depend neither on where a batch ends
 * nor on how long the calls take.
 */
public final class ColumnWait implements AutoCloseable {
    /** If the calls for this many output rows return no result set, the output begins without result columns. */
    public static final int MAX_ROWS = 1000;

    private final OutputFields fields;
    private final boolean sinkMayRefuse;
    private final long limit;
    private final Spool rows = new Spool();
    private final Spool groups = new Spool();
    private long firstRow;

    public ColumnWait(Sink sink, OutputFields fields) {
        this.fields = fields;
        this.sinkMayRefuse = !fields.isSettled() && sink.mayRefuse(fields.fields());
        // A sink that may refuse rows must try them before their commit and take them again later, which is safe only
        // for a file. A stored response must be complete before its commit. For these sinks the first row decides.
        boolean isFile = sink instanceof Sink.Resumable || sink.isRewritten();
        this.limit = (sinkMayRefuse && !isFile) || sink instanceof Sink.Replayable ? 1 : MAX_ROWS;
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
        if (fields.isSettled()) {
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
