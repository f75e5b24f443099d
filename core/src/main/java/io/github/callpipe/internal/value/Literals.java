package io.github.callpipe.internal.value;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.BadValue;
import org.jspecify.annotations.Nullable;

/** A database's own way of writing values, which input may use too. */
public interface Literals {
    /**
     * Reads text that is neither JSON nor ISO 8601.
     *
     * @return a List or Map of texts for an array or composite; the text itself to have it sent as it is; or null if
     *     this is no literal of the type
     */
    default @Nullable Object read(String text, Type type) {
        return null;
    }

    /** Throws {@link BadValue} if this database would bend the value, or cannot be sent it. */
    default void check(Object value, Type type) {}
}
