package io.github.callpipe;

import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has become of the input's rows, in a run and in the earlier runs that it resumes or retries. Each row is done,
 * rejected, skipped or not run. Every row of a group counts.
 *
 * @param rows the number of rows in the input, or null if the input was not read to its end
 * @param skipped the rows whose key was already recorded
 * @param inDoubt how many of the rows that count as not run may have left work in the database
 * @param keptFromStep how many of the done rows a condition kept from a step
 * @param withoutOutput how many of the done rows gave no output row
 * @param rejectCauses the commonest causes of rejects, the most common first
 * @param sums the control totals that {@link Job#sum} asks for
 */
public record Account(
        @Nullable Long rows,
        long done,
        long rejected,
        long skipped,
        long inDoubt,
        long keptFromStep,
        long withoutOutput,
        List<RejectCause> rejectCauses,
        List<Sum> sums) {
    /**
     * The rejects whose messages differ only in their values.
     *
     * @param code the SQLSTATE
     * @param message the message of the first such reject
     * @param file the file that the first row is in, or null unless the input has several files
     */
    public record RejectCause(
            String code,
            String message,
            long count,
            long firstRow,
            @Nullable String file) {}

    /**
     * The exact totals of an input field. The total that was read is the sum of the other four.
     *
     * @param notRun the total of the rows that were not run, or null if the input was not read to its end
     * @param notNumbers how many values are in no total, because they cannot be read as numbers. Nulls do not count.
     */
    public record Sum(
            String field,
            BigDecimal read,
            BigDecimal done,
            BigDecimal rejected,
            BigDecimal skipped,
            @Nullable BigDecimal notRun,
            long notNumbers) {}

    /**
     * Returns the number of rows that have no outcome, because the run ended early or the job leaves them out. Returns
     * null if the input was not read to its end.
     */
    public @Nullable Long notRun() {
        return rows == null ? null : rows - done - rejected - skipped;
    }

    /** Returns the number of rejects whose cause is not listed. */
    public long rejectsOfOtherCauses() {
        return rejected - rejectCauses.stream().mapToLong(RejectCause::count).sum();
    }
}
