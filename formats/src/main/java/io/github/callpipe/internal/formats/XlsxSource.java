package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.Spelling;
import io.github.callpipe.internal.value.Type;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;
import org.dhatim.fastexcel.reader.Row;
import org.dhatim.fastexcel.reader.Sheet;
import org.dhatim.fastexcel.reader.SheetVisibility;
import org.jspecify.annotations.Nullable;

/** One sheet of a workbook. A cell keeps its type; a formula gives the value that was stored with it. */
final class XlsxSource implements Source {
    private static final long MOST_UNPACKED = 4L << 30;

    /** All but the sheets is held in memory. */
    private static final long MOST_HELD = 512L << 20;

    private static final int SAMPLE_LINES = 200;

    private final ReadableWorkbook workbook;
    private final Iterator<Row> sheet;
    private final XlsxCells cells;
    private final Deque<Line> sample = new ArrayDeque<>();
    private final List<Field> fields;
    private final TableRows rows;

    /** By line, for the rows that have been read ahead. */
    private final Map<Long, String> faults = new HashMap<>();

    XlsxSource(Path path, Reading reading, Consumer<String> notes) throws IOException {
        checkSize(path);
        try {
            workbook = new ReadableWorkbook(path.toFile(), new ReadingOptions(true, false));
            sheet = chosen(reading.sheet(), notes).openStream().iterator();
        } catch (Problem e) {
            throw e;
        } catch (RuntimeException e) {
            throw damaged(e);
        }
        cells = new XlsxCells(workbook.isDate1904());
        int most = SAMPLE_LINES + requireNonNullElse(reading.headerRow(), 0);
        for (Line line = read(); line != null; line = sample.size() < most ? read() : null) {
            sample.add(line);
        }
        // A sheet stores no empty cell, so its rows are as wide as the widest.
        int width = sample.stream().mapToInt(Line::width).max().orElse(0);
        Header header = Header.find(
                sample.stream()
                        .map(line -> new Line(line.number(), Arrays.copyOf(line.cells(), width)))
                        .toList(),
                reading.headerRow());
        int names = header.names().size();
        fields = IntStream.range(0, names)
                .mapToObj(i -> new Field(header.names().get(i), Type.TEXT.detailed(commaDetail(i))))
                .toList();
        long[] last = {header.line()};
        rows = new TableRows(
                () -> {
                    Line line = sample.isEmpty() ? read() : sample.remove();
                    // Nor does it store an empty row, which in a single column is a null.
                    if (line != null && line.number() > last[0] + 1) {
                        sample.addFirst(line);
                        return new Line(++last[0], new Object[names]);
                    }
                    last[0] = Math.max(last[0], line == null ? 0 : line.number());
                    return line == null
                            ? null
                            : new Line(line.number(), Arrays.copyOf(line.cells(), Math.max(names, line.width())));
                },
                header,
                reading.nulls(),
                line -> JsonText.of(Arrays.asList(line.cells())),
                notes);
    }

    private String commaDetail(int column) {
        return TableRows.showsDecimalComma(sample, column) ? Spelling.DECIMAL_COMMA : "";
    }

    private static void checkSize(Path path) throws IOException {
        try (ZipFile zip = new ZipFile(path.toFile())) {
            long held = 0;
            for (ZipEntry entry : Collections.list(zip.entries())) {
                boolean streamed = entry.getName().contains("worksheets/")
                        || entry.getName().contains("media/");
                held += streamed ? 0 : entry.getSize();
                if (entry.getSize() > MOST_UNPACKED || held > MOST_HELD) {
                    throw new IOException(
                            "unpacked, a sheet is larger than 4 GiB, or the rest of the workbook larger than 512 MiB");
                }
                if (!streamed) {
                    try (InputStream part = zip.getInputStream(entry)) {
                        part.skipNBytes(entry.getSize());
                        if (part.read() >= 0) {
                            throw new IOException("it unpacks to more than it says");
                        }
                    }
                }
            }
        } catch (ZipException e) {
            throw new IOException(
                    "it is no xlsx workbook. An old .xls, or one with a password, must be saved again as plain .xlsx",
                    e);
        }
    }

    private Sheet chosen(@Nullable String wanted, Consumer<String> notes) {
        List<Sheet> all = workbook.getSheets().toList();
        String names = all.stream().map(Sheet::getName).collect(joining(", "));
        if (wanted == null) {
            List<Sheet> visible = all.stream()
                    .filter(one -> one.getVisibility() == SheetVisibility.VISIBLE)
                    .toList();
            Sheet first = visible.isEmpty() ? all.get(0) : visible.get(0);
            if (visible.size() > 1) {
                notes.accept("Reading sheet " + first.getName() + ", of " + names + ". --sheet picks another.");
            }
            return first;
        }
        return Stream.concat(
                        all.stream().filter(one -> one.getName().equalsIgnoreCase(wanted)),
                        all.stream()
                                .filter(one ->
                                        Integer.toString(one.getIndex() + 1).equals(wanted)))
                .findFirst()
                .orElseThrow(() ->
                        Problem.refused("The workbook has no sheet " + Words.quoted(wanted) + ", only " + names + "."));
    }

    private @Nullable Line read() throws IOException {
        try {
            if (!sheet.hasNext()) {
                return null;
            }
            Row row = sheet.next();
            @Nullable Object[] values = new Object[row.getCellCount()];
            String fault = null;
            for (Cell cell : row) {
                try {
                    if (cell != null) {
                        values[cell.getColumnIndex()] = cells.read(cell);
                    }
                } catch (BadValue e) {
                    fault = "cell " + cell.getAddress() + " " + e.getMessage();
                    values[cell.getColumnIndex()] = requireNonNullElse(cell.getRawValue(), "=" + cell.getFormula());
                }
            }
            if (fault != null) {
                faults.put((long) row.getRowNum(), fault);
            }
            return new Line(row.getRowNum(), values);
        } catch (RuntimeException e) {
            throw damaged(e);
        }
    }

    private static IOException damaged(RuntimeException cause) {
        return new IOException("the workbook is damaged, or is none: " + Words.cause(cause), cause);
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public boolean isBlank() {
        return fields.isEmpty();
    }

    @Override
    public @Nullable Input next() throws IOException {
        Input row = fields.isEmpty() ? null : rows.next();
        String fault = row == null ? null : faults.remove(rows.line());
        return row == null || fault == null
                ? row
                : Input.unparsed(row.number(), fields.size(), fault, JsonText.of(Arrays.asList(row.values())));
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public void close() throws IOException {
        workbook.close();
    }
}
