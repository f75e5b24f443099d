package io.github.callpipe.internal.pipeline;

import java.util.HashSet;
import java.util.Set;

/**
 * A condition that is either true or false, as in Hop. An SQL condition may also be unknown, so each outcome has its
 * own SQL text.
 *
 * @param holds SQL that is true exactly when the condition is true
 * @param fails SQL that is true exactly when the condition is false
 * @param fields the fields that the condition reads
 */
record Truth(String holds, String fails, Set<String> fields) {
    static final Truth ALWAYS = new Truth("1 = 1", "1 = 0", Set.of());

    static Truth of(String holds, Set<String> fields) {
        return new Truth(holds, "CASE WHEN " + holds + " THEN 1 ELSE 0 END = 0", fields);
    }

    boolean isAlways() {
        return equals(ALWAYS);
    }

    Truth not() {
        return new Truth(/* holds= */ fails, /* fails= */ holds, fields);
    }

    Truth and(Truth other) {
        if (isAlways() || other.isAlways()) {
            return isAlways() ? other : this;
        }
        Set<String> both = new HashSet<>(fields);
        both.addAll(other.fields);
        return new Truth(factor(holds) + " AND " + factor(other.holds), fails + " OR " + other.fails, both);
    }

    Truth or(Truth other) {
        return not().and(other.not()).not();
    }

    private static String factor(String sql) {
        return sql.contains(" OR ") ? "(" + sql + ")" : sql;
    }
}
