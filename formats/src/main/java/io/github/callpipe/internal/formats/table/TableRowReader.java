package io.github.callpipe.internal.formats.table;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the lines below a header into input rows, and fails the rows that are totals or do not fit the header. */
public final class TableRowReader {
    /** A totals row is recognised only if at most this many rows follow it. */
    private static final int MAX_ROWS_AFTER_TOTAL = 10;

    /** Matches digits written as a formula, such as ="007". Some exports do that so that Excel keeps leading zeros. */
    private static final Pattern DIGITS_AS_FORMULA = Pattern.compile("=\"(|[^\"\\d]*+\\d[^\"]*+)\"");

    private final DataLineReader lines;
    private final TableLineReader.@Nullable TableLineReopener reopener;
    private final TableHeader tableHeader;
    private final int width;
    private final TableLayout layout;
    private final Function<TableLine, String> raw;
    private final boolean isRejectsFile;
    private @Nullable TableLine waiting;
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
     * @param reopener reopens the lines, or is null for a pipe
     * @param raw turns a line into the raw text that is written to the rejects
     */
    public TableRowReader(
            TableLineReader tableLineReader,
            TableLineReader.@Nullable TableLineReopener reopener,
            TableHeader tableHeader,
            TableLayout layout,
            Function<TableLine, String> raw,
            NoteListener noteListener) {
        this.lines = new DataLineReader(tableLineReader, tableHeader, noteListener);
        this.reopener = reopener;
        this.tableHeader = tableHeader;
        this.width = tableHeader.width();
        this.layout = layout;
        this.raw = raw;
        this.isRejectsFile = FileBackedSource.isRejectsHeader(tableHeader.columnNames());
        this.sums = reopener == null ? new ColumnSums(width) : null;
        if (tableHeader.titleLineCount() > 0) {
            noteListener.add(MessageText.of(
                    "The header is taken to be line " + tableHeader.lastLineNumber() + ", and the "
                            + (tableHeader.titleLineCount() == 1 ? "line" : "lines") + " above it to be a title.",
                    Setting.HEADER_ROW.set("say otherwise")));
        }
    }

    public @Nullable InputRow next() throws IOException {
        TableLine tableLine = waiting;
        if (tableLine == null) {
            DataLineReader.DataLine dataLine = width == 0 ? null : lines.next();
            if (dataLine == null || isInFooter(dataLine.line())) {
                return null;
            }
            tableLine = dataLine.line();
            emptyLines = dataLine.emptyBefore();
        }
        lastLine = tableLine.number() - emptyLines;
        // In a one-column table, an empty line is a null, unless only empty lines follow it.
        if (emptyLines > 0) {
            emptyLines--;
            waiting = tableLine;
            return new InputRow(new Object[1]);
        }
        waiting = null;
        return row(tableLine);
    }

    /** Returns the line number of the row that was returned last. */
    public long line() {
        return lastLine;
    }

    private boolean isInFooter(TableLine tableLine) {
        int footer = layout.footerLines();
        return footer > 0 && lines.endsWithin(footer - 1) && lines.linesFrom(tableLine) <= footer;
    }

    private InputRow row(TableLine tableLine) throws IOException {
        @Nullable Object[] cells = tableLine.cells();
        if (!isRejectsFile && (isTotal(tableLine) || tableLine.role() == TableLine.TableLineRole.SUM)) {
            return failed(
                    tableLine,
                    "it is a row of totals, which would count the rows above it twice",
                    skipFooterRemedy(tableLine));
        } else if (tableLine.fault() != null) {
            return failed(tableLine, tableLine.fault(), Stream.empty());
        } else if (cells.length > width && cells.length <= tableHeader.maxCells() && tableLine.width() > width) {
            return failed(
                    tableLine,
                    "line " + tableLine.number() + " has a value in column " + tableLine.width()
                            + ", which has no name in the header",
                    Stream.empty());
        } else if (cells.length > width && cells.length > tableHeader.maxCells()) {
            return wrongCellCountRow(
                    tableLine,
                    "a cell that holds the delimiter needs double quotes around it",
                    Stream.of(Setting.ROW_NAMES.set("read rows that begin with a name, as R writes them"))
                            .filter(remedy -> tableHeader.matchingRowFraction() == 0
                                    && cells.length == width + 1
                                    && !layout.hasRowNames()));
        } else if (cells.length < width && !layout.padsRows()) {
            return wrongCellCountRow(
                    tableLine,
                    "the file may be cut off, or a cell with a line break may lack its quotes",
                    Stream.concat(
                            Stream.of(Setting.PAD_ROWS.set("fill such rows with nulls")),
                            tableLine.nonEmptyCellCount() == 1 ? skipFooterRemedy(tableLine) : Stream.empty()));
        }
        @Nullable Object[] values = cells.length == width ? cells : Arrays.copyOf(cells, width);
        for (int i = 0; !isRejectsFile && i < width; i++) {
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
                        && DIGITS_AS_FORMULA.matcher(cell).matches()
                ? cell.substring(2, cell.length() - 1)
                : cell;
    }

    private InputRow wrongCellCountRow(TableLine tableLine, String likelyCause, Stream<Remedy> remedies) {
        return failed(
                tableLine,
                "line " + tableLine.number() + " has " + Words.count(tableLine.cells().length, "cell")
                        + ", and the header has " + Words.count(width, "cell") + "; " + likelyCause,
                Stream.concat(
                        remedies,
                        Stream.of(Setting.HEADER_ROW.set("take another line for the header"))
                                .filter(remedy ->
                                        tableHeader.matchingRowFraction() < 0.5 && layout.headerRow() == null)));
    }

    private InputRow failed(TableLine tableLine, String fault, Stream<Remedy> remedies) {
        return InputRow.unparsed(width, fault, raw.apply(tableLine), remedies.toArray(Remedy[]::new));
    }

    /**
     * Suggests skipping the footer, but only if the line is near the end. A pipe is not read ahead merely to give
     * advice.
     */
    private Stream<Remedy> skipFooterRemedy(TableLine tableLine) {
        return (reopener != null || ColumnSums.hasTotalLabel(tableLine)) && isNearEnd()
                ? Stream.of(Setting.SKIP_FOOTER.set(
                        "leave out the lines from there on", Long.toString(lines.linesFrom(tableLine))))
                : Stream.empty();
    }

    private boolean isNearEnd() {
        return lines.endsWithin(MAX_ROWS_AFTER_TOTAL + layout.footerLines());
    }

    private boolean isTotal(TableLine tableLine) throws IOException {
        if (sums == null && isNearEnd() && ColumnSums.hasTotalLabel(tableLine)) {
            sums = sumsAbove(tableLine);
        }
        return sums != null && sums.add(tableLine) && ColumnSums.hasTotalLabel(tableLine) && isNearEnd();
    }

    private ColumnSums sumsAbove(TableLine total) throws IOException {
        ColumnSums above = new ColumnSums(width);
        try (TableLineReader all = requireNonNull(reopener).open()) {
            for (TableLine tableLine = all.next();
                    tableLine != null && tableLine.number() < total.number();
                    tableLine = all.next()) {
                if (tableLine.number() > tableHeader.lastLineNumber()
                        && tableLine.role() != TableLine.TableLineRole.SKIPPED) {
                    above.add(tableLine);
                }
            }
        }
        return above;
    }
}
