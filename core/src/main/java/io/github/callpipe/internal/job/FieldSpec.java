package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A result column to keep.
 *
 * @param length the number of characters of text, or of digits of a number
 * @param precision the number of decimal places
 */
public record FieldSpec(
        String name,
        @Nullable String type,
        @Nullable String format,
        @Nullable Integer length,
        @Nullable Integer precision) {
    /** Parses each {@code NAME[:TYPE[:FORMAT]]}, and ignores empty strings. */
    public static List<FieldSpec> parse(List<String> texts) {
        return texts.stream()
                .filter(text -> !text.isEmpty())
                .map(FieldSpec::parse)
                .toList();
    }

    public static FieldSpec parse(String text) {
        String[] parts = text.split(":", 3);
        if (parts[0].isEmpty()) {
            throw JobErrors.refused(
                    Setting.FIELD, " " + Words.quoted(text) + " has no name. Write NAME[:TYPE[:FORMAT]].");
        }
        return new FieldSpec(parts[0], part(parts, 1), part(parts, 2), null, null);
    }

    private static @Nullable String part(String[] parts, int index) {
        return index < parts.length && !parts[index].isEmpty() ? parts[index] : null;
    }

    String text() {
        String typed = type == null && format == null ? name : name + ":" + requireNonNullElse(type, "");
        return (format == null ? typed : typed + ":" + format)
                + (length == null && precision == null ? "" : " (" + length + "," + precision + ")");
    }
}
