package io.github.callpipe.internal.input;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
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
public final class Places {
    /** This instance serves rows that a program supplies, about which nothing more is known or stored. */
    public static final Places NONE = new Places(Kind.PROGRAM, null);

    private enum Kind {
        PROGRAM,
        QUERY,
        FILE,
        FILES
    }

    /**
     * One file of the input, and its position among the run's rows.
     *
     * @param before the number of rows in the earlier files
     * @param lacks the fields that only other files have
     */
    public record Place(String name, long before, Set<String> lacks) {}

    /**
     * What is tracked about one file.
     *
     * @param decimalCommas returns whether a column contains a decimal comma, or null if only the rows read so far
     *     can tell
     */
    private record File(
            Place place, long linesBefore, boolean isSheet, Function<String, @Nullable Boolean> decimalCommas) {}

    private final Kind kind;
    private final @Nullable String nameField;
    private final NavigableMap<Long, File> byFirstRow = new ConcurrentSkipListMap<>();
    private final LineNumbers lines = new LineNumbers();

    /**
     * Holds, by column, the cells whose decimal mark is set explicitly instead of by their file. Each row has two bits:
     * one for a decimal point, and one for an ambiguous mark.
     */
    private final Map<String, BitSet> settledMarks = new HashMap<>();

    private long linesBeforeFile;

    private Places(Kind kind, @Nullable String nameField) {
        this.kind = kind;
        this.nameField = nameField;
    }

    /**
     * Creates an instance for an input that is read from files.
     *
     * @param nameField the field that was added for the file's name, if any
     */
    static Places ofFiles(boolean areNamed, @Nullable String nameField) {
        return new Places(areNamed ? Kind.FILES : Kind.FILE, nameField);
    }

    public static Places ofQuery() {
        return new Places(Kind.QUERY, null);
    }

    /**
     * Creates an instance for rows whose numbers are no longer known, so that only facts about columns are available.
     */
    public static Places ofColumns(Predicate<String> hasDecimalCommas) {
        Places places = new Places(Kind.PROGRAM, null);
        places.add(new Place("", 0, Set.of()), false, column -> hasDecimalCommas.test(column) ? Boolean.TRUE : null);
        return places;
    }

    /** Returns the locations for a source. Call this only once per source. */
    public static Places of(@Nullable Source source) {
        if (source instanceof SeveralSources files) {
            return files.places();
        } else if (!(source instanceof SourceFile file)) {
            return NONE;
        } else {
            Places places = new Places(Kind.FILE, null);
            Map<String, Boolean> suggested = new ConcurrentHashMap<>();
            DecimalCommas inFile =
                    new DecimalCommas(() -> requireNonNullElseGet(file.again(), () -> Source.of(List.of())));
            places.add(
                    new Place("", 0, Set.of()),
                    file.isSheet(),
                    file.isPipe()
                            ? column ->
                                    suggested.computeIfAbsent(column, file::suggestsDecimalComma) ? Boolean.TRUE : null
                            : inFile::areIn);
            return places;
        }
    }

    /** Returns whether rows are identified by file name as well as by number. */
    public boolean hasFiles() {
        return kind == Kind.FILES;
    }

    public boolean hasLines() {
        return kind == Kind.FILE || kind == Kind.FILES;
    }

    /** Returns whether rejects would be fed back by the user rather than by a program. */
    public boolean isUsersInput() {
        return kind != Kind.PROGRAM;
    }

    public @Nullable String nameField() {
        return nameField;
    }

    void add(Place place, boolean isSheet, Function<String, @Nullable Boolean> decimalCommas) {
        linesBeforeFile = lines.lastLine();
        byFirstRow.put(place.before() + 1, new File(place, linesBeforeFile, isSheet, decimalCommas));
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

    private @Nullable File file(long row) {
        Map.Entry<Long, File> found = byFirstRow.floorEntry(row);
        return found == null ? null : found.getValue();
    }

    /** Returns the file of the row, or null if the input does not consist of named files. */
    public @Nullable Place of(long row) {
        File file = hasFiles() ? file(row) : null;
        return file == null ? null : file.place();
    }



    /** Returns the row's line in its file or its row on the sheet, or 0 if that is unknown. */
    public long line(long row) {
        File file = file(row);
        return file == null ? 0 : Math.max(0, lines.of(row) - file.linesBefore());
    }

    /**
     * Returns whether a dot in this cell may be a thousands separator, or null if only the column's earlier values can
     * tell.
     */
    public @Nullable Boolean expectsDecimalComma(long row, String column) {
        synchronized (settledMarks) {
            BitSet settled = isCounted(row) ? settledMarks.get(column) : null;
            if (settled != null && (settled.get(bit(row, true)) || settled.get(bit(row, false)))) {
                return settled.get(bit(row, true));
            }
        }
        File file = file(row);
        return file == null ? null : file.decimalCommas().apply(column);
    }

    /** Returns whether a dot may be a thousands separator in this column in any of the rows. */
    public boolean expectsDecimalComma(Text.Rows rows, String column) {
        return LongStream.concat(
                        LongStream.of(rows.first()),
                        byFirstRow.subMap(rows.first(), false, rows.last(), true).keySet().stream()
                                .mapToLong(Long::longValue))
                .anyMatch(row -> Boolean.TRUE.equals(expectsDecimalComma(row, column)));
    }

    /** Overrides the result of {@link #expectsDecimalComma} for one cell. */
    public void settleDecimalComma(long row, String column, boolean isExpected) {
        if (isUsersInput() && isCounted(row)) {
            synchronized (settledMarks) {
                settledMarks.computeIfAbsent(column, any -> new BitSet()).set(bit(row, isExpected));
            }
        }
    }

    private static boolean isCounted(long row) {
        return row < Integer.MAX_VALUE / 2;
    }

    private static int bit(long row, boolean isExpected) {
        return 2 * (int) row + (isExpected ? 1 : 0);
    }

    public String name(long row) {
        return name(Text.row(row));
    }

    public String nameWithLine(long row) {
        return name(Text.rowsWithLine(row, row));
    }

    public String name(Text.Rows rows) {
        long line = rows.withLine() ? line(rows.first()) : 0;
        return line == 0
                ? nameInFile(rows)
                : nameInFile(rows) + (rows.first() == rows.last() ? " (" : " (from ")
                        + (requireNonNull(file(rows.first())).isSheet() ? "sheet row " : "line ") + line + ")";
    }

    private String nameInFile(Text.Rows rows) {
        Place first = of(rows.first());
        Place last = of(rows.last());
        if (first == null || last == null) {
            return rows.toString();
        }
        return first.equals(last)
                ? Words.rows(rows.first() - first.before(), rows.last() - first.before()) + " of " + first.name()
                : name(rows.first()) + " to " + name(rows.last());
    }
}
