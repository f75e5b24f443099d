package io.github.callpipe.internal.dialect;

import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/**
 * The limits at which a batch stops, and what happens between its rows.
 *
 * @param maxFailures how many failing calls the batch may skip; it stops at the next failure
 * @param maxMillis the time after which the batch starts no further call
 * @param isolatesFailures false if a failure rolls back the whole transaction anyway, so that earlier calls need no
 *     protection from it
 * @param stopCodes additional errors that the batch must not skip, as SQLSTATEs, SQLSTATE classes or vendor codes. They
 *     are the same for all batches of a run
 * @param rowOfCall maps a call's index to the number of its input row
 */
public record BatchLimits(
        long maxFailures,
        long maxMillis,
        boolean isolatesFailures,
        Set<String> stopCodes,
        RowBoundary boundary,
        IntToLongFunction rowOfCall) {
    public BatchLimits(long failures, long millis, boolean isolate, Set<String> stops, RowBoundary rowBoundary) {
        this(failures, millis, isolate, stops, rowBoundary, call -> 0);
    }

    /** Returns the limits for a single row that runs one statement at a time, or whose stored report is replayed. */
    public static BatchLimits ofOneRow(RowBoundary rowBoundary) {
        return new BatchLimits(0, Long.MAX_VALUE, true, Set.of(), rowBoundary);
    }

    public BatchLimits withMaxFailures(long most) {
        return new BatchLimits(most, maxMillis, isolatesFailures, stopCodes, boundary, rowOfCall);
    }

    public BatchLimits withRowNumbers(IntToLongFunction numbers) {
        return new BatchLimits(maxFailures, maxMillis, isolatesFailures, stopCodes, boundary, numbers);
    }

    /**
     * Returns whether a batch of this many rows uses the dialect's server-side loop, rather than one statement at a
     * time.
     */
    public boolean usesLoop(int rows) {
        return rows > 1 || boundary instanceof RowBoundary.JournalReplay;
    }

    /** Returns whether the batch must end at this failure, because only the run loop can decide how to handle it. */
    public boolean stopsAt(Failure failure) {
        return Stream.concat(stopCodes.stream(), TransactionSupport.JOB_WIDE_SQL_STATES.stream())
                .anyMatch(code -> (code.length() != 3
                                && code.length() != 4
                                && failure.sqlState().startsWith(code))
                        || code.equals(Integer.toString(failure.vendorCode())));
    }
}
