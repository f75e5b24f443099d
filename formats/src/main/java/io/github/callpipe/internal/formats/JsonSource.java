package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.KeyedRows;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.SourceFile;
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
public final class JsonSource implements SourceFile {
    /**
     * One value of the input.
     *
     * @param object the parsed object, or null if the text is not a JSON object
     * @param fault the reason why the text is not an object
     * @param line the line on which the value begins, or 0 if the line number would not help
     */
    record Item(@Nullable Map<?, ?> object, String fault, Supplier<String> raw, long line) {
        static Item of(@Nullable Object value, String place, Supplier<String> raw, long line) {
            return value instanceof Map<?, ?> object
                    ? new Item(object, "", raw, line)
                    : new Item(null, place + " is not a JSON object", raw, line);
        }
    }

    public interface Items {
        @Nullable
        Item next() throws IOException;

        /** Returns the line that the reader has reached. */
        long line();
    }

    /** At most this many items may be invalid before the first object, which supplies the fields. */
    private static final int MOST_BAD_AT_START = 1000;

    private final TextInput text;
    private final Items items;
    private final KeyedRows rows = new KeyedRows(Type.ANY);
    private final Deque<Item> readAhead = new ArrayDeque<>();
    private boolean blank;
    private long line;

    private JsonSource(TextInput text, Items items) {
        this.text = text;
        this.items = items;
    }

    public static JsonSource of(TextInput text, Function<Reader, Items> reader) throws IOException {
        JsonSource source = new JsonSource(text, reader.apply(text));
        source.readToFirstObject();
        if (!text.isPipe()) {
            try (TextInput again = text.again()) {
                Items all = reader.apply(again);
                for (Item item = all.next(); item != null; item = all.next()) {
                    source.learn(item);
                }
            }
        }
        return source;
    }

    private void readToFirstObject() throws IOException {
        for (Item item = items.next(); item != null && readAhead.size() < MOST_BAD_AT_START; item = items.next()) {
            readAhead.add(item);
            if (item.object() != null) {
                learn(item);
                return;
            }
        }
        if (!readAhead.isEmpty()) {
            throw new BadFile(
                    readAhead.getFirst().fault() + ". JSON Lines has one object on each line",
                    Setting.IN_FORMAT.set("read an array of objects", "json"));
        }
        blank = true;
    }

    private void learn(Item item) {
        if (item.object() != null) {
            rows.learn(item.object());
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
        Item item = readAhead.isEmpty() ? items.next() : readAhead.remove();
        if (item == null) {
            return null;
        }
        line = item.line();
        return item.object() == null
                ? rows.unparsed(item.fault(), item.raw().get())
                : rows.row(item.object(), item.raw());
    }

    @Override
    public long line() {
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
        return text.progress(items.line());
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}
