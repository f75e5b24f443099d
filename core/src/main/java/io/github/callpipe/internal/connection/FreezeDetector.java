package io.github.callpipe.internal.connection;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Causes;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Distinguishes a long call from a frozen connection. Both are silent, so during a silence a second connection asks the
 * server whether it is still working for the first connection.
 */
final class FreezeDetector {
    private static final int QUESTIONS = 4;

    private final Link.@Nullable Exchange<Connection> connector;
    private final Connections.Presence presence;
    private final long patience;

    private long pulse;
    private long askedAt;
    private @Nullable Thread asking;
    private final AtomicLong aliveAt = new AtomicLong(System.nanoTime());

    /** @param connector opens the second connection; if it is null, the watched connection never counts as frozen */
    FreezeDetector(Link.@Nullable Exchange<Connection> connector, Connections.Presence presence, Duration patience) {
        this.connector = connector;
        this.presence = presence;
        this.patience = patience.toNanos();
    }

    /** Returns the reason why the connection counts as frozen, or null if it does not. */
    @Nullable
    String check(long newPulse, long now) {
        // Time during which this process was paused, as in a system suspend, says nothing about the server.
        boolean wokeUp = now - askedAt > patience;
        if (connector == null || newPulse % 2 == 0 || newPulse != pulse || wokeUp) {
            pulse = newPulse;
            askedAt = now;
            aliveAt.set(now);
            return null;
        }
        if (now - askedAt > patience / QUESTIONS) {
            askedAt = now;
            if (asking == null || !asking.isAlive()) {
                asking = Threads.start("callpipe-liveness", this::ask);
            }
        }
        return now - aliveAt.get() > patience
                ? "it was dropped as frozen, after " + TimeUnit.NANOSECONDS.toSeconds(patience)
                        + " seconds with no answer and no sign that the server was working"
                : null;
    }

    private void ask() throws SQLException {
        try (Connection other = requireNonNull(connector).run()) {
            if (presence.isWorking(new Link(other))) {
                aliveAt.set(System.nanoTime());
            }
        } catch (SQLException e) {
            if (Causes.has(e, IOException.class)) {
                throw e;
            }
            // A refusal, such as "too many connections", shows only that the server is alive, so it is no evidence of a
            // freeze.
            aliveAt.set(System.nanoTime());
        }
    }

    /** Closes the socket of a dropped connection, and terminates its session on the server. */
    void end() {
        Threads.tryTo("closing the socket", () -> {
            try {
                presence.cut();
            } catch (IOException e) {
                throw new SQLException(e);
            }
        });
        if (connector != null) {
            Threads.tryTo("ending the dropped connection", () -> {
                try (Connection other = connector.run()) {
                    presence.end(new Link(other));
                }
            });
        }
    }
}
