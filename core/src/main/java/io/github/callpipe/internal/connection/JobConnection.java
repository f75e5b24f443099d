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

/** A connection made ready for jobs. Closing this leaves the connection as it was found. */
public final class JobConnection implements AutoCloseable {
    /** How long a connection may be silent while the server shows no sign of working for it. */
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("callpipe.patience", 20));

    private static final int VALID_SECONDS = 2;

    /**
     * @param zone null for the database's
     * @param answers what earlier connections of the same job have learned
     */
    public record Options(@Nullable String zone, Notes notes, Answers answers, Clock clock) {}

    private final Link link;
    private final Dialect dialect;
    private final boolean callers;
    private final Transaction transaction;
    private final Options options;
    private final Deque<Link.Work> cleanUp = new ArrayDeque<>();
    private final Deque<Link.Work> unlocks = new ArrayDeque<>();

    /** Opens a connection at once, to ask after this one. Null where that might wait for a pool. */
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

    /** Takes over a connection that Callpipe has opened itself. */
    static JobConnection owning(Connection connection, Link.Exchange<Connection> second, Options options)
            throws SQLException {
        JobConnection made = closing(connection, () -> false, options);
        made.second = second;
        made.replacement = second;
        made.another = () -> owning(second.run(), second, made.quiet());
        return made.readied(true, options.notes());
    }

    /** Takes one from the data source. A transaction that it comes with stays the caller's to end. */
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

    /** Borrows a connection. If it is in a transaction, that is never ended. Its zone stays, unless one is given. */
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

    /** A further connection like this one. */
    public JobConnection sibling() throws SQLException {
        JobConnection made = requireNonNull(another).run();
        made.patterns = patterns;
        return made;
    }

    /** Gives up the connection, and makes a new one ready in its place. Its locks are not taken again. */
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

    /** A driver that has reconnected by itself may have left its first session open, with all its locks. */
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

    /** Ends what a run has left: its transaction and statements. */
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

    /** Until the connection is reset, its jobs see only these routines. */
    public void exposeOnly(List<String> wanted) {
        patterns = List.copyOf(wanted);
        exposed = null;
    }

    /**
     * Takes a lock of that name until {@link #unlock}, where the database has such locks.
     *
     * @return false if another connection still held it after the wait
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
     * Makes a connection that Callpipe has opened as good as new, for another user.
     *
     * @return false if it is not such a one, if the database cannot do that, or if it has gone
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

    /** Whether a commit since the last time of asking had to drop temporary tables. */
    public boolean droppedTables() {
        Pooler pooler = link.pooler();
        return pooler != null && pooler.droppedTables();
    }

    public Watchdog watchdog(StopRequest stop, OnStop onStop) {
        return new Watchdog(link, new FreezeDetector(second, presence, PATIENCE), stop, onStop);
    }

    /** Does work that is no part of a run. {@code doing} follows "Cannot" if it fails. */
    public <T extends @Nullable Object> T ask(String doing, Link.Exchange<T> work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw problem(doing, e);
        }
    }

    /** A database error outside any row, for the user. */
    public CallpipeException problem(Object doing, SQLException error) {
        return Problem.failed(
                Text.of(
                        "Cannot ",
                        doing,
                        ": ",
                        dialect.transactions().failure(error).explain()),
                error);
    }

    /** Never throws: by now the outcome is settled, and a broken connection has been reported. */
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
