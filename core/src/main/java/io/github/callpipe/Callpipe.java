package io.github.callpipe;

import io.github.callpipe.internal.shared.Clock;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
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
    private interface Opener {
        JobConnection open(JobConnection.Options options) throws SQLException;
    }

    private final Opener opener;
    private final @Nullable String zone;
    private final Listener listener;
private final Clock clock;

    private Callpipe(Opener opener, @Nullable String zone, Listener listener, Clock clock) {
this.clock = clock;
        this.opener = opener;
        this.zone = zone;
        this.listener = listener;
    }

    private static Callpipe opening(Opener opener) {
        return new Callpipe(opener, null, new Listener() {}, Clock.SYSTEM);
    }

    /**
     * Uses a data source. Each run takes one connection, commits on it, and closes it. Several threads may execute runs
     * at once. If Spring has a transaction for this data source on the current thread, or the connection already has a
     * transaction in progress, the run works inside that transaction, as with {@link #on(Connection)}.
     */
    public static Callpipe on(DataSource source) {
        return opening(options -> JobConnection.from(source, options));
    }

    /**
     * Uses this connection for all runs, and leaves it open. If auto-commit is off, runs work inside the caller's
     * transaction and never end it: where a run would commit, it only keeps its work, and a failure rolls back to a
     * savepoint.
     */
    public static Callpipe on(Connection connection) {
        return opening(options -> JobConnection.borrowing(connection, options));
    }

    /**
     * Uses a database that Callpipe connects to itself. Each run opens a connection, commits on it, and closes it. A
     * password entered at the prompt is remembered.
     */
    public static Callpipe on(Database database) {
        return opening(database.connector()::open);
    }

    /**
     * Returns a copy that uses this time zone.
     *
     * @param name a zone such as {@code Europe/Berlin} or {@code +02:00}, or null for the database's own zone
     */
    public Callpipe timeZone(@Nullable String name) {
        return new Callpipe(opener, name, listener, clock);
    }

    /** Returns a copy that uses this listener for all sessions, and for runs that have no listener of their own. */
    public Callpipe listener(Listener newListener) {
        return new Callpipe(opener, zone, newListener, clock);
}

Callpipe withClock(Clock newClock) {
return new Callpipe(opener, zone, listener, newClock);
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
        Answers answers = new Answers();
        try (Session session = open(answers, listener)) {
            return session.prepare(spec, answers);
        }
    }

    /** Creates a single run, which reads the catalog anew. */
    public Run newRun(Job job) {
        return new Run(this, job.spec(), new Answers(), listener);
    }

    /** Opens a session on one connection, which can serve several runs or be used to inspect the database. */
    public Session open() {
        return open(new Answers(), listener);
    }

    Session open(Answers answers, Listener told) {
        Listener logged = new LoggingListener(told);
        try {
            return new Session(this, opener.open(new JobConnection.Options(zone, logged::note, answers, clock)), logged);
        } catch (SQLException e) {
            throw Problem.failed("Cannot connect: " + Secrets.hide(Failure.of(e).describe()), e);
        }
    }

    Listener listener() {
        return listener;
    }
}
