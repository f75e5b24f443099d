package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.formats.table.TableLine;
import io.github.callpipe.internal.formats.table.TableLineReader;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the rows that a sheet stores. A row or cell without an address comes directly after the previous one. */
final class XlsxSheetReader implements TableLineReader {
    private static final int MAX_ROWS = 1_048_576;

    /**
     * Matches a sum, possibly rounded, over a table's column or over a range. The groups capture the range's column and
     * first row.
     */
    private static final Pattern SUM = Pattern.compile(
            "(?i)[\\s=+]*(?:ROUND\\()?(?:SUM\\(|SUBTOTAL\\(\\s*(?:10)?9\\s*,)\\s*"
                    + "(?:\\$?([A-Z]{1,3})\\$?(\\d{1,7}):\\$?\\1\\$?\\d+|[\\w.]*\\[[^\\[\\]@]+])\\s*\\)(?:,\\s*\\d+\\))?\\s*");

    /** A range of merged cells that the reader has reached, with the value of its first cell. */
    private record ActiveMergedRange(
            CellRange range, @Nullable Object value) {}

    private final XlsxPartReader xml;
    private final XlsxCellDecoder cells;
    private final Deque<CellRange> upcomingMergedRanges;
    private final Map<Integer, ActiveMergedRange> mergedByColumn = new HashMap<>();
    private boolean more;
    private int row;
    private @Nullable String fault;
    private boolean sumsColumn;

    /**
     * Creates a reader.
     *
     * @param merged the merged ranges, sorted by their first row
     */
    XlsxSheetReader(XlsxPartReader xml, XlsxCellDecoder cells, List<CellRange> merged) throws IOException {
        this.xml = xml;
        this.cells = cells;
        this.upcomingMergedRanges = new ArrayDeque<>(merged);
        more = xml.enter("sheetData");
    }

    static int rowNumber(XlsxPartReader xml, int previous) throws IOException {
        int number = xml.intAttribute("r", previous + 1);
        if (number <= previous || number - previous > MAX_ROWS) {
            throw XlsxPartReader.damaged("row " + number + " follows row " + previous);
        }
        return number;
    }

    @Override
    public @Nullable TableLine next() throws IOException {
        more = more && xml.enter("row");
        if (!more) {
            return null;
        }
        row = rowNumber(xml, row);
        fault = null;
        sumsColumn = false;
        List<@Nullable Object> values = new ArrayList<>();
        int column = -1;
        while (xml.enter("c")) {
            String address = xml.attribute("r");
            column = address == null ? column + 1 : CellRange.column(address);
            if (column >= CellRange.MAX_COLUMNS) {
                throw XlsxPartReader.damaged(
                        "row " + row + " has more than " + Words.count(CellRange.MAX_COLUMNS, "cell"));
            }
            Object value = cell(column);
            if (value != null && put(values, column, value) != null) {
                fault = "cell " + CellRange.columnLetters(column) + row + " is stored twice";
            }
        }
        fillMerged(values);
        return new TableLine(
                row,
                values.toArray(),
                fault,
                sumsColumn ? TableLine.TableLineRole.SUM : TableLine.TableLineRole.ORDINARY);
    }

    private static @Nullable Object put(List<@Nullable Object> values, int column, @Nullable Object value) {
        while (values.size() <= column) {
            values.add(null);
        }
        return values.set(column, value);
    }

    /**
     * Copies the values of merged cells into the row. A row with no values of its own stays empty, because it is only
     * the lower half of a record that spans several rows.
     */
    private void fillMerged(List<@Nullable Object> values) {
        mergedByColumn
                .values()
                .removeIf(activeMergedRange -> activeMergedRange.range().lastRow() < row);
        if (!mergedByColumn.isEmpty()) {
            boolean hasOwn = IntStream.range(0, values.size())
                    .anyMatch(column -> values.get(column) != null && !mergedByColumn.containsKey(column));
            mergedByColumn.forEach(
                    (column, activeMergedRange) -> put(values, column, hasOwn ? activeMergedRange.value() : null));
        }
        while (!upcomingMergedRanges.isEmpty()
                && upcomingMergedRanges.getFirst().firstRow() <= row) {
            CellRange range = upcomingMergedRanges.removeFirst();
            int column = range.firstColumn();
            if (range.firstRow() == row && column < values.size()) {
                mergedByColumn.put(column, new ActiveMergedRange(range, values.get(column)));
            }
        }
    }

    private @Nullable Object cell(int column) throws IOException {
        String type = requireNonNullElse(xml.attribute("t"), "n");
        int style = xml.intAttribute("s", 0);
        String formula = null;
        String stored = null;
        String inline = null;
        while (xml.enter()) {
            switch (xml.name()) {
                case "f" -> formula = xml.readText();
                case "v" -> stored = xml.readText();
                case "is" -> inline = xml.readRichString();
                default -> xml.leave();
            }
        }
        sumsColumn |= formula != null && isSumOfCellsAbove(formula, column);
        try {
            return inline != null && (stored == null || type.equals("inlineStr"))
                    ? inline
                    : cells.read(type, style, stored, formula != null);
        } catch (BadValueException e) {
            fault = "cell " + CellRange.columnLetters(column) + row + " " + e.getMessage();
            return stored == null || stored.isBlank() ? "=" + requireNonNullElse(formula, "") : stored;
        }
    }

    /** A formula that does more than sum, such as computing a row's share of the sum, counts as an ordinary cell. */
    private boolean isSumOfCellsAbove(String formula, int column) throws IOException {
        Matcher sum = SUM.matcher(formula);
        return sum.matches()
                && (sum.group(1) == null
                        || (CellRange.column(sum.group(1)) == column && Integer.parseInt(sum.group(2)) < row));
    }

    @Override
    public void close() throws IOException {
        xml.close();
    }
}
