package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.table.HeaderPlausibilityCheck;
import io.github.callpipe.internal.formats.table.TableHeader;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.formats.table.TableLine;
import io.github.callpipe.internal.formats.table.TableLineReader;
import io.github.callpipe.internal.formats.table.TableRowReader;
import io.github.callpipe.internal.input.DecimalCommaScanner;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads CSV and TSV. The delimiter and the header are detected from the first lines. */
public final class CsvSource implements FileBackedSource {
    /** If two delimiters fit equally well, the earlier in this list wins, which is the rarer in ordinary text. */
    private static final List<Character> DELIMITERS = List.of('\t', ';', '|', ',');

    private static final Pattern SEP_LINE = Pattern.compile("(?i)\"?sep=(.)\"?[,;\t]*\\R");

    /** Matches the end of a rejects file's header, and captures its delimiter. */
    private static final Pattern REJECTS_HEADER_END = Pattern.compile(
            "error_row(.)error_code\\1error_message\\1error_undone\\1error_raw(\\1error_\\w+)*+(\\R|$)");

    /**
     * A candidate dialect with the header and sample lines that it yields.
     *
     * @param sampleError the error that ended the sample early, or null
     */
    private record DialectGuess(
            CsvDialect dialect,
            TableHeader header,
            List<TableLine> sample,
            @Nullable IOException sampleError) {}

    private final TextInput text;
    private final List<Field> fields;
    private final DialectGuess dialectGuess;
    private final CsvLineReader lines;
    private final TableRowReader rows;

    public CsvSource(TextInput text, ReadOptions readOptions, NoteListener noteListener) throws IOException {
        this.text = text;
        text.lengthenHead();
        Matcher rejects = REJECTS_HEADER_END.matcher(firstRecord(text.head()));
        Matcher sep = SEP_LINE.matcher(text.head());
        boolean areRejects = rejects.find();
        boolean hasSep = sep.lookingAt();
        TableLayout layout = areRejects ? TableLayout.REJECTS_FILE : readOptions.layout();
        CsvDialect given = areRejects
                ? CsvDialect.DEFAULT.withDelimiter(rejects.group(1).charAt(0))
                : hasSep && readOptions.csv().delimiter() == null
                        ? readOptions.csv().withDelimiter(sep.group(1).charAt(0))
                        : readOptions.csv();
        // The sep= line is replaced by an empty line, so that line numbers in messages match an editor's.
        String head = hasSep ? "\n" + text.head().substring(sep.end()) : text.head();
        String wholeLines = text.isAllInHead()
                ? head
                : head.substring(0, Math.max(head.lastIndexOf('\n'), head.lastIndexOf('\r')) + 1);
        DialectGuess dialectGuess = given.delimiter() != null
                ? guess(wholeLines, given, layout)
                : detectDelimiter(wholeLines, given, layout);
        if (dialectGuess.header().width() == 0
                && !head.replaceAll("[,;|\"\\x1a]", "").isBlank()) {
            throw requireNonNullElseGet(
                    dialectGuess.sampleError(),
                    () -> new IOException("its header does not end within " + Words.count(head.length(), "character")));
        }
        HeaderPlausibilityCheck.check(dialectGuess.header(), dialectGuess.sample(), layout);
        boolean spaced = hasSpaceAfterDelimiters(dialectGuess);
        if (spaced) {
            noteListener.accept("A space follows each delimiter, in the header too, and is taken to be part of it.");
        }
        this.lines = lines(text, dialectGuess.dialect(), spaced, hasSep);
        TableLineReader.TableLineReopener again =
                text.isPipe() ? null : () -> lines(text.reopen(), dialectGuess.dialect(), spaced, hasSep);
        TableHeader tableHeader = again == null ? dialectGuess.header() : withLateColumns(dialectGuess.header(), again);
        this.dialectGuess = dialectGuess;
        this.fields = tableHeader.fields();
        this.rows = new TableRowReader(
                lines,
                again,
                tableHeader,
                layout,
                tableLine -> CsvLineReader.toCsvText(tableLine, dialectGuess.dialect()),
                noteListener);
    }

    /**
     * Widens the header for unnamed columns that have data. A spreadsheet saves every column that has a value anywhere,
     * and an unnamed column's first value may be far down.
     */
    private static TableHeader withLateColumns(TableHeader tableHeader, TableLineReader.TableLineReopener again) {
        int cells = tableHeader.lines().stream()
                .mapToInt(tableLine -> tableLine.cells().length)
                .max()
                .orElse(0);
        if (cells <= tableHeader.width()) {
            return tableHeader;
        }
        int width = tableHeader.width();
        try (TableLineReader all = again.open()) {
            for (TableLine tableLine = all.next(); tableLine != null && width < cells; tableLine = all.next()) {
                width = tableLine.number() > tableHeader.lastLineNumber() && tableLine.cells().length == cells
                        ? Math.max(width, tableLine.width())
                        : width;
            }
        } catch (IOException e) {
            // The error is reported when its row is reached.
        }
        return tableHeader.widenedTo(width);
    }

