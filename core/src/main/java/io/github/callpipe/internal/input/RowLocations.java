package io.github.callpipe.internal.input;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Source;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Records where each row of a run comes from: its file, its line, and how that file writes numbers. A run numbers its
 * rows across all files, while users count from the start of each file. The reader adds files and lines as it reaches
 * them, while other threads query them.
 */
public final class RowLocations {
    /** This instance serves rows that a program supplies, about which nothing more is known or stored. */
    public static final RowLocations NONE = new RowLocations(InputKind.PROGRAM, null);

    private enum InputKind {
        PROGRAM,
        QUERY,
        FILE,
        FILES
    }

    /**
     * One file of the input, and its position among the run's rows.
     *
     * @param rowsBefore the number of rows in the earlier files
     * @param missingFields the fields that only other files have
     */
    public record FileLocation(String name, long rowsBefore, Set<String> missingFields) {}

    /**
     * What is tracked about one file.
     *
     * @param decimalCommas returns whether a column contains a decimal comma, or null if only the rows read so far
     *     can tell
     */
    private record TrackedFile(
            FileLocation place, long linesBefore, boolean isSheet, Function<String, @Nullable Boolean> decimalCommas) {}

    private final InputKind inputKind;
    private final @Nullable String nameField;
    private final NavigableMap<Long, TrackedFile> byFirstRow = new ConcurrentSkipListMap<>();
    private final LineNumbers lines = new LineNumbers();

    /**
     * Holds, by column, the cells whose decimal mark is set explicitly instead of by their file. Each row has two bits:
     * one for a decimal point, and one for an ambiguous mark.
     */
    private final Map<String, BitSet> decimalMarkOverrides = new HashMap<>();

    private long linesBeforeFile;

    private RowLocations(InputKind inputKind, @Nullable String nameField) {
        this.inputKind = inputKind;
        this.nameField = nameField;
    }

    /**
     * Creates an instance for an input that is read from files.
     *
     * @param nameField the field that was added for the file's name, if any
     */
    static RowLocations ofFiles(boolean areNamed, @Nullable String nameField) {
        return new RowLocations(areNamed ? InputKind.FILES : InputKind.FILE, nameField);
    }

    public static RowLocations ofQuery() {
        return new RowLocations(InputKind.QUERY, null);
    }

    /**
     * Creates an instance for rows whose numbers are no longer known, so that only facts about columns are available.
     */
    public static RowLocations ofColumns(Predicate<String> hasDecimalCommas) {
        RowLocations rowLocations = new RowLocations(InputKind.PROGRAM, null);
        rowLocations.add(
                new FileLocation("", 0, Set.of()),
                false,
                column -> hasDecimalCommas.test(column) ? Boolean.TRUE : null);
        return rowLocations;
    }

    /** Returns the locations for a source. Call this only once per source. */
    public static RowLocations of(@Nullable Source source) {
        if (source instanceof MultiFileSource files) {
            return files.places();
        } else if (!(source instanceof FileBackedSource file)) {
            return NONE;
        } else {
            RowLocations rowLocations = new RowLocations(InputKind.FILE, null);
            Map<String, Boolean> suggested = new ConcurrentHashMap<>();
            DecimalCommaScanner inFile =
                    new DecimalCommaScanner(() -> requireNonNullElseGet(file.reopen(), () -> Source.of(List.of())));
            rowLocations.add(
                    new FileLocation("", 0, Set.of()),
                    file.isSheet(),
                    file.isPipe()
                            ? column ->
                                    suggested.computeIfAbsent(column, file::suggestsDecimalComma) ? Boolean.TRUE : null
                            : inFile::hasDecimalComma);
            return rowLocations;
        }
    }

    /** Returns whether rows are identified by file name as well as by number. */
    public boolean hasFiles() {
        return inputKind == InputKind.FILES;
    }

    public boolean hasLines() {
        return inputKind == InputKind.FILE || inputKind == InputKind.FILES;
    }

    /** Returns whether rejects would be fed back by the user rather than by a program. */
    public boolean isUserInput() {
        return inputKind != InputKind.PROGRAM;
    }

    public @Nullable String nameField() {
        return nameField;
    }

