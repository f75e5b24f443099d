package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Link;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/** Work that may block for ever, and whose failure changes nothing: cancelling, dropping, asking after a connection. */
final class Threads {
    private static final System.Logger LOG = System.getLogger(Threads.class.getName());

    private Threads() {}

    static Thread start(String name, Link.Work work) {
        Thread thread = new Thread(() -> tryTo(name, work), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void tryTo(String what, Link.Work work) {
        try {
            work.run();
        } catch (SQLException | RuntimeException e) {
            LOG.log(System.Logger.Level.DEBUG, what + " failed", e);
        }
    }

    static void join(Thread thread, long nanos) {
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
