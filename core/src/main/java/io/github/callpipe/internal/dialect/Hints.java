package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Routine;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the source of a step shows, each with words that say where: "shop.save has COMMIT". */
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

    /** As {@link #with}, for something that Callpipe does, which takes nothing from what the source shows. */
    public Hints also(Hint hint, String why) {
        Map<Hint, String> all = new HashMap<>(evidence);
        all.putIfAbsent(hint, why);
        return new Hints(all);
    }

    /** With the place in front of all evidence. */
    public Hints at(String place) {
        Map<Hint, String> placed = new HashMap<>(evidence);
        placed.replaceAll((hint, why) -> "in " + place + ", " + why);
        return new Hints(placed);
    }

    /** The hints of both. What must hold of all of a step is kept only if both have it. */
    public Hints and(Hints other) {
        Map<Hint, String> all = new HashMap<>(other.evidence);
        all.putAll(evidence);
        all.keySet().removeIf(hint -> OF_ALL_PARTS.contains(hint) && !(has(hint) && other.has(hint)));
        return new Hints(all);
    }

    /** The evidence that some work may outlast a rollback, or null. */
    public @Nullable String keepsWork() {
        return first(Hint.NEEDS_AUTO_COMMIT, Hint.COMMITS, Hint.ROLLS_BACK, Hint.WRITES_FOR_GOOD);
    }

    /** Whether work may outlast a rollback, or the source is too well hidden to tell. */
    public boolean mayKeepWork() {
        return keepsWork() != null || has(Hint.OPAQUE);
    }

    /** The evidence for the first of these hints that was found, or null. */
    public @Nullable String first(Hint... hints) {
        for (Hint hint : hints) {
            if (has(hint)) {
                return evidence.get(hint);
            }
        }
        return null;
    }

    /** Whether the routine may give rows whose columns are known only once it has run. */
    public boolean leaveRowsOpen(Routine routine) {
        return routine.givesCursors() || routine.returnsOpenRows() || has(Hint.SENDS_ROWS);
    }
}
