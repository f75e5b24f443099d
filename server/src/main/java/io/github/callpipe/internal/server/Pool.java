package io.github.callpipe.internal.server;

import io.github.callpipe.internal.config.Planner;
import io.github.callpipe.internal.run.Session;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Sessions on one database. A general pool would not do: a session must be reset or replaced after each use, and be
 * opened on the thread that may have to cut its socket; and while the database is down, a request should fail at once.
 */
final class Pool implements AutoCloseable {
    interface Use<T> {
        T of(Session session) throws SQLException, IOException;
    }

    private static final int VALID_SECONDS = 2;

    private final Planner.Target target;
    private final Semaphore free = new Semaphore(Limits.CONNECTIONS, true);
    private final Deque<Session> idle = new ConcurrentLinkedDeque<>();

    Pool(Planner.Target target) {
        this.target = target;
    }

    <T> T use(Use<T> use) throws IOException {
        try {
            if (!free.tryAcquire(Limits.WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new HttpProblem(
                        503,
                        "All " + Limits.CONNECTIONS + " connections stayed busy for " + Limits.WAIT.toSeconds()
                                + " seconds. Nothing was run.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new HttpProblem(503, "The server is stopping. Nothing was run.");
        }
        try {
            Session session = take();
            try {
                return use.of(session);
            } catch (SQLException e) {
                throw session.problem("ask the database", e);
            } finally {
                if (session.renew()) {
                    idle.push(session);
                } else {
                    session.close();
                }
            }
        } finally {
            free.release();
        }
    }

    private Session take() {
        for (Session session = idle.poll(); session != null; session = idle.poll()) {
            if (answers(session)) {
                return session;
            }
            session.close();
        }
        return target.connector().open(target.zone());
    }

    private static boolean answers(Session session) {
        try {
            return session.link().connection().isValid(VALID_SECONDS);
        } catch (SQLException e) {
            return false;
        }
    }

    /** Busy connections say nothing about the database, so this does not wait for one. */
    void checkHealth() throws IOException {
        if (free.availablePermits() > 0) {
            use(session -> true);
        } else {
            target.connector().open(target.zone()).close();
        }
    }

    @Override
    public void close() {
        idle.forEach(Session::close);
    }
}
