package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.Rejects;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a parallel run of a series committed past its checkpoint. The next run has other input, so these are stored with all that
 * they gave. One whose file is still there goes through the loop in its place, as a {@link StoredRows stored row}. The others are written first.
 *
 * <p>A part begins with the names of the output's fields, and of the input's. For each row follow its number, its file, its rows in that, their
 * checksum, and how many output rows, rejects and rows without a result come next.
 */
final class LooseRows {
    private static final int COUNTS = 4;

    /** @param file empty where rows are known by their keys */
    private record Spot(String file, long row) {}

    /** @param given the output, the rejects, and the rows that gave no result */
    private record Row(
            FileMarks.Done done, List<String> output, List<String> input, List<List<@Nullable Object[]>> given) {}

    private final NavigableMap<Spot, Row> rows =
            new TreeMap<>(Comparator.comparing(Spot::file).thenComparingLong(Spot::row));
    private final StoredRows placed;
    private OutputFields shape = List::of;

    LooseRows(StoredRows placed) {
        this.placed = placed;
    }

    /**
     * What the unit's part holds. A reject that may prove to be the job's fault is left out, and will run again.
     *
     * @param files null where rows are known by their keys
     */
    static Spool of(
            UnitOfWork unit, List<String> output, List<String> input, Places places, @Nullable FileMarks files) {
        Spool part = new Spool();
        part.add(output.toArray());
        part.add(input.toArray());
        List<Iterator<@Nullable Object[]>> given = Stream.of(unit.output, unit.rejects, unit.noResult)
                .map(Spool::iterator)
                .toList();
        BiConsumer<Input, List<Long>> adding = (row, counts) -> {
            FileMarks.Done done =
                    files == null ? new FileMarks.Done(RowSet.of(row.number(), row.last()), 0) : files.of(row);
            String file =
                    files == null ? "" : requireNonNull(places.of(row.number())).name();
            List<@Nullable Object[]> own = new ArrayList<>();
            own.add(new Object[] {
                row.number(), file, done.rows().toString(), done.sum(), counts.get(0), counts.get(1), counts.get(2)
            });
            for (int kind = 0; kind < counts.size(); kind++) {
                for (long i = 0; i < counts.get(kind); i++) {
                    own.add(
                            kind == 1
                                    ? Rejects.placed(given.get(kind).next(), input.size(), places)
                                    : given.get(kind).next());
                }
            }
            if (!unit.suspects.contains(row.number())) {
                own.forEach(part::add);
            }
        };
        unit.outcomes(
                (row, failure) -> adding.accept(row, List.of(0L, (long) row.size(), 0L)),
                (row, count, gaveNone) -> adding.accept(row, List.of(count, 0L, gaveNone ? row.size() : 0L)));
        return part;
    }

    /** @param after for rows that are known by their keys: the last one whose output is written */
    void read(Spool part, long after) {
        Iterator<@Nullable Object[]> next = part.iterator();
        List<String> output = Arrays.stream(next.next()).map(String::valueOf).toList();
        List<String> input = Arrays.stream(next.next()).map(String::valueOf).toList();
        while (next.hasNext()) {
            @Nullable Object[] head = next.next();
            List<List<@Nullable Object[]>> given = new ArrayList<>();
            for (int i = COUNTS; i < head.length; i++) {
                given.add(Stream.generate(next::next)
                        .limit((Long) requireNonNull(head[i]))
                        .toList());
            }
            FileMarks.Done done =
                    new FileMarks.Done(RowSet.parse(String.valueOf(head[2])), (Long) requireNonNull(head[3]));
            String file = String.valueOf(head[1]);
            if (!file.isEmpty() || (Long) requireNonNull(head[0]) > after) {
                rows.putIfAbsent(new Spot(file, done.rows().first()), new Row(done, output, input, given));
            }
        }
    }

    /** Fields that only a result could tell are those that these rows have. */
    void settle(OutputFields output) {
        shape = output;
        rows.values().stream()
                .filter(row -> !row.given().get(0).isEmpty())
                .findFirst()
                .ifPresent(row -> output.settle(row.output()));
    }

    Set<String> files() {
        return rows.keySet().stream().map(Spot::file).collect(Collectors.toSet());
    }

    Map<String, FileMarks.Done> doneByFile() {
        Map<String, FileMarks.Done> done = new HashMap<>();
        rows.forEach((spot, row) -> done.merge(spot.file(), row.done(), FileMarks.Done::plus));
        return done;
    }

    /** Leaves out the rows whose output is written already. */
    void drop(BiPredicate<String, FileMarks.Done> written) {
        rows.entrySet()
                .removeIf(
                        row -> written.test(row.getKey().file(), row.getValue().done()));
    }

    /** The row as it is to go through the loop: if it is one of these, with the outcome that it had. */
    Input place(
            String file, Input input, Function<Input, FileMarks.Done> marking, Supplier<CallpipeException> changed) {
        FileMarks.Done now = rows.isEmpty() ? null : marking.apply(input);
        Row row = now == null ? null : rows.remove(new Spot(file, now.rows().first()));
        if (row == null) {
            return input;
        } else if (!row.done().equals(now)) {
            throw changed.get();
        } else if (!row.given().get(1).isEmpty()) {
            Failure failure =
                    Rejects.failure(row.given().get(1).get(0), row.input().size());
            return input.failing(StoredRows.failure(failure.sqlState(), failure.message(), failure.undone()));
        }
        Spool output = new Spool();
        row.given().get(0).forEach(values -> output.add(rearranged(values, row.output(), Field.names(shape.fields()))));
        placed.add(input.number(), output, row.given().get(2).isEmpty());
        return input;
    }

    /** Adds what the other rows gave to the unit, and tells how many input rows they are. */
    long addTo(UnitOfWork unit, List<String> input) {
        List<String> output = Field.names(shape.fields());
        for (Row row : rows.values()) {
            row.given().get(0).forEach(values -> unit.output.add(rearranged(values, row.output(), output)));
            row.given().get(1).forEach(values -> unit.rejects.add(rearranged(values, row.input(), input)));
            row.given().get(2).forEach(values -> unit.noResult.add(rearranged(values, row.input(), input)));
            unit.groups.add(new Object[] {(long) row.given().get(0).size(), false});
        }
        return rows.values().stream().mapToLong(row -> row.done().rows().size()).sum();
    }

    /** The values under other fields, by name. Any past the fields stay at the end. */
    private static @Nullable Object[] rearranged(@Nullable Object[] values, List<String> from, List<String> to) {
        if (from.equals(to)) {
            return values;
        }
        int extra = Math.max(0, values.length - from.size());
        @Nullable Object[] moved = new Object[to.size() + extra];
        for (int i = 0; i < Math.min(from.size(), values.length); i++) {
            if (to.contains(from.get(i))) {
                moved[to.indexOf(from.get(i))] = values[i];
            }
        }
        System.arraycopy(values, values.length - extra, moved, to.size(), extra);
        return moved;
    }
}
