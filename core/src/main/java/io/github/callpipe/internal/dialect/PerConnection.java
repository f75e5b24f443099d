package io.github.callpipe.internal.dialect;

import java.sql.SQLException;

/** Holds something that belongs to one physical connection, such as a prepared statement, and makes it again after a reconnect. */
public final class PerConnection<T> {
    private final Link link;
    private final Link.Exchange<T> factory;
    private T current;
    private int replacements;

    public PerConnection(Link link, Link.Exchange<T> factory) throws SQLException {
        this.link = link;
        this.factory = factory;
        this.replacements = link.replacements();
        this.current = factory.run();
    }

    /** Only the thread that uses the connection may call this method. */
    public T get() throws SQLException {
        if (replacements != link.replacements()) {
            current = factory.run();
            replacements = link.replacements();
        }
        return current;
    }
}
