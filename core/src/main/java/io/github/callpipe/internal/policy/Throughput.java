package io.github.callpipe.internal.policy;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Finds the batch size that processes the most rows per second. Larger batches amortise their fixed costs, but some
 * work slows down within a transaction, such as updating the same row repeatedly. Times are in nanoseconds.
 */
final class Throughput {
    private static final int[] SIZES = {60, 125, 250, 500, 1000, 2000, 4000, 8000, 16_000};
    private static final int USUAL = 4;

    /** The search starts at this size, which is also the largest size for calls that each need a subtransaction. */
    static final int USUAL_SIZE = SIZES[USUAL];

    static final int LARGEST_SIZE = SIZES[SIZES.length - 1];

    /** A batch above the default size must finish within this time, since it holds its locks that long. */
    private static final long QUICK = TimeUnit.MILLISECONDS.toNanos(120);

    /** One in this many batches tries a size next to the best size, since the workload may change. */
    private static final int TRIAL = 10;

    /** Holds the time per row for each size, or 0 for a size that has not been tried. */
    private final double[] costs = new double[SIZES.length];

    private int best = USUAL;
    private long batches;

    /** Records a batch's duration and returns the size of the next batch. */
    int after(int rows, long nanos) {
        int tried = Arrays.binarySearch(SIZES, rows);
        if (tried < 0) {
            return SIZES[best];
        }
        double cost = (double) nanos / rows;
        // A busy machine only ever adds time, so a fast batch is more informative than a slow batch.
        costs[tried] = costs[tried] == 0 || cost < costs[tried] ? cost : 0.75 * costs[tried] + 0.25 * cost;
        batches++;
        if (isAllowed(best + 1) && (costs[best + 1] == 0 || costs[best + 1] < costs[best])) {
            best++;
        } else if (best > 0 && (!isAllowed(best) || (costs[best - 1] > 0 && 1.25 * costs[best - 1] < costs[best]))) {
            best--;
        } else if (batches % TRIAL == 0) {
            boolean larger = batches % (2 * TRIAL) != 0;
            return SIZES[larger && isAllowed(best + 1) ? best + 1 : !larger && best > 0 ? best - 1 : best];
        }
        return SIZES[best];
    }

    private boolean isAllowed(int size) {
        return size <= USUAL || (size < SIZES.length && costs[size - 1] > 0 && costs[size - 1] * SIZES[size] < QUICK);
    }
}
