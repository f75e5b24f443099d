package io.github.callpipe.internal.cli;

import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Consumer;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows a progress bar with the rate and the time left. The bar appears after a delay, so a short run shows none. */
final class TerminalProgressBar implements AutoCloseable {
    private static final Duration DELAY = Duration.ofMillis(400);
    private static final int WIDTH = 79;

    private final Consumer<String> statusLineWriter;
    private long firstUpdateNanos;
    private long firstRows;
    private @Nullable ProgressBar bar;

    TerminalProgressBar(Consumer<String> statusLineWriter) {
        this.statusLineWriter = statusLineWriter;
    }

    /**
     * Updates the bar.
     *
     * @param share the fraction of the input that has been read, or -1 if it is unknown
     */
    void update(long rows, double share) {
        if (firstRows == 0) {
            firstUpdateNanos = System.nanoTime();
            firstRows = rows;
        }
        Duration elapsed = Duration.ofNanos(System.nanoTime() - firstUpdateNanos);
        if (bar == null && elapsed.compareTo(DELAY) > 0) {
            bar = new ProgressBarBuilder()
                    .setTaskName("rows")
                    .setStyle(ProgressBarStyle.ASCII)
                    .showSpeed(new DecimalFormat("0.#", DecimalFormatSymbols.getInstance(Locale.ROOT)))
                    .setUpdateIntervalMillis(200)
                    .setInitialMax(estimateTotalRows(rows, share))
                    .startsFrom(rows, Duration.ZERO)
                    .setConsumer(new DelegatingProgressBarConsumer(statusLineWriter, WIDTH))
                    .build();
        }
        if (bar != null) {
            bar.maxHint(estimateTotalRows(rows, share)).stepTo(rows);
        }
    }

    private static long estimateTotalRows(long rows, double share) {
        return share > 0 ? Math.round(rows / share) : -1;
    }

    @Override
    public void close() {
        if (bar != null) {
            bar.close();
            bar = null;
        }
    }
}
