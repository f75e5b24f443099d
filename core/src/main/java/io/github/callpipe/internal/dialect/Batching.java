package io.github.callpipe.internal.dialect;

import org.jspecify.annotations.Nullable;

/**
 * Whether calls can share a round trip, and in which transactions.
 *
 * @param obstacle why they cannot, if users would expect that they could
 * @param commitsEachRow whether a routine could tell that rows share a transaction, so that the loop commits each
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
