package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.value.ValueText;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists the calls that an input makes, in input order, each with its row range and a checksum of its typed arguments.
 */
final class CallChecksums {
    private static final int CALL_BYTES = 2 * Integer.BYTES + Long.BYTES;

    private ByteBuffer calls = ByteBuffer.allocate(16 * CALL_BYTES);

    static CallChecksums of(byte[] bytes) {
        CallChecksums list = new CallChecksums();
        list.calls = ByteBuffer.wrap(bytes).position(bytes.length);
        return list;
    }

    byte[] bytes() {
        return Arrays.copyOf(calls.array(), calls.position());
    }

    /** Returns a checksum that does not depend on how a file writes a value, so 7 and 7.0 have the same checksum. */
    static long checksumOf(@Nullable Object[] arguments) {
        return RowDigest.checksum(
                Stream.of(arguments).map(CallChecksums::normalize).toArray());
    }

    private static @Nullable Object normalize(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(CallChecksums::normalize).toList();
        } else if (value instanceof Map<?, ?> attributes) {
            return normalize(new ArrayList<>(attributes.values()));
        }
        return value == null ? null : value instanceof Number ? ValueText.asKey(value) : ValueText.of(value);
    }

    void add(long firstRow, long lastRow, long checksum) {
        if (!calls.hasRemaining()) {
            calls = ByteBuffer.allocate(2 * calls.capacity() + CALL_BYTES).put(calls.flip());
        }
        calls.putInt(Math.toIntExact(firstRow)).putInt(Math.toIntExact(lastRow)).putLong(checksum);
    }

    int size() {
        return calls.position() / CALL_BYTES;
    }

    int firstRow(int call) {
        return calls.getInt(call * CALL_BYTES);
    }

    int lastRow(int call) {
        return calls.getInt(call * CALL_BYTES + Integer.BYTES);
    }

    long checksum(int call) {
        return calls.getLong(call * CALL_BYTES + 2 * Integer.BYTES);
    }

    long rowCount() {
        return IntStream.range(0, size())
                .mapToLong(call -> lastRow(call) - firstRow(call) + 1)
                .sum();
    }

    /** Returns the calls whose index passes the test. The test is applied in call order. */
    CallChecksums filter(IntPredicate keeps) {
        CallChecksums kept = new CallChecksums();
        for (int call = 0; call < size(); call++) {
            if (keeps.test(call)) {
                kept.add(firstRow(call), lastRow(call), checksum(call));
            }
        }
        return kept;
    }

    /** Returns the calls whose first row passes the test. */
    CallChecksums startingAt(IntPredicate rows) {
        return filter(call -> rows.test(firstRow(call)));
    }

    /** Returns the row ranges in the syntax of a job's skip-rows setting. */
    String toRowRanges() {
        StringJoiner ranges = new StringJoiner(",");
        for (int call = 0, first = 0; call < size(); call++) {
            if (call + 1 == size() || firstRow(call + 1) > lastRow(call) + 1) {
                ranges.add(firstRow(first) + "-" + lastRow(call));
                first = call + 1;
            }
        }
        return ranges.toString();
    }

    /**
     * Parses row ranges.
     *
     * @param numbers the ranges in the form that {@link #toRowRanges} returns
     */
    static BitSet parseRowRanges(String numbers) {
        BitSet rows = new BitSet();
        Pattern.compile("(\\d+)-(\\d+)")
                .matcher(numbers)
                .results()
                .forEach(range -> rows.set(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)) + 1));
        return rows;
    }
}
