package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Stores input rows in a spool, together with their numbers and known failures. */
public final class InputSpool implements AutoCloseable {
    private final Spool spool = new Spool();

    /** The most recent rows stay in memory, unencoded, until {@link #flushBuffer} is called. */
    private List<WorkRow> buffered = new ArrayList<>();

    /**
     * Adds a row without encoding it, because the row is in memory anyway as part of a batch. Most such rows are never
     * read again.
     */
    void addBuffered(WorkRow row) {
        buffered.add(row);
    }

    void flushBuffer() {
        List<WorkRow> rows = buffered;
        buffered = new ArrayList<>();
        rows.forEach(this::store);
    }

    public void add(WorkRow row) {
        if (!buffered.isEmpty()) {
            flushBuffer();
        }
        store(row);
    }

    private void store(WorkRow row) {
        spool.add(
                row.group() == null
                        ? pack(row)
                        : new Object[] {
                            Arrays.asList(pack(row)),
                            row.memberRows().stream()
                                    .map(line -> Arrays.asList(pack(line)))
                                    .toList(),
                            true
                        });
    }

    /**
     * Encodes a row as its values followed by its number, or by a list of its number and its failure. An encoded group
     * ends in a boolean instead.
     */
    private static @Nullable Object[] pack(WorkRow row) {
        Failure fault = row.fault();
        @Nullable Object[] packed = Arrays.copyOf(row.values(), row.values().length + 1);
        packed[packed.length - 1] = fault == null
                ? (Object) row.number()
                : Arrays.asList(
                        row.number(),
                        row.raw(),
                        fault.sqlState(),
                        (long) fault.vendorCode(),
                        fault.message(),
                        fault.rolledBack(),
                        fault.raiser().name(),
                        fault.remedies().stream().map(InputSpool::encodeRemedy).toList());
        return packed;
    }

    private static List<String> encodeRemedy(Remedy remedy) {
        return Stream.concat(
                        Stream.of(remedy.action().name(), remedy.setting(), remedy.purpose()), remedy.values().stream())
                .toList();
    }

    public Stream<WorkRow> stream() {
        Stream<WorkRow> stored =
                StreamSupport.stream(spool.spliterator(), false).map(InputSpool::unpack);
        return buffered.isEmpty()
                ? stored
                : spool.size() == 0 ? buffered.stream() : Stream.concat(stored, buffered.stream());
    }

    private static WorkRow unpack(@Nullable Object[] packed) {
        @Nullable Object[] values = Arrays.copyOf(packed, packed.length - 1);
        Object end = requireNonNull(packed[values.length]);
        if (end instanceof Boolean) {
            List<WorkRow> lines = ((List<?>) requireNonNull(packed[1]))
                    .stream().map(line -> unpack(((List<?>) line).toArray())).toList();
            return WorkRow.ofGroup(
                    lines,
                    unpack(((List<?>) requireNonNull(packed[0])).toArray()).fault());
        }
        if (!(end instanceof List<?> rest)) {
            return new WorkRow((Long) end, values);
        }
        List<Remedy> remedies = ((List<?>) rest.get(7))
                .stream()
                        .map(remedy ->
                                ((List<?>) remedy).stream().map(String::valueOf).toList())
                        .map(words -> new Remedy(
                                Remedy.Action.valueOf(words.get(0)),
                                words.get(1),
                                words.subList(3, words.size()),
                                words.get(2)))
                        .toList();
        Failure fault = new Failure(
                (String) rest.get(2),
                ((Long) rest.get(3)).intValue(),
                (String) rest.get(4),
                (Boolean) rest.get(5),
                Failure.Raiser.valueOf((String) rest.get(6)),
                remedies,
                null);
        return new WorkRow((Long) rest.get(0), values, fault, (String) rest.get(1));
    }

    public long size() {
        return spool.size() + buffered.size();
    }

    void truncateTo(long size) {
        buffered.subList((int) Math.max(0, size - spool.size()), buffered.size())
                .clear();
        if (size < spool.size()) {
            spool.truncate(size);
        }
    }

    @Override
    public void close() {
        buffered.clear();
        spool.close();
    }
}