    /** Returns the text up to the first line ending outside double quotes. */
    private static String firstRecord(String head) {
        int end = 0;
        for (boolean quoted = false; end < head.length() && (quoted || "\r\n".indexOf(head.charAt(end)) < 0); end++) {
            quoted ^= head.charAt(end) == '"';
        }
        return head.substring(0, end);
    }

    private static CsvLineReader lines(TextInput text, CsvDialect dialect, boolean spaced, boolean hasSep)
            throws IOException {
        CsvLineReader lines = new CsvLineReader(text, dialect, spaced);
        if (hasSep) {
            lines.next();
        }
        return lines;
    }

    /** Returns whether a space follows each delimiter, as in the hand-typed "id, name". */
    private static boolean hasSpaceAfterDelimiters(DialectGuess dialectGuess) {
        List<List<Boolean>> lines = dialectGuess.sample().stream()
                .filter(tableLine ->
                        tableLine.number() >= dialectGuess.header().lastLineNumber() && tableLine.width() > 1)
                .map(tableLine -> Stream.of(tableLine.cells())
                        .skip(1)
                        .filter(Objects::nonNull)
                        .map(cell -> cell.toString().startsWith(" "))
                        .toList())
                .toList();
        List<Boolean> cells = lines.stream().skip(1).flatMap(List::stream).toList();
        return !cells.isEmpty()
                && !lines.get(0).contains(false)
                && (4 * Collections.frequency(cells, true) >= 3 * cells.size()
                        || dialectGuess.sample().stream()
                                .flatMap(tableLine -> Stream.of(tableLine.cells()))
                                .anyMatch(cell -> cell instanceof String text && text.startsWith(" \"")));
    }

    private static DialectGuess detectDelimiter(String head, CsvDialect dialect, TableLayout layout)
            throws IOException {
        Comparator<DialectGuess> better = Comparator.<DialectGuess>comparingDouble(
                        dialectGuess -> dialectGuess.header().matchingRowFraction())
                .thenComparingInt(dialectGuess -> dialectGuess.header().width());
        DialectGuess best = null;
        for (char delimiter : DELIMITERS) {
            DialectGuess dialectGuess =
                    head.indexOf(delimiter) < 0 ? null : guess(head, dialect.withDelimiter(delimiter), layout);
            if (dialectGuess != null
                    && dialectGuess.header().hasSeveralCells()
                    && (best == null || better.compare(dialectGuess, best) > 0)) {
                best = dialectGuess;
            }
        }
        return best != null ? best : guess(head, dialect, layout);
    }

    private static DialectGuess guess(String head, CsvDialect dialect, TableLayout layout) throws IOException {
        List<TableLine> sample = new ArrayList<>();
        CsvLineReader first = new CsvLineReader(new StringReader(head), dialect, false);
        try {
            for (TableLine tableLine = first.next();
                    tableLine != null && sample.size() < layout.sampleLines();
                    tableLine = first.next()) {
                sample.add(tableLine);
            }
        } catch (IOException e) {
            // With a wrong delimiter, quotes appear misplaced. With the right delimiter, the error is reported when its
            // row is reached.
            return new DialectGuess(
                    dialect, sample.isEmpty() ? TableHeader.NONE : TableHeader.find(sample, layout), sample, e);
        }
        return new DialectGuess(dialect, TableHeader.find(sample, layout), sample, null);
    }

    /** Spreadsheets use semicolons as the delimiter in locales where the comma is the decimal mark. */
    @Override
    public boolean suggestsDecimalComma(String field) {
        if (Objects.equals(dialectGuess.dialect().delimiter(), ';')) {
            return true;
        }
        // A file is searched in full elsewhere, so the sample matters only for a pipe.
        int column = text.isPipe() ? dialectGuess.header().columnNames().indexOf(field) : -1;
        return column >= 0
                && dialectGuess.sample().stream()
                        .anyMatch(tableLine -> column < tableLine.cells().length
                                && tableLine.cells()[column] instanceof String cell
                                && DecimalCommaScanner.showsDecimalComma(cell));
    }

    @Override
    public long lastLineNumber() {
        return rows.line();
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
        return rows.next();
    }

    @Override
    public boolean isPipe() {
        return text.isPipe();
    }

    @Override
    public boolean readsAhead() {
        return text.readsAhead();
    }

    @Override
    public double progress() {
        return text.progress(lines.line());
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}
