package io.github.callpipe.internal.dialect.postgresql.text;

import io.github.callpipe.internal.value.BadValueException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits array and record literals into the texts of their members. */
public final class PgLiteralScanner {
    /** This is the server's own limit. */
    private static final int MAX_DIMENSIONS = 6;

    private static final int MAX_SAFE_LONG_DIGITS = 18;

    private final String text;
    private int position;

    public PgLiteralScanner(String text) {
        this.text = text;
    }

    public boolean atEnd() {
        return position >= text.length();
    }

    public boolean isAt(char c) {
        return !atEnd() && text.charAt(position) == c;
    }

    /** Skips the character if it comes next, and returns whether it did. */
    public boolean skip(char c) {
        boolean there = isAt(c);
        position += there ? 1 : 0;
        return there;
    }

    /** Reads digits as a number. Returns 0 if there are no digits. */
    public long readNumber() {
        long number = 0;
        int at = position;
        for (int digit; at < text.length() && (digit = text.charAt(at) - '0') >= 0 && digit <= 9; at++) {
            number = 10 * number + digit;
        }
        position = at;
        return number;
    }

    /** Reads an integer that fits a long. Returns null if there is none. */
    public @Nullable Long readSignedNumber() {
        int start = position;
        boolean negative = skip('-');
        // The least long overflows to itself, both when it is read and when it is negated.
        long number = readNumber();
        return position == start ? null : (Long) (negative ? -number : number);
    }

    /**
     * Reads a record of this many integers of up to 18 digits, without creating strings. Returns null, and consumes
     * nothing, for any other record.
     */
    public @Nullable Object @Nullable [] tryReadIntegerRecord(int count) {
        int start = position;
        @Nullable Object[] values = new Object[count];
        for (int i = 0; i < count && skip(i == 0 ? '(' : ','); i++) {
            boolean negative = skip('-');
            int first = position;
            long number = readNumber();
            if (position - first > MAX_SAFE_LONG_DIGITS || (negative && number == 0)) {
                break;
            }
            values[i] = position == first ? null : (Object) (negative ? -number : number);
            if (i == count - 1 && skip(')')) {
                return values;
            }
        }
        position = start;
        return null;
    }

    private void expect(char c) {
        if (!skip(c)) {
            throw malformed();
        }
    }

    public List<@Nullable String> readRecord() {
        expect('(');
        List<@Nullable String> members = new ArrayList<>(4);
        do {
            int start = position;
            String member = readMember(',', ')', true);
            members.add(position == start ? null : member);
        } while (skip(','));
        expect(')');
        return members;
    }

    /** Reads an array, whose elements are strings, nulls, or lists for further dimensions. */
    public List<@Nullable Object> readArray(char delimiter) {
        return readArray(delimiter, 1);
    }

    private List<@Nullable Object> readArray(char delimiter, int dimension) {
        if (dimension > MAX_DIMENSIONS) {
            throw malformed();
        }
        expect('{');
        List<@Nullable Object> items = new ArrayList<>();
        skipSpace();
        if (skip('}')) {
            return items;
        }
        do {
            skipSpace();
            int start = position;
            if (text.startsWith("{", position)) {
                items.add(readArray(delimiter, dimension + 1));
            } else {
                String item = readMember(delimiter, '}', false);
                if (position == start) {
                    throw malformed();
                }
                items.add(item.equalsIgnoreCase("NULL") && text.regionMatches(true, start, "NULL", 0, 4) ? null : item);
            }
            skipSpace();
        } while (skip(delimiter));
        expect('}');
        return items;
    }

    /**
     * In a record, a doubled quote stands for a quote, and white space is significant. In an array, unquoted trailing
     * space is ignored.
     */
    private String readMember(char delimiter, char closer, boolean inRecord) {
        int end = position;
        while (end < text.length() && isPlain(text.charAt(end), delimiter, closer)) {
            end++;
        }
        if (end < text.length() && (text.charAt(end) == delimiter || text.charAt(end) == closer)) {
            String plain = text.substring(position, end);
            position = end;
            return plain;
        }
        StringBuilder member = new StringBuilder();
        int kept = 0;
        boolean quoted = false;
        while (!atEnd() && (quoted || (text.charAt(position) != delimiter && text.charAt(position) != closer))) {
            char c = text.charAt(position++);
            if (c == '\\' && !atEnd()) {
                member.append(text.charAt(position++));
            } else if (c != '"' || (quoted && inRecord && skip('"'))) {
                member.append(c);
            } else {
                quoted = !quoted;
            }
            kept = quoted || inRecord || !isSpace(c) ? member.length() : kept;
        }
        return member.substring(0, kept);
    }

    private static boolean isPlain(char c, char delimiter, char closer) {
        return c > '"' && c != '\\' && c != delimiter && c != closer;
    }

    private void skipSpace() {
        while (!atEnd() && isSpace(text.charAt(position))) {
            position++;
        }
    }

    private static boolean isSpace(char c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    public BadValueException malformed() {
        return BadValueException.unreadable(text, "is neither JSON nor a well-formed PostgreSQL literal");
    }
}
