package io.github.callpipe;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.io.Listener;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The way to a database, from which jobs are prepared and run. It holds no connection of its own, and cannot be changed.
 *
 * <pre>{@code
 * PreparedJob booking = Callpipe.on(dataSource).prepare(Job.of(Step.call("price").result("price"), Step.call("book")));
 * Summary summary = booking.run(Source.of(orders), Sink.of(Booked.class, results::add));
 * }</pre>
 */
public final class Callpipe {
    private interface ConnectionOpener {
        JobConnection open(JobConnection.ConnectionOptions options) throws SQLException;
    }

    private final ConnectionOpener connectionOpener;
    private final @Nullable String zone;
    private final Listener listener;
    private final Clock clock;

    private Callpipe(ConnectionOpener connectionOpener, @Nullable String zone, Listener listener, Clock clock) {
        this.clock = clock;
        this.connectionOpener = connectionOpener;
        this.zone = zone;
        this.listener = listener;
    }

    private static Callpipe withOpener(ConnectionOpener connectionOpener) {
        return new Callpipe(connectionOpener, null, new Listener() {}, Clock.SYSTEM);
    }

    /**
     * Uses a data source. Each run takes one connection, commits on it, and closes it. Several threads may execute runs
     * at once. If Spring has a transaction for this data source on the current thread, or the connection already has a
     * transaction in progress, the run works inside that transaction, as with {@link #on(Connection)}.
     */
    public static Callpipe on(DataSource source) {
        return withOpener(options -> JobConnection.from(source, options));
    }

    /**
     * Uses this connection for all runs, and leaves it open. If auto-commit is off, runs work inside the caller's
     * transaction and never end it: where a run would commit, it only keeps its work, and a failure rolls back to a
     * savepoint.
     */
    public static Callpipe on(Connection connection) {
        return withOpener(options -> JobConnection.ofBorrowedConnection(connection, options));
    }

    /**
     * Uses a database that Callpipe connects to itself. Each run opens a connection, commits on it, and closes it. A
     * password entered at the prompt is remembered.
     */
    public static Callpipe on(Database database) {
        return withOpener(database.connector()::open);
    }

    /**
     * Returns a copy that uses this time zone.
     *
     * @param name a zone such as {@code Europe/Berlin} or {@code +02:00}, or null for the database's own zone
     */
    public Callpipe timeZone(@Nullable String name) {
        return new Callpipe(connectionOpener, name, listener, clock);
    }

    /** Returns a copy that uses this listener for all sessions, and for runs that have no listener of their own. */
    public Callpipe listener(Listener newListener) {
        return new Callpipe(connectionOpener, zone, newListener, clock);
    }

    Callpipe withClock(Clock newClock) {
        return new Callpipe(connectionOpener, zone, listener, newClock);
    }

    /**
     * Starts building a job with a single call step.
     *
     * @param routine {@code name}, {@code schema.name}, or {@code name(integer, text)} to choose an overload
     */
    public Call call(String routine) {
        return new Call(this, routine);
    }

    /** Reads what the job needs from the catalog, once for all its runs. An unknown routine is refused here. */
    public PreparedJob prepare(Job job) {
        JobSpec spec = job.spec();
        CatalogCache catalogCache = new CatalogCache();
        try (Session session = open(catalogCache, listener)) {
            return session.prepare(spec, catalogCache);
        }
    }

    /** Creates a single run, which reads the catalog anew. */
    public Run newRun(Job job) {
        return new Run(this, job.spec(), new CatalogCache(), listener);
    }

    /** Opens a session on one connection, which can serve several runs or be used to inspect the database. */
    public Session open() {
        return open(new CatalogCache(), listener);
    }

    Session open(CatalogCache catalogCache, Listener told) {
        Listener logged = new LoggingListener(told);
        try {
            return new Session(
                    this,
                    connectionOpener.open(new JobConnection.ConnectionOptions(zone, logged::note, catalogCache, clock)),
                    logged);
        } catch (SQLException e) {
            throw JobErrors.failed(
                    "Cannot connect: " + Secrets.hide(Failure.of(e).describe()), e);
        }
    }

    Listener listener() {
        return listener;
    }
}
