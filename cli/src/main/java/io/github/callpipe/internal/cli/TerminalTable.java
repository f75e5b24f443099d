package io.github.callpipe.internal.cli;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.value.TextFormat;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jline.utils.WCWidth;
import org.jspecify.annotations.Nullable;

/**
 * Prints rows as aligned columns, without truncating any value. The first rows are buffered briefly, so that the column
 * widths fit the rows that follow too.
 */
final class TerminalTable implements Sink {
    private static final int MAX_BUFFERED_ROWS = 1000;
    private static final long FLUSH_DELAY_MILLIS = 300;

    /** A cell longer than this does not widen its column any further for the other rows. */
    private static final int MAX_COLUMN_WIDTH = 60;

    private final Terminal terminal;
    private final List<String[]> bufferedRows = new ArrayList<>();
    private List<Field> fields = List.of();
    private Iterable<@Nullable Object[]> prepared = List.of();
    private int[] widths = {};
    private boolean[] numeric = {};
    private boolean headerShown;
    private boolean flushDue;
    private @Nullable IOException flushError;

    TerminalTable(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public boolean mayRefuse(List<Field> known) {
        return false;
    }

    @Override
    public boolean isRewritten() {
        return true;
    }

    @Override
    public String name() {
        return "standard output";
    }

    @Override
    public synchronized void begin(List<Field> newFields) {
        if (widths.length != newFields.size()) {
            fields = newFields;
            widths = fields.stream()
                    .mapToInt(field -> width(Terminal.escapeControlChars(field.name())))
                    .toArray();
            numeric = new boolean[widths.length];
        }
    }

    @Override
    public synchronized void prepare(List<Field> newFields, Iterable<@Nullable Object[]> rows) {
        begin(newFields);
        prepared = rows;
    }

    @Override
    public synchronized void committed() throws IOException {
        TextFormat[] formats = fields.stream().map(TextFormat::new).toArray(TextFormat[]::new);
        for (@Nullable Object[] row : prepared) {
            String[] cells = new String[row.length];
            for (int i = 0; i < cells.length; i++) {
                Object value = formats[i].apply(row[i]);
                cells[i] = value == null ? "" : Terminal.escapeControlChars(ValueText.of(value));
                widths[i] = Math.max(widths[i], Math.min(MAX_COLUMN_WIDTH, width(cells[i])));
                numeric[i] |= row[i] instanceof Number;
            }
            bufferedRows.add(cells);
            if (bufferedRows.size() >= MAX_BUFFERED_ROWS) {
                flush();
            }
        }
        if (flushError != null) {
            throw flushError;
        }
        if (!flushDue) {
            flushDue = true;
            CompletableFuture.delayedExecutor(FLUSH_DELAY_MILLIS, TimeUnit.MILLISECONDS)
                    .execute(this::flushLater);
        }
    }

    private synchronized void flushLater() {
        flushDue = false;
        try {
            flush();
        } catch (IOException e) {
            flushError = e;
        }
    }

    private void flush() throws IOException {
        StringBuilder text = new StringBuilder();
        if (!headerShown && !bufferedRows.isEmpty()) {
            headerShown = true;
            appendLine(
                    text,
                    fields.stream()
                            .map(field -> Terminal.escapeControlChars(field.name()))
                            .toArray(String[]::new));
            appendLine(text, IntStream.of(widths).mapToObj("-"::repeat).toArray(String[]::new));
        }
        bufferedRows.forEach(cells -> appendLine(text, cells));
        bufferedRows.clear();
        if (!fields.isEmpty()) {
            terminal.write(text.toString());
        }
    }

    private void appendLine(StringBuilder text, String[] cells) {
        StringJoiner line = new StringJoiner("  ");
        for (int i = 0; i < cells.length; i++) {
            String padding = " ".repeat(Math.max(0, widths[i] - width(cells[i])));
            line.add(numeric[i] ? padding + cells[i] : cells[i] + padding);
        }
        text.append(line.toString().stripTrailing()).append('\n');
    }

    private static int width(String text) {
        return text.codePoints().map(c -> Math.max(0, WCWidth.wcwidth(c))).sum();
    }

    @Override
    public synchronized void undone() {
        prepared = List.of();
    }

    @Override
    public synchronized void close() throws IOException {
        flush();
    }
}
