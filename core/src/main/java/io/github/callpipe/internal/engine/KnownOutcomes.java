package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.row.Input;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds the outcomes of rows that the journal shows as committed but that have not reached the outputs yet. These rows
 * are not called again.
 */
public final class KnownOutcomes {
    public sealed interface Outcome {}

    public record Done(Iterable<@Nullable Object[]> output, boolean gaveResult) implements Outcome {}

    public record Rejected(Failure failure) implements Outcome {}

    private final ConcurrentNavigableMap<Long, Outcome> rows = new ConcurrentSkipListMap<>();

    public void put(Input row, Outcome outcome) {
        rows.put(row.number(), outcome);
    }

    public @Nullable Outcome of(Input row) {
        return rows.get(row.number());
    }

    /**
     * Returns the highest row number that a batch starting at this row may include without reaching a row whose outcome
     * is known.
     */
    long lastBeforeNext(Input first) {
        Long next = rows.higherKey(first.number());
        return next == null ? Long.MAX_VALUE : next - 1;
    }
}
