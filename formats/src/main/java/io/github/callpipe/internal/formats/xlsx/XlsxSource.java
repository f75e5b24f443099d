package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.Header;
import io.github.callpipe.internal.formats.Line;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.formats.TableRows;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One sheet of a workbook. A cell keeps its type; a formula gives the value that was stored with it. */
public final class XlsxSource implements Source {
    private static final int SAMPLE_LINES = 200;

    private final XlsxArchive archive;
    private final XlsxSheet sheet;
    private final Deque<Line> sample = new ArrayDeque<>();
    private final List<Field> fields;
    private final TableRows rows;

    public static XlsxSource open(Path path, Reading reading, Notes notes) throws IOException {
        XlsxArchive archive = new XlsxArchive(path);
        try {
            return new XlsxSource(archive, reading, notes);
        } catch (IOException | RuntimeException e) {
            archive.close();
            throw e;
        }
    }

    private XlsxSource(XlsxArchive archive, Reading reading, Notes notes) throws IOException {
        this.archive = archive;
        sheet = new XlsxWorkbook(archive).open(reading.sheet(), notes);
        int most = SAMPLE_LINES + requireNonNullElse(reading.headerRow(), 0);
        for (Line line = sheet.next(); line != null; line = sample.size() < most ? sheet.next() : null) {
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
                .mapToObj(i -> new Field(header.names().get(i), SqlTypes.text(TableRows.showsDecimalComma(sample, i))))
                .toList();
        long[] last = {header.line()};
        rows = new TableRows(
                () -> {
                    Line line = sample.isEmpty() ? sheet.next() : sample.remove();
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

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public boolean isBlank() {
        return fields.isEmpty();
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        InputRow row = fields.isEmpty() ? null : rows.next();
        String fault = row == null ? null : sheet.takeFault(rows.line());
        return row == null || fault == null
                ? row
                : InputRow.unparsed(fields.size(), fault, JsonText.of(Arrays.asList(row.values())));
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public void close() throws IOException {
        archive.close();
    }
}
