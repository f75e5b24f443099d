package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.KeyedRows;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The header of a table that people made.
 *
 * @param line its line, or 0 if there is none
 * @param cells how many cells a row may have; those past the names must be empty
 * @param delimited whether the header's own line has more than one cell
 * @param titles how many lines with text stand above it
 * @param fit the share of the following rows that have as many cells
 */
public record Header(long line, List<String> names, int cells, boolean delimited, int titles, double fit) {
    private static final int MOST_TITLES = 20;
    private static final int LONGEST_NAME = 100;
    private static final Pattern NAME = Pattern.compile("(?s)\\s*[^\\d\\s+(-].*");

    /**
     * @param sample the first lines
     * @param headerRow as the user said it: a line from 1, 0 for none, or null
     */
    public static Header find(List<Line> sample, @Nullable Integer headerRow) {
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
            return new Header(0, List.of(), 0, false, 0, 0);
        }
        if (headerRow != null && headerRow == 0) {
            int width = lines.get(0).cells().length;
            return new Header(0, names(new Object[width], width), width, width > 1, 0, fit(lines, width));
        }
        int titles = headerRow == null ? titles(lines) : 0;
        Line header = lines.get(titles);
        List<Line> rows = lines.subList(titles + 1, lines.size());
        // A spreadsheet also saves the empty columns beside the table, and some programs end each row with a delimiter.
        int width = Math.max(
                header.width(),
                Math.min(
                        header.cells().length,
                        rows.stream().mapToInt(Line::width).max().orElse(0)));
        int cells = rows.stream().allMatch(row -> row.width() <= width)
                ? rows.stream().mapToInt(row -> row.cells().length).min().orElse(0)
                : 0;
        int allowed = Math.max(cells, header.cells().length);
        return new Header(
                header.number(),
                names(header.cells(), width),
                allowed,
                header.cells().length > 1,
                titles,
                fit(rows, allowed));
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

    private static List<String> names(@Nullable Object[] cells, int width) {
        if (width > KeyedRows.MAX_FIELDS) {
            throw Problem.refused("The input has more than " + Words.count(KeyedRows.MAX_FIELDS, "field") + ".");
        }
        List<String> written = new ArrayList<>();
        for (int i = 0; i < width; i++) {
            Object cell = cells[i];
            String name = cell == null
                    ? ""
                    : ValueText.of(cell).replace('\u00a0', ' ').strip();
            written.add(name.isEmpty() ? "column" + (i + 1) : name);
        }
        // A name that stands once keeps it, even if a repeated one would be numbered to the same.
        Set<String> taken = new HashSet<>(written);
        Set<String> seen = new HashSet<>();
        return written.stream()
                .map(name -> seen.add(name) ? name : Field.claim(name, taken))
                .toList();
    }
}
