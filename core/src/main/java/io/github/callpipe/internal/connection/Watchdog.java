package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.shared.Words;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Cancels a call that has run out of time or was told to stop, and drops a connection that no longer answers. */
public final class Watchdog implements AutoCloseable {
    private static final long TICK = TimeUnit.MILLISECONDS.toNanos(20);

    /**
     * A cancel is repeated at this interval, because some servers occasionally lose a cancel, and a routine may swallow
     * one.
     */
    private static final long CANCEL_AGAIN = TimeUnit.MILLISECONDS.toNanos(200);

    /** The watchdog waits this long for a cancelled statement to end. */
    private static final long GRACE = TimeUnit.SECONDS.toNanos(5);

    /**
     * An abort waits this long for a commit in progress, because dropping the connection would leave the commit's
     * outcome unknown.
     */
    private static final long COMMIT_GRACE = TimeUnit.SECONDS.toNanos(1);

    private final Link link;
    private volatile FreezeDetector freezes;
    private final StopRequest stop;
    private final OnStop onStop;
    private Thread thread = new Thread(this::watch, "callpipe-watchdog");

    /** The thread starts after a delay, because a run that ends within one poll interval does not need it. */
    private final Future<?> starting;

    private boolean calling;
    private long callStart;
    private long allowed;
    private boolean timedOut;
    private boolean cancelling;
    private long firstCancel;
    private long lastCancel;
    private @Nullable Thread canceller;
    private volatile boolean closed;
    private volatile @Nullable String dropped;

    Watchdog(Link link, FreezeDetector freezes, StopRequest stop, OnStop onStop) {
        this.link = link;
        this.freezes = freezes;
        this.stop = stop;
        this.onStop = onStop;
        thread.setDaemon(true);
        this.starting = Threads.startLater(thread, TICK);
    }

    /** Waits until the watchdog's thread has finished with a connection that it dropped. */
    void awaitDropped() {
        if (dropped != null) {
            starting.cancel(false);
            Threads.join(thread, GRACE);
        }
    }

    /** Resumes watching after the connection has been replaced. */
    void watchAgain(FreezeDetector fresh) {
        freezes = fresh;
        if (dropped != null) {
            dropped = null;
            thread = Threads.start("callpipe-watchdog", this::watch);
        }
    }

    /** Starts timing a call. Statements may be cancelled from now until {@link #disarm}. */
    public synchronized void arm(@Nullable Duration limit) {
        calling = true;
        callStart = System.nanoTime();
        allowed = limit == null ? Long.MAX_VALUE : limit.toNanos();
        timedOut = false;
        cancelling = false;
    }

    /** @return whether the call timed out */
    public boolean disarm() {
        Thread underWay;
        boolean ranOut;
        synchronized (this) {
            calling = false;
            underWay = canceller;
            canceller = null;
            ranOut = timedOut;
        }
        // A cancel that is still in flight would hit the next statement.
        if (underWay != null && dropped == null) {
            Threads.join(underWay, GRACE);
        }
        return ranOut;
    }

    /** Returns the reason why the connection was dropped, or null if it was not. */
    public @Nullable String dropped() {
        return dropped;
    }

    private void watch() {
        try {
            patrol();
        } catch (SQLException | RuntimeException | Error e) {
            // Without the watchdog, calls could no longer be stopped or timed out.
            drop("it was dropped, because its watch failed: " + Words.trouble(e));
        }
    }

    private void patrol() throws SQLException {
        long patientSince = System.nanoTime();
        while (!closed && dropped == null) {
            link.tend();
            long now = System.nanoTime();
            boolean abort = stop.isInsisted() || (stop.isRequested() && onStop == OnStop.ABORT);
            patientSince = abort ? patientSince : now;
            String reason = checkCall(now, abort);
            if (reason == null && abort && now - patientSince > COMMIT_GRACE && link.pulse() % 2 == 1) {
                reason = "it was dropped to stop at once";
            }
            if (reason == null) {
                reason = freezes.check(link.pulse(), now);
            }
            if (reason != null && !closed) {
                drop(reason);
            } else {
                LockSupport.parkNanos(TICK);
            }
        }
    }

    private synchronized @Nullable String checkCall(long now, boolean abort) {
        if (!calling) {
            return null;
        }
        timedOut |= now - callStart > allowed;
        if (!timedOut && !stop.isRequested()) {
            return null;
        }
        if (!cancelling || (now - lastCancel > CANCEL_AGAIN && (canceller == null || !canceller.isAlive()))) {
            firstCancel = cancelling ? firstCancel : now;
            cancelling = true;
            lastCancel = now;
            canceller = Threads.start("callpipe-cancel", link::cancel);
        }
        if (abort) {
            return "it was dropped to stop at once";
        }
        return now - firstCancel > GRACE ? "it was dropped, because the server did not answer a cancel" : null;
    }

    public void drop(String reason) {
        dropped = reason;
        // Not every server notices a dropped connection while it is busy, so a cancel is sent first.
        Threads.join(Threads.start("callpipe-cancel", link::cancel), CANCEL_AGAIN);
        Connection connection = link.connection();
        Threads.start("callpipe-abort", () -> connection.abort(Runnable::run));
        freezes.end();
    }

    @Override
    public void close() {
        closed = true;
        starting.cancel(false);
        LockSupport.unpark(thread);
        if (dropped != null) {
            Threads.join(thread, COMMIT_GRACE);
        }
    }
}
