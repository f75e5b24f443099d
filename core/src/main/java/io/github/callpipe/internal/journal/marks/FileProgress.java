package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.value.JsonText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Says which rows of one file are done. Each sum adds up one checksum per row, so that rows can be added in any order.
 *
 * @param checksumSum the sum for all done rows, including rejects
 * @param rejects the done rows that may be retried
 * @param finalRejects the rejects that left work in the database, and so may not be retried
 */
record FileProgress(
        RowNumberSet rows, long checksumSum, RowNumberSet rejects, long rejectChecksumSum, RowNumberSet finalRejects) {
    static final FileProgress NOTHING = new FileProgress(RowNumberSet.NONE, 0, RowNumberSet.NONE, 0, RowNumberSet.NONE);

    /** This separates the two kinds of rejects, which share one part of a mark's content. */
    private static final String BEFORE_FINAL_REJECTS = ";";

    enum Outcome {
        DONE,
        REJECT,
        FINAL_REJECT;

        static Outcome of(boolean isReject, boolean mayRetry) {
            return !isReject ? DONE : mayRetry ? REJECT : FINAL_REJECT;
        }
    }

    /** The file's name and its progress take up this many parts of a mark's content. */
    private static final int FIXED_PART_COUNT = 5;

    /** Collects the rows of one file. */
    static final class Builder {
        private final LongStream.Builder rows = LongStream.builder();
        private final LongStream.Builder rejects = LongStream.builder();
        private final LongStream.Builder finalRejects = LongStream.builder();
        private long sum;
        private long sumOfRejects;

        /**
         * Adds a range of rows.
         *
         * @param checksum the combined checksum of the rows from {@code first} to {@code last}
         */
        void add(long first, long last, long checksum, Outcome outcome) {
            sum += checksum;
            LongStream.rangeClosed(first, last).forEach(rows);
            if (outcome == Outcome.REJECT) {
                sumOfRejects += checksum;
                LongStream.rangeClosed(first, last).forEach(rejects);
            } else if (outcome == Outcome.FINAL_REJECT) {
                LongStream.rangeClosed(first, last).forEach(finalRejects);
            }
        }

        FileProgress build() {
            return new FileProgress(
                    RowNumberSet.of(rows.build()),
                    sum,
                    RowNumberSet.of(rejects.build()),
                    sumOfRejects,
                    RowNumberSet.of(finalRejects.build()));
        }
    }

    /** Parses the content of a file's mark. A mark of format version 2 does not list rejects. */
    static FileProgress of(List<String> parts) {
        boolean hasRejects = parts.size() > 3;
        String[] rejects = (hasRejects ? parts.get(3) : "").split(BEFORE_FINAL_REJECTS, -1);
        return new FileProgress(
                rowSet(parts.get(1)),
                Long.parseLong(parts.get(2)),
                rowSet(rejects[0]),
                hasRejects ? Long.parseLong(parts.get(4)) : 0,
                rowSet(rejects.length > 1 ? rejects[1] : ""));
    }

    private static RowNumberSet rowSet(String text) {
        return text.isEmpty() ? RowNumberSet.NONE : RowNumberSet.parse(text);
    }

    /** Returns the checksums of the first rows, which only the mark of an archived file has. */
    static Set<Long> parseFirstRowChecksums(List<String> parts) {
        return parts.stream().skip(FIXED_PART_COUNT).map(Long::valueOf).collect(Collectors.toSet());
    }

    String toMarkContent(String file, Collection<Long> firstRows) {
        List<String> parts = new ArrayList<>(List.of(file, rows.toString(), Long.toString(checksumSum)));
        if (rejectCount() > 0 || !firstRows.isEmpty()) {
            parts.addAll(List.of(
                    rejects + (finalRejects.isEmpty() ? "" : BEFORE_FINAL_REJECTS + finalRejects),
                    Long.toString(rejectChecksumSum)));
        }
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
                finalRejects.union(more.finalRejects));
    }

    /** Returns the progress as if the rejects that may be retried had never run. */
    FileProgress withoutRejects() {
        return new FileProgress(
                rows.without(rejects), checksumSum - rejectChecksumSum, RowNumberSet.NONE, 0, finalRejects);
    }
}
