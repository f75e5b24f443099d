package io.github.callpipe;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.io.KeyedRows;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.internal.value.Type;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maps as rows. The fields are the keys of all maps of a collection, else those of the first. */
final class MapSource implements Source {
    private final Iterator<? extends Map<String, ?>> rest;
    private final KeyedRows rows = new KeyedRows(Type.TEXT);
    private @Nullable Map<String, ?> first;
    private final boolean blank;

    MapSource(Iterable<? extends Map<String, ?>> maps) {
        rest = maps.iterator();
        blank = !rest.hasNext();
        first = blank ? null : rest.next();
        if (maps instanceof Collection) {
            maps.forEach(map -> map.keySet().forEach(rows::learn));
        } else if (first != null) {
            first.keySet().forEach(rows::learn);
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
    public @Nullable Input next() {
        Map<String, ?> map = first != null ? first : rest.hasNext() ? rest.next() : null;
        first = null;
        if (map == null) {
            return null;
        }
        try {
            return rows.row((Map<?, ?>) requireNonNull(JavaValues.of(map)), map::toString);
        } catch (BadValue e) {
            return rows.unparsed(e.getMessage(), map.keySet().toString());
        }
    }
}
