package io.github.callpipe.internal.value.convert;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.value.BadValueException;
import org.jspecify.annotations.Nullable;

/** A database's own literal syntax, which the input may use too, and its limits on values. */
public interface LiteralRules {
    /**
     * Parses text that is neither JSON nor ISO 8601.
     *
     * @return a List or Map of texts for an array or composite, the text itself if it is to be sent unchanged, or
     *     null if the text is not a literal of the type
     */
    default @Nullable Object parseLiteral(String text, Type type) {
        return null;
    }

    /**
     * Throws {@link BadValueException} if this database would silently alter the value, or if the value cannot be sent to it.
     */
    default void checkValue(Object value, Type type) {}
}
