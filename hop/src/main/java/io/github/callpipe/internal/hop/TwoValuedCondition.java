package io.github.callpipe.internal.hop;

import java.util.HashSet;
import java.util.Set;

/**
 * A condition that is either true or false, as in Hop. An SQL condition may also be unknown, so each outcome has its
 * own SQL text.
 *
 * @param sqlIfTrue SQL that is true exactly when the condition is true
 * @param sqlIfFalse SQL that is true exactly when the condition is false
 * @param fields the fields that the condition reads
 */
record TwoValuedCondition(String sqlIfTrue, String sqlIfFalse, Set<String> fields) {
    static final TwoValuedCondition ALWAYS = new TwoValuedCondition("1 = 1", "1 = 0", Set.of());

    static TwoValuedCondition of(String holds, Set<String> fields) {
        return new TwoValuedCondition(holds, "CASE WHEN " + holds + " THEN 1 ELSE 0 END = 0", fields);
    }

    boolean isAlways() {
        return equals(ALWAYS);
    }

    TwoValuedCondition not() {
        return new TwoValuedCondition(/* sqlIfTrue= */ sqlIfFalse, /* sqlIfFalse= */ sqlIfTrue, fields);
    }

    TwoValuedCondition and(TwoValuedCondition other) {
        if (isAlways() || other.isAlways()) {
            return isAlways() ? other : this;
        }
        Set<String> both = new HashSet<>(fields);
        both.addAll(other.fields);
        return new TwoValuedCondition(
                parenthesizeOr(sqlIfTrue) + " AND " + parenthesizeOr(other.sqlIfTrue),
                sqlIfFalse + " OR " + other.sqlIfFalse,
                both);
    }

    TwoValuedCondition or(TwoValuedCondition other) {
        return not().and(other.not()).not();
    }

    private static String parenthesizeOr(String sql) {
        return sql.contains(" OR ") ? "(" + sql + ")" : sql;
    }
}
