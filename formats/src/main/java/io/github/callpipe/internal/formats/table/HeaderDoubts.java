package io.github.callpipe.internal.formats.table;

import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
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
public final class HeaderDoubts {
    private static final int MOST_SUBHEADERS = 4;

    /** Matches a number, a date or a time in any common formatting. */
    private static final Pattern DATA = Pattern.compile("[\\h(+\\-.\\p{Sc}]*+\\d[\\d\\h.,:/'%)+\\-\\p{Sc}eETZ]*+");

    private static final Pattern PLACEHOLDER =
            Pattern.compile("(?i)\\W*|n/?a|nan|null|nil|none|\\\\N|-?inf(inity)?|tb[cd]|unknown|#.*");

    private final Header header;
    private final Line line;
    private final List<Line> above;
    private final List<Line> rows;
    private final Set<String> nulls;

    private HeaderDoubts(Header header, List<Line> lines, Set<String> nulls) {
        this.header = header;
        this.line = header.lines().get(0);
        this.above = lines.subList(0, header.titles());
        this.rows = lines.subList(header.titles() + 1, lines.size());
        this.nulls = nulls;
    }

    public static void check(Header header, List<Line> sample, TableLayout layout) throws BadFile {
        if (layout.seeksHeader() && header.width() > 0) {
            HeaderDoubts doubts = new HeaderDoubts(
                    header, sample.stream().filter(line -> line.width() > 0).toList(), layout.nulls());
            doubts.checkOneLine();
            doubts.checkIsNoRow();
            doubts.checkIsNoTitle();
        }
    }

    private void checkOneLine() throws BadFile {
        int below = subheaders();
        int upper = below > 0 || Set.copyOf(header.written()).size() < header.width() ? groupLines() : 0;
        if (below + upper > 0) {
            long first = (upper > 0 ? above.get(above.size() - upper) : line).number();
            long last = (below > 0 ? rows.get(below - 1) : line).number();
            throw new BadFile(
                    "its header seems to have several lines, from line " + first + " to line " + last
                            + ". If so, pass ",
                    Setting.HEADER_ROW,
                    " " + first + " and ",
                    Setting.HEADER_LINES,
                    " " + (upper + 1 + below) + ", which join their names",
                    Setting.HEADER_ROW.set(
                            "take only line " + line.number() + " for the header", Long.toString(line.number())));
        }
    }

    /** Counts the lines directly above the header that have several names, as the headings of column groups do. */
    private int groupLines() {
        return (int) IntStream.rangeClosed(1, above.size())
                .takeWhile(distance -> {
                    Line upper = above.get(above.size() - distance);
                    return upper.number() + distance == line.number() && upper.filled() > 1;
                })
                .count();
    }

    /**
     * Counts the lines below the header that have words above numeric columns, as lines of units or subcolumn names do.
     */
    private int subheaders() {
        int wordy = (int) rows.stream()
                .takeWhile(row -> Stream.of(row.cells()).noneMatch(HeaderDoubts::isData))
                .count();
        if (wordy == 0 || wordy > MOST_SUBHEADERS) {
            return 0;
        }
        List<Line> later = rows.subList(wordy, rows.size());
        return (int) rows.stream()
                .limit(wordy)
                .takeWhile(row -> isSubheader(row, later))
                .count();
    }

    private boolean isSubheader(Line row, List<Line> later) {
        long overData = columns()
                .filter(column -> isWord(row.cell(column)) && holdsData(later, column))
                .count();
        boolean fillsGap =
                columns().anyMatch(column -> isWord(row.cell(column)) && Line.isEmpty(line.cell(column)) && column > 0);
        boolean lacksKey = Line.isEmpty(row.cell(0))
                && later.size() > 1
                && !Line.isEmpty(later.get(0).cell(0))
                && !Line.isEmpty(later.get(1).cell(0));
        return (overData > 1 && later.size() > 1) || (overData > 0 && (fillsGap || lacksKey));
    }

    /**
     * Refuses a single word above a line of words, which could be either a title or a header that names only one
     * column.
     */
    private void checkIsNoTitle() throws BadFile {
        if (line.filled() == 1
                && header.width() > 2
                && !rows.isEmpty()
                && rows.get(0).filled() > 2
                && columns().filter(column -> isWord(rows.get(0).cell(column))).count()
                        == rows.get(0).filled()) {
            throw new BadFile(
                    "line " + line.number() + " names only one column, so it may be a title",
                    Setting.HEADER_ROW.set(
                            "take the next line for the header",
                            Long.toString(rows.get(0).number())),
                    Setting.HEADER_ROW.set("take this one", Long.toString(line.number())));
        }
    }

    /**
     * Refuses a header that looks like a data row. Years or other distinct numbers next to a name are accepted, since a
     * header may well have them.
     */
    private void checkIsNoRow() throws BadFile {
        List<String> data = columns()
                .filter(column -> isData(line.cell(column)))
                .mapToObj(line::name)
                .toList();
        boolean namesData = columns().anyMatch(column -> isWord(line.cell(column)) && holdsData(rows, column));
        boolean areCaptions = !isData(line.cell(0))
                && (data.size() > 1
                        ? data.stream().allMatch(name -> name.matches("[\\d/-]+"))
                                && Set.copyOf(data).size() == data.size()
                        : data.stream().allMatch(name -> name.matches("(19|20)\\d\\d")));
        if (!data.isEmpty() && !namesData && !areCaptions) {
            throw new BadFile(
                    "line " + line.number() + " seems to be a row and no header, as it has "
                            + Words.quoted(data.get(0)),
                    Setting.NO_HEADER.set("read it as a row"),
                    Setting.HEADER_ROW.set("take it for the header", Long.toString(line.number())));
        }
    }

    private IntStream columns() {
        return IntStream.range(0, header.width());
    }

    private boolean holdsData(List<Line> lines, int column) {
        long data = lines.stream().filter(row -> isData(row.cell(column))).count();
        return data > 4 * lines.stream().filter(row -> isWord(row.cell(column))).count();
    }

    private static boolean isData(@Nullable Object cell) {
        return cell instanceof Number
                || cell instanceof TemporalAccessor
                || (cell instanceof String text && DATA.matcher(text).matches());
    }

    private boolean isWord(@Nullable Object cell) {
        return cell instanceof String text
                && !isData(text)
                && !nulls.contains(text)
                && !PLACEHOLDER.matcher(text.strip()).matches();
    }
}
