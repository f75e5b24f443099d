package io.github.callpipe.internal.mapping;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JavaProperties;
import io.github.callpipe.internal.shared.KeyedRows;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads maps, records or beans as input rows. The fields come from all items if the input is a collection, and
 * otherwise from the first item.
 */
public final class ObjectSource implements Source {
    private final Iterator<?> rest;
    private final Runnable release;
    private final KeyedRows rows = new KeyedRows(Type.TEXT);
    private @Nullable InputRow first;
    private final boolean blank;

    public ObjectSource(Iterable<?> items) {
        this(items.iterator(), items instanceof Collection<?> all ? all : List.of(), () -> {});
    }

    public ObjectSource(Stream<?> items) {
        this(items.iterator(), List.of(), items::close);
    }

    /** @param known the items that can be inspected in advance */
    private ObjectSource(Iterator<?> items, Collection<?> known, Runnable release) {
        this.rest = items;
        this.release = release;
        this.blank = !rest.hasNext();
        if (!blank) {
            Object item = rest.next();
            learn(item);
            for (Object other : known) {
                if (other instanceof Map || (other != null && other.getClass() != item.getClass())) {
                    learn(other);
                }
            }
            first = row(item);
        }
    }

    private void learn(@Nullable Object item) {
        try {
            rows.learn(members(item));
        } catch (BadValue e) {
            throw Problem.refused("The input cannot be read: " + e.getMessage() + ".");
        }
    }

    private static Map<?, ?> members(@Nullable Object item) {
        if (item == null) {
            throw BadValue.of("a row is null");
        }
        return item instanceof Map<?, ?> map ? map : JavaProperties.read(item);
    }

    private InputRow row(@Nullable Object item) {
        try {
            return rows.row(members(item), () -> String.valueOf(item));
        } catch (BadValue e) {
            return rows.unparsed(e.getMessage(), String.valueOf(item));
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
    public @Nullable InputRow next() {
        InputRow row = first != null ? first : rest.hasNext() ? row(rest.next()) : null;
        first = null;
        return row;
    }

    @Override
    public void close() {
        release.run();
    }
}
