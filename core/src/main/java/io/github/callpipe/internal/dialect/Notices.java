package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.function.BiConsumer;

/** What the server says beside the results of a statement. */
public interface Notices extends AutoCloseable {
    /** Gives out each notice so far: its SQLSTATE, and its text as it is shown. */
    void drainTo(BiConsumer<String, String> taker) throws SQLException;

    @Override
    default void close() {}
}
