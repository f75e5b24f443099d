package io.github.callpipe.internal.dialect;

import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/**
 * The limits at which a batch stops, and what happens between its rows.
 *
 * @param failures how many failing calls the batch may skip; it stops at the next failure
 * @param millis the time after which the batch starts no further call
 * @param isolate false if a failure rolls back the whole transaction anyway, so that earlier calls need no
 *     protection from it
 * @param stops additional errors that the batch must not skip, as SQLSTATEs, SQLSTATE classes or vendor codes. They
 *     are the same for all batches of a run
 * @param rowOfCall maps a call's index to the number of its input row
 */
public record BatchLimits(
        long failures,
        long millis,
        boolean isolate,
        Set<String> stops,
        Boundary boundary,
        IntToLongFunction rowOfCall) {
    public BatchLimits(long failures, long millis, boolean isolate, Set<String> stops, Boundary boundary) {
        this(failures, millis, isolate, stops, boundary, call -> 0);
    }

    /** Returns the limits for a single row that runs one statement at a time, or whose stored report is replayed. */
    public static BatchLimits ofOneRow(Boundary boundary) {
        return new BatchLimits(0, Long.MAX_VALUE, true, Set.of(), boundary);
    }

    public BatchLimits withFailures(long most) {
        return new BatchLimits(most, millis, isolate, stops, boundary, rowOfCall);
    }

    public BatchLimits withRows(IntToLongFunction numbers) {
        return new BatchLimits(failures, millis, isolate, stops, boundary, numbers);
    }

    /**
     * Returns whether a batch of this many rows uses the dialect's server-side loop, rather than one statement at a
     * time.
     */
    public boolean usesLoop(int rows) {
        return rows > 1 || boundary instanceof Boundary.Replay;
    }

    /** Returns whether the batch must end at this failure, because only the run loop can decide how to handle it. */
    public boolean stopsAt(Failure failure) {
        return Stream.concat(stops.stream(), Transactions.JOB_STATES.stream())
                .anyMatch(code -> (code.length() != 3
                                && code.length() != 4
                                && failure.sqlState().startsWith(code))
                        || code.equals(Integer.toString(failure.vendorCode())));
    }
}
