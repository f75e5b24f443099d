package io.github.callpipe.internal.engine.account;

import io.github.callpipe.Account;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The state of a {@link RowTally} at one moment, which a checkpoint can store.
 *
 * @param counts an account that lists every cause which is being counted, unmerged
 * @param patterns the pattern of each of those causes
 */
public record TallySnapshot(Account counts, List<String> patterns) {
    private static final int MAX_LISTED_CAUSES = 10;

    List<PatternCause> causes() {
        return IntStream.range(0, patterns.size())
                .mapToObj(i ->
                        new PatternCause(patterns.get(i), counts.rejectCauses().get(i)))
                .toList();
    }

    public Account toAccount() {
        return new Account(
                counts.rows(),
                counts.done(),
                counts.rejected(),
                counts.skipped(),
                counts.inDoubt(),
                counts.keptFromStep(),
                counts.withoutOutput(),
                PatternCause.commonest(PatternMerger.merge(causes()), MAX_LISTED_CAUSES).stream()
                        .map(PatternCause::cause)
                        .toList(),
                counts.sums());
    }
}
