package io.github.callpipe.internal.progress.marks;

import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.shared.JsonText;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Which rows of one file are done. Each sum is of a checksum of each row, so that rows can be added in any order.
 *
 * @param sum of all those rows, rejects included
 * @param rejects the rows among them that may be tried again
 */
record FileProgress(RowSet rows, long sum, RowSet rejects, long sumOfRejects) {
    static final FileProgress NOTHING = new FileProgress(RowSet.NONE, 0, RowSet.NONE, 0);

    /** Gathers the rows of one file. */
    static final class Builder {
        private final LongStream.Builder rows = LongStream.builder();
        private final LongStream.Builder rejects = LongStream.builder();
        private long sum;
        private long sumOfRejects;

        /** @param checksum of the rows from the first to the last together */
        void add(long first, long last, long checksum, boolean isReject) {
            sum += checksum;
            LongStream.rangeClosed(first, last).forEach(rows);
            if (isReject) {
                sumOfRejects += checksum;
                LongStream.rangeClosed(first, last).forEach(rejects);
            }
        }

        FileProgress build() {
            return new FileProgress(RowSet.of(rows.build()), sum, RowSet.of(rejects.build()), sumOfRejects);
        }
    }

    /** From the content of its mark. Format version 2 has no rejects there. */
    static FileProgress of(List<String> parts) {
        boolean hasRejects = parts.size() > 3;
        return new FileProgress(
                parts.get(1).isEmpty() ? RowSet.NONE : RowSet.parse(parts.get(1)),
                Long.parseLong(parts.get(2)),
                hasRejects ? RowSet.parse(parts.get(3)) : RowSet.NONE,
                hasRejects ? Long.parseLong(parts.get(4)) : 0);
    }

    String asContent(String file) {
        List<String> parts = new ArrayList<>(List.of(file, rows.toString(), Long.toString(sum)));
        if (!rejects.isEmpty()) {
            parts.addAll(List.of(rejects.toString(), Long.toString(sumOfRejects)));
        }
        return JsonText.of(parts);
    }

    FileProgress plus(FileProgress more) {
        return new FileProgress(
                rows.with(more.rows), sum + more.sum, rejects.with(more.rejects), sumOfRejects + more.sumOfRejects);
    }

    /** As if the rejected rows had never run. */
    FileProgress withoutRejects() {
        return new FileProgress(rows.without(rejects), sum - sumOfRejects, RowSet.NONE, 0);
    }
}
