package io.github.callpipe.internal.engine.account;

import io.github.callpipe.Account;
import java.util.Comparator;
import java.util.List;

/**
 * A cause of rejects, with the pattern by which further rejects are found to have it.
 *
 * @param pattern the SQLSTATE, a space, and the message's pattern
 */
record PatternCause(String pattern, Account.RejectCause cause) {
    long count() {
        return cause.count();
    }

    PatternCause withCount(long count) {
        return new PatternCause(
                pattern, new Account.RejectCause(cause.code(), cause.message(), count, cause.firstRow(), cause.file()));
    }

    /** Returns the given number of causes with the highest counts, the most common first. */
    static List<PatternCause> commonest(List<PatternCause> causes, int limit) {
        return causes.stream()
                .sorted(Comparator.comparingLong(PatternCause::count).reversed())
                .limit(limit)
                .toList();
    }
}
