package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.message.Words;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Cancels a call that has run out of time or was told to stop, and drops a connection that no longer answers. */
public final class Watchdog implements AutoCloseable {
    private static final long POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /**
     * A cancel is repeated at this interval, because some servers occasionally lose a cancel, and a routine may swallow
     * one.
     */
    private static final long CANCEL_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** The watchdog waits this long for a cancelled statement to end. */
    private static final long CANCEL_GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);

    /**
     * An abort waits this long for a commit in progress, because dropping the connection would leave the commit's
     * outcome unknown.
     */
    private static final long COMMIT_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final TrackedConnection link;
    private volatile FreezeDetector freezeDetector;
    private final StopRequest stop;
    private final OnStop onStop;
    private volatile @Nullable Thread thread;

    /** The thread is made after a delay, because a run that ends within one poll interval does not need it. */
    private final Future<?> delayedStart;

    private boolean armed;
    private long callStart;
    private long timeoutNanos;
    private boolean timedOut;
    private boolean cancelling;
    private long firstCancel;
    private long lastCancel;
    private @Nullable Thread canceller;
    private volatile boolean closed;
    private volatile @Nullable String dropReason;

    Watchdog(TrackedConnection link, FreezeDetector freezeDetector, StopRequest stop, OnStop onStop) {
        this.link = link;
        this.freezeDetector = freezeDetector;
        this.stop = stop;
        this.onStop = onStop;
        this.delayedStart = BackgroundThreads.runLater(this::startThread, POLL_INTERVAL_NANOS);
    }

    private void startThread() {
        Thread fresh = BackgroundThreads.newDaemonThread("callpipe-watchdog", this::watch);
        thread = fresh;
        fresh.start();
    }

    private void joinThread(long nanos) {
        Optional.ofNullable(thread).ifPresent(running -> BackgroundThreads.join(running, nanos));
    }

    /** Waits until the watchdog's thread has finished with a connection that it dropped. */
    void awaitDropFinished() {
        if (dropReason != null) {
            delayedStart.cancel(false);
            joinThread(CANCEL_GRACE_NANOS);
        }
    }

    /** Resumes watching after the connection has been replaced. */
    void watchNewConnection(FreezeDetector fresh) {
        freezeDetector = fresh;
        if (dropReason != null) {
            dropReason = null;
            startThread();
        }
    }

    /** Starts timing a call. Statements may be cancelled from now until {@link #disarm}. */
    public synchronized void arm(@Nullable Duration limit) {
        armed = true;
        callStart = System.nanoTime();
        timeoutNanos = limit == null ? Long.MAX_VALUE : limit.toNanos();
        timedOut = false;
        cancelling = false;
    }

    /** @return whether the call timed out */
    public boolean disarm() {
        Thread underWay;
        boolean ranOut;
        synchronized (this) {
            armed = false;
            underWay = canceller;
            canceller = null;
            ranOut = timedOut;
        }
        // A cancel that is still in flight would hit the next statement.
        if (underWay != null && dropReason == null) {
            BackgroundThreads.join(underWay, CANCEL_GRACE_NANOS);
        }
        return ranOut;
    }

    /** Returns the reason why the connection was dropped, or null if it was not. */
    public @Nullable String dropReason() {
        return dropReason;
    }

    private void watch() {
        try {
            pollUntilClosed();
        } catch (SQLException | RuntimeException | Error e) {
            // Without the watchdog, calls could no longer be stopped or timed out.
            drop("it was dropped, because its watch failed: " + Words.describeUnexpected(e));
        }
    }

    private void pollUntilClosed() throws SQLException {
        long patientSince = System.nanoTime();
        while (!closed && dropReason == null) {
            link.runWhileWaitingTask();
            long now = System.nanoTime();
            boolean abort = stop.isForced() || (stop.isRequested() && onStop == OnStop.ABORT);
            patientSince = abort ? patientSince : now;
            String reason = checkCall(now, abort);
            if (reason == null && abort && now - patientSince > COMMIT_GRACE_NANOS && link.activityCounter() % 2 == 1) {
                reason = "it was dropped to stop at once";
            }
            if (reason == null) {
                reason = freezeDetector.check(link.activityCounter(), now);
            }
            if (reason != null && !closed) {
                drop(reason);
            } else {
                LockSupport.parkNanos(POLL_INTERVAL_NANOS);
            }
        }
    }

    private synchronized @Nullable String checkCall(long now, boolean abort) {
        if (!armed) {
            return null;
        }
        timedOut |= now - callStart > timeoutNanos;
        if (!timedOut && !stop.isRequested()) {
            return null;
        }
        if (!cancelling || (now - lastCancel > CANCEL_RETRY_NANOS && (canceller == null || !canceller.isAlive()))) {
            firstCancel = cancelling ? firstCancel : now;
            cancelling = true;
            lastCancel = now;
            canceller = BackgroundThreads.start("callpipe-cancel", link::cancel);
        }
        if (abort) {
            return "it was dropped to stop at once";
        }
        return now - firstCancel > CANCEL_GRACE_NANOS
                ? "it was dropped, because the server did not answer a cancel"
                : null;
    }

    public void drop(String reason) {
        dropReason = reason;
        // Not every server notices a dropped connection while it is busy, so a cancel is sent first.
        BackgroundThreads.join(BackgroundThreads.start("callpipe-cancel", link::cancel), CANCEL_RETRY_NANOS);
        Connection connection = link.connection();
        BackgroundThreads.start("callpipe-abort", () -> connection.abort(Runnable::run));
        freezeDetector.terminateConnection();
    }

    @Override
    public void close() {
        closed = true;
        delayedStart.cancel(false);
        LockSupport.unpark(thread);
        if (dropReason != null) {
            joinThread(COMMIT_GRACE_NANOS);
        }
    }
}
