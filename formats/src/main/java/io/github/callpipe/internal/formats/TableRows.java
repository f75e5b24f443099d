package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes input rows of the lines below a header. */
public final class TableRows {
    public interface Lines {
        @Nullable
        Line next() throws IOException;
    }

    private final Lines lines;
    private final Header header;
    private final int width;
    private final Set<String> nulls;
    private final Function<Line, String> raw;
    private final Notes notes;
    private final Set<String> noted = new HashSet<>();
    private @Nullable Line waiting;

    private long lastLine;
    private long emptyLines;

    /** @param raw a line as text, for the rejects */
    public TableRows(Lines lines, Header header, Set<String> nulls, Function<Line, String> raw, Notes notes) {
        this.lines = lines;
        this.header = header;
        this.width = header.names().size();
        this.nulls = nulls;
        this.raw = raw;
        this.notes = notes;
        if (header.titles() > 0) {
            notes.add(Text.of(
                    "The header is taken to be line " + header.line() + ", and the "
                            + (header.titles() == 1 ? "line" : "lines") + " above it to be a title.",
                    Setting.HEADER_ROW.set("say otherwise")));
        }
    }

    public @Nullable InputRow next() throws IOException {
        while (waiting == null) {
            Line line = lines.next();
            if (line == null) {
                return null;
            }
            if (line.number() <= header.line()) {
                continue;
            }
            if (!isEmpty(line)) {
                waiting = line;
            } else if (width == 1) {
                emptyLines++;
            } else {
                noteOnce("empty", "Empty rows are skipped, the first at line " + line.number() + ".");
            }
        }
        // In a single column, an empty line is a null, unless only empty lines follow.
        if (emptyLines > 0) {
            emptyLines--;
            return new InputRow(new Object[1]);
        }
        Line line = waiting;
        waiting = null;
        lastLine = line.number();
        return row(line);
    }

    /** The line of the last row that had any cells. */
    public long line() {
        return lastLine;
    }

    public static boolean showsDecimalComma(Collection<Line> sample, int column) {
        return sample.stream()
                .anyMatch(line -> column < line.cells().length
                        && line.cells()[column] instanceof String text
                        && Numbers.showsDecimalComma(text));
    }

    private boolean isEmpty(Line line) {
        return width == 1
                ? line.cells().length == 0 || (line.cells()[0] == null && line.width() == 0)
                : line.width() == 0;
    }

    private InputRow row(Line line) {
        @Nullable Object[] cells = line.cells();
        if (cells.length > width && (cells.length > header.cells() || line.width() > width)) {
            return InputRow.unparsed(
                    width,
                    "line " + line.number() + " has " + cells.length + " cells, and the header has " + width
                            + "; a cell that holds the delimiter needs double quotes around it",
                    raw.apply(line));
        }
        if (cells.length < width) {
            noteOnce("short", "Line " + line.number() + " has fewer cells than the header. Missing cells are null.");
        }
        @Nullable Object[] values = cells.length == width ? cells : Arrays.copyOf(cells, width);
        for (int i = 0; !nulls.isEmpty() && i < width; i++) {
            values[i] = values[i] instanceof String text && nulls.contains(text) ? null : values[i];
        }
        return new InputRow(values);
    }

    private void noteOnce(String key, String note) {
        if (noted.add(key)) {
            notes.accept(note);
        }
    }
}
