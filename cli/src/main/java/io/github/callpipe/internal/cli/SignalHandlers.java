package io.github.callpipe.internal.cli;

import java.io.File;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Turns Ctrl-C and SIGTERM into requests to stop. */
final class SignalHandlers {
    /** After a second signal, the run has this long to report what it committed before the JVM is halted. */
    private static final long HALT_DELAY_SECONDS = 3;

    private record StopCallbacks(Runnable first, Runnable further) {}

    private final Terminal terminal;
    private final AtomicInteger received = new AtomicInteger();
    private volatile @Nullable StopCallbacks stopCallbacks;

    SignalHandlers(Terminal terminal) {
        this.terminal = terminal;
    }

    /**
     * Installs the handlers with {@code sun.misc.Signal}, because a shutdown hook would not see a second signal. That
     * class is reached by reflection, since naming it causes a compiler warning.
     */
    void install() {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object proxy = Proxy.newProxyInstance(
                    SignalHandlers.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> {
                        if (method.getDeclaringClass() == Object.class) {
                            return method.invoke(this, arguments);
                        }
                        received();
                        return null;
                    });
            for (String name : File.separatorChar == '/' ? List.of("INT", "TERM", "HUP") : List.of("INT", "TERM")) {
                signal.getMethod("handle", signal, handler)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
            }
        } catch (ReflectiveOperationException e) {
            terminal.note(
                    "This Java lets no program handle signals, so Ctrl-C will end Callpipe without saying what was committed.");
        }
    }

    /** Sets the callbacks for the first signal and for every later signal. */
    void setStopCallbacks(Runnable first, Runnable further) {
        stopCallbacks = new StopCallbacks(first, further);
    }

    private void received() {
        StopCallbacks listening = stopCallbacks;
        if (listening == null) {
            terminal.error("Stopped. No step had run.");
            System.exit(Main.STOPPED);
        } else if (received.incrementAndGet() == 1) {
            listening.first().run();
        } else {
            listening.further().run();
            // The run may be blocked where it cannot be interrupted, such as in a write to a full pipe.
            CompletableFuture.delayedExecutor(HALT_DELAY_SECONDS, TimeUnit.SECONDS)
                    .execute(() -> Runtime.getRuntime().halt(Main.STOPPED));
        }
    }
}
