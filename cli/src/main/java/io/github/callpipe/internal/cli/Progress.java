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
final class Progress implements AutoCloseable {
    private static final Duration DELAY = Duration.ofMillis(400);
    private static final int WIDTH = 79;

    private final Consumer<String> line;
    private long firstUpdate;
    private long firstRows;
    private @Nullable ProgressBar bar;

    Progress(Consumer<String> line) {
        this.line = line;
    }

    /**
     * Updates the bar.
     *
     * @param share the fraction of the input that has been read, or -1 if it is unknown
     */
    void update(long rows, double share) {
        if (firstRows == 0) {
            firstUpdate = System.nanoTime();
            firstRows = rows;
        }
        Duration elapsed = Duration.ofNanos(System.nanoTime() - firstUpdate);
        if (bar == null && elapsed.compareTo(DELAY) > 0) {
            bar = new ProgressBarBuilder()
                    .setTaskName("rows")
                    .setStyle(ProgressBarStyle.ASCII)
                    .showSpeed(new DecimalFormat("0.#", DecimalFormatSymbols.getInstance(Locale.ROOT)))
                    .setUpdateIntervalMillis(200)
                    .setInitialMax(total(rows, share))
                    .startsFrom(rows, Duration.ZERO)
                    .setConsumer(new DelegatingProgressBarConsumer(line, WIDTH))
                    .build();
        }
        if (bar != null) {
            bar.maxHint(total(rows, share)).stepTo(rows);
        }
    }

    private static long total(long rows, double share) {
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
