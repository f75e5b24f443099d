package io.github.callpipe.internal.dialect;

import org.jspecify.annotations.Nullable;

/**
 * Describes whether calls can share a round trip, and in which transactions.
 *
 * @param obstacle the reason why calls cannot be batched, if users would expect that they could
 * @param commitsEachRow whether the loop must commit each row, because a routine could notice that rows share a
 *     transaction
 * @param supportsInnerCommits whether the loop can call a routine that ends transactions itself
 */
public record BatchSupport(
        boolean possible, @Nullable String obstacle, boolean commitsEachRow, boolean supportsInnerCommits) {
    public static final BatchSupport POSSIBLE = new BatchSupport(true, null, false, false);
    public static final BatchSupport NOT_APPLICABLE = new BatchSupport(false, null, false, false);
    public static final BatchSupport COMMITTING_EACH_ROW = new BatchSupport(true, null, true, false);

    public static BatchSupport impossible(String obstacle) {
        return new BatchSupport(false, obstacle, false, false);
    }

    public BatchSupport withInnerCommits() {
        return new BatchSupport(possible, obstacle, commitsEachRow, possible);
    }
}
