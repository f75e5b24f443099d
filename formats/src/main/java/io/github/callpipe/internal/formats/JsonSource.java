package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.input.MapToRowConverter;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON objects as rows. The fields are the keys of all objects in a file, or the keys of the first object in a
 * pipe.
 */
public final class JsonSource implements FileBackedSource {
    /**
     * One value of the input.
     *
     * @param object the parsed object, or null if the text is not a JSON object
     * @param fault the reason why the text is not an object
     * @param line the line on which the value begins, or 0 if the line number would not help
     */
    record JsonItem(@Nullable Map<?, ?> object, String fault, Supplier<String> raw, long line) {
        static JsonItem of(@Nullable Object value, String place, Supplier<String> raw, long line) {
            return value instanceof Map<?, ?> object
                    ? new JsonItem(object, "", raw, line)
                    : new JsonItem(null, place + " is not a JSON object", raw, line);
        }
    }

    public interface JsonItemReader {
        @Nullable
        JsonItem next() throws IOException;

        /** Returns the line that the reader has reached. */
        long line();
    }

    /** At most this many items may be invalid before the first object, which supplies the fields. */
    private static final int MAX_LEADING_BAD_ITEMS = 1000;

    private final TextInput text;
    private final JsonItemReader jsonItemReader;
    private final MapToRowConverter rows = new MapToRowConverter(Type.ANY);
    private final Deque<JsonItem> readAhead = new ArrayDeque<>();
    private boolean blank;
    private long line;

    private JsonSource(TextInput text, JsonItemReader jsonItemReader) {
        this.text = text;
        this.jsonItemReader = jsonItemReader;
    }

    public static JsonSource of(TextInput text, Function<Reader, JsonItemReader> reader) throws IOException {
        JsonSource source = new JsonSource(text, reader.apply(text));
        source.readToFirstObject();
        if (!text.isPipe()) {
            try (TextInput again = text.reopen()) {
                JsonItemReader all = reader.apply(again);
                for (JsonItem jsonItem = all.next(); jsonItem != null; jsonItem = all.next()) {
                    source.learn(jsonItem);
                }
            }
        }
        return source;
    }

    private void readToFirstObject() throws IOException {
        for (JsonItem jsonItem = jsonItemReader.next();
                jsonItem != null && readAhead.size() < MAX_LEADING_BAD_ITEMS;
                jsonItem = jsonItemReader.next()) {
            readAhead.add(jsonItem);
            if (jsonItem.object() != null) {
                learn(jsonItem);
                return;
            }
        }
        if (!readAhead.isEmpty()) {
            throw new BadFileException(
                    readAhead.getFirst().fault() + ". JSON Lines has one object on each line",
                    Setting.IN_FORMAT.set("read an array of objects", "json"));
        }
        blank = true;
    }

    private void learn(JsonItem jsonItem) {
        if (jsonItem.object() != null) {
            rows.learnKeys(jsonItem.object());
        }
    }

    @Override
    public List<Field> fields() {
        return rows.fields();
    }

    @Override
    public boolean isBlank() {
        return blank;
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        JsonItem jsonItem = readAhead.isEmpty() ? jsonItemReader.next() : readAhead.remove();
        if (jsonItem == null) {
            return null;
        }
        line = jsonItem.line();
        return jsonItem.object() == null
                ? rows.unparsedRow(jsonItem.fault(), jsonItem.raw().get())
                : rows.toRow(jsonItem.object(), jsonItem.raw());
    }

    @Override
    public long lastLineNumber() {
        return line;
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
        return text.progress(jsonItemReader.line());
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}
