package io.github.callpipe.io;

import io.github.callpipe.Remedy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row as a source returns it.
 *
 * @param values one value for each field, of the classes that {@link Source#of(Iterable)} accepts
 * @param fault why the row could not be parsed and therefore fails without being run, or null
 * @param raw the text of an unparsed row, for the rejects
 * @param remedies the settings with which an unparsed row could be read
 */
public record InputRow(
        @Nullable Object[] values,
        @Nullable String fault,
        @Nullable String raw,
        List<Remedy> remedies) {
    public InputRow(@Nullable Object[] values, @Nullable String fault, @Nullable String raw) {
        this(values, fault, raw, List.of());
    }

    public InputRow(@Nullable Object[] values) {
        this(values, null, null);
    }

    public static InputRow unparsed(int fields, String fault, String raw, Remedy... remedies) {
        return new InputRow(new Object[fields], fault, raw, List.of(remedies));
    }
}
