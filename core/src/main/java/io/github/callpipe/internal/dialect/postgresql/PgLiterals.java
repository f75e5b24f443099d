package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Json;
import io.github.callpipe.internal.value.Kind;
import io.github.callpipe.internal.value.Literals;
import io.github.callpipe.internal.value.Type;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

final class PgLiterals implements Literals {
    private static final int NAME_BYTES = 63;

    /** Dates and times that ISO 8601's common form cannot say, as the server prints them. */
    private static final Pattern BEYOND_ISO = Pattern.compile(
            "(?i)[+-]?infinity|24:00(:00)?([+-][\\d:]+)?|(\\d{4,7}-\\d\\d-\\d\\d[\\d :.+-]* BC|\\d{5,7}-\\d\\d-\\d\\d[\\d :.+-]*)");

    private static final Pattern BOUNDS = Pattern.compile("(\\[-?\\d+:-?\\d+]){1,6}=\\{");

    @Override
    public @Nullable Object read(String text, Type type) {
        if (type.kind().isTemporal()) {
            return BEYOND_ISO.matcher(text).matches() ? text : null;
        }
        boolean array = type.kind() == Kind.ARRAY;
        if (array && BOUNDS.matcher(text).lookingAt()) {
            check(text, Type.TEXT);
            return text;
        }
        if (!text.startsWith(array ? "{" : "(")) {
            return null;
        }
        PgScanner scanner = new PgScanner(text);
        List<?> members = array ? scanner.array(PgText.delimiter(type.element())) : scanner.record();
        if (!scanner.atEnd()) {
            throw scanner.malformed();
        }
        if (!array && members.size() != type.parts().size()) {
            throw BadValue.unreadable(text, "does not have one value for each of " + Field.names(type.parts()));
        }
        return array ? members : PgText.named(members.toArray(), type.parts());
    }

    @Override
    public void check(Object value, Type type) {
        String text = value instanceof Json json ? json.text() : value instanceof String own ? own : "";
        if (text.indexOf(0) >= 0) {
            throw BadValue.of("the text holds a NUL character, which PostgreSQL cannot store");
        }
        // The server cuts or pads each of these without a word.
        int most =
                type.detail().equals(PgTypes.NAME) ? NAME_BYTES : type.detail().equals(PgTypes.ONE_BYTE) ? 1 : 0;
        if (most > 0 && text.getBytes(StandardCharsets.UTF_8).length > most) {
            throw BadValue.tooLong(text, "is longer than " + Words.count(most, "byte"));
        }
        if (type.detail().equals(PgTypes.FIXED_BITS) && type.size() > text.length()) {
            throw BadValue.outOfRange(text, "does not have " + Words.count(type.size(), "bit"));
        }
    }
}
