package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.formats.Line;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows that a sheet stores. A row or cell without an address follows the one before it. */
final class XlsxSheet {
    private static final int MOST_ROWS = 1_048_576;
    private static final int LETTERS = 26;
    private static final int MOST_COLUMNS = 16_384;

    private final XlsxPart xml;
    private final XlsxCells cells;

    /** By row, since rows are read ahead of their use. */
    private final Map<Long, String> faults = new HashMap<>();

    private boolean more;
    private long row;

    XlsxSheet(XlsxPart xml, XlsxCells cells) throws IOException {
        this.xml = xml;
        this.cells = cells;
        more = xml.enter("sheetData");
    }

    @Nullable
    Line next() throws IOException {
        more = more && xml.enter("row");
        if (!more) {
            return null;
        }
        int number = xml.number("r", (int) row + 1);
        if (number <= row || number > row + MOST_ROWS) {
            throw XlsxPart.damaged("row " + number + " follows row " + row);
        }
        row = number;
        List<@Nullable Object> values = new ArrayList<>();
        int column = -1;
        while (xml.enter("c")) {
            String address = xml.attribute("r");
            column = address == null ? column + 1 : column(address);
            if (column >= MOST_COLUMNS) {
                throw XlsxPart.damaged("row " + row + " has more than " + Words.count(MOST_COLUMNS, "cell"));
            }
            Object value = cell(column);
            if (value != null) {
                while (values.size() <= column) {
                    values.add(null);
                }
                if (values.set(column, value) != null) {
                    faults.put(row, "cell " + letters(column) + row + " is stored twice");
                }
            }
        }
        return new Line(row, values.toArray());
    }

    /** Why a row that was read must fail, if it must. It is told once. */
    @Nullable
    String takeFault(long number) {
        return faults.remove(number);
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
        try {
            return inline != null && (stored == null || type.equals("inlineStr"))
                    ? inline
                    : cells.read(type, style, stored, formula != null);
        } catch (BadValue e) {
            faults.put(row, "cell " + letters(column) + row + " " + e.getMessage());
            return stored == null || stored.isBlank() ? "=" + requireNonNullElse(formula, "") : stored;
        }
    }

    private static int column(String address) throws IOException {
        int column = 0;
        for (int i = 0; i < address.length() && column <= MOST_COLUMNS; i++) {
            int letter = Character.toUpperCase(address.charAt(i)) - 'A';
            if (letter < 0 || letter >= LETTERS) {
                break;
            }
            column = column * LETTERS + letter + 1;
        }
        if (column == 0) {
            throw XlsxPart.damaged(Words.quoted(address) + " is no cell's address");
        }
        return column - 1;
    }

    private static String letters(int column) {
        return (column < LETTERS ? "" : letters(column / LETTERS - 1)) + (char) ('A' + column % LETTERS);
    }
}
