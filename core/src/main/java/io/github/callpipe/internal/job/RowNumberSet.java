package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A set of input row numbers, stored as ranges such as {@code 7,12-40}. */
public final class RowNumberSet {
    public static final RowNumberSet NONE = new RowNumberSet(new TreeMap<>());

    private static final Pattern RANGE_PATTERN = Pattern.compile("\\s*(\\d{1,18})(?:\\s*-\\s*(\\d{1,18}))?\\s*");

    /** Maps the first row of each range to its last row. Ranges never overlap or touch. */
    private final NavigableMap<Long, Long> ranges;

    private RowNumberSet(NavigableMap<Long, Long> ranges) {
        this.ranges = ranges;
    }

    public static RowNumberSet of(long first, long last) {
        return new RowNumberSet(new TreeMap<>(Map.of(first, last)));
    }

    public static RowNumberSet of(LongStream rows) {
        RowNumberSet set = new RowNumberSet(new TreeMap<>());
        rows.forEach(row -> set.add(row, row));
        return set;
    }

    public static RowNumberSet parse(String text) {
        RowNumberSet set = new RowNumberSet(new TreeMap<>());
        for (String part : text.split(",", -1)) {
            Matcher stretch = RANGE_PATTERN.matcher(part);
            long first = stretch.matches() ? Long.parseLong(stretch.group(1)) : 0;
            long last = first == 0 || stretch.group(2) == null ? first : Long.parseLong(stretch.group(2));
            if (first == 0 || last < first) {
                throw JobErrors.refused(
                        Setting.SKIP_ROWS,
                        " takes row numbers from 1, such as 7,12-40, not " + Words.quoted(part) + ".");
            }
            set.add(first, last);
        }
        return set;
    }

    private void add(long first, long last) {
        long start = first;
        long end = last;
        for (Map.Entry<Long, Long> near = ranges.floorEntry(last + 1);
                near != null && near.getValue() >= first - 1;
                near = ranges.floorEntry(last + 1)) {
            start = Math.min(start, near.getKey());
            end = Math.max(end, near.getValue());
            ranges.remove(near.getKey());
        }
        ranges.put(start, end);
    }

    public RowNumberSet union(RowNumberSet other) {
        RowNumberSet both = new RowNumberSet(new TreeMap<>(ranges));
        other.ranges.forEach(both::add);
        return both;
    }

    public RowNumberSet rangesStartingAfter(long row) {
        return new RowNumberSet(new TreeMap<>(ranges.tailMap(row, false)));
    }

    public boolean isEmpty() {
        return ranges.isEmpty();
    }

    /** Returns the first row number at or after this row that is not in the set. */
    public long firstOutside(long row) {
        Map.Entry<Long, Long> stretch = isEmpty() ? null : ranges.floorEntry(row);
        return stretch == null ? row : Math.max(row, stretch.getValue() + 1);
    }

    public long size() {
        return ranges.entrySet().stream()
                .mapToLong(stretch -> stretch.getValue() - stretch.getKey() + 1)
                .sum();
    }

    public long first() {
        return ranges.firstKey();
    }

    public long last() {
        return ranges.lastEntry().getValue();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RowNumberSet set && ranges.equals(set.ranges);
    }

    @Override
    public int hashCode() {
        return ranges.hashCode();
    }

    @Override
    public String toString() {
        return ranges.entrySet().stream()
                .map(stretch -> stretch.getKey()
                        + (stretch.getKey().equals(stretch.getValue()) ? "" : "-" + stretch.getValue()))
                .collect(joining(","));
    }

    /** Returns the rows of this set that are not in the other set. */
    public RowNumberSet without(RowNumberSet other) {
        RowNumberSet rest = new RowNumberSet(new TreeMap<>());
        ranges.forEach((first, last) -> {
            for (long from = other.firstOutside(first); from <= last; ) {
                long to = Math.min(last, requireNonNullElse(other.ranges.higherKey(from), Long.MAX_VALUE) - 1);
                rest.add(from, to);
                from = other.firstOutside(to + 1);
            }
        });
        return rest;
    }

    public boolean contains(long row) {
        return firstOutside(row) != row;
    }
}
