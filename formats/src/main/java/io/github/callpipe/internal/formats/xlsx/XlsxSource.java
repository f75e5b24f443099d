package io.github.callpipe.internal.formats.xlsx;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.formats.table.Header;
import io.github.callpipe.internal.formats.table.HeaderDoubts;
import io.github.callpipe.internal.formats.table.Line;
import io.github.callpipe.internal.formats.table.Lines;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.formats.table.TableRows;
import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one sheet of a workbook. A cell keeps its type, and a formula yields the value that was stored with it. */
public final class XlsxSource implements SourceFile {
    private final XlsxArchive archive;
    private final SharedStrings strings;
    private final XlsxCells cells;
    private final String part;
    private final SheetOutline outline;
    private final Header header;
    private final boolean skipsHidden;
    private final List<Field> fields;
    private final TableRows rows;

    public static XlsxSource open(Path path, Reading reading, Notes notes) throws IOException {
        XlsxArchive archive = new XlsxArchive(path);
        SharedStrings strings = new SharedStrings();
        try {
            return new XlsxSource(archive, strings, reading, notes);
        } catch (IOException | RuntimeException e) {
            try (archive;
                    strings) {
                throw e;
            }
        }
    }

    public static List<String> sheets(Path path) throws IOException {
        try (XlsxArchive archive = new XlsxArchive(path)) {
            return new XlsxWorkbook(archive).sheetNames();
        }
    }

    private XlsxSource(XlsxArchive archive, SharedStrings strings, Reading reading, Notes notes) throws IOException {
        this.archive = archive;
        this.strings = strings;
        XlsxWorkbook workbook = new XlsxWorkbook(archive);
        // A rejects file is fed back with the settings of the original input, which may name a sheet that the rejects
        // file lacks.
        boolean mayBeRejects = workbook.hasOneSheet();
        this.part = workbook.part(mayBeRejects ? null : reading.sheet(), notes);
        this.cells = workbook.cells(strings);
        this.outline = SheetOutline.read(archive, part);
        List<Line> sample = sample(reading.layout().sampleLines());
        boolean areRejects = !sample.isEmpty() && sample.get(0).headsRejects();
        if (mayBeRejects && !areRejects) {
            workbook.part(reading.sheet(), Notes.NONE);
        }
        TableLayout layout = areRejects ? TableLayout.OF_REJECTS : reading.layout();
        this.header = Header.find(sample, layout);
        HeaderDoubts.check(header, sample, layout);
        int hidden = outline.hidden().nextSetBit((int) header.line() + 1);
        if (hidden >= 0 && reading.takesHiddenRows() == null) {
            throw new BadFile(
                    "the sheet has rows that are hidden or filtered out, beginning with row " + hidden,
                    Setting.HIDDEN_ROWS.set("say whether they count"));
        }
        this.skipsHidden = Boolean.FALSE.equals(reading.takesHiddenRows());
        this.fields = header.fields();
        this.rows = new TableRows(
                new Body(), Body::new, header, layout, line -> JsonText.of(Arrays.asList(line.cells())), notes);
    }

    private XlsxSheet sheet() throws IOException {
        return new XlsxSheet(archive.stream(part), cells, outline.merged());
    }

    /** Reads the first rows and pads them to the widest, since a sheet does not store empty cells. */
    private List<Line> sample(int most) throws IOException {
        List<Line> sample = new ArrayList<>();
        try (XlsxSheet sheet = sheet()) {
            for (Line line = sheet.next(); line != null && sample.size() < most; line = sheet.next()) {
                sample.add(line);
            }
        }
        int width = sample.stream().mapToInt(Line::width).max().orElse(0);
        return sample.stream()
                .map(line -> line.with(Arrays.copyOf(line.cells(), width)))
                .toList();
    }

    /** Reads the rows below the header, including the empty rows, which a sheet does not store. */
    private final class Body implements Lines {
        private final XlsxSheet sheet = sheet();
        private @Nullable Line stored;
        private long last = header.line();

        Body() throws IOException {}

        @Override
        public @Nullable Line next() throws IOException {
            while (stored == null || stored.number() <= last) {
                stored = sheet.next();
                if (stored == null) {
                    return null;
                }
            }
            last++;
            if (stored.number() > last) {
                return new Line(last, new Object[header.width()]);
            } else if (outline.totals().contains(last)
                    || (skipsHidden && outline.hidden().get((int) last))) {
                return new Line(last, stored.cells(), null, Line.Role.SKIPPED);
            }
            return stored.with(Arrays.copyOf(stored.cells(), Math.max(header.width(), stored.width())));
        }

        @Override
        public void close() throws IOException {
            sheet.close();
        }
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
    public long line() {
        return rows.line();
    }

    @Override
    public boolean isSheet() {
        return true;
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public void close() throws IOException {
        try (strings) {
            archive.close();
        }
    }
}
