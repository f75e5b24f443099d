package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a row or a group for a later run.
 *
 * @param number the row's number in the run that processed it
 * @param span the difference between the numbers of the group's last and first rows
 * @param checksum the checksum of the values, as the checkpoint's marks compute it
 * @param file the row's file, which is empty unless a later run may have different files
 * @param rowInFile the row's number in that file, or otherwise in the run
 * @param lines the values of each row, followed by its raw text; empty if the input can supply them again
 */
public record RowFingerprint(
        long number, long span, long checksum, String file, long rowInFile, List<List<@Nullable Object>> lines) {
    /** This is the order in which a folder's rows are read. */
    public static final Comparator<RowFingerprint> BY_FILE =
            Comparator.comparing(RowFingerprint::file).thenComparingLong(RowFingerprint::rowInFile);

    public static final Comparator<RowFingerprint> BY_NUMBER = Comparator.comparingLong(RowFingerprint::number);

    private static final int RADIX = Character.MAX_RADIX;

    /** Creates the mark for a row of an input that the next run will read again. */
    public static RowFingerprint byPosition(WorkRow row, long checksum) {
        return new RowFingerprint(
                row.number(), row.lastRowNumber() - row.number(), checksum, "", row.number(), List.of());
    }

    /** Creates the mark for a row that may be missing from the next run's input. */
    public static RowFingerprint selfContained(
            WorkRow row, long checksum, RowLocations rowLocations, boolean withValues) {
        RowLocations.FileLocation place = rowLocations.of(row.number());
        return new RowFingerprint(
                row.number(),
                row.lastRowNumber() - row.number(),
                checksum,
                place == null ? "" : place.name(),
                row.number() - (place == null ? 0 : place.rowsBefore()),
                withValues ? row.memberRows().stream().map(RowFingerprint::line).toList() : List.of());
    }

    private static List<@Nullable Object> line(WorkRow row) {
        List<@Nullable Object> line = new ArrayList<>(Arrays.asList(row.values()));
        line.add(row.raw());
        return line;
    }

    /** Returns whether the number and the checksum describe the mark completely. */
    boolean fitsShortForm() {
        return span == 0 && file.isEmpty() && lines.isEmpty();
    }

    /** Encodes the mark as text that needs no quoting in SQL or in an array literal. */
    public String encode() {
        String head =
                Long.toString(number, RADIX) + "." + Long.toString(span, RADIX) + "." + Long.toString(checksum, RADIX);
        return file.isEmpty() && lines.isEmpty()
                ? head
                : head + "." + JournalFormat.encode(new Object[] {file, rowInFile, lines});
    }

    public static RowFingerprint parse(String head) {
        String[] parts = head.split("\\.", -1);
        long number = Long.parseLong(parts[0], RADIX);
        @Nullable
        Object[] more = parts.length > 3
                ? BinaryRowCodec.read(JournalFormat.decode(parts[3]))
                : new Object[] {"", number, List.of()};
        return new RowFingerprint(
                number,
                Long.parseLong(parts[1], RADIX),
                Long.parseLong(parts[2], RADIX),
                String.valueOf(more[0]),
                (Long) requireNonNull(more[1]),
                ((List<?>) requireNonNull(more[2]))
                        .stream()
                                .<List<@Nullable Object>>map(line -> new ArrayList<>((List<?>) line))
                                .toList());
    }

    /**
     * Rebuilds the row, numbered as in its file, for a run whose input lacks it.
     *
     * @param from the names of the input's fields when the row was stored
     * @param to the current names of the input's fields
     */
    public WorkRow asInput(List<String> from, List<String> to) {
        List<WorkRow> rows = new ArrayList<>();
        for (int i = 0; i < (lines.isEmpty() ? span + 1 : lines.size()); i++) {
            List<@Nullable Object> line = lines.isEmpty() ? Collections.nCopies(from.size() + 1, null) : lines.get(i);
            rows.add(new WorkRow(
                    rowInFile + i,
                    JournalFormat.remapByName(line.subList(0, line.size() - 1).toArray(), from, to),
                    null,
                    (String) line.get(line.size() - 1)));
        }
        return rows.size() == 1 ? rows.get(0) : WorkRow.ofGroup(rows, null);
    }
}
