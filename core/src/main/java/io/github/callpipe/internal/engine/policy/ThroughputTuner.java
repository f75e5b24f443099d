package io.github.callpipe.internal.engine.policy;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Finds the batch size that processes the most rows per second. Larger batches amortise their fixed costs, but some
 * work slows down within a transaction, such as updating the same row repeatedly. Times are in nanoseconds.
 */
final class ThroughputTuner {
    private static final int[] SIZES = {60, 125, 250, 500, 1000, 2000, 4000, 8000, 16_000};
    private static final int DEFAULT_SIZE_INDEX = 4;

    /** The search starts at this size, which is also the largest size for calls that each need a subtransaction. */
    static final int DEFAULT_SIZE = SIZES[DEFAULT_SIZE_INDEX];

    static final int LARGEST_SIZE = SIZES[SIZES.length - 1];

    /** A batch above the default size must finish within this time, since it holds its locks that long. */
    private static final long MAX_LARGE_BATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(120);

    /** One in this many batches tries a size next to the best size, since the workload may change. */
    private static final int TRIAL_INTERVAL = 10;

    /** Holds the time per row for each size, or 0 for a size that has not been tried. */
    private final double[] costs = new double[SIZES.length];

    private int bestSizeIndex = DEFAULT_SIZE_INDEX;
    private long batches;

    /** Records a batch's duration and returns the size of the next batch. */
    int nextSizeAfter(int rows, long nanos) {
        int tried = Arrays.binarySearch(SIZES, rows);
        if (tried < 0) {
            return SIZES[bestSizeIndex];
        }
        double cost = (double) nanos / rows;
        // A busy machine only ever adds time, so a fast batch is more informative than a slow batch.
        costs[tried] = costs[tried] == 0 || cost < costs[tried] ? cost : 0.75 * costs[tried] + 0.25 * cost;
        batches++;
        if (isAllowed(bestSizeIndex + 1)
                && (costs[bestSizeIndex + 1] == 0 || costs[bestSizeIndex + 1] < costs[bestSizeIndex])) {
            bestSizeIndex++;
        } else if (bestSizeIndex > 0
                && (!isAllowed(bestSizeIndex)
                        || (costs[bestSizeIndex - 1] > 0 && 1.25 * costs[bestSizeIndex - 1] < costs[bestSizeIndex]))) {
            bestSizeIndex--;
        } else if (batches % TRIAL_INTERVAL == 0) {
            boolean larger = batches % (2 * TRIAL_INTERVAL) != 0;
            return SIZES[
                    larger && isAllowed(bestSizeIndex + 1)
                            ? bestSizeIndex + 1
                            : !larger && bestSizeIndex > 0 ? bestSizeIndex - 1 : bestSizeIndex];
        }
        return SIZES[bestSizeIndex];
    }

    private boolean isAllowed(int size) {
        return size <= DEFAULT_SIZE_INDEX
                || (size < SIZES.length
                        && costs[size - 1] > 0
                        && costs[size - 1] * SIZES[size] < MAX_LARGE_BATCH_NANOS);
    }
}
