package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs work beside the run's own thread. All the threads are daemons, because some of the work may block forever. */
public final class BackgroundThreads {
    private static final System.Logger LOG = System.getLogger(BackgroundThreads.class.getName());

    private static final ExecutorService POOL =
            Executors.newCachedThreadPool(task -> newDaemonThread("callpipe-worker", task));

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, task -> newDaemonThread("callpipe-timer", task));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(1, TimeUnit.MINUTES);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private BackgroundThreads() {}

    /** Runs a short task after the delay, unless the returned future is cancelled first. */
    static Future<?> runLater(Runnable task, long nanos) {
        return TIMER.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    static Thread newDaemonThread(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    /**
     * Starts a thread for work whose failure can be ignored, such as cancelling a statement, or dropping or probing a
     * connection.
     */
    public static Thread start(String name, TrackedConnection.SqlRunnable sqlRunnable) {
        Thread thread = newDaemonThread(name, () -> runQuietly(name, sqlRunnable));
        thread.start();
        return thread;
    }

    public static <T extends @Nullable Object> CompletableFuture<T> supplyAsync(Callable<T> work) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return work.call();
                    } catch (Exception e) {
                        throw new CompletionException(e);
                    }
                },
                POOL);
    }

    static void runQuietly(String what, TrackedConnection.SqlRunnable sqlRunnable) {
        try {
            sqlRunnable.run();
        } catch (SQLException | RuntimeException e) {
            LOG.log(System.Logger.Level.DEBUG, what + " failed", e);
        }
    }

    public static void join(Thread thread, long nanos) {
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
