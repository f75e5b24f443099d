package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Dialects;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A connection made ready for jobs. Closing the session leaves the connection as it was found. */
public final class Session implements AutoCloseable {
    /** How long a connection may be silent while the server shows no sign of working for it. */
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("callpipe.patience", 20));

    public interface Connector {
        Connection connect() throws SQLException;
    }

    private final Link link;
    private Dialect dialect;
    private final boolean callers;
    private final @Nullable Connector connector;
    private final Deque<Link.Work> cleanUp = new ArrayDeque<>();
    private Connections.Presence presence = other -> true;
    private @Nullable String zone;
    private boolean leftWork;

    private Session(Connection connection, Dialect dialect, boolean callers, @Nullable Connector connector) {
        this.link = new Link(connection, dialect.transactions().releasesSavepoints());
        this.dialect = dialect;
        this.callers = callers;
        this.connector = connector;
    }

    /**
     * Takes over a connection, and closes it in the end.
     *
     * @param another opens a second one, to ask after the first; null where that might wait for a pool
     */
    public static Session owning(
            Connection connection, @Nullable Connector another, @Nullable String zone, Observer observer)
            throws SQLException {
        return taking(connection, () -> false, another, zone, observer);
    }

    /** As {@link #owning}, for one from a data source. A transaction that it comes with stays the caller's to end. */
    public static Session pooled(Connection connection, @Nullable String zone, Observer observer) throws SQLException {
        return taking(connection, () -> CallersTransaction.isOn(connection), null, zone, observer);
    }

    private static Session taking(
            Connection connection,
            Link.Exchange<Boolean> isCallers,
            @Nullable Connector another,
            @Nullable String zone,
            Observer observer)
            throws SQLException {
        Session session;
        try {
            session = new Session(connection, Dialects.of(connection), isCallers.run(), another);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
        session.cleanUp.push(connection::close);
        return session.prepared(true, zone, observer);
    }

    /** Borrows a connection. If it is in a transaction, the session never ends that. Its zone stays, unless given. */
    public static Session borrowing(Connection connection, @Nullable String zone, Observer observer)
            throws SQLException {
        return new Session(
                        connection,
                        Dialects.of(connection),
                        !connection.getAutoCommit() || CallersTransaction.isOn(connection),
                        null)
                .prepared(zone != null, zone, observer);
    }

    private Session prepared(boolean setZone, @Nullable String zone, Observer observer) throws SQLException {
        Connection connection = link.connection();
        this.zone = zone;
        try {
            if (!callers) {
                boolean autoCommit = connection.getAutoCommit();
                cleanUp.push(() -> connection.setAutoCommit(autoCommit));
                connection.setAutoCommit(true);
            }
            onClose(dialect.connections().prepare(link));
            if (setZone) {
                onClose(dialect.connections().setZone(link, zone, observer::note));
            }
            if (connector != null) {
                presence = dialect.connections().watch(link);
            }
            return this;
        } catch (SQLException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** A second session like this one. */
    Session another() throws SQLException {
        return owning(requireNonNull(connector).connect(), connector, zone, new Observer() {});
    }

    /** Runs when the session closes, outside any transaction of the session's own. */
    private void onClose(Link.Work work) {
        cleanUp.push(work);
    }

    /** Runs work whose every effect is undone afterwards. */
    public <T> T undoing(Link.Exchange<T> work) throws SQLException {
        Connection connection = link.connection();
        connection.setAutoCommit(false);
        Savepoint start = callers ? Savepoints.set(link) : null;
        try {
            return work.run();
        } finally {
            if (start != null) {
                Threads.tryTo("undoing", () -> Savepoints.undo(link, start));
            } else {
                Threads.tryTo("undoing", () -> {
                    dialect.transactions().rollBack(link);
                    leftWork = dialect.transactions().keptWork(link, Signs.NONE);
                    leaveTransaction();
                });
            }
        }
    }

    /** Whether the server said of the last {@link #undoing} that some work stays. Asking forgets it. */
    boolean leftWork() {
        boolean left = leftWork;
        leftWork = false;
        return left;
    }

    /** Runs work whose failure must not spoil the caller's transaction. */
    <T> T sparing(Link.Exchange<T> work) throws SQLException {
        return callers ? undoing(work) : work.run();
    }

    private void leaveTransaction() throws SQLException {
        Connection connection = link.connection();
        if (!callers && !connection.getAutoCommit()) {
            dialect.transactions().rollBack(link);
            link.send(() -> connection.setAutoCommit(true));
        }
    }

    /** Ends what a run has left: its transaction and statements. */
    void tidy() {
        Threads.tryTo("ending the transaction", this::leaveTransaction);
        Threads.tryTo("closing statements", link::closeStatements);
    }

    public Link link() {
        return link;
    }

    public Dialect dialect() {
        return dialect;
    }

    public Scripts scripts() throws SQLException {
        return dialect.scripts(link);
    }

    public Set<Syntax> syntax() {
        try {
            return scripts().syntax();
        } catch (SQLException e) {
            throw problem("read the connection's settings", e);
        }
    }

    public String productName() {
        try {
            return link.connection().getMetaData().getDatabaseProductName();
        } catch (SQLException e) {
            throw problem("read the database's name", e);
        }
    }

    public Catalog catalog() {
        return dialect.catalog(link);
    }

    /**
     * Takes a lock of that name for as long as the session lasts, where the database has such locks.
     *
     * @return false if another connection still held it after the wait
     */
    public boolean lock(String name, Duration wait) throws SQLException {
        Link.Work unlock =
                dialect.transactions().lock(link, HexFormat.fromHexDigitsToLong(Digest.of(name), 0, 16), wait);
        if (unlock != null) {
            onClose(unlock);
        }
        return unlock != null;
    }

    /** Until the session is renewed, its jobs see the catalog only through this. */
    public void narrow(UnaryOperator<Catalog> view) {
        dialect = new Narrowed(dialect, view);
    }

    /**
     * Makes an owned connection as good as new, for another user.
     *
     * @return false if the database cannot do that, or has gone
     */
    public boolean renew() {
        tidy();
        try {
            if (!dialect.connections().reset(link)) {
                return false;
            }
            dialect = Dialects.of(link.connection());
            cleanUp.clear();
            cleanUp.push(link.connection()::close);
            prepared(true, zone, new Observer() {});
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    boolean isCallers() {
        return callers;
    }

    Liveness liveness() {
        return new Liveness(connector, presence, PATIENCE);
    }

    /** A database error outside any row, for the user. */
    public Problem problem(String doing, SQLException error) {
        return Problem.failed(
                "Cannot " + doing + ": " + dialect.transactions().failure(error).describe(), error);
    }

    /** Never throws: by now the outcome is settled, and a broken connection has been reported. */
    @Override
    public void close() {
        if (link.isTorn()) {
            Threads.tryTo("dropping the connection", () -> link.connection().abort(Runnable::run));
        }
        tidy();
        while (!cleanUp.isEmpty()) {
            Threads.tryTo("closing the session", cleanUp.pop());
        }
    }
}
