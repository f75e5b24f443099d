package io.github.callpipe.internal.formats.table;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.MapToRowConverter;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The header of a table that was laid out for people.
 *
 * @param lastLineNumber the header's last line number, or 0 if there is no header
 * @param columnNames each column's name as the header has it; names may repeat
 * @param maxCells how many cells a row may have; cells beyond the names must be empty
 * @param hasSeveralCells whether the header's line has more than one cell
 * @param titleLineCount how many non-empty lines are above the header
 * @param matchingRowFraction the fraction of the following rows that have the expected number of cells
 * @param lines the header's lines as the file has them
 */
public record TableHeader(
        long lastLineNumber,
        List<String> columnNames,
        int maxCells,
        boolean hasSeveralCells,
        int titleLineCount,
        double matchingRowFraction,
        List<TableLine> lines) {
    public static final TableHeader NONE = new TableHeader(0, List.of(), 0, false, 0, 0, List.of());

    private static final int MAX_TITLE_LINES = 50;
    private static final int MAX_NAME_LENGTH = 100;
    private static final Pattern NAME = Pattern.compile("(?s)\\s*[^\\d\\s+(-].*");

    /**
     * Finds the header.
     *
     * @param sample the first lines of the input
     */
    public static TableHeader find(List<TableLine> sample, TableLayout layout) {
        Integer headerRow = layout.headerRow();
        List<TableLine> lines = sample.stream()
                .filter(tableLine -> tableLine.width() > 0 && (headerRow == null || tableLine.number() >= headerRow))
                .toList();
        if (lines.isEmpty()
                || (headerRow != null && headerRow > 0 && lines.get(0).number() != headerRow)) {
            if (headerRow != null && headerRow > 0) {
                throw JobErrors.refused(
                        Setting.HEADER_ROW,
                        " " + headerRow + " names a line that is empty, or not among the first of the input.");
            }
            return NONE;
        }
        if (headerRow != null && headerRow == 0) {
            int width = lines.get(0).cells().length;
            return new TableHeader(
                    0,
                    joinColumnNames(List.of(), width),
                    width,
                    width > 1,
                    0,
                    matchingRowFraction(lines, width),
                    List.of());
        }
        int titles = layout.needsHeaderDetection() ? titleLineCount(lines) : 0;
        int end = Math.min(lines.size(), titles + requireNonNullElse(layout.headerLines(), 1));
        List<TableLine> own = lines.subList(titles, end);
        List<TableLine> named = layout.hasRowNames()
                ? own.stream().map(TableHeader::afterEmptyCell).toList()
                : own;
        List<TableLine> rows = lines.subList(end, lines.size());
        int length = named.stream()
                .mapToInt(tableLine -> tableLine.cells().length)
                .max()
                .orElse(0);
        // A spreadsheet also saves the empty columns beside the table, and some programs end each row with a delimiter.
        int width = Math.max(widest(named), Math.min(length, widest(rows)));
        int cells = widest(rows) <= width
                ? rows.stream().mapToInt(row -> row.cells().length).min().orElse(0)
                : 0;
        int allowed = Math.max(cells, length);
        return new TableHeader(
                own.get(own.size() - 1).number(),
                joinColumnNames(named, width),
                allowed,
                length > 1,
                titles,
                matchingRowFraction(rows, allowed),
                List.copyOf(own));
    }

    private static TableLine afterEmptyCell(TableLine tableLine) {
        return tableLine.withCells(
                Stream.concat(Stream.of(""), Stream.of(tableLine.cells())).toArray());
    }

    private static int widest(List<TableLine> lines) {
        return lines.stream().mapToInt(TableLine::width).max().orElse(0);
    }

    /** Returns the header with unnamed columns added up to the given width. */
    public TableHeader widenedTo(int width) {
        Stream<String> more = IntStream.range(width(), width).mapToObj(TableHeader::defaultColumnName);
        return new TableHeader(
                lastLineNumber,
                Stream.concat(columnNames.stream(), more).toList(),
                maxCells,
                hasSeveralCells,
                titleLineCount,
                matchingRowFraction,
                lines);
    }

    private static String defaultColumnName(int column) {
        return "column" + (column + 1);
    }

    public int width() {
        return columnNames.size();
    }

    /**
     * Returns the fields, numbering any repeated name. A name that occurs once is always kept, even if numbering a
     * repeated name would produce the same name.
     */
    public List<Field> fields() {
        Set<String> taken = new HashSet<>(columnNames);
        Set<String> seen = new HashSet<>();
        return columnNames.stream()
                .map(name -> new Field(seen.add(name) ? name : Field.claim(name, taken), Type.TEXT, null, name))
                .toList();
    }

    private static double matchingRowFraction(List<TableLine> rows, int cells) {
        return rows.isEmpty()
                ? 1
                : (double) rows.stream()
                                .filter(row -> row.cells().length == cells)
                                .count()
                        / rows.size();
    }

    /**
     * Counts the title lines at the top, which are narrower than the table and are followed by a line that has only
     * names.
     */
    private static int titleLineCount(List<TableLine> lines) {
        int width = medianWidth(lines.subList(Math.min(1, lines.size() - 1), lines.size()));
        int titles = 0;
        while (titles < Math.min(MAX_TITLE_LINES, lines.size() - 1) && isTitle(lines.get(titles), width)) {
            titles++;
        }
        TableLine header = lines.get(titles);
        TableLine top = lines.get(0);
        List<TableLine> rows = lines.subList(titles + 1, lines.size());
        boolean gap = top.number() + titles < header.number();
        boolean named = hasOnlyNames(header) || (gap && 2 * countNameLikeCells(header) > header.nonEmptyCellCount());
        boolean tableFollows = 2
                        * rows.stream()
                                .filter(tableLine -> tableLine.cells().length > 1)
                                .count()
                >= rows.size();
        if (titles == 0 || isTitle(header, width) || !named || !tableFollows) {
            return 0;
        }
        // Single words with no empty line below them may be the header of a table whose rows are all text. Numbers in
        // later rows decide the question.
        boolean bareWords = !gap
                && Stream.of(top.cells())
                        .allMatch(cell -> TableLine.isEmpty(cell)
                                || String.valueOf(cell).strip().matches("\\S+"));
        boolean prose = Stream.of(header.cells())
                .anyMatch(cell -> cell instanceof String text && text.matches("(?s).*['=].*|\\s*(\\S+ +){3}.*"));
        return bareWords
                        && (prose
                                || 2
                                                * rows.stream()
                                                        .filter(row -> !hasOnlyNames(row))
                                                        .count()
                                        <= rows.size())
                ? 0
                : titles;
    }

    /** Returns the median width of the lines that have more than one cell. */
    private static int medianWidth(List<TableLine> lines) {
        int[] widths = lines.stream()
                .mapToInt(TableLine::width)
                .filter(width -> width > 1)
                .sorted()
                .toArray();
        return widths.length == 0 ? 1 : widths[widths.length / 2];
    }

    private static boolean isTitle(TableLine tableLine, int width) {
        return width > 1
                && (tableLine.nonEmptyCellCount() * 2 <= width
                        || tableLine.cells().length < width
                        || (tableLine.nonEmptyCellCount() < width && !hasOnlyNames(tableLine)));
    }

    private static boolean hasOnlyNames(TableLine tableLine) {
        return countNameLikeCells(tableLine) == tableLine.nonEmptyCellCount();
    }

    /** Counts the cells that could be a column name. */
    private static long countNameLikeCells(TableLine tableLine) {
        return Stream.of(tableLine.cells())
                .filter(cell -> cell instanceof String text
                        && text.length() <= MAX_NAME_LENGTH
                        && NAME.matcher(text).matches())
                .count();
    }

    /**
     * Joins the names above each column. A name in an upper line also applies to the empty cells after it, because that
     * is how a merged cell is saved.
     */
    private static List<String> joinColumnNames(List<TableLine> lines, int width) {
        if (width > MapToRowConverter.MAX_FIELDS) {
            throw JobErrors.refused(
                    "The input has more than " + Words.count(MapToRowConverter.MAX_FIELDS, "field") + ".");
        }
        List<String> written = new ArrayList<>();
        List<String> parts = new ArrayList<>(Collections.nCopies(lines.size(), ""));
        for (int column = 0; column < width; column++) {
            boolean continues = true;
            for (int i = 0; i < lines.size(); i++) {
                String own = lines.get(i).cellAsName(column);
                continues &= own.isEmpty() && hasNameBelow(lines, i, column);
                parts.set(i, continues ? parts.get(i) : own);
            }
            String name =
                    parts.stream().filter(part -> !part.isEmpty()).distinct().collect(joining(" "));
            written.add(name.isEmpty() ? defaultColumnName(column) : name);
        }
        return written;
    }

    private static boolean hasNameBelow(List<TableLine> lines, int line, int column) {
        return lines.stream()
                .skip(line + 1L)
                .anyMatch(lower -> !lower.cellAsName(column).isEmpty());
    }
}
