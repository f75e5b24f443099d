package io.github.callpipe.internal.routine;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The signs found for a step, each with words that say where: "shop.save has COMMIT". */
public record Signs(Map<Sign, String> evidence) {
    public static final Signs NONE = new Signs(Map.of());

    public Signs {
        evidence = Map.copyOf(evidence);
    }

    public boolean has(Sign sign) {
        return evidence.containsKey(sign);
    }

    public Signs with(Sign sign, String why) {
        return and(new Signs(Map.of(sign, why)));
    }

    /** The signs of both. What must hold of all of a step is kept only if both have it. */
    public Signs and(Signs other) {
        Map<Sign, String> all = new HashMap<>(other.evidence);
        all.putAll(evidence);
        all.keySet()
                .removeIf(sign ->
                        (sign == Sign.READS_ONLY || sign == Sign.BEGINS_FIRST) && !(has(sign) && other.has(sign)));
        return new Signs(all);
    }

    /** The evidence that some work may outlast a rollback, or null. */
    public @Nullable String keepsWork() {
        return first(Sign.NEEDS_AUTO_COMMIT, Sign.COMMITS, Sign.ROLLS_BACK, Sign.WRITES_FOR_GOOD);
    }

    /** The evidence for the first of these signs that was found, or null. */
    public @Nullable String first(Sign... signs) {
        for (Sign sign : signs) {
            if (has(sign)) {
                return evidence.get(sign);
            }
        }
        return null;
    }
}
