package io.github.callpipe;

import io.github.callpipe.internal.run.Observer;
import io.github.callpipe.internal.run.Session;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Calls stored procedures and functions for rows. It holds no state but the way to its database. */
public final class Callpipe {
    interface Opener {
        Session open(@Nullable String zone, Observer observer) throws SQLException;
    }

    private final Opener opener;

    private Callpipe(Opener opener) {
        this.opener = opener;
    }

    /**
     * Each run takes one connection, commits on it, and closes it. Runs may go on in several threads at once. If the
     * connection comes with a transaction in progress, as from Spring's {@code TransactionAwareDataSourceProxy}, the run
     * works inside that, as with {@link #on(Connection)}.
     */
    public static Callpipe on(DataSource source) {
        return new Callpipe((zone, observer) -> Session.pooled(source.getConnection(), zone, observer));
    }

    /**
     * Runs use this connection and leave it open. If auto-commit is off, they work inside the caller's transaction
     * and never end it: what would be a commit only keeps the work, and a failure rolls back to a savepoint.
     */
    public static Callpipe on(Connection connection) {
        return new Callpipe((zone, observer) -> Session.borrowing(connection, zone, observer));
    }

    /** @param routine {@code name}, {@code schema.name}, or {@code name(integer, text)} to choose an overload */
    public Call call(String routine) {
        return new Call(opener, routine);
    }
}
