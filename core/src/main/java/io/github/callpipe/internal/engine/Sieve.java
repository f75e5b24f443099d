package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.row.Input;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which rows of the input run at all. It sees each once, in order, on the thread that reads the queue. */
public interface Sieve {
    /** These rows come next. */
    void lookAt(List<Input> rows) throws SQLException;

    /** The number of the earlier row whose outcome decides about this one, or 0. */
    long waitsFor(Input row);

    /** @return the row as it is to run; null to pass over it */
    @Nullable
    Input sift(Input row);

    /** Whether the row has the key of one that has run, and may yet be rolled back. */
    boolean repeatsUncommittedRow(Input row);

    /** So many rows that were skipped will be shown again. */
    void unskip(long rows);

    /** For any thread. A row that is replayed is told of again. */
    void ran(Input row, boolean succeeded);
}
