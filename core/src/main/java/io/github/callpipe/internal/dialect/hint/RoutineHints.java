package io.github.callpipe.internal.dialect.hint;

import io.github.callpipe.catalog.Routine;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The hints found in a step's source, each with evidence that can be shown to the user, such as "shop.save has COMMIT".
 */
public record RoutineHints(Map<RoutineHint, String> evidence) {
    public static final RoutineHints NONE = new RoutineHints(Map.of());

    private static final Set<RoutineHint> MUST_HOLD_FOR_ALL_PARTS = EnumSet.of(
            RoutineHint.READS_ONLY,
            RoutineHint.BEGINS_BEFORE_WRITING,
            RoutineHint.NO_SIDE_EFFECTS,
            RoutineHint.DETERMINISTIC);

    public RoutineHints {
        evidence = Map.copyOf(evidence);
    }

    public boolean has(RoutineHint routineHint) {
        return evidence.containsKey(routineHint);
    }

    public RoutineHints with(RoutineHint routineHint, String why) {
        return merge(new RoutineHints(Map.of(routineHint, why)));
    }

    public RoutineHints without(RoutineHint routineHint) {
        Map<RoutineHint, String> rest = new HashMap<>(evidence);
        rest.remove(routineHint);
        return new RoutineHints(rest);
    }

    /**
     * Adds a hint about something that Callpipe itself does. Unlike {@link #with}, this removes none of the hints found
     * in the source.
     */
    public RoutineHints withCallpipeHint(RoutineHint routineHint, String why) {
        Map<RoutineHint, String> all = new HashMap<>(evidence);
        all.putIfAbsent(routineHint, why);
        return new RoutineHints(all);
    }

    /** Returns a copy in which all evidence is prefixed with the place. */
    public RoutineHints withLocation(String place) {
        Map<RoutineHint, String> placed = new HashMap<>(evidence);
        placed.replaceAll((routineHint, why) -> "in " + place + ", " + why);
        return new RoutineHints(placed);
    }

    /** Combines two sets of hints. A hint that must hold for a whole step is kept only if both sets have it. */
    public RoutineHints merge(RoutineHints other) {
        Map<RoutineHint, String> all = new HashMap<>(other.evidence);
        all.putAll(evidence);
        all.keySet()
                .removeIf(routineHint ->
                        MUST_HOLD_FOR_ALL_PARTS.contains(routineHint) && !(has(routineHint) && other.has(routineHint)));
        return new RoutineHints(all);
    }

    /** Returns the evidence that some work may survive a rollback, or null if there is none. */
    public @Nullable String evidenceOfSurvivingRollback() {
        return firstEvidence(
                RoutineHint.NEEDS_AUTO_COMMIT,
                RoutineHint.COMMITS,
                RoutineHint.ROLLS_BACK,
                RoutineHint.WRITES_WITHOUT_ROLLBACK);
    }

    /** Returns whether work may survive a rollback, or whether the source is too opaque to tell. */
    public boolean maySurviveRollback() {
        return evidenceOfSurvivingRollback() != null || has(RoutineHint.OPAQUE);
    }

    /** Returns the evidence for the first of these hints that is present, or null if none is. */
    public @Nullable String firstEvidence(RoutineHint... hints) {
        for (RoutineHint routineHint : hints) {
            if (has(routineHint)) {
                return evidence.get(routineHint);
            }
        }
        return null;
    }

    /** Returns whether the routine may return rows whose columns are known only after a call. */
    public boolean mayReturnUndeclaredColumns(Routine routine) {
        return routine.givesCursors() || routine.returnsOpenRows() || has(RoutineHint.SENDS_RESULT_SETS);
    }
}
