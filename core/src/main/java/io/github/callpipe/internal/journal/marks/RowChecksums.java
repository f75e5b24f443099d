package io.github.callpipe.internal.journal.marks;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.RowDigest;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds checksums of the rows that have an outcome. Rejects have a separate checksum, so that they can be corrected
 * while the successful rows are shown to be unchanged. A sample of the successful rows shows which row has changed, or
 * that rows have only moved.
 */
public final class RowChecksums implements ProgressMarks.ProgressTally {
    private static final String SAMPLE = "sample";
    private static final String PREFIX = "sums ";
    private static final String KEPT_WORK = "kept-work";
    private static final int SAMPLE_SIZE = 256;
    private static final int RADIX = Character.MAX_RADIX;

    record SampledRow(long number, long checksum) {}

    private long successSum;
    private long rejectSum;
    private boolean hasRejectWithKeptWork;
    private long through;

    /** The sample consists of the rows with the lowest terms in the sum, plus the last row. */
    private final NavigableMap<Long, SampledRow> lowestTermRows = new TreeMap<>();

    private @Nullable SampledRow lastSucceededRow;

    /** Returns null for a checkpoint of format version 1 or 2, which has a single digest of all rows. */
    public static @Nullable RowChecksums of(CheckpointEntry entry) {
        if (!entry.rowSummary().startsWith(PREFIX)) {
            return null;
        }
        String[] words = entry.rowSummary().split(" ", -1);
        RowChecksums sums = new RowChecksums();
        sums.successSum = Long.parseLong(words[1], RADIX);
        sums.rejectSum = Long.parseLong(words[2], RADIX);
        sums.hasRejectWithKeptWork = entry.rowSummary().endsWith(KEPT_WORK);
        sums.through = Math.max(
                entry.lastRow(),
                entry.detail(CheckpointEntry.LAST_ROW_BEFORE_RETRY) instanceof String row ? Long.parseLong(row) : 0);
        Pattern.compile("(\\w+):(\\S+)")
                .matcher(String.valueOf(entry.detail(SAMPLE)))
                .results()
                .forEach(row ->
                        sums.addToSample(Long.parseLong(row.group(1), RADIX), Long.parseLong(row.group(2), RADIX)));
        return sums;
    }

    /** Returns the checksum of a row, or of all the rows of a group. */
    static long checksum(WorkRow row) {
        RowDigest rowDigest = RowDigest.forCurrentThread();
        addTo(rowDigest, row);
        return rowDigest.takeChecksum();
    }

    static void addTo(RowDigest rowDigest, WorkRow row) {
        for (WorkRow line : row.memberRows()) {
            rowDigest.add(line.raw() == null ? line.values() : new Object[] {line.raw()});
        }
    }

    /** Applies the finalizer of SplitMix64, so that swapping two rows changes the sum. */
    private static long term(long number, long checksum) {
        long mixed = checksum + number * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }

    /** Modifies this object, which is allowed only while no {@link ProgressMarks.WrittenProgress} holds it. */
    void add(long number, long checksum, RejectedRows rejects) {
        if (rejects.contains(number)) {
            rejectSum += term(number, checksum);
            hasRejectWithKeptWork |= !rejects.mayRetry(number);
        } else {
            successSum += term(number, checksum);
            addToSample(number, checksum);
        }
    }

    private void addToSample(long number, long checksum) {
        SampledRow row = new SampledRow(number, checksum);
        lastSucceededRow = lastSucceededRow == null || number > lastSucceededRow.number() ? row : lastSucceededRow;
        long term = term(number, checksum);
        if (lowestTermRows.size() < SAMPLE_SIZE || term < lowestTermRows.lastKey()) {
            lowestTermRows.put(term, row);
        }
        if (lowestTermRows.size() > SAMPLE_SIZE) {
            lowestTermRows.pollLastEntry();
        }
    }

    /** Returns the sampled rows in input order. */
    List<SampledRow> sample() {
        return Stream.concat(lowestTermRows.values().stream(), Stream.ofNullable(lastSucceededRow))
                .distinct()
                .sorted(Comparator.comparingLong(SampledRow::number))
                .toList();
    }

    /** Returns whether the sample contains every row that succeeded. */
    boolean isSampledInFull() {
        return lowestTermRows.size() < SAMPLE_SIZE;
    }

    private RowChecksums copy() {
        RowChecksums copy = new RowChecksums();
        copy.successSum = successSum;
        copy.rejectSum = rejectSum;
        copy.hasRejectWithKeptWork = hasRejectWithKeptWork;
        copy.through = through;
        copy.lowestTermRows.putAll(lowestTermRows);
        copy.lastSucceededRow = lastSucceededRow;
        return copy;
    }

    /** Returns the sums for a retry, which reruns every unsuccessful row up to the given row. */
    RowChecksums withoutRejects(long lastRow) {
        RowChecksums next = copy();
        next.rejectSum = 0;
        next.through = lastRow;
        return next;
    }

    @Override
    public RowChecksums plus(Stream<WorkRow> rows, RejectedRows rejects, Iterator<RowSuccess> successes) {
        RowChecksums next = copy();
        rows.forEachOrdered(row -> row.memberRows().forEach(line -> next.add(line.number(), checksum(line), rejects)));
        return next;
    }

    boolean hasSameSuccesses(RowChecksums other) {
        return successSum == other.successSum;
    }

    boolean hasSameRejects(RowChecksums other) {
        return rejectSum == other.rejectSum;
    }

    public boolean hasSuccesses() {
        return lastSucceededRow != null;
    }

    @Override
    public boolean hasWork() {
        return hasSuccesses() || hasRejectWithKeptWork;
    }

    @Override
    public long lastRowWithOutcome() {
        return through;
    }

    @Override
    public String summary() {
        return PREFIX + Long.toString(successSum, RADIX) + " " + Long.toString(rejectSum, RADIX)
                + (hasRejectWithKeptWork ? " " + KEPT_WORK : "");
    }

    @Override
    public Map<String, Object> details() {
        Map<String, Object> details = new TreeMap<>();
        details.put(
                SAMPLE,
                sample().stream()
                        .map(row -> Long.toString(row.number(), RADIX) + ":" + Long.toString(row.checksum(), RADIX))
                        .collect(joining(" ")));
        if (through > 0) {
            details.put(CheckpointEntry.LAST_ROW_BEFORE_RETRY, Long.toString(through));
        }
        return details;
    }
}
