package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import io.github.callpipe.internal.formats.table.TableLine;
import io.github.callpipe.internal.formats.table.TableLineReader;
import io.github.callpipe.internal.input.MapToRowConverter;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;
import org.jspecify.annotations.Nullable;

/**
 * Parses the records of CSV text, distinguishing null from an empty string. FastCSV parses ordinary CSV, and Commons
 * CSV parses text with an escape character or without quotes.
 */
final class CsvLineReader implements TableLineReader {
    /**
     * Both parsers need a delimiter. Single-column text is parsed with this character, and any line that contains it is
     * joined again.
     */
    private static final char UNUSED_DELIMITER = '\0';

    /** This is more than either parser reads beyond its current record. */
    private static final int READ_AHEAD = 16 << 10;

    private final RecordLengthLimiter text;
    private final CsvDialect dialect;
    private final TableLineReader records;

    /** This list collects the cells of the record that is being parsed. */
    private final List<@Nullable String> cells = new ArrayList<>();

    private long line;

    /**
     * Creates a reader.
     *
     * @param spaced whether a space after a delimiter is part of the delimiter
     */
    CsvLineReader(Reader text, CsvDialect dialect, boolean spaced) throws IOException {
        this.text = new RecordLengthLimiter(text);
        this.dialect = dialect;
        char delimiter = requireNonNullElse(dialect.delimiter(), UNUSED_DELIMITER);
        Character quote = dialect.quote();
        this.records = quote != null && dialect.escape() == null
                ? parseWithFastCsv(delimiter, quote, spaced)
                : parseWithCommonsCsv(delimiter, spaced);
    }

    private TableLineReader parseWithFastCsv(char delimiter, char quote, boolean spaced) {
        Iterator<TableLine> parsed = CsvReader.builder()
                .fieldSeparator(delimiter)
                .quoteCharacter(quote)
                .trimWhitespacesAroundQuotes(spaced)
                .skipEmptyLines(false)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                .allowUnclosedQuote(false)
                .maxBufferSize(TextInput.MAX_RECORD_CHARS + 4 * READ_AHEAD)
                .build(new CellCollector(spaced), text)
                .iterator();
        return () -> parsed.hasNext() ? parsed.next() : null;
    }

    private TableLineReader parseWithCommonsCsv(char delimiter, boolean spaced) throws IOException {
        CSVParser parser = CSVFormat.DEFAULT
                .builder()
                .setDelimiter(delimiter)
                .setQuote(dialect.quote())
                .setEscape(dialect.escape())
                .setIgnoreEmptyLines(false)
                .setIgnoreSurroundingSpaces(spaced)
                .setQuoteMode(QuoteMode.ALL_NON_NULL)
                .get()
                .parse(text);
        Iterator<CSVRecord> parsed = parser.iterator();
        return () -> {
            line = parser.getCurrentLineNumber() + 1;
            return parsed.hasNext() ? new TableLine(line, parsed.next().stream().toArray()) : null;
        };
    }

    @Override
    public @Nullable TableLine next() throws IOException {
        text.readInRecord = 0;
        try {
            TableLine next = records.next();
            return next == null || dialect.delimiter() != null || next.cells().length <= 1
                    ? next
                    : next.withCells(new Object[] {joined(next, UNUSED_DELIMITER, UnaryOperator.identity())});
        } catch (UncheckedIOException e) {
            throw e.getCause() instanceof CSVException ? misplacedQuote(e) : requireNonNull(e.getCause());
        } catch (CsvParseException e) {
            // The parser wraps everything that is thrown while it runs, even an OutOfMemoryError.
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof UncheckedIOException own ? requireNonNull(own.getCause()) : misplacedQuote(e);
        }
    }

    private IOException misplacedQuote(Exception cause) {
        long breaks = cells.stream()
                .mapToLong(cell -> (cell + ".").lines().count() - 1)
                .sum();
        BadFileException fault = new BadFileException(
                text.ended
                        ? "the quote that opens on line " + (line + breaks) + " is never closed"
                        : "the record that starts on line " + line
                                + " has a quote that is not closed, or text after a closing quote; inside quotes, a quote is written twice",
                dialect.escape() == null && !text.ended
                        ? List.of(Setting.ESCAPE.set("read quotes that have a backslash before them", "\\"))
                        : List.of(),
                dialect.delimiter() == null && !text.ended
                        ? List.of(Setting.DELIMITER.set("name a delimiter such as a space"))
                        : List.of(),
                Setting.QUOTE.set("take quotes as ordinary text", "none"));
        fault.initCause(cause);
        return fault;
    }

    /** Returns the line number on which the last record started. */
    long line() {
        return line;
    }

    /** Reconstructs a possible CSV text of a parsed line. */
    static String toCsvText(TableLine tableLine, CsvDialect dialect) {
        char delimiter = requireNonNullElse(dialect.delimiter(), UNUSED_DELIMITER);
        return joined(tableLine, delimiter, cell -> quoted(cell, delimiter));
    }

    private static String joined(TableLine tableLine, char delimiter, UnaryOperator<String> written) {
        return Stream.of(tableLine.cells())
                .map(cell -> cell == null ? "" : written.apply(cell.toString()))
                .collect(joining(String.valueOf(delimiter)));
    }

    private static String quoted(String cell, char delimiter) {
        boolean bare =
                !cell.isEmpty() && cell.chars().noneMatch(c -> c == delimiter || c == '"' || c == '\n' || c == '\r');
        return bare ? cell : '"' + cell.replace("\"", "\"\"") + '"';
    }

    @Override
    public void close() throws IOException {
        text.close();
    }

    private final class CellCollector extends AbstractBaseCsvCallbackHandler<TableLine> {
        private final boolean spaced;

        CellCollector(boolean spaced) {
            this.spaced = spaced;
        }

        @Override
        protected void handleBegin(long startingLine) {
            cells.clear();
            line = startingLine;
        }

        @Override
        protected void handleField(int index, char[] buffer, int offset, int length, boolean quoted) {
            if (index > 10 * MapToRowConverter.MAX_FIELDS) {
                throw new UncheckedIOException(new IOException(
                        "line " + line + " has far more than " + Words.count(MapToRowConverter.MAX_FIELDS, "cell")));
            }
            int space = spaced && !quoted && index > 0 && length > 0 && buffer[offset] == ' ' ? 1 : 0;
            cells.add(length == space && !quoted ? null : new String(buffer, offset + space, length - space));
        }

        @Override
        protected TableLine buildRecord() {
            return new TableLine(line, cells.toArray());
        }
    }

    /** Refuses a record that is too long before the parser has loaded it into memory. */
    private final class RecordLengthLimiter extends FilterReader {
        private long readInRecord;
        private boolean ended;

        RecordLengthLimiter(Reader text) {
            super(text);
        }

        @Override
        public int read(char[] buffer, int offset, int length) throws IOException {
            if (readInRecord > TextInput.MAX_RECORD_CHARS + READ_AHEAD) {
                throw new IOException("the record that starts on line " + line + " is longer than "
                        + Words.count(TextInput.MAX_RECORD_CHARS, "character"));
            }
            int count = in.read(buffer, offset, Math.min(length, READ_AHEAD));
            ended = count < 0;
            readInRecord += count;
            return count;
        }
    }
}
