package io.github.callpipe.internal.value.mapping;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.MapToRowConverter;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JavaProperties;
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
    private final Iterator<?> remainingItems;
    private final Runnable onClose;
    private final MapToRowConverter rows = new MapToRowConverter(Type.TEXT);
    private @Nullable InputRow first;
    private final boolean blank;
    private final long rowCount;

    public ObjectSource(Iterable<?> items) {
        this(items.iterator(), items instanceof Collection<?> all ? all : List.of(), () -> {});
    }

    public ObjectSource(Stream<?> items) {
        this(items.iterator(), List.of(), items::close);
    }

    /** @param known the items that can be inspected in advance */
    private ObjectSource(Iterator<?> items, Collection<?> known, Runnable onClose) {
        this.remainingItems = items;
        this.onClose = onClose;
        this.blank = !remainingItems.hasNext();
        this.rowCount = blank || !known.isEmpty() ? known.size() : -1;
        if (!blank) {
            Object item = remainingItems.next();
            learnFields(item);
            for (Object other : known) {
                if (other instanceof Map || (other != null && other.getClass() != item.getClass())) {
                    learnFields(other);
                }
            }
            first = row(item);
        }
    }

    private void learnFields(@Nullable Object item) {
        try {
            rows.learnKeys(propertiesOf(item));
        } catch (BadValueException e) {
            throw JobErrors.refused("The input cannot be read: " + e.getMessage() + ".");
        }
    }

    private static Map<?, ?> propertiesOf(@Nullable Object item) {
        if (item == null) {
            throw BadValueException.of("a row is null");
        }
        return item instanceof Map<?, ?> map ? map : JavaProperties.read(item);
    }

    private InputRow row(@Nullable Object item) {
        try {
            return rows.toRow(propertiesOf(item), () -> String.valueOf(item));
        } catch (BadValueException e) {
            return rows.unparsedRow(e.getMessage(), String.valueOf(item));
        }
    }

    @Override
    public List<Field> fields() {
        return rows.fields();
    }

    @Override
    public long rowCount() {
        return rowCount;
    }

    @Override
    public boolean isBlank() {
        return blank;
    }

    @Override
    public @Nullable InputRow next() {
        InputRow row = first != null ? first : remainingItems.hasNext() ? row(remainingItems.next()) : null;
        first = null;
        return row;
    }

    @Override
    public void close() {
        onClose.run();
    }
}
