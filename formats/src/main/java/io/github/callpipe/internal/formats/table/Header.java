package io.github.callpipe.internal.formats.table;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.KeyedRows;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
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
 * @param line the header's last line number, or 0 if there is no header
 * @param written each column's name as the header has it; names may repeat
 * @param cells how many cells a row may have; cells beyond the names must be empty
 * @param delimited whether the header's line has more than one cell
 * @param titles how many non-empty lines are above the header
 * @param fit the fraction of the following rows that have the expected number of cells
 * @param lines the header's lines as the file has them
 */
public record Header(
        long line, List<String> written, int cells, boolean delimited, int titles, double fit, List<Line> lines) {
    public static final Header NONE = new Header(0, List.of(), 0, false, 0, 0, List.of());

    private static final int MOST_TITLES = 50;
    private static final int LONGEST_NAME = 100;
    private static final Pattern NAME = Pattern.compile("(?s)\\s*[^\\d\\s+(-].*");

    /**
     * Finds the header.
     *
     * @param sample the first lines of the input
     */
    public static Header find(List<Line> sample, TableLayout layout) {
        Integer headerRow = layout.headerRow();
        List<Line> lines = sample.stream()
                .filter(line -> line.width() > 0 && (headerRow == null || line.number() >= headerRow))
                .toList();
        if (lines.isEmpty()
                || (headerRow != null && headerRow > 0 && lines.get(0).number() != headerRow)) {
            if (headerRow != null && headerRow > 0) {
                throw Problem.refused(
                        Setting.HEADER_ROW,
                        " " + headerRow + " names a line that is empty, or not among the first of the input.");
            }
            return NONE;
        }
        if (headerRow != null && headerRow == 0) {
            int width = lines.get(0).cells().length;
            return new Header(0, names(List.of(), width), width, width > 1, 0, fit(lines, width), List.of());
        }
        int titles = layout.seeksHeader() ? titles(lines) : 0;
        int end = Math.min(lines.size(), titles + requireNonNullElse(layout.headerLines(), 1));
        List<Line> own = lines.subList(titles, end);
        List<Line> named =
                layout.hasRowNames() ? own.stream().map(Header::afterEmptyCell).toList() : own;
        List<Line> rows = lines.subList(end, lines.size());
        int length = named.stream().mapToInt(line -> line.cells().length).max().orElse(0);
        // A spreadsheet also saves the empty columns beside the table, and some programs end each row with a delimiter.
        int width = Math.max(widest(named), Math.min(length, widest(rows)));
        int cells = widest(rows) <= width
                ? rows.stream().mapToInt(row -> row.cells().length).min().orElse(0)
                : 0;
        int allowed = Math.max(cells, length);
        return new Header(
                own.get(own.size() - 1).number(),
                names(named, width),
                allowed,
                length > 1,
                titles,
                fit(rows, allowed),
                List.copyOf(own));
    }

    private static Line afterEmptyCell(Line line) {
        return line.with(Stream.concat(Stream.of(""), Stream.of(line.cells())).toArray());
    }

    private static int widest(List<Line> lines) {
        return lines.stream().mapToInt(Line::width).max().orElse(0);
    }

    /** Returns the header with unnamed columns added up to the given width. */
    public Header widenedTo(int width) {
        Stream<String> more = IntStream.range(width(), width).mapToObj(Header::madeUpName);
        return new Header(line, Stream.concat(written.stream(), more).toList(), cells, delimited, titles, fit, lines);
    }

    private static String madeUpName(int column) {
        return "column" + (column + 1);
    }

    public int width() {
        return written.size();
    }

    /**
     * Returns the fields, numbering any repeated name. A name that occurs once is always kept, even if numbering a
     * repeated name would produce the same name.
     */
    public List<Field> fields() {
        Set<String> taken = new HashSet<>(written);
        Set<String> seen = new HashSet<>();
        return written.stream()
                .map(name -> new Field(seen.add(name) ? name : Field.claim(name, taken), Type.TEXT, null, name))
                .toList();
    }

    private static double fit(List<Line> rows, int cells) {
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
    private static int titles(List<Line> lines) {
        int width = usualWidth(lines.subList(Math.min(1, lines.size() - 1), lines.size()));
        int titles = 0;
        while (titles < Math.min(MOST_TITLES, lines.size() - 1) && isTitle(lines.get(titles), width)) {
            titles++;
        }
        Line header = lines.get(titles);
        Line top = lines.get(0);
        List<Line> rows = lines.subList(titles + 1, lines.size());
        boolean gap = top.number() + titles < header.number();
        boolean named = isNames(header) || (gap && 2 * names(header) > header.filled());
        boolean tableFollows =
                2 * rows.stream().filter(line -> line.cells().length > 1).count() >= rows.size();
        if (titles == 0 || isTitle(header, width) || !named || !tableFollows) {
            return 0;
        }
        // Single words with no empty line below them may be the header of a table whose rows are all text. Numbers in
        // later rows decide the question.
        boolean bareWords = !gap
                && Stream.of(top.cells())
                        .allMatch(cell -> Line.isEmpty(cell)
                                || String.valueOf(cell).strip().matches("\\S+"));
        boolean prose = Stream.of(header.cells())
                .anyMatch(cell -> cell instanceof String text && text.matches("(?s).*['=].*|\\s*(\\S+ +){3}.*"));
        return bareWords
                        && (prose
                                || 2
                                                * rows.stream()
                                                        .filter(row -> !isNames(row))
                                                        .count()
                                        <= rows.size())
                ? 0
                : titles;
    }

    /** Returns the median width of the lines that have more than one cell. */
    private static int usualWidth(List<Line> lines) {
        int[] widths = lines.stream()
                .mapToInt(Line::width)
                .filter(width -> width > 1)
                .sorted()
                .toArray();
        return widths.length == 0 ? 1 : widths[widths.length / 2];
    }

    private static boolean isTitle(Line line, int width) {
        return width > 1
                && (line.filled() * 2 <= width
                        || line.cells().length < width
                        || (line.filled() < width && !isNames(line)));
    }

    private static boolean isNames(Line line) {
        return names(line) == line.filled();
    }

    /** Counts the cells that could be a column name. */
    private static long names(Line line) {
        return Stream.of(line.cells())
                .filter(cell -> cell instanceof String text
                        && text.length() <= LONGEST_NAME
                        && NAME.matcher(text).matches())
                .count();
    }

    /**
     * Joins the names above each column. A name in an upper line also applies to the empty cells after it, because that
     * is how a merged cell is saved.
     */
    private static List<String> names(List<Line> lines, int width) {
        if (width > KeyedRows.MAX_FIELDS) {
            throw Problem.refused("The input has more than " + Words.count(KeyedRows.MAX_FIELDS, "field") + ".");
        }
        List<String> written = new ArrayList<>();
        List<String> parts = new ArrayList<>(Collections.nCopies(lines.size(), ""));
        for (int column = 0; column < width; column++) {
            boolean continues = true;
            for (int i = 0; i < lines.size(); i++) {
                String own = lines.get(i).name(column);
                continues &= own.isEmpty() && hasNameBelow(lines, i, column);
                parts.set(i, continues ? parts.get(i) : own);
            }
            String name =
                    parts.stream().filter(part -> !part.isEmpty()).distinct().collect(joining(" "));
            written.add(name.isEmpty() ? madeUpName(column) : name);
        }
        return written;
    }

    private static boolean hasNameBelow(List<Line> lines, int line, int column) {
        return lines.stream()
                .skip(line + 1L)
                .anyMatch(lower -> !lower.name(column).isEmpty());
    }
}
