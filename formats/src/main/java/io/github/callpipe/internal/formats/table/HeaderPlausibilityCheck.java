package io.github.callpipe.internal.formats.table;

import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a header that was detected only by its position, if the surrounding lines suggest that the detection is
 * wrong. A wrong guess would lose a row, or process a line that is not a row.
 */
public final class HeaderPlausibilityCheck {
    private static final int MAX_SUBHEADER_LINES = 4;

    /** Matches a number, a date or a time in any common formatting. */
    private static final Pattern NUMBER_OR_DATE =
            Pattern.compile("[\\h(+\\-.\\p{Sc}]*+\\d[\\d\\h.,:/'%)+\\-\\p{Sc}eETZ]*+");

    private static final Pattern PLACEHOLDER =
            Pattern.compile("(?i)\\W*|n/?a|nan|null|nil|none|\\\\N|-?inf(inity)?|tb[cd]|unknown|#.*");

    private final TableHeader tableHeader;
    private final TableLine tableLine;
    private final List<TableLine> above;
    private final List<TableLine> rows;
    private final Set<String> nulls;

    private HeaderPlausibilityCheck(TableHeader tableHeader, List<TableLine> lines, Set<String> nulls) {
        this.tableHeader = tableHeader;
        this.tableLine = tableHeader.lines().get(0);
        this.above = lines.subList(0, tableHeader.titleLineCount());
        this.rows = lines.subList(tableHeader.titleLineCount() + 1, lines.size());
        this.nulls = nulls;
    }

    public static void check(TableHeader tableHeader, List<TableLine> sample, TableLayout layout)
            throws BadFileException {
        if (layout.needsHeaderDetection() && tableHeader.width() > 0) {
            HeaderPlausibilityCheck doubts = new HeaderPlausibilityCheck(
                    tableHeader,
                    sample.stream().filter(tableLine -> tableLine.width() > 0).toList(),
                    layout.nulls());
            doubts.checkIsSingleLine();
            doubts.checkIsNotDataRow();
            doubts.checkIsNotTitle();
        }
    }

    private void checkIsSingleLine() throws BadFileException {
        int below = countSubheaderLines();
        int upper = below > 0 || Set.copyOf(tableHeader.columnNames()).size() < tableHeader.width()
                ? countGroupHeadingLines()
                : 0;
        if (below + upper > 0) {
            long first = (upper > 0 ? above.get(above.size() - upper) : tableLine).number();
            long last = (below > 0 ? rows.get(below - 1) : tableLine).number();
            throw new BadFileException(
                    "its header seems to have several lines, from line " + first + " to line " + last
                            + ". If so, pass ",
                    Setting.HEADER_ROW,
                    " " + first + " and ",
                    Setting.HEADER_LINES,
                    " " + (upper + 1 + below) + ", which join their names",
                    Setting.HEADER_ROW.set(
                            "take only line " + tableLine.number() + " for the header",
                            Long.toString(tableLine.number())));
        }
    }

    /** Counts the lines directly above the header that have several names, as the headings of column groups do. */
    private int countGroupHeadingLines() {
        return (int) IntStream.rangeClosed(1, above.size())
                .takeWhile(distance -> {
                    TableLine upper = above.get(above.size() - distance);
                    return upper.number() + distance == tableLine.number() && upper.nonEmptyCellCount() > 1;
                })
                .count();
    }

    /**
     * Counts the lines below the header that have words above numeric columns, as lines of units or subcolumn names do.
     */
    private int countSubheaderLines() {
        int wordy = (int) rows.stream()
                .takeWhile(row -> Stream.of(row.cells()).noneMatch(HeaderPlausibilityCheck::isNumberOrDate))
                .count();
        if (wordy == 0 || wordy > MAX_SUBHEADER_LINES) {
            return 0;
        }
        List<TableLine> later = rows.subList(wordy, rows.size());
        return (int) rows.stream()
                .limit(wordy)
                .takeWhile(row -> isSubheader(row, later))
                .count();
    }

    private boolean isSubheader(TableLine row, List<TableLine> later) {
        long overData = columns()
                .filter(column -> isWord(row.cell(column)) && holdsData(later, column))
                .count();
        boolean fillsGap = columns()
                .anyMatch(
                        column -> isWord(row.cell(column)) && TableLine.isEmpty(tableLine.cell(column)) && column > 0);
        boolean lacksKey = TableLine.isEmpty(row.cell(0))
                && later.size() > 1
                && !TableLine.isEmpty(later.get(0).cell(0))
                && !TableLine.isEmpty(later.get(1).cell(0));
        return (overData > 1 && later.size() > 1) || (overData > 0 && (fillsGap || lacksKey));
    }

    /**
     * Refuses a single word above a line of words, which could be either a title or a header that names only one
     * column.
     */
    private void checkIsNotTitle() throws BadFileException {
        if (tableLine.nonEmptyCellCount() == 1
                && tableHeader.width() > 2
                && !rows.isEmpty()
                && rows.get(0).nonEmptyCellCount() > 2
                && columns().filter(column -> isWord(rows.get(0).cell(column))).count()
                        == rows.get(0).nonEmptyCellCount()) {
            throw new BadFileException(
                    "line " + tableLine.number() + " names only one column, so it may be a title",
                    Setting.HEADER_ROW.set(
                            "take the next line for the header",
                            Long.toString(rows.get(0).number())),
                    Setting.HEADER_ROW.set("take this one", Long.toString(tableLine.number())));
        }
    }

    /**
     * Refuses a header that looks like a data row. Years or other distinct numbers next to a name are accepted, since a
     * header may well have them.
     */
    private void checkIsNotDataRow() throws BadFileException {
        List<String> data = columns()
                .filter(column -> isNumberOrDate(tableLine.cell(column)))
                .mapToObj(tableLine::cellAsName)
                .toList();
        boolean namesData = columns().anyMatch(column -> isWord(tableLine.cell(column)) && holdsData(rows, column));
        boolean areCaptions = !isNumberOrDate(tableLine.cell(0))
                && (data.size() > 1
                        ? data.stream().allMatch(name -> name.matches("[\\d/-]+"))
                                && Set.copyOf(data).size() == data.size()
                        : data.stream().allMatch(name -> name.matches("(19|20)\\d\\d")));
        if (!data.isEmpty() && !namesData && !areCaptions) {
            throw new BadFileException(
                    "line " + tableLine.number() + " seems to be a row and no header, as it has "
                            + Words.quoted(data.get(0)),
                    Setting.NO_HEADER.set("read it as a row"),
                    Setting.HEADER_ROW.set("take it for the header", Long.toString(tableLine.number())));
        }
    }

    private IntStream columns() {
        return IntStream.range(0, tableHeader.width());
    }

    private boolean holdsData(List<TableLine> lines, int column) {
        long data =
                lines.stream().filter(row -> isNumberOrDate(row.cell(column))).count();
        return data > 4 * lines.stream().filter(row -> isWord(row.cell(column))).count();
    }

    private static boolean isNumberOrDate(@Nullable Object cell) {
        return cell instanceof Number
                || cell instanceof TemporalAccessor
                || (cell instanceof String text && NUMBER_OR_DATE.matcher(text).matches());
    }

    private boolean isWord(@Nullable Object cell) {
        return cell instanceof String text
                && !isNumberOrDate(text)
                && !nulls.contains(text)
                && !PLACEHOLDER.matcher(text.strip()).matches();
    }
}
