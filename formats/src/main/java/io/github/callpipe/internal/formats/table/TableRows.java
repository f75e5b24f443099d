package io.github.callpipe.internal.formats.table;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the lines below a header into input rows, and fails the rows that are totals or do not fit the header. */
public final class TableRows {
    /** A totals row is recognised only if at most this many rows follow it. */
    private static final int NEAR_END = 10;

    /** Matches digits written as a formula, such as ="007". Some exports do that so that Excel keeps leading zeros. */
    private static final Pattern GUARDED = Pattern.compile("=\"(|[^\"\\d]*+\\d[^\"]*+)\"");

    private final BodyLines lines;
    private final Lines.@Nullable Opener again;
    private final Header header;
    private final int width;
    private final TableLayout layout;
    private final Function<Line, String> raw;
    private final boolean areRejects;
    private @Nullable Line waiting;
    private long emptyLines;
    private long lastLine;

    /**
     * A pipe's columns are summed as the rows pass. A file's columns are summed only if a row near its end is labelled
     * as a total.
     */
    private @Nullable ColumnSums sums;

    /**
     * Creates a reader.
     *
     * @param again reopens the lines, or is null for a pipe
     * @param raw turns a line into the raw text that is written to the rejects
     */
    public TableRows(
            Lines lines,
            Lines.@Nullable Opener again,
            Header header,
            TableLayout layout,
            Function<Line, String> raw,
            Notes notes) {
        this.lines = new BodyLines(lines, header, notes);
        this.again = again;
        this.header = header;
        this.width = header.width();
        this.layout = layout;
        this.raw = raw;
        this.areRejects = SourceFile.areRejects(header.written());
        this.sums = again == null ? new ColumnSums(width) : null;
        if (header.titles() > 0) {
            notes.add(Text.of(
                    "The header is taken to be line " + header.line() + ", and the "
                            + (header.titles() == 1 ? "line" : "lines") + " above it to be a title.",
                    Setting.HEADER_ROW.set("say otherwise")));
        }
    }

    public @Nullable InputRow next() throws IOException {
        Line line = waiting;
        if (line == null) {
            BodyLines.Entry entry = width == 0 ? null : lines.next();
            if (entry == null || isInFooter(entry.line())) {
                return null;
            }
            line = entry.line();
            emptyLines = entry.emptyBefore();
        }
        lastLine = line.number() - emptyLines;
        // In a one-column table, an empty line is a null, unless only empty lines follow it.
        if (emptyLines > 0) {
            emptyLines--;
            waiting = line;
            return new InputRow(new Object[1]);
        }
        waiting = null;
        return row(line);
    }

    /** Returns the line number of the row that was returned last. */
    public long line() {
        return lastLine;
    }

    private boolean isInFooter(Line line) {
        int footer = layout.footerLines();
        return footer > 0 && lines.endsWithin(footer - 1) && lines.linesFrom(line) <= footer;
    }

    private InputRow row(Line line) throws IOException {
        @Nullable Object[] cells = line.cells();
        if (!areRejects && (isTotal(line) || line.role() == Line.Role.SUM)) {
            return failed(line, "it is a row of totals, which would count the rows above it twice", skipFooter(line));
        } else if (line.fault() != null) {
            return failed(line, line.fault(), Stream.empty());
        } else if (cells.length > width && cells.length <= header.cells() && line.width() > width) {
            return failed(
                    line,
                    "line " + line.number() + " has a value in column " + line.width()
                            + ", which has no name in the header",
                    Stream.empty());
        } else if (cells.length > width && cells.length > header.cells()) {
            return misfit(
                    line,
                    "a cell that holds the delimiter needs double quotes around it",
                    Stream.of(Setting.ROW_NAMES.set("read rows that begin with a name, as R writes them"))
                            .filter(remedy -> header.fit() == 0 && cells.length == width + 1 && !layout.hasRowNames()));
        } else if (cells.length < width && !layout.padsRows()) {
            return misfit(
                    line,
                    "the file may be cut off, or a cell with a line break may lack its quotes",
                    Stream.concat(
                            Stream.of(Setting.PAD_ROWS.set("fill such rows with nulls")),
                            line.filled() == 1 ? skipFooter(line) : Stream.empty()));
        }
        @Nullable Object[] values = cells.length == width ? cells : Arrays.copyOf(cells, width);
        for (int i = 0; !areRejects && i < width; i++) {
            if (values[i] instanceof String text) {
                values[i] = value(text);
            }
        }
        return new InputRow(values);
    }

    private @Nullable String value(String cell) {
        if (!layout.nulls().isEmpty() && layout.nulls().contains(cell)) {
            return null;
        }
        return cell.length() > 2
                        && cell.charAt(0) == '='
                        && GUARDED.matcher(cell).matches()
                ? cell.substring(2, cell.length() - 1)
                : cell;
    }

    private InputRow misfit(Line line, String likelyCause, Stream<Remedy> remedies) {
        return failed(
                line,
                "line " + line.number() + " has " + Words.count(line.cells().length, "cell") + ", and the header has "
                        + Words.count(width, "cell") + "; " + likelyCause,
                Stream.concat(
                        remedies,
                        Stream.of(Setting.HEADER_ROW.set("take another line for the header"))
                                .filter(remedy -> header.fit() < 0.5 && layout.headerRow() == null)));
    }

    private InputRow failed(Line line, String fault, Stream<Remedy> remedies) {
        return InputRow.unparsed(width, fault, raw.apply(line), remedies.toArray(Remedy[]::new));
    }

    /**
     * Suggests skipping the footer, but only if the line is near the end. A pipe is not read ahead merely to give
     * advice.
     */
    private Stream<Remedy> skipFooter(Line line) {
        return (again != null || ColumnSums.isLabelled(line)) && isNearEnd()
                ? Stream.of(Setting.SKIP_FOOTER.set(
                        "leave out the lines from there on", Long.toString(lines.linesFrom(line))))
                : Stream.empty();
    }

    private boolean isNearEnd() {
        return lines.endsWithin(NEAR_END + layout.footerLines());
    }

    private boolean isTotal(Line line) throws IOException {
        if (sums == null && isNearEnd() && ColumnSums.isLabelled(line)) {
            sums = sumsAbove(line);
        }
        return sums != null && sums.add(line) && ColumnSums.isLabelled(line) && isNearEnd();
    }

    private ColumnSums sumsAbove(Line total) throws IOException {
        ColumnSums above = new ColumnSums(width);
        try (Lines all = requireNonNull(again).open()) {
            for (Line line = all.next(); line != null && line.number() < total.number(); line = all.next()) {
                if (line.number() > header.line() && line.role() != Line.Role.SKIPPED) {
                    above.add(line);
                }
            }
        }
        return above;
    }
}