    void add(FileLocation place, boolean isSheet, Function<String, @Nullable Boolean> decimalCommas) {
        linesBeforeFile = lines.lastLine();
        byFirstRow.put(place.rowsBefore() + 1, new TrackedFile(place, linesBeforeFile, isSheet, decimalCommas));
    }

    /**
     * Records the line of a row.
     *
     * @param line the line number in the file that was added last
     */
    public void addLine(long row, long line) {
        if (hasLines()) {
            lines.add(row, linesBeforeFile + line);
        }
    }

    private @Nullable TrackedFile file(long row) {
        Map.Entry<Long, TrackedFile> found = byFirstRow.floorEntry(row);
        return found == null ? null : found.getValue();
    }

    /** Returns the file of the row, or null if the input does not consist of named files. */
    public @Nullable FileLocation of(long row) {
        TrackedFile trackedFile = hasFiles() ? file(row) : null;
        return trackedFile == null ? null : trackedFile.place();
    }

    /** Returns the row's line in its file or its row on the sheet, or 0 if that is unknown. */
    public long line(long row) {
        TrackedFile trackedFile = file(row);
        return trackedFile == null ? 0 : Math.max(0, lines.lineOf(row) - trackedFile.linesBefore());
    }

    /**
     * Returns whether a dot in this cell may be a thousands separator, or null if only the column's earlier values can
     * tell.
     */
    public @Nullable Boolean expectsDecimalComma(long row, String column) {
        synchronized (decimalMarkOverrides) {
            BitSet settled = fitsInBitSet(row) ? decimalMarkOverrides.get(column) : null;
            if (settled != null && (settled.get(bit(row, true)) || settled.get(bit(row, false)))) {
                return settled.get(bit(row, true));
            }
        }
        TrackedFile trackedFile = file(row);
        return trackedFile == null ? null : trackedFile.decimalCommas().apply(column);
    }

    /** Returns whether a dot may be a thousands separator in this column in any of the rows. */
    public boolean expectsDecimalComma(MessageText.RowReference rowReference, String column) {
        return LongStream.concat(
                        LongStream.of(rowReference.first()),
                        byFirstRow.subMap(rowReference.first(), false, rowReference.last(), true).keySet().stream()
                                .mapToLong(Long::longValue))
                .anyMatch(row -> Boolean.TRUE.equals(expectsDecimalComma(row, column)));
    }

    /** Overrides the result of {@link #expectsDecimalComma} for one cell. */
    public void overrideDecimalComma(long row, String column, boolean isExpected) {
        if (isUserInput() && fitsInBitSet(row)) {
            synchronized (decimalMarkOverrides) {
                decimalMarkOverrides
                        .computeIfAbsent(column, any -> new BitSet())
                        .set(bit(row, isExpected));
            }
        }
    }

    private static boolean fitsInBitSet(long row) {
        return row < Integer.MAX_VALUE / 2;
    }

    private static int bit(long row, boolean isExpected) {
        return 2 * (int) row + (isExpected ? 1 : 0);
    }

    public String describeRows(long row) {
        return describeRows(MessageText.row(row));
    }

    public String describeRowWithLine(long row) {
        return describeRows(MessageText.rowsWithLine(row, row));
    }

    public String describeRows(MessageText.RowReference rowReference) {
        long line = rowReference.withLine() ? line(rowReference.first()) : 0;
        return line == 0
                ? describeRowsInFile(rowReference)
                : describeRowsInFile(rowReference) + (rowReference.first() == rowReference.last() ? " (" : " (from ")
                        + (requireNonNull(file(rowReference.first())).isSheet() ? "sheet row " : "line ") + line + ")";
    }

    private String describeRowsInFile(MessageText.RowReference rowReference) {
        FileLocation first = of(rowReference.first());
        FileLocation last = of(rowReference.last());
        if (first == null || last == null) {
            return rowReference.toString();
        }
        return first.equals(last)
                ? Words.rows(rowReference.first() - first.rowsBefore(), rowReference.last() - first.rowsBefore())
                        + " of " + first.name()
                : describeRows(rowReference.first()) + " to " + describeRows(rowReference.last());
    }
}
