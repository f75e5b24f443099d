package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.shared.Clock;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Dialects;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Pooler;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.plan.ExposedCatalog;
import io.github.callpipe.internal.plan.RememberedCatalog;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A connection that has been set up for running jobs. Closing it restores the underlying connection to its original
 * state.
 */
public final class JobConnection implements AutoCloseable {
    /**
     * A connection counts as frozen when it has been silent for this long and the server shows no sign of working for
     * it.
     */
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("callpipe.patience", 20));

    private static final int VALID_SECONDS = 2;

    /**
     * @param zone the session's time zone, or null to use the database's
     * @param answers the cache that is shared with earlier connections of the same job
     */
    public record Options(@Nullable String zone, Notes notes, Answers answers, Clock clock) {}

    private final Link link;
    private final Dialect dialect;
    private final boolean callers;
    private final Transaction transaction;
    private final Options options;
    private final Deque<Link.Work> cleanUp = new ArrayDeque<>();
    private final Deque<Link.Work> unlocks = new ArrayDeque<>();

    /**
     * Opens a second connection without delay, to check on this connection. It is null if opening might have to wait
     * for a pool.
     */
    private Link.@Nullable Exchange<Connection> second;

    private Link.@Nullable Exchange<JobConnection> another;
    private Link.@Nullable Exchange<Connection> replacement;
    private boolean readOnly;
    private Connections.Presence presence = other -> true;
    private @Nullable List<String> patterns;
    private @Nullable CatalogReader exposed;

    private JobConnection(Connection connection, boolean callers, Options options) throws SQLException {
        this.dialect = Dialects.of(connection);
        this.link = new Link(connection, dialect.transactions(), options.clock());
this.callers = callers;
        this.transaction = new Transaction(link, dialect.transactions(), callers);
        this.options = options;
    }

    static JobConnection owning(Connection connection, Link.Exchange<Connection> second, Options options)
            throws SQLException {
        JobConnection made = closing(connection, () -> false, options);
        made.second = second;
        made.replacement = second;
        made.another = () -> owning(second.run(), second, made.quiet());
        return made.readied(true, options.notes());
    }

    /**
     * Takes a connection from the data source. If the connection is already in a transaction, only the caller may end
     * that transaction.
     */
    public static JobConnection from(DataSource source, Options options) throws SQLException {
        Connection ofSpring = CallersTransaction.springsConnection(source);
        if (ofSpring != null) {
            return borrowing(ofSpring, options);
        }
        Connection connection = source.getConnection();
        JobConnection made = closing(connection, () -> CallersTransaction.isOn(connection), options);
        made.another = made.callers ? null : () -> from(source, made.quiet());
        made.replacement = made.callers ? null : source::getConnection;
        return made.readied(true, options.notes());
    }

    /**
     * Borrows the caller's connection. A transaction that is in progress on it is never ended, and its time zone
     * changes only if the options name a zone.
     */
    public static JobConnection borrowing(Connection connection, Options options) throws SQLException {
        return new JobConnection(
                        connection, !connection.getAutoCommit() || CallersTransaction.isOn(connection), options)
                .readied(options.zone() != null, options.notes());
    }

    private static JobConnection closing(Connection connection, Link.Exchange<Boolean> isCallers, Options options)
            throws SQLException {
        try {
            JobConnection made = new JobConnection(connection, isCallers.run(), options);
            made.cleanUp.push(connection::close);
            return made;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private Options quiet() {
        return new Options(options.zone(), Notes.NONE, options.answers(), options.clock());
    }

    private JobConnection readied(boolean setZone, Notes notes) throws SQLException {
        try {
            link.holdToSession(dialect.connections().sessions());
            link.mayOpen(replacement);
            cleanUp.push(transaction.takeOver());
            return link.remembering(second == null ? options.answers().at("connecting") : new Answers(), () -> {
                cleanUp.push(dialect.connections().prepare(link));
                if (setZone) {
                    cleanUp.push(dialect.connections().setZone(link, options.zone(), notes));
                }
                if (second != null) {
                    presence = dialect.connections().watch(link);
                    Pooler pooler = link.pooler();
                    if (pooler != null) {
                        pooler.mayOpen(second);
                    }
                }
                return this;
            });
        } catch (SQLException | RuntimeException e) {
            close();
            throw e;
        }
    }

    public boolean hasSiblings() {
        return another != null;
    }

    /** Opens another connection to the same database, set up like this connection. */
    public JobConnection sibling() throws SQLException {
        JobConnection made = requireNonNull(another).run();
        made.patterns = patterns;
        return made;
    }

    /** Drops the connection and sets up a replacement. The old connection's locks are not acquired again. */
    public void reconnect(@Nullable Watchdog watchdog) throws SQLException {
        Connection lost = link.connection();
        Optional.ofNullable(watchdog).ifPresent(Watchdog::awaitDropped);
        link.tear();
        Threads.tryTo("dropping the connection", () -> lost.abort(Runnable::run));
        Threads.tryTo("closing the connection", lost::close);
        Threads.tryTo("closing the first socket", this::cutFirstSocket);
        cleanUp.clear();
        unlocks.clear();
        link.replace(requireNonNull(replacement).run());
        cleanUp.push(link.connection()::close);
        transaction.wasLost();
        readied(true, Notes.NONE);
        if (readOnly) {
            makeReadOnly();
        }
        if (watchdog != null) {
            watchdog.watchAgain(new FreezeDetector(second, presence, PATIENCE));
        }
    }

    /** A driver that has reconnected by itself may have left its original session open, with all its locks. */
    private void cutFirstSocket() throws SQLException {
        try {
            presence.cut();
        } catch (IOException e) {
            throw new SQLException(e);
        }
    }

    public void makeReadOnly() throws SQLException {
        readOnly = true;
        dialect.connections().readOnly(link);
    }

    /** Rolls back the transaction that a run has left open, closes the run's statements and removes its guards. */
    public void tidy() {
        Threads.tryTo("ending the transaction", transaction::leave);
        Threads.tryTo("closing statements", link::closeStatements);
        Threads.tryTo("ending the guards", () -> dialect.connections().guard(link, List.of()));
    }

    public Link link() {
        return link;
    }

    public Dialect dialect() {
        return dialect;
    }

    public Transaction transaction() {
        return transaction;
    }

    public boolean isCallers() {
        return callers;
    }

    public Scripts scripts() throws SQLException {
        return dialect.scripts(link);
    }

    public CatalogReader catalog() {
        CatalogReader whole = new RememberedCatalog(dialect.catalog(link), link);
        if (patterns != null && exposed == null) {
            exposed = new ExposedCatalog(whole, patterns);
        }
        return requireNonNullElse(exposed, whole);
    }

    /** Restricts the connection's jobs to the routines that match these patterns, until the connection is reset. */
    public void exposeOnly(List<String> wanted) {
        patterns = List.copyOf(wanted);
        exposed = null;
    }

    /**
     * Acquires the named lock and holds it until {@link #unlock}, if the database supports such locks.
     *
     * @return false if another connection still held the lock after the wait
     */
    public boolean lock(String name, Duration wait) throws SQLException {
        Link.Work unlock =
                dialect.transactions().lock(link, HexFormat.fromHexDigitsToLong(Digest.of(name), 0, 16), wait);
        if (unlock != null) {
            unlocks.push(unlock);
        }
        return unlock != null;
    }

    public void unlock() {
        while (!unlocks.isEmpty()) {
            Threads.tryTo("releasing a lock", unlocks.pop());
        }
    }

    /**
     * Resets a connection that Callpipe opened to its initial state, so that another user can reuse it.
     *
     * @return false if Callpipe did not open the connection, if the database cannot reset it, or if it is broken
     */
    public boolean reset() {
        tidy();
        try {
            patterns = null;
            exposed = null;
            readOnly = false;
            if (second != null && dialect.connections().wipe(link)) {
                return true;
            } else if (second == null || !dialect.connections().reset(link)) {
                return false;
            }
            cleanUp.clear();
            cleanUp.push(link.connection()::close);
            readied(true, Notes.NONE);
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    public boolean answers() {
        try {
            return link.answers(VALID_SECONDS);
        } catch (SQLException e) {
            return false;
        }
    }

    /** Returns whether any commit had to drop temporary tables since this method was last called. */
    public boolean droppedTables() {
        Pooler pooler = link.pooler();
        return pooler != null && pooler.droppedTables();
    }

    public Watchdog watchdog(StopRequest stop, OnStop onStop) {
        return new Watchdog(link, new FreezeDetector(second, presence, PATIENCE), stop, onStop);
    }

    /**
     * Runs database work outside any run, and turns its failure into an error for the user.
     *
     * @param doing a verb phrase that follows "Cannot" in the error message
     */
    public <T extends @Nullable Object> T ask(String doing, Link.Exchange<T> work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw problem(doing, e);
        }
    }

    /** Builds the user's error for a database failure that belongs to no row. */
    public CallpipeException problem(Object doing, SQLException error) {
        return Problem.failed(
                Text.of(
                        "Cannot ",
                        doing,
                        ": ",
                        dialect.transactions().failure(error).explain()),
                error);
    }

    /** This method never throws: by now the outcome is settled, and a broken connection has already been reported. */
    @Override
    public void close() {
        if (link.isTorn()) {
            Threads.tryTo("dropping the connection", () -> link.connection().abort(Runnable::run));
            Threads.tryTo("closing the first socket", this::cutFirstSocket);
        }
        tidy();
        while (!cleanUp.isEmpty()) {
            Threads.tryTo("closing the connection", cleanUp.pop());
        }
    }
}
