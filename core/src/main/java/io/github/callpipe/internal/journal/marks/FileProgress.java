package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.value.JsonText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which rows of one file are done. Each sum adds up one checksum per row, so that rows can be added in any order.
 *
 * @param checksumSum the sum for all done rows, including rejects
 * @param rejects the done rows that may be retried
 * @param finalRejects the rejects that left work in the database, and so may not be retried
 * @param keptFromStep the number of successful rows that skipped a step
 * @param withoutOutput the number of successful rows that gave no output
 */
record FileProgress(
        RowNumberSet rows,
        long checksumSum,
        RowNumberSet rejects,
        long rejectChecksumSum,
        RowNumberSet finalRejects,
        long keptFromStep,
        long withoutOutput) {
    static final FileProgress NOTHING = new Builder().build();

    /** This separates the two kinds of rejects and the two counts, which share one part of a mark's content. */
    private static final String OUTCOME_SEPARATOR = ";";

    /** The file's name and its progress take up this many parts of a mark's content. */
    private static final int FIXED_PART_COUNT = 5;

    /** Collects the rows of one file. */
    static final class Builder {
        private final LongStream.Builder rows = LongStream.builder();
        private final LongStream.Builder rejects = LongStream.builder();
        private final LongStream.Builder finalRejects = LongStream.builder();
        private long sum;
        private long sumOfRejects;
        private long keptFromStep;
        private long withoutOutput;

        /** @param checksum the combined checksum of the rows from {@code first} to {@code last} */
        void addDone(long first, long last, long checksum, RowSuccess success) {
            add(first, last, checksum);
            keptFromStep += success.skippedStep() ? last - first + 1 : 0;
            withoutOutput += success.gaveOutput() ? 0 : last - first + 1;
        }

        void addRejected(long first, long last, long checksum, boolean mayRetry) {
            add(first, last, checksum);
            sumOfRejects += mayRetry ? checksum : 0;
            LongStream.rangeClosed(first, last).forEach(mayRetry ? rejects : finalRejects);
        }

        private void add(long first, long last, long checksum) {
            sum += checksum;
            LongStream.rangeClosed(first, last).forEach(rows);
        }

        FileProgress build() {
            return new FileProgress(
                    RowNumberSet.of(rows.build()),
                    sum,
                    RowNumberSet.of(rejects.build()),
                    sumOfRejects,
                    RowNumberSet.of(finalRejects.build()),
                    keptFromStep,
                    withoutOutput);
        }
    }

    /** Parses the content of a file's mark. A mark of format version 2 has no outcomes. */
    static FileProgress of(List<String> parts) {
        boolean hasOutcomes = parts.size() > 3;
        String[] outcomes = (hasOutcomes ? parts.get(3) : "").split(OUTCOME_SEPARATOR, -1);
        boolean hasCounts = outcomes.length > 2;
        return new FileProgress(
                rowSet(parts.get(1)),
                Long.parseLong(parts.get(2)),
                rowSet(outcomes[0]),
                hasOutcomes ? Long.parseLong(parts.get(4)) : 0,
                rowSet(outcomes.length > 1 ? outcomes[1] : ""),
                hasCounts ? Long.parseLong(outcomes[2]) : 0,
                hasCounts ? Long.parseLong(outcomes[3]) : 0);
    }

    private static RowNumberSet rowSet(String text) {
        return text.isEmpty() ? RowNumberSet.NONE : RowNumberSet.parse(text);
    }

    /** Returns the checksums of the first rows, which only the mark of an archived file has. */
    static Set<Long> parseFirstRowChecksums(List<String> parts) {
        return parts.stream().skip(FIXED_PART_COUNT).map(Long::valueOf).collect(Collectors.toSet());
    }

    String toMarkContent(String file, Collection<Long> firstRows) {
        String outcomes = Stream.of(rejects, finalRejects, keptFromStep, withoutOutput)
                .map(String::valueOf)
                .collect(Collectors.joining(OUTCOME_SEPARATOR));
        List<String> parts = new ArrayList<>(
                List.of(file, rows.toString(), Long.toString(checksumSum), outcomes, Long.toString(rejectChecksumSum)));
        firstRows.forEach(checksum -> parts.add(checksum.toString()));
        return JsonText.of(parts);
    }

    /**
     * Returns the prefix with which a copy of the file would begin, or null if no row has done any work or the done
     * rows have a gap.
     */
    NewFileCheck.@Nullable FilePrefix donePrefix() {
        return rows.size() > rejects.size() && rows.last() == rows.size()
                ? new NewFileCheck.FilePrefix(rows.size(), checksumSum)
                : null;
    }

    long rejectCount() {
        return rejects.size() + finalRejects.size();
    }

    FileProgress plus(FileProgress more) {
        return new FileProgress(
                rows.union(more.rows),
                checksumSum + more.checksumSum,
                rejects.union(more.rejects),
                rejectChecksumSum + more.rejectChecksumSum,
                finalRejects.union(more.finalRejects),
                keptFromStep + more.keptFromStep,
                withoutOutput + more.withoutOutput);
    }

    /** Returns the progress as if the rejects that may be retried had never run. */
    FileProgress withoutRejects() {
        return new FileProgress(
                rows.without(rejects),
                checksumSum - rejectChecksumSum,
                RowNumberSet.NONE,
                0,
                finalRejects,
                keptFromStep,
                withoutOutput);
    }
}
