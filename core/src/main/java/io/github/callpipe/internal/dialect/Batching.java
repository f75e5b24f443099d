package io.github.callpipe.internal.dialect;

import org.jspecify.annotations.Nullable;

/** @param obstacle why calls cannot share a round trip, if users would expect that they could */
public record Batching(boolean possible, @Nullable String obstacle) {
    public static final Batching POSSIBLE = new Batching(true, null);
    public static final Batching POINTLESS = new Batching(false, null);

    public static Batching impossible(String obstacle) {
        return new Batching(false, obstacle);
    }
}
