package io.github.callpipe.internal.progress.marks;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import java.util.Comparator;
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
public final class RowSums implements Marks.Tally {
    private static final String SAMPLE = "sample";
    private static final String PREFIX = "sums ";
    private static final String KEPT_WORK = "kept-work";
    private static final int SAMPLE_SIZE = 256;
    private static final int RADIX = Character.MAX_RADIX;

    record Sampled(long number, long checksum) {}

    private long succeeded;
    private long rejected;
    private boolean keptWork;
    private long through;

    /** The sample consists of the rows with the lowest terms in the sum, plus the last row. */
    private final NavigableMap<Long, Sampled> lowest = new TreeMap<>();

    private @Nullable Sampled last;

    /** Returns null for a checkpoint of format version 1 or 2, which has a single digest of all rows. */
    public static @Nullable RowSums of(CheckpointEntry entry) {
        if (!entry.rows().startsWith(PREFIX)) {
            return null;
        }
        String[] words = entry.rows().split(" ", -1);
        RowSums sums = new RowSums();
        sums.succeeded = Long.parseLong(words[1], RADIX);
        sums.rejected = Long.parseLong(words[2], RADIX);
        sums.keptWork = entry.rows().endsWith(KEPT_WORK);
        sums.through = Math.max(
                entry.lastRow(), entry.detail(CheckpointEntry.THROUGH) instanceof String row ? Long.parseLong(row) : 0);
        Pattern.compile("(\\w+):(\\S+)")
                .matcher(String.valueOf(entry.detail(SAMPLE)))
                .results()
                .forEach(row -> sums.sample(Long.parseLong(row.group(1), RADIX), Long.parseLong(row.group(2), RADIX)));
        return sums;
    }

    /** Returns the checksum of a row, or of all the rows of a group. */
    static long checksum(Input row) {
        Digest digest = Digest.reused();
        addTo(digest, row);
        return digest.takeChecksum();
    }

    static void addTo(Digest digest, Input row) {
        for (Input line : row.lines()) {
            digest.add(line.raw() == null ? line.values() : new Object[] {line.raw()});
        }
    }

    /** Applies the finalizer of SplitMix64, so that swapping two rows changes the sum. */
    private static long term(long number, long checksum) {
        long mixed = checksum + number * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }

    /** Modifies this object, which is allowed only while no {@link Marks.Reach} holds it. */
    void add(long number, long checksum, RejectedRows rejects) {
        if (rejects.has(number)) {
            rejected += term(number, checksum);
            keptWork |= !rejects.mayRetry(number);
        } else {
            succeeded += term(number, checksum);
            sample(number, checksum);
        }
    }

    private void sample(long number, long checksum) {
        Sampled row = new Sampled(number, checksum);
        last = last == null || number > last.number() ? row : last;
        long term = term(number, checksum);
        if (lowest.size() < SAMPLE_SIZE || term < lowest.lastKey()) {
            lowest.put(term, row);
        }
        if (lowest.size() > SAMPLE_SIZE) {
            lowest.pollLastEntry();
        }
    }

    /** Returns the sampled rows in input order. */
    List<Sampled> sample() {
        return Stream.concat(lowest.values().stream(), Stream.ofNullable(last))
                .distinct()
                .sorted(Comparator.comparingLong(Sampled::number))
                .toList();
    }

    /** Returns whether the sample contains every row that succeeded. */
    boolean isSampledInFull() {
        return lowest.size() < SAMPLE_SIZE;
    }

    private RowSums copy() {
        RowSums copy = new RowSums();
        copy.succeeded = succeeded;
        copy.rejected = rejected;
        copy.keptWork = keptWork;
        copy.through = through;
        copy.lowest.putAll(lowest);
        copy.last = last;
        return copy;
    }

    /** Returns the sums for a retry, which reruns every unsuccessful row up to the given row. */
    RowSums withoutRejects(long lastRow) {
        RowSums next = copy();
        next.rejected = 0;
        next.through = lastRow;
        return next;
    }

    @Override
    public RowSums plus(Stream<Input> rows, RejectedRows rejects) {
        RowSums next = copy();
        rows.forEachOrdered(row -> row.lines().forEach(line -> next.add(line.number(), checksum(line), rejects)));
        return next;
    }

    boolean hasSameSuccesses(RowSums other) {
        return succeeded == other.succeeded;
    }

    boolean hasSameRejects(RowSums other) {
        return rejected == other.rejected;
    }

    public boolean hasSuccesses() {
        return last != null;
    }

    @Override
    public boolean hasWork() {
        return hasSuccesses() || keptWork;
    }

    @Override
    public long through() {
        return through;
    }

    @Override
    public String summary() {
        return PREFIX + Long.toString(succeeded, RADIX) + " " + Long.toString(rejected, RADIX)
                + (keptWork ? " " + KEPT_WORK : "");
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
            details.put(CheckpointEntry.THROUGH, Long.toString(through));
        }
        return details;
    }
}
