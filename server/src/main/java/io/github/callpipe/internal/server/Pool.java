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
public final class Pool implements AutoCloseable {
    public interface Use<T> {
        T of(Session session) throws IOException;
    }

    /** A session that was used this recently is not checked for liveness. */
    private static final long FRESH = TimeUnit.MILLISECONDS.toNanos(50);

    private record Idle(Session session, long since) {}

    private final Callpipe database;
    private final Semaphore free = new Semaphore(Limits.CONNECTIONS, true);
    private final Deque<Idle> idle = new ConcurrentLinkedDeque<>();

    Pool(Callpipe database) {
        this.database = database;
    }

    public <T> T use(Use<T> use) throws IOException {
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
            } finally {
                if (session.reset()) {
                    idle.push(new Idle(session, System.nanoTime()));
                } else {
                    session.close();
                }
            }
        } finally {
            free.release();
        }
    }

    int busy() {
        return Limits.CONNECTIONS - free.availablePermits();
    }

    int idle() {
        return idle.size();
    }

    int waiting() {
        return free.getQueueLength();
    }

    private Session take() {
        for (Idle next = idle.poll(); next != null; next = idle.poll()) {
            if (System.nanoTime() - next.since() < FRESH || next.session().isAlive()) {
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
            if (!use(Session::isAlive)) {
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
