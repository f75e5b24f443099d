package io.github.callpipe.internal.routine;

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
