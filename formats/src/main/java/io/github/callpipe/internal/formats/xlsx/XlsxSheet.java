package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.formats.table.Line;
import io.github.callpipe.internal.formats.table.Lines;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Words;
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
final class XlsxSheet implements Lines {
    private static final int MOST_ROWS = 1_048_576;

    /**
     * Matches a sum, possibly rounded, over a table's column or over a range. The groups capture the range's column and
     * first row.
     */
    private static final Pattern SUM = Pattern.compile(
            "(?i)[\\s=+]*(?:ROUND\\()?(?:SUM\\(|SUBTOTAL\\(\\s*(?:10)?9\\s*,)\\s*"
                    + "(?:\\$?([A-Z]{1,3})\\$?(\\d{1,7}):\\$?\\1\\$?\\d+|[\\w.]*\\[[^\\[\\]@]+])\\s*\\)(?:,\\s*\\d+\\))?\\s*");

    /** A range of merged cells that the reader has reached, with the value of its first cell. */
    private record Merged(CellRange range, @Nullable Object value) {}

    private final XlsxPart xml;
    private final XlsxCells cells;
    private final Deque<CellRange> mergedLater;
    private final Map<Integer, Merged> mergedByColumn = new HashMap<>();
    private boolean more;
    private int row;
    private @Nullable String fault;
    private boolean sumsColumn;

    /**
     * Creates a reader.
     *
     * @param merged the merged ranges, sorted by their first row
     */
    XlsxSheet(XlsxPart xml, XlsxCells cells, List<CellRange> merged) throws IOException {
        this.xml = xml;
        this.cells = cells;
        this.mergedLater = new ArrayDeque<>(merged);
        more = xml.enter("sheetData");
    }

    static int rowNumber(XlsxPart xml, int previous) throws IOException {
        int number = xml.number("r", previous + 1);
        if (number <= previous || number - previous > MOST_ROWS) {
            throw XlsxPart.damaged("row " + number + " follows row " + previous);
        }
        return number;
    }

    @Override
    public @Nullable Line next() throws IOException {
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
            if (column >= CellRange.MOST_COLUMNS) {
                throw XlsxPart.damaged("row " + row + " has more than " + Words.count(CellRange.MOST_COLUMNS, "cell"));
            }
            Object value = cell(column);
            if (value != null && put(values, column, value) != null) {
                fault = "cell " + CellRange.letters(column) + row + " is stored twice";
            }
        }
        fillMerged(values);
        return new Line(row, values.toArray(), fault, sumsColumn ? Line.Role.SUM : Line.Role.ORDINARY);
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
        mergedByColumn.values().removeIf(merged -> merged.range().lastRow() < row);
        if (!mergedByColumn.isEmpty()) {
            boolean hasOwn = IntStream.range(0, values.size())
                    .anyMatch(column -> values.get(column) != null && !mergedByColumn.containsKey(column));
            mergedByColumn.forEach((column, merged) -> put(values, column, hasOwn ? merged.value() : null));
        }
        while (!mergedLater.isEmpty() && mergedLater.getFirst().firstRow() <= row) {
            CellRange range = mergedLater.removeFirst();
            int column = range.firstColumn();
            if (range.firstRow() == row && column < values.size()) {
                mergedByColumn.put(column, new Merged(range, values.get(column)));
            }
        }
    }

    private @Nullable Object cell(int column) throws IOException {
        String type = requireNonNullElse(xml.attribute("t"), "n");
        int style = xml.number("s", 0);
        String formula = null;
        String stored = null;
        String inline = null;
        while (xml.enter()) {
            switch (xml.name()) {
                case "f" -> formula = xml.text();
                case "v" -> stored = xml.text();
                case "is" -> inline = xml.string();
                default -> xml.leave();
            }
        }
        sumsColumn |= formula != null && isSumOfCellsAbove(formula, column);
        try {
            return inline != null && (stored == null || type.equals("inlineStr"))
                    ? inline
                    : cells.read(type, style, stored, formula != null);
        } catch (BadValue e) {
            fault = "cell " + CellRange.letters(column) + row + " " + e.getMessage();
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
