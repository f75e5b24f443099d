package io.github.callpipe.internal.dialect;

import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/**
 * How far a batch may go, and what stands between its rows.
 *
 * @param failures how many failing calls it may skip; it stops at the next one
 * @param millis after this long it starts no further call
 * @param isolate false where a failure rolls back the whole transaction anyway, so that it may take earlier calls with it
 * @param stops further errors that it may not skip: SQLSTATEs, their classes and the database's own numbers. They are the
 *     same for all batches of a run
 * @param rowOfCall gives the number of the input row for which the call with this index is made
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

    /** The limits for one row that goes a statement at a time, or whose stored report is read. */
    public static BatchLimits ofOneRow(Boundary boundary) {
        return new BatchLimits(0, Long.MAX_VALUE, true, Set.of(), boundary);
    }

    public BatchLimits withFailures(long most) {
        return new BatchLimits(most, millis, isolate, stops, boundary, rowOfCall);
    }

    public BatchLimits withRows(IntToLongFunction numbers) {
        return new BatchLimits(failures, millis, isolate, stops, boundary, numbers);
    }

    /** Whether so many rows go through the dialect's loop, and not a statement at a time. */
    public boolean usesLoop(int rows) {
        return rows > 1 || boundary instanceof Boundary.Replay;
    }

    /** Whether the batch must end at this failure, since only the run loop can tell what follows from it. */
    public boolean stopsAt(Failure failure) {
        return Stream.concat(stops.stream(), Transactions.JOB_STATES.stream())
                .anyMatch(code -> (code.length() != 3
                                && code.length() != 4
                                && failure.sqlState().startsWith(code))
                        || code.equals(Integer.toString(failure.vendorCode())));
    }
}
