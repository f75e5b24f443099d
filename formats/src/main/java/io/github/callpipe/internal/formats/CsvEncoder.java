package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.table.Line;
import io.github.callpipe.internal.shared.TextFormat;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import java.io.Closeable;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.CharsetEncoder;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Encodes rows as CSV or TSV. When it appends to a file, it follows the column order of that file's header. */
final class CsvEncoder implements Encoder {

    private static final QuoteStrategy ALL_BUT_NULL = new QuoteStrategy() {
        @Override
        public boolean quoteEmpty(int line, int field) {
            return true;
        }

        @Override
        public boolean quoteValue(int line, int field, String value) {
            return true;
        }
    };

    private final Writing writing;
    private final CharsetEncoder charset;
    private boolean hasHeader;
    private boolean headerPending;

    /** These are the columns of the file that is being appended to, or null for a new file. */
    private @Nullable List<String> existing;

    CsvEncoder(Writing writing) {
        this.writing = writing;
        this.charset = writing.encoding().newEncoder();
        this.hasHeader = writing.style().contains(CsvStyle.NO_HEADER);
    }

    @Override
    public @Nullable List<String> continues(@Nullable Earlier earlier) throws IOException {
        hasHeader = true;
        if (earlier != null && !writing.style().contains(CsvStyle.NO_HEADER)) {
            try (TextInput text = earlier.read()) {
                Line header = new CsvLines(
                                text, new CsvDialect(writing.delimiterOrUsual(), writing.quote(), null), false)
                        .next();
                existing = header == null
                        ? null
                        : Stream.of(header.cells())
                                .map(name -> Objects.toString(name, ""))
                                .toList();
            }
        }
        return existing;
    }

    @Override
    public void begin(List<Field> fields, Writer out) throws IOException {
        headerPending = !hasHeader;
        if (!hasHeader && !fields.isEmpty()) {
            for (Field field : fields) {
                check(field.name(), field);
            }
            try (Records header = records(out)) {
                header.write(Field.names(fields).stream().map(this::guarded).toArray(String[]::new));
            }
        }
    }

    @Override
    public void written() {
        hasHeader |= headerPending;
    }

    @Override
    public void rows(List<Field> fields, Iterable<@Nullable Object[]> rows, Writer out) throws IOException {
        if (fields.isEmpty()) {
            return;
        }
        List<String> names = Field.names(fields).stream().map(this::guarded).toList();
        int[] places = existing == null
                ? IntStream.range(0, names.size()).toArray()
                : names.stream().mapToInt(existing::indexOf).toArray();
        if (IntStream.of(places).anyMatch(place -> place < 0)) {
            throw new IOException("the file's header, " + existing + ", lacks some of " + names);
        }
        TextFormat[] formats = fields.stream().map(TextFormat::new).toArray(TextFormat[]::new);
        @Nullable String[] cells = new String[existing == null ? places.length : existing.size()];
        try (Records csv = records(out)) {
            for (@Nullable Object[] row : rows) {
                for (int i = 0; i < places.length; i++) {
                    Object value = formats[i].apply(row[i]);
                    cells[places[i]] = value == null ? null : guarded(check(ValueText.of(value), fields.get(i)));
                }
                csv.write(cells);
            }
        }
    }

    private String check(String cell, Field field) throws IOException {
        if (writing.holdsAnyText()) {
            return cell;
        } else if (!charset.canEncode(cell)) {
            throw new IOException("field " + field.name() + " has " + Words.quoted(cell) + ", which "
                    + writing.encoding() + " cannot hold");
        } else if (writing.quote() == null
                && cell.chars().anyMatch(c -> c == writing.delimiterOrUsual() || c == '\n' || c == '\r')) {
            throw new IOException("field " + field.name() + " has " + Words.quoted(cell)
                    + ", which needs quotes for its delimiter or line break");
        }
        return cell;
    }

    private String guarded(String cell) {
        return writing.spreadsheetSafe() && ValueText.looksLikeFormula(cell) ? "'" + cell : cell;
    }

    /** Writes CSV records. Closing it flushes them and leaves the destination open. */
    private interface Records extends Closeable {
        void write(@Nullable String[] cells) throws IOException;

        @Override
        default void close() throws IOException {}
    }

    private Records records(Writer out) {
        LineDelimiter lineEnd = writing.style().contains(CsvStyle.CRLF) ? LineDelimiter.CRLF : LineDelimiter.LF;
        Character quote = writing.quote();
        if (quote == null) {
            return cells -> out.write(Stream.of(cells)
                    .map(cell -> requireNonNullElse(cell, ""))
                    .collect(joining(String.valueOf(writing.delimiterOrUsual()), "", lineEnd.toString())));
        }
        CsvWriter csv = CsvWriter.builder()
                .quoteCharacter(quote)
                .fieldSeparator(writing.delimiterOrUsual())
                .lineDelimiter(lineEnd)
                .quoteStrategy(writing.style().contains(CsvStyle.QUOTE_ALL) ? ALL_BUT_NULL : QuoteStrategies.EMPTY)
                .build(out);
        return new Records() {
            @Override
            public void write(@Nullable String[] cells) {
                csv.writeRecord(cells);
            }

            @Override
            public void close() throws IOException {
                csv.flush();
            }
        };
    }
}
