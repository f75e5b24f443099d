package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.table.TableLine;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.TextFormat;
import io.github.callpipe.internal.value.ValueText;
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
final class CsvEncoder implements RowTextEncoder {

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

    private final WriteOptions writeOptions;
    private final CharsetEncoder charset;
    private boolean hasHeader;
    private boolean headerPending;

    /** These are the columns of the file that is being appended to, or null for a new file. */
    private @Nullable List<String> existingColumns;

    CsvEncoder(WriteOptions writeOptions) {
        this.writeOptions = writeOptions;
        this.charset = writeOptions.encoding().newEncoder();
        this.hasHeader = writeOptions.style().contains(CsvStyle.NO_HEADER);
    }

    @Override
    public @Nullable List<String> prepareToAppend(@Nullable ExistingContent existingContent) throws IOException {
        hasHeader = true;
        if (existingContent != null && !writeOptions.style().contains(CsvStyle.NO_HEADER)) {
            try (TextInput text = existingContent.read()) {
                TableLine header = new CsvLineReader(
                                text,
                                new CsvDialect(writeOptions.delimiterOrDefault(), writeOptions.quote(), null),
                                false)
                        .next();
                existingColumns = header == null
                        ? null
                        : Stream.of(header.cells())
                                .map(name -> Objects.toString(name, ""))
                                .toList();
            }
        }
        return existingColumns;
    }

    @Override
    public void begin(List<Field> fields, Writer out) throws IOException {
        headerPending = !hasHeader;
        if (!hasHeader && !fields.isEmpty()) {
            for (Field field : fields) {
                requireWritable(field.name(), field);
            }
            try (CsvRecordWriter header = records(out)) {
                header.write(
                        Field.names(fields).stream().map(this::escapeFormula).toArray(String[]::new));
            }
        }
    }

    @Override
    public void confirmWritten() {
        hasHeader |= headerPending;
    }

    @Override
    public void writeRows(List<Field> fields, Iterable<@Nullable Object[]> rows, Writer out) throws IOException {
        if (fields.isEmpty()) {
            return;
        }
        List<String> names =
                Field.names(fields).stream().map(this::escapeFormula).toList();
        int[] places = existingColumns == null
                ? IntStream.range(0, names.size()).toArray()
                : names.stream().mapToInt(existingColumns::indexOf).toArray();
        if (IntStream.of(places).anyMatch(place -> place < 0)) {
            throw new IOException("the file's header, " + existingColumns + ", lacks some of " + names);
        }
        TextFormat[] formats = fields.stream().map(TextFormat::new).toArray(TextFormat[]::new);
        @Nullable String[] cells = new String[existingColumns == null ? places.length : existingColumns.size()];
        try (CsvRecordWriter csv = records(out)) {
            for (@Nullable Object[] row : rows) {
                for (int i = 0; i < places.length; i++) {
                    Object value = formats[i].apply(row[i]);
                    cells[places[i]] =
                            value == null ? null : escapeFormula(requireWritable(ValueText.of(value), fields.get(i)));
                }
                csv.write(cells);
            }
        }
    }

    private String requireWritable(String cell, Field field) throws IOException {
        if (writeOptions.canWriteAnyText()) {
            return cell;
        } else if (!charset.canEncode(cell)) {
            throw new IOException("field " + field.name() + " has " + Words.quoted(cell) + ", which "
                    + writeOptions.encoding() + " cannot hold");
        } else if (writeOptions.quote() == null
                && cell.chars().anyMatch(c -> c == writeOptions.delimiterOrDefault() || c == '\n' || c == '\r')) {
            throw new IOException("field " + field.name() + " has " + Words.quoted(cell)
                    + ", which needs quotes for its delimiter or line break");
        }
        return cell;
    }

    private String escapeFormula(String cell) {
        return writeOptions.spreadsheetSafe() && ValueText.looksLikeFormula(cell) ? "'" + cell : cell;
    }

    /** Writes CSV records. Closing it flushes them and leaves the destination open. */
    private interface CsvRecordWriter extends Closeable {
        void write(@Nullable String[] cells) throws IOException;

        @Override
        default void close() throws IOException {}
    }

    private CsvRecordWriter records(Writer out) {
        LineDelimiter lineEnd = writeOptions.style().contains(CsvStyle.CRLF) ? LineDelimiter.CRLF : LineDelimiter.LF;
        Character quote = writeOptions.quote();
        if (quote == null) {
            return cells -> out.write(Stream.of(cells)
                    .map(cell -> requireNonNullElse(cell, ""))
                    .collect(joining(String.valueOf(writeOptions.delimiterOrDefault()), "", lineEnd.toString())));
        }
        CsvWriter csv = CsvWriter.builder()
                .quoteCharacter(quote)
                .fieldSeparator(writeOptions.delimiterOrDefault())
                .lineDelimiter(lineEnd)
                .quoteStrategy(writeOptions.style().contains(CsvStyle.QUOTE_ALL) ? ALL_BUT_NULL : QuoteStrategies.EMPTY)
                .build(out);
        return new CsvRecordWriter() {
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
