package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds the outcomes of rows that the journal shows as committed but that have not reached the outputs yet. These rows
 * are not called again.
 */
public final class KnownOutcomes {
    public sealed interface KnownOutcome {}

    public record KnownSuccess(Iterable<@Nullable Object[]> output, RowSuccess success) implements KnownOutcome {}

    public record KnownReject(Failure failure) implements KnownOutcome {}

    private final ConcurrentNavigableMap<Long, KnownOutcome> rows = new ConcurrentSkipListMap<>();

    public void put(WorkRow row, KnownOutcome knownOutcome) {
        rows.put(row.number(), knownOutcome);
    }

    public @Nullable KnownOutcome get(WorkRow row) {
        return rows.get(row.number());
    }

    /**
     * Returns the highest row number that a batch starting at this row may include without reaching a row whose outcome
     * is known.
     */
    long lastRowBeforeNextKnown(WorkRow first) {
        Long next = rows.higherKey(first.number());
        return next == null ? Long.MAX_VALUE : next - 1;
    }
}
