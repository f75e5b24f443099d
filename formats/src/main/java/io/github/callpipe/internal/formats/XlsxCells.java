package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Numbers;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.CellType;
import org.jspecify.annotations.Nullable;

/** The values of a workbook's cells. A date is a number there, which only the cell's format tells from others. */
final class XlsxCells {
    private static final long DAY_MILLIS = 86_400_000;
    private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");

    /** What XML cannot hold or would change, and what would be taken for an escape. */
    private static final Pattern UNWRITABLE =
            Pattern.compile("[\\x00-\\x08\\x0b-\\x1f\\ufffe\\uffff]|_(?=x\\p{XDigit}{4}_)|^\\s|\\s\\z");

    private enum Shown {
        NUMBER,
        DATE,
        TIME,
        ELAPSED
    }

    private final boolean from1904;
    private final Map<String, Shown> formats = new HashMap<>();

    XlsxCells(boolean from1904) {
        this.from1904 = from1904;
    }

    static String escape(String text) {
        return UNWRITABLE
                .matcher(text)
                .replaceAll(c -> String.format("_x%04X_", (int) c.group().charAt(0)));
    }

    @Nullable
    Object read(Cell cell) {
        Object value = cell.getValue();
        if (cell.getType() == CellType.ERROR
                || (cell.getFormula() != null && value instanceof String text && text.matches("#[A-Z/0]+[!?]?"))) {
            throw BadValue.of("holds the error " + cell.getRawValue());
        } else if (cell.getFormula() != null && value == null) {
            throw BadValue.of(
                    "has a formula without a stored value; open the workbook in a spreadsheet program and save it");
        } else if (value instanceof BigDecimal number) {
            return number(
                    number,
                    formats.computeIfAbsent(
                            cell.getDataFormatId() + " " + cell.getDataFormatString(), key -> shown(cell)));
        }
        return value instanceof String text && text.contains("_x")
                ? ESCAPE.matcher(text)
                        .replaceAll(code ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16))))
                : value;
    }

    private static Shown shown(Cell cell) {
        int id = requireNonNullElse(cell.getDataFormatId(), 0);
        if ((id >= 27 && id <= 36) || (id >= 50 && id <= 58)) {
            // Built in, for East Asia.
            return id >= 32 && id <= 35 ? Shown.TIME : Shown.DATE;
        }
        String format = Words.lower(requireNonNullElse(cell.getDataFormatString(), ""));
        if (format.matches(".*\\[(h+|m+|s+)].*")) {
            return Shown.ELAPSED;
        }
        String letters = format.replaceAll("\"[^\"]*\"|\\[[^]]*]|[\\\\_*].|general|standard", "");
        return letters.matches(".*([yd]|mmm).*") ? Shown.DATE : letters.matches(".*[hs].*") ? Shown.TIME : Shown.NUMBER;
    }

    private Object number(BigDecimal stored, Shown shown) {
        double days = stored.doubleValue();
        if (shown == Shown.NUMBER) {
            // Files hold 1.1 as 1.1000000000000001, the seventeen digits of the same double.
            boolean exact = stored.scale() <= 0 || !Double.isFinite(days);
            return requireNonNull(Numbers.parse(exact ? Numbers.text(stored) : Numbers.text(days)));
        }
        long millis = Math.round(days * DAY_MILLIS);
        if (millis >= 0 && millis < DAY_MILLIS && shown != Shown.DATE) {
            return LocalTime.ofNanoOfDay(millis * 1_000_000);
        } else if (shown == Shown.ELAPSED && millis >= 0) {
            return millis / 3_600_000
                    + DateTimeFormatter.ISO_LOCAL_TIME
                            .format(LocalTime.ofNanoOfDay(millis % 3_600_000 * 1_000_000))
                            .substring(2);
        }
        // Excel counts a 29 February 1900, as day 60.
        if (days < (from1904 ? 0 : 1) || days >= 2_958_466 || (!from1904 && (int) days == 60)) {
            throw BadValue.of("is shown as a date, and " + stored + " is none");
        }
        LocalDate origin = from1904 ? LocalDate.of(1904, 1, 1) : LocalDate.of(1899, 12, days < 60 ? 31 : 30);
        LocalDateTime moment = origin.atStartOfDay().plus(Duration.ofMillis(millis));
        return millis % DAY_MILLIS == 0 ? moment.toLocalDate() : moment;
    }
}
