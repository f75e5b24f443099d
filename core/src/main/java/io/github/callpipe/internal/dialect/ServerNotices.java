package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.function.BiConsumer;

/** The messages that the server sends alongside the results of a statement. */
public interface ServerNotices extends AutoCloseable {
    /** Passes each notice received so far to the consumer, as its SQLSTATE and its display text. */
    void drainTo(BiConsumer<String, String> taker) throws SQLException;

    @Override
    default void close() {}
}
