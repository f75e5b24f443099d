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
 * The header of a table that people made.
 *
 * @param line its last line, or 0 if there is none
 * @param written the name of each column as the header has it; two may be the same
 * @param cells how many cells a row may have; those past the names must be empty
 * @param delimited whether the header's own line has more than one cell
 * @param titles how many lines with text stand above it
 * @param fit the share of the following rows that have as many cells
 * @param lines as the file has them
 */
public record Header(
        long line, List<String> written, int cells, boolean delimited, int titles, double fit, List<Line> lines) {
    public static final Header NONE = new Header(0, List.of(), 0, false, 0, 0, List.of());

    private static final int MOST_TITLES = 50;
    private static final int LONGEST_NAME = 100;
    private static final Pattern NAME = Pattern.compile("(?s)\\s*[^\\d\\s+(-].*");

    /** @param sample the first lines */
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

    /** With further columns that have no name. */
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

    /** A repeated name gets a number. A name that stands once keeps it, even if a repeated one would be numbered to the same. */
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

    /** How many lines at the top are titles: narrower than the table, and followed by a line of nothing but names. */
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
        // Bare words with no gap below them may well be the header, of rows that are all text. Numbers further down
        // settle it.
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

    /** The width that most lines reach, of the lines that are a table's at all. */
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

    /** How many of its cells could be a field's name. */
    private static long names(Line line) {
        return Stream.of(line.cells())
                .filter(cell -> cell instanceof String text
                        && text.length() <= LONGEST_NAME
                        && NAME.matcher(text).matches())
                .count();
    }

    /** Joins the names above each column. One in an upper line also stands for the empty cells after it, as a merged cell is saved. */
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
