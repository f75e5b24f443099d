package io.github.callpipe.internal.dialect;

import java.sql.SQLException;

/** Holds something that belongs to one physical connection, such as a prepared statement, and makes it again after a reconnect. */
public final class ConnectionScoped<T> {
    private final TrackedConnection link;
    private final TrackedConnection.SqlSupplier<T> factory;
    private T current;
    private int replacements;

    public ConnectionScoped(TrackedConnection link, TrackedConnection.SqlSupplier<T> factory) throws SQLException {
        this.link = link;
        this.factory = factory;
        this.replacements = link.reconnectCount();
        this.current = factory.run();
        link.onRestore(this::get);
    }

    /** Only the thread that uses the connection may call this method. */
    public T get() throws SQLException {
        if (replacements != link.reconnectCount()) {
            current = factory.run();
            replacements = link.reconnectCount();
        }
        return current;
    }
}
