package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.BinarySink;
import io.github.callpipe.internal.formats.StreamSink;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.jspecify.annotations.Nullable;

/**
 * Writes a workbook with one sheet. Text is never written as a formula, and a value that a spreadsheet would round or
 * cannot show is written as text.
 */
public final class XlsxSink extends BinarySink {
    private static final int MAX_CELL_LENGTH = 32_767;
    private static final int MAX_SIGNIFICANT_DIGITS = 15;
    private static final LocalDateTime DAY_ZERO = LocalDate.of(1899, 12, 30).atStartOfDay();
    private static final int FLUSH_ROWS = 500;

    private @Nullable Workbook workbook;
    private @Nullable Worksheet sheet;
    private int nextRowIndex = 1;

    public XlsxSink(String name, StreamSink.OutputOpener outputOpener) {
        super(name, outputOpener);
    }

    @Override
    protected void check(List<Field> columns, Iterable<@Nullable Object[]> rows) {
        long count = nextRowIndex;
        for (@Nullable Object[] row : rows) {
            if (++count > Worksheet.MAX_ROWS || row.length > Worksheet.MAX_COLS) {
                throw BadValueException.of(
                        "a sheet holds at most 1,048,576 rows and 16,384 columns; write CSV or Parquet instead");
            }
            for (int i = 0; i < row.length; i++) {
                Object value = row[i];
                if (value != null
                        && !(value instanceof Long || value instanceof TemporalAccessor)
                        && ValueText.of(value).length() > MAX_CELL_LENGTH) {
                    throw BadValueException.tooLong(
                            value,
                            "in field " + columns.get(i).name() + " is longer than the 32,767 characters of a cell");
                }
            }
        }
    }

    @Override
    protected void start(List<Field> columns, OutputStream stream) {
        workbook = new Workbook(stream, "Callpipe", null);
        sheet = workbook.newWorksheet("Sheet1");
        sheet.freezePane(0, 1);
        for (int i = 0; i < columns.size(); i++) {
            sheet.inlineString(0, i, XlsxCellDecoder.escape(columns.get(i).name()));
            // A date in a column that is too narrow shows as ####.
            sheet.width(i, Math.min(60, Math.max(20, columns.get(i).name().length() + 2)));
        }
    }

    @Override
    protected void write(@Nullable Object[] row) throws IOException {
        Worksheet into = requireNonNull(sheet);
        for (int i = 0; i < row.length; i++) {
            Object value = row[i];
            if (value instanceof Boolean truth) {
                into.value(nextRowIndex, i, truth);
            } else if (value instanceof Number number && fits(number)) {
                into.value(nextRowIndex, i, Numbers.toDecimal(number));
            } else if (value != null && !writeDate(into, i, value)) {
                into.inlineString(nextRowIndex, i, XlsxCellDecoder.escape(ValueText.of(value)));
            }
        }
        if (++nextRowIndex % FLUSH_ROWS == 0) {
            into.flush();
        }
    }

    private static boolean fits(Number number) {
        BigDecimal exact = Numbers.isFinite(number) ? Numbers.toDecimal(number).stripTrailingZeros() : null;
        return exact != null && exact.precision() <= MAX_SIGNIFICANT_DIGITS && Math.abs(exact.scale()) < 290;
    }

    /**
     * Writes a date or time, or returns false if a spreadsheet cannot hold it exactly. Spreadsheets keep only
     * milliseconds, and disagree about the days before March 1900.
     */
    private boolean writeDate(Worksheet into, int column, Object value) {
        LocalDateTime moment = value instanceof LocalDate day
                ? day.atStartOfDay()
                : value instanceof LocalTime time
                        ? DAY_ZERO.with(time)
                        : value instanceof LocalDateTime own ? own : null;
        if (moment == null
                || moment.get(ChronoField.NANO_OF_SECOND) % 1_000_000 != 0
                || moment.getYear() > 9999
                || (!(value instanceof LocalTime) && moment.isBefore(DAY_ZERO.plusDays(61)))) {
            return false;
        }
        String clock = moment.get(ChronoField.NANO_OF_SECOND) == 0 ? "hh:mm:ss" : "hh:mm:ss.000";
        into.value(nextRowIndex, column, Duration.between(DAY_ZERO, moment).toMillis() / 86_400_000.0);
        into.style(nextRowIndex, column)
                .format(
                        value instanceof LocalDate
                                ? "yyyy-mm-dd"
                                : value instanceof LocalTime ? clock : "yyyy-mm-dd " + clock)
                .set();
        return true;
    }

    @Override
    protected void finish() throws IOException {
        requireNonNull(workbook).finish();
    }
}
