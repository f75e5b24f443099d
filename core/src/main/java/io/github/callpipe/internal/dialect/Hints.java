package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Routine;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The hints found in a step's source, each with evidence that can be shown to the user, such as "shop.save has COMMIT".
 */
public record Hints(Map<Hint, String> evidence) {
    public static final Hints NONE = new Hints(Map.of());

    private static final Set<Hint> OF_ALL_PARTS =
            EnumSet.of(Hint.READS_ONLY, Hint.BEGINS_FIRST, Hint.FREE_OF_EFFECTS, Hint.CONSTANT);

    public Hints {
        evidence = Map.copyOf(evidence);
    }

    public boolean has(Hint hint) {
        return evidence.containsKey(hint);
    }

    public Hints with(Hint hint, String why) {
        return and(new Hints(Map.of(hint, why)));
    }

    public Hints without(Hint hint) {
        Map<Hint, String> rest = new HashMap<>(evidence);
        rest.remove(hint);
        return new Hints(rest);
    }

    /**
     * Adds a hint about something that Callpipe itself does. Unlike {@link #with}, this removes none of the hints found
     * in the source.
     */
    public Hints also(Hint hint, String why) {
        Map<Hint, String> all = new HashMap<>(evidence);
        all.putIfAbsent(hint, why);
        return new Hints(all);
    }

    /** Returns a copy in which all evidence is prefixed with the place. */
    public Hints at(String place) {
        Map<Hint, String> placed = new HashMap<>(evidence);
        placed.replaceAll((hint, why) -> "in " + place + ", " + why);
        return new Hints(placed);
    }

    /** Combines two sets of hints. A hint that must hold for a whole step is kept only if both sets have it. */
    public Hints and(Hints other) {
        Map<Hint, String> all = new HashMap<>(other.evidence);
        all.putAll(evidence);
        all.keySet().removeIf(hint -> OF_ALL_PARTS.contains(hint) && !(has(hint) && other.has(hint)));
        return new Hints(all);
    }

    /** Returns the evidence that some work may survive a rollback, or null if there is none. */
    public @Nullable String keepsWork() {
        return first(Hint.NEEDS_AUTO_COMMIT, Hint.COMMITS, Hint.ROLLS_BACK, Hint.WRITES_FOR_GOOD);
    }

    /** Returns whether work may survive a rollback, or whether the source is too opaque to tell. */
    public boolean mayKeepWork() {
        return keepsWork() != null || has(Hint.OPAQUE);
    }

    /** Returns the evidence for the first of these hints that is present, or null if none is. */
    public @Nullable String first(Hint... hints) {
        for (Hint hint : hints) {
            if (has(hint)) {
                return evidence.get(hint);
            }
        }
        return null;
    }

    /** Returns whether the routine may return rows whose columns are known only after a call. */
    public boolean leaveRowsOpen(Routine routine) {
        return routine.givesCursors() || routine.returnsOpenRows() || has(Hint.SENDS_ROWS);
    }
}
