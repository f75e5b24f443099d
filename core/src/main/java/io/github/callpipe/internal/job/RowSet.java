package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A set of input row numbers, stored as ranges such as {@code 7,12-40}. */
public final class RowSet {
    public static final RowSet NONE = new RowSet(new TreeMap<>());

    private static final Pattern STRETCH = Pattern.compile("\\s*(\\d{1,18})(?:\\s*-\\s*(\\d{1,18}))?\\s*");

    /** Maps the first row of each range to its last row. Ranges never overlap or touch. */
    private final NavigableMap<Long, Long> stretches;

    private RowSet(NavigableMap<Long, Long> stretches) {
        this.stretches = stretches;
    }

    public static RowSet of(long first, long last) {
        return new RowSet(new TreeMap<>(Map.of(first, last)));
    }

    public static RowSet of(LongStream rows) {
        RowSet set = new RowSet(new TreeMap<>());
        rows.forEach(row -> set.add(row, row));
        return set;
    }

    public static RowSet parse(String text) {
        RowSet set = new RowSet(new TreeMap<>());
        for (String part : text.split(",", -1)) {
            Matcher stretch = STRETCH.matcher(part);
            long first = stretch.matches() ? Long.parseLong(stretch.group(1)) : 0;
            long last = first == 0 || stretch.group(2) == null ? first : Long.parseLong(stretch.group(2));
            if (first == 0 || last < first) {
                throw Problem.refused(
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
        for (Map.Entry<Long, Long> near = stretches.floorEntry(last + 1);
                near != null && near.getValue() >= first - 1;
                near = stretches.floorEntry(last + 1)) {
            start = Math.min(start, near.getKey());
            end = Math.max(end, near.getValue());
            stretches.remove(near.getKey());
        }
        stretches.put(start, end);
    }

    public RowSet with(RowSet other) {
        RowSet both = new RowSet(new TreeMap<>(stretches));
        other.stretches.forEach(both::add);
        return both;
    }

    public RowSet after(long row) {
        return new RowSet(new TreeMap<>(stretches.tailMap(row, false)));
    }

    public boolean isEmpty() {
        return stretches.isEmpty();
    }

    /** Returns the first row number at or after this row that is not in the set. */
    public long firstOutside(long row) {
        Map.Entry<Long, Long> stretch = isEmpty() ? null : stretches.floorEntry(row);
        return stretch == null ? row : Math.max(row, stretch.getValue() + 1);
    }

    public long size() {
        return stretches.entrySet().stream()
                .mapToLong(stretch -> stretch.getValue() - stretch.getKey() + 1)
                .sum();
    }

    public long first() {
        return stretches.firstKey();
    }

    public long last() {
        return stretches.lastEntry().getValue();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RowSet set && stretches.equals(set.stretches);
    }

    @Override
    public int hashCode() {
        return stretches.hashCode();
    }

    @Override
    public String toString() {
        return stretches.entrySet().stream()
                .map(stretch -> stretch.getKey()
                        + (stretch.getKey().equals(stretch.getValue()) ? "" : "-" + stretch.getValue()))
                .collect(joining(","));
    }

    /** Returns the rows of this set that are not in the other set. */
    public RowSet without(RowSet other) {
        RowSet rest = new RowSet(new TreeMap<>());
        stretches.forEach((first, last) -> {
            for (long from = other.firstOutside(first); from <= last; ) {
                long to = Math.min(last, requireNonNullElse(other.stretches.higherKey(from), Long.MAX_VALUE) - 1);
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
