package io.github.callpipe.internal.dialect;

import org.jspecify.annotations.Nullable;

/**
 * Describes whether calls can share a round trip, and in which transactions.
 *
 * @param obstacle the reason why calls cannot be batched, if users would expect that they could
 * @param commitsEachRow whether the loop must commit each row, because a routine could notice that rows share a
 *     transaction
 * @param carriesInnerCommits whether the loop can call a routine that ends transactions itself
 */
public record Batching(
        boolean possible, @Nullable String obstacle, boolean commitsEachRow, boolean carriesInnerCommits) {
    public static final Batching POSSIBLE = new Batching(true, null, false, false);
    public static final Batching POINTLESS = new Batching(false, null, false, false);
    public static final Batching WITH_COMMITS = new Batching(true, null, true, false);

    public static Batching impossible(String obstacle) {
        return new Batching(false, obstacle, false, false);
    }

    public Batching withInnerCommits() {
        return new Batching(possible, obstacle, commitsEachRow, possible);
    }
}
