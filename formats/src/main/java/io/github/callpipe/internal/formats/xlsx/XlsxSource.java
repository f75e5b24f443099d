package io.github.callpipe.internal.formats.xlsx;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.ReadOptions;
import io.github.callpipe.internal.formats.table.HeaderPlausibilityCheck;
import io.github.callpipe.internal.formats.table.TableHeader;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.formats.table.TableLine;
import io.github.callpipe.internal.formats.table.TableLineReader;
import io.github.callpipe.internal.formats.table.TableRowReader;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one sheet of a workbook. A cell keeps its type, and a formula yields the value that was stored with it. */
public final class XlsxSource implements FileBackedSource {
    private final XlsxArchive archive;
    private final SharedStrings strings;
    private final XlsxCellDecoder cells;
    private final String part;
    private final SheetOutline outline;
    private final TableHeader tableHeader;
    private final boolean skipsHidden;
    private final List<Field> fields;
    private final TableRowReader rows;

    public static XlsxSource open(Path path, ReadOptions readOptions, NoteListener noteListener) throws IOException {
        XlsxArchive archive = new XlsxArchive(path);
        SharedStrings strings = new SharedStrings();
        try {
            return new XlsxSource(archive, strings, readOptions, noteListener);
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

    private XlsxSource(XlsxArchive archive, SharedStrings strings, ReadOptions readOptions, NoteListener noteListener)
            throws IOException {
        this.archive = archive;
        this.strings = strings;
        XlsxWorkbook workbook = new XlsxWorkbook(archive);
        // A rejects file is fed back with the settings of the original input, which may name a sheet that the rejects
        // file lacks.
        boolean mayBeRejects = workbook.hasOneSheet();
        this.part = workbook.findPart(mayBeRejects ? null : readOptions.sheet(), noteListener);
        this.cells = workbook.loadCellDecoder(strings);
        this.outline = SheetOutline.read(archive, part);
        List<TableLine> sample = sample(readOptions.layout().sampleLines());
        boolean areRejects = !sample.isEmpty() && sample.get(0).isRejectsHeader();
        if (mayBeRejects && !areRejects) {
            workbook.findPart(readOptions.sheet(), NoteListener.NONE);
        }
        TableLayout layout = areRejects ? TableLayout.REJECTS_FILE : readOptions.layout();
        this.tableHeader = TableHeader.find(sample, layout);
        HeaderPlausibilityCheck.check(tableHeader, sample, layout);
        int hidden = outline.hiddenRows().nextSetBit((int) tableHeader.lastLineNumber() + 1);
        if (hidden >= 0 && readOptions.includesHiddenRows() == null) {
            throw new BadFileException(
                    "the sheet has rows that are hidden or filtered out, beginning with row " + hidden,
                    Setting.HIDDEN_ROWS.set("say whether they count"));
        }
        this.skipsHidden = Boolean.FALSE.equals(readOptions.includesHiddenRows());
        this.fields = tableHeader.fields();
        this.rows = new TableRowReader(
                new SheetBodyLines(),
                SheetBodyLines::new,
                tableHeader,
                layout,
                tableLine -> JsonText.of(Arrays.asList(tableLine.cells())),
                noteListener);
    }

    private XlsxSheetReader sheet() throws IOException {
        return new XlsxSheetReader(archive.openForStreaming(part), cells, outline.mergedRanges());
    }

    /** Reads the first rows and pads them to the widest, since a sheet does not store empty cells. */
    private List<TableLine> sample(int most) throws IOException {
        List<TableLine> sample = new ArrayList<>();
        try (XlsxSheetReader sheet = sheet()) {
            for (TableLine tableLine = sheet.next();
                    tableLine != null && sample.size() < most;
                    tableLine = sheet.next()) {
                sample.add(tableLine);
            }
        }
        int width = sample.stream().mapToInt(TableLine::width).max().orElse(0);
        return sample.stream()
                .map(tableLine -> tableLine.withCells(Arrays.copyOf(tableLine.cells(), width)))
                .toList();
    }

    /** Reads the rows below the header, including the empty rows, which a sheet does not store. */
    private final class SheetBodyLines implements TableLineReader {
        private final XlsxSheetReader sheet = sheet();
        private @Nullable TableLine stored;
        private long last = tableHeader.lastLineNumber();

        SheetBodyLines() throws IOException {}

        @Override
        public @Nullable TableLine next() throws IOException {
            while (stored == null || stored.number() <= last) {
                stored = sheet.next();
                if (stored == null) {
                    return null;
                }
            }
            last++;
            if (stored.number() > last) {
                return new TableLine(last, new Object[tableHeader.width()]);
            } else if (outline.totalsRows().contains(last)
                    || (skipsHidden && outline.hiddenRows().get((int) last))) {
                return new TableLine(last, stored.cells(), null, TableLine.TableLineRole.SKIPPED);
            }
            return stored.withCells(Arrays.copyOf(stored.cells(), Math.max(tableHeader.width(), stored.width())));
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
    public long lastLineNumber() {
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
