package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.table.Header;
import io.github.callpipe.internal.formats.table.HeaderDoubts;
import io.github.callpipe.internal.formats.table.Line;
import io.github.callpipe.internal.formats.table.Lines;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.formats.table.TableRows;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.Words;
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
public final class CsvSource implements SourceFile {
    /** If two delimiters fit equally well, the earlier in this list wins, which is the rarer in ordinary text. */
    private static final List<Character> DELIMITERS = List.of('\t', ';', '|', ',');

    private static final Pattern SEP_LINE = Pattern.compile("(?i)\"?sep=(.)\"?[,;\t]*\\R");

    /** Matches the end of a rejects file's header, and captures its delimiter. */
    private static final Pattern REJECTS = Pattern.compile(
            "error_row(.)error_code\\1error_message\\1error_undone\\1error_raw(\\1error_\\w+)*+(\\R|$)");

    /**
     * A candidate dialect with the header and sample lines that it yields.
     *
     * @param trouble the error that ended the sample early, or null
     */
    private record Guess(
            CsvDialect dialect,
            Header header,
            List<Line> sample,
            @Nullable IOException trouble) {}

    private final TextInput text;
    private final List<Field> fields;
    private final Guess guess;
    private final CsvLines lines;
    private final TableRows rows;

    public CsvSource(TextInput text, Reading reading, Notes notes) throws IOException {
        this.text = text;
        text.lengthenHead();
        Matcher rejects = REJECTS.matcher(firstRecord(text.head()));
        Matcher sep = SEP_LINE.matcher(text.head());
        boolean areRejects = rejects.find();
        boolean hasSep = sep.lookingAt();
        TableLayout layout = areRejects ? TableLayout.OF_REJECTS : reading.layout();
        CsvDialect given = areRejects
                ? CsvDialect.USUAL.with(rejects.group(1).charAt(0))
                : hasSep && reading.csv().delimiter() == null
                        ? reading.csv().with(sep.group(1).charAt(0))
                        : reading.csv();
        // The sep= line is replaced by an empty line, so that line numbers in messages match an editor's.
        String head = hasSep ? "\n" + text.head().substring(sep.end()) : text.head();
        String wholeLines = text.isAllInHead()
                ? head
                : head.substring(0, Math.max(head.lastIndexOf('\n'), head.lastIndexOf('\r')) + 1);
        Guess guess = given.delimiter() != null ? guess(wholeLines, given, layout) : find(wholeLines, given, layout);
        if (guess.header().width() == 0 && !head.replaceAll("[,;|\"\\x1a]", "").isBlank()) {
            throw requireNonNullElseGet(
                    guess.trouble(),
                    () -> new IOException("its header does not end within " + Words.count(head.length(), "character")));
        }
        HeaderDoubts.check(guess.header(), guess.sample(), layout);
        boolean spaced = isSpaced(guess);
        if (spaced) {
            notes.accept("A space follows each delimiter, in the header too, and is taken to be part of it.");
        }
        this.lines = lines(text, guess.dialect(), spaced, hasSep);
        Lines.Opener again = text.isPipe() ? null : () -> lines(text.again(), guess.dialect(), spaced, hasSep);
        Header header = again == null ? guess.header() : withLateColumns(guess.header(), again);
        this.guess = guess;
        this.fields = header.fields();
        this.rows = new TableRows(lines, again, header, layout, line -> CsvLines.text(line, guess.dialect()), notes);
    }

    /**
     * Widens the header for unnamed columns that have data. A spreadsheet saves every column that has a value anywhere,
     * and an unnamed column's first value may be far down.
     */
    private static Header withLateColumns(Header header, Lines.Opener again) {
        int cells = header.lines().stream()
                .mapToInt(line -> line.cells().length)
                .max()
                .orElse(0);
        if (cells <= header.width()) {
            return header;
        }
        int width = header.width();
        try (Lines all = again.open()) {
            for (Line line = all.next(); line != null && width < cells; line = all.next()) {
                width = line.number() > header.line() && line.cells().length == cells
                        ? Math.max(width, line.width())
                        : width;
            }
        } catch (IOException e) {
            // The error is reported when its row is reached.
        }
        return header.widenedTo(width);
    }

    /** Returns the text up to the first line ending outside double quotes. */
    private static String firstRecord(String head) {
        int end = 0;
        for (boolean quoted = false; end < head.length() && (quoted || "\r\n".indexOf(head.charAt(end)) < 0); end++) {
            quoted ^= head.charAt(end) == '"';
        }
        return head.substring(0, end);
    }

    private static CsvLines lines(TextInput text, CsvDialect dialect, boolean spaced, boolean hasSep)
            throws IOException {
        CsvLines lines = new CsvLines(text, dialect, spaced);
        if (hasSep) {
            lines.next();
        }
        return lines;
    }

    /** Returns whether a space follows each delimiter, as in the hand-typed "id, name". */
    private static boolean isSpaced(Guess guess) {
        List<List<Boolean>> lines = guess.sample().stream()
                .filter(line -> line.number() >= guess.header().line() && line.width() > 1)
                .map(line -> Stream.of(line.cells())
                        .skip(1)
                        .filter(Objects::nonNull)
                        .map(cell -> cell.toString().startsWith(" "))
                        .toList())
                .toList();
        List<Boolean> cells = lines.stream().skip(1).flatMap(List::stream).toList();
        return !cells.isEmpty()
                && !lines.get(0).contains(false)
                && (4 * Collections.frequency(cells, true) >= 3 * cells.size()
                        || guess.sample().stream()
                                .flatMap(line -> Stream.of(line.cells()))
                                .anyMatch(cell -> cell instanceof String text && text.startsWith(" \"")));
    }

    private static Guess find(String head, CsvDialect dialect, TableLayout layout) throws IOException {
        Comparator<Guess> better = Comparator.<Guess>comparingDouble(
                        guess -> guess.header().fit())
                .thenComparingInt(guess -> guess.header().width());
        Guess best = null;
        for (char delimiter : DELIMITERS) {
            Guess guess = head.indexOf(delimiter) < 0 ? null : guess(head, dialect.with(delimiter), layout);
            if (guess != null && guess.header().delimited() && (best == null || better.compare(guess, best) > 0)) {
                best = guess;
            }
        }
        return best != null ? best : guess(head, dialect, layout);
    }

    private static Guess guess(String head, CsvDialect dialect, TableLayout layout) throws IOException {
        List<Line> sample = new ArrayList<>();
        CsvLines first = new CsvLines(new StringReader(head), dialect, false);
        try {
            for (Line line = first.next(); line != null && sample.size() < layout.sampleLines(); line = first.next()) {
                sample.add(line);
            }
        } catch (IOException e) {
            // With a wrong delimiter, quotes appear misplaced. With the right delimiter, the error is reported when its
            // row is reached.
            return new Guess(dialect, sample.isEmpty() ? Header.NONE : Header.find(sample, layout), sample, e);
        }
        return new Guess(dialect, Header.find(sample, layout), sample, null);
    }

    /** Spreadsheets use semicolons as the delimiter in locales where the comma is the decimal mark. */
    @Override
    public boolean suggestsDecimalComma(String field) {
        if (Objects.equals(guess.dialect().delimiter(), ';')) {
            return true;
        }
        // A file is searched in full elsewhere, so the sample matters only for a pipe.
        int column = text.isPipe() ? guess.header().written().indexOf(field) : -1;
        return column >= 0
                && guess.sample().stream()
                        .anyMatch(line -> column < line.cells().length
                                && line.cells()[column] instanceof String cell
                                && Numbers.showsDecimalComma(cell));
    }

    @Override
    public long line() {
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
