package io.github.callpipe.internal.server;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.files.Sinks;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Grouping;
import io.github.callpipe.internal.formats.Writing;
import io.github.callpipe.internal.shared.TextFormat;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** A CSV file to download, whose first rows are also kept for the page. */
final class Preview implements Sink {
    private static final int ROWS = 200;
    private static final int CELL_LENGTH = 500;

    final Path file = Files.createTempFile("callpipe-", ".csv");
    private final Sink sink;
    private final List<Object> shown = new ArrayList<>();
    private final List<Object> pending = new ArrayList<>();
    private List<Field> fields = List.of();

    Preview(boolean spreadsheetSafe) throws IOException {
        this.sink = Sinks.file(file, new Writing(Format.CSV, null, false, Grouping.AUTO, spreadsheetSafe));
    }

    /** As text, since a page's numbers would lose digits. */
    static List<@Nullable String> texts(List<Field> fields, @Nullable Object[] row) {
        List<@Nullable String> texts = new ArrayList<>();
        for (int i = 0; i < row.length; i++) {
            Object value = new TextFormat(fields.get(i)).apply(row[i]);
            String text = value == null ? null : ValueText.of(value);
            texts.add(text != null && text.length() > CELL_LENGTH ? text.substring(0, CELL_LENGTH) + "…" : text);
        }
        return texts;
    }

    synchronized Map<String, Object> table(long count) {
        return Map.of(
                "fields",
                Field.names(fields),
                "numbers",
                fields.stream().map(field -> field.type().kind().isNumber()).toList(),
                "rows",
                List.copyOf(shown),
                "count",
                count);
    }

    @Override
    public String name() {
        return "the download";
    }

    @Override
    public @Nullable List<String> open() throws IOException {
        return sink.open();
    }

    @Override
    public synchronized void begin(List<Field> known) throws IOException {
        fields = known;
        sink.begin(known);
    }

    @Override
    public synchronized void prepare(List<Field> known, Iterable<@Nullable Object[]> rows) throws IOException {
        fields = known;
        pending.clear();
        StreamSupport.stream(rows.spliterator(), false)
                .limit(ROWS - (long) shown.size())
                .forEach(row -> pending.add(texts(known, row)));
        sink.prepare(known, rows);
    }

    @Override
    public synchronized void committed() throws IOException {
        sink.committed();
        shown.addAll(pending);
    }

    @Override
    public void undone() throws IOException {
        sink.undone();
    }

    @Override
    public void close() throws IOException {
        sink.close();
    }
}
