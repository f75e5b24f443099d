package io.github.callpipe.internal.journal.keys;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Computes the key of a row. A field that is bound to a parameter is compared as a value of that parameter's type, so
 * that its spelling does not matter.
 */
public final class RowKeyEncoder {
    /** This comparison kind means that a key part is compared as it is written. */
    public static final String TEXT = "text";

    private static final Set<String> UUID_TYPES = Set.of("uuid", "uniqueidentifier");
    private static final Pattern UUID_DIGITS =
            Pattern.compile("(\\p{XDigit}{8})(\\p{XDigit}{4})(\\p{XDigit}{4})(\\p{XDigit}{4})(\\p{XDigit}{12})");

    private final KeyTable table;
    private final List<KeyPart> parts;

    /** Refuses a field that the input lacks. */
    public RowKeyEncoder(KeyTable table, List<String> fields, PlannedInput input) {
        this.table = table;
        this.parts = fields.stream()
                .map(name -> new KeyPart(
                        NameMatch.requireFieldIndex(MessageText.of(Setting.ONCE_PER, " " + name), name, input.fields()),
                        input))
                .toList();
    }

    private static final class KeyPart {
        private final int column;
        private final Field field;
        private final String kind;
        private final @Nullable ValueConverter valueConverter;

        /** Converts keys that were stored as text, which do not come from any row of this input. */
        private final @Nullable ValueConverter storedTextConverter;

        KeyPart(int column, PlannedInput input) {
            this.column = column;
            this.field = input.fields().get(column);
            Type type = input.parameterTypes().getOrDefault(field, Type.TEXT);
            boolean isTyped = type.kind().isNumber() || type.kind().isTemporal() || type.kind() == Type.Kind.BOOLEAN;
            this.kind = isTyped
                    ? Words.lower(type.kind().name())
                    : UUID_TYPES.contains(Words.lower(type.name())) ? "uuid" : TEXT;
            InputValueFormat said = input.spelling();
            LiteralRules plain = new LiteralRules() {};
            this.valueConverter = isTyped ? new ValueConverter(field, type, plain, said) : null;
            InputValueFormat ofText = field.type().kind().isNumber() ? null : said.forInputFiles(RowLocations.NONE);
            this.storedTextConverter = isTyped ? new ValueConverter(Type.TEXT, type, plain, ofText) : null;
        }

        /**
         * A value that cannot be converted is left unchanged. Its row fails later, if the value is bound to the
         * parameter.
         */
        synchronized @Nullable Object normalize(@Nullable Object value, @Nullable ValueConverter by, long row) {
            if (kind.equals("uuid") && value instanceof String text) {
                Matcher digits = UUID_DIGITS.matcher(Words.lower(text).replaceAll("[\\s{}-]", ""));
                return digits.matches() ? digits.replaceAll("$1-$2-$3-$4-$5") : value;
            }
            try {
                Object typed = by == null ? value : by.convert(value, row);
                return by != null && typed instanceof OffsetDateTime moment
                        ? moment.withOffsetSameInstant(ZoneOffset.UTC)
                        : typed;
            } catch (BadValueException e) {
                return value;
            }
        }
    }

    List<String> fieldNames() {
        return parts.stream().map(keyPart -> keyPart.field.name()).toList();
    }

    /** Returns how each part of the key is compared. */
    public List<String> comparisonKinds() {
        return parts.stream().map(keyPart -> keyPart.kind).toList();
    }

    /** Returns null if the row has no key. */
    @Nullable
    public String keyOf(WorkRow row) {
        @Nullable Object[] values = new Object[parts.size()];
        for (int i = 0; i < values.length; i++) {
            KeyPart keyPart = parts.get(i);
            values[i] = keyPart.normalize(row.values()[keyPart.column], keyPart.valueConverter, row.number());
        }
        return table.encodeKey(values);
    }

    /** Returns the key that the row had when all parts were compared as text. */
    @Nullable
    String textKeyOf(WorkRow row) {
        return table.encodeKey(
                parts.stream().map(keyPart -> row.values()[keyPart.column]).toArray());
    }

    /**
     * Converts a stored key to its current form.
     *
     * @param texts the parts of the stored key
     * @param storedKinds how the parts were compared when the key was stored
     */
    @Nullable
    String convertStoredKey(List<String> texts, List<String> storedKinds) {
        @Nullable Object[] values = texts.toArray();
        for (int i = 0; i < values.length; i++) {
            KeyPart keyPart = parts.get(i);
            // Only a part that was stored as text is in the input's own spelling.
            boolean isNumberAlready = !storedKinds.get(i).equals(TEXT) && Numbers.parse(texts.get(i)) != null;
            values[i] = isNumberAlready ? values[i] : keyPart.normalize(values[i], keyPart.storedTextConverter, 0);
        }
        return table.encodeKey(values);
    }
}
