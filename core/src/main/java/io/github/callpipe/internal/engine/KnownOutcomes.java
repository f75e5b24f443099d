package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.row.Input;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** The outcomes of rows that the journal shows to be committed, and that the outputs do not have yet. Such a row is not called again. */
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

    /** The last row that a batch may hold, which begins with this one. */
    long lastBeforeNext(Input first) {
        Long next = rows.higherKey(first.number());
        return next == null ? Long.MAX_VALUE : next - 1;
    }
}
