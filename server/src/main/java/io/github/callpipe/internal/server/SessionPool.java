package io.github.callpipe.internal.server;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Session;
import java.io.IOException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A pool of sessions on one database. A general-purpose pool would not work: a session must be reset or replaced after
 * each use, it must be opened on the thread that may have to close its socket, and a request should fail at once while
 * the database is down.
 */
public final class SessionPool implements AutoCloseable {
    public interface SessionCallback<T> {
        T apply(Session session) throws IOException;
    }

    /** A session that was used this recently is not checked for liveness. */
    private static final long SKIP_LIVENESS_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private record IdleSession(Session session, long since) {}

    private final Callpipe database;
    private final Semaphore free = new Semaphore(ServerLimits.MAX_CONNECTIONS, true);
    private final Deque<IdleSession> idle = new ConcurrentLinkedDeque<>();

    SessionPool(Callpipe database) {
        this.database = database;
    }

    public <T> T withSession(SessionCallback<T> sessionCallback) throws IOException {
        try {
            if (!free.tryAcquire(ServerLimits.MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new HttpProblem(
                        503,
                        "All " + ServerLimits.MAX_CONNECTIONS + " connections stayed busy for "
                                + ServerLimits.MAX_WAIT.toSeconds() + " seconds. Nothing was run.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new HttpProblem(503, "The server is stopping. Nothing was run.");
        }
        try {
            Session session = take();
            try {
                return sessionCallback.apply(session);
            } finally {
                if (session.reset()) {
                    idle.push(new IdleSession(session, System.nanoTime()));
                } else {
                    session.close();
                }
            }
        } finally {
            free.release();
        }
    }

    int busyCount() {
        return ServerLimits.MAX_CONNECTIONS - free.availablePermits();
    }

    int idle() {
        return idle.size();
    }

    int waitingCount() {
        return free.getQueueLength();
    }

    private Session take() {
        for (IdleSession next = idle.poll(); next != null; next = idle.poll()) {
            if (System.nanoTime() - next.since() < SKIP_LIVENESS_CHECK_NANOS
                    || next.session().isAlive()) {
                return next.session();
            }
            next.session().close();
        }
        return database.open();
    }

    /**
     * Checks that the database answers. It does not wait for a pooled connection, because a busy pool says nothing
     * about the database's health.
     */
    void checkHealth() throws IOException {
        if (free.availablePermits() > 0) {
            if (!withSession(Session::isAlive)) {
                database.open().close();
            }
        } else {
            database.open().close();
        }
    }

    @Override
    public void close() {
        idle.forEach(next -> next.session().close());
    }
}
