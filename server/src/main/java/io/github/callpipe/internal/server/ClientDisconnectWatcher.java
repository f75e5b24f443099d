package io.github.callpipe.internal.server;

import io.github.callpipe.Run;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.util.BufferUtil;
import org.jspecify.annotations.Nullable;

/**
 * Cancels a run whose client has disconnected. The server notices a disconnect only when it reads, so this class polls
 * the socket.
 */
final class ClientDisconnectWatcher implements AutoCloseable {
    private static final long POLL_MILLIS = 100;

    private final Context context;
    private final EndPoint socket;
    private final long idleTimeout;
    private @Nullable Run run;
    private boolean clientDisconnected;
    private final Future<?> polling;
    private boolean watching = true;
    private boolean consumedExtraBytes;

    /** Starts polling. The request's body must already have been read. */
    ClientDisconnectWatcher(Context context, ScheduledExecutorService timer) {
        this.context = context;
        this.socket = ServletContextRequest.getServletContextRequest(context.req())
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint();
        this.idleTimeout = socket.getIdleTimeout();
        socket.setIdleTimeout(0);
        this.polling = timer.scheduleWithFixedDelay(this::poll, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Cancels the run when the client disconnects, or at once if it already has. */
    synchronized Run watch(Run next) {
        run = next;
        if (clientDisconnected) {
            next.cancel();
        }
        return next;
    }

    private synchronized void poll() {
        int read;
        try {
            read = watching ? socket.fill(BufferUtil.allocate(1024)) : 0;
        } catch (IOException e) {
            read = -1;
        }
        consumedExtraBytes |= read > 0;
        if (read < 0) {
            watching = false;
            clientDisconnected = true;
            Optional.ofNullable(run).ifPresent(Run::cancel);
        }
    }

    @Override
    public synchronized void close() {
        watching = false;
        polling.cancel(false);
        socket.setIdleTimeout(idleTimeout);
        if (consumedExtraBytes) {
            // The poll consumed the start of a pipelined request, which the client will resend on a new connection.
            context.header("Connection", "close");
        }
    }
}
