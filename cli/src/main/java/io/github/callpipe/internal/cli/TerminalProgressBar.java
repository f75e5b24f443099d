package io.github.callpipe.internal.cli;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Shows a progress bar with the rate and the time left. The bar appears after a delay, so a short run shows none. */
final class TerminalProgressBar {
    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(400);
    private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int BAR_WIDTH = 10;

    /** A longer line would wrap on the usual terminal, and could then not be erased. */
    private static final int LINE_WIDTH = 79;

    private final Consumer<String> statusLineWriter;
    private @Nullable RunProgress first;
    private long firstNanos;
    private long nextNanos;

    TerminalProgressBar(Consumer<String> statusLineWriter) {
        this.statusLineWriter = statusLineWriter;
    }

    void update(RunProgress now, long nanos) {
        if (first == null) {
            first = now;
            firstNanos = nanos;
            nextNanos = nanos + DELAY_NANOS;
        } else if (nanos - nextNanos >= 0) {
            nextNanos = nanos + INTERVAL_NANOS;
            String line = line(first, now, (nanos - firstNanos) / 1e9);
            statusLineWriter.accept(line.substring(0, Math.min(line.length(), LINE_WIDTH)));
        }
    }

    private static String line(RunProgress first, RunProgress now, double seconds) {
        double rate = (now.rows() - first.rows()) / seconds;
        String counts = now.counts() + String.format(Locale.ROOT, rate < 10 ? ", %.1f/s" : ", %,.0f/s", rate);
        double share = now.share();
        if (share < 0) {
            return counts;
        }
        int filled = (int) (share * BAR_WIDTH);
        double gained = now.total() > 0 ? rate * seconds / now.total() : share - first.shareOfInput();
        long left = Math.round(seconds * (1 - share) / gained);
        return String.format(
                        Locale.ROOT,
                        "%3d%% [%s%s] ",
                        (int) (100 * share),
                        "=".repeat(filled),
                        " ".repeat(BAR_WIDTH - filled))
                + counts
                + (gained > 0 ? String.format(Locale.ROOT, ", %d:%02d left", left / 60, left % 60) : "");
    }
}
