package io.github.callpipe.internal.dialect.postgresql.text;

import io.github.callpipe.internal.shared.BadValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits array and record literals into the texts of their members. */
public final class PgScanner {
    /** This is the server's own limit. */
    private static final int MAX_DIMENSIONS = 6;

    private static final int LONG_DIGITS = 18;

    private final String text;
    private int at;

    public PgScanner(String text) {
        this.text = text;
    }

    public boolean atEnd() {
        return at >= text.length();
    }

    public boolean sees(char c) {
        return !atEnd() && text.charAt(at) == c;
    }

    /** Skips the character if it comes next, and returns whether it did. */
    public boolean skip(char c) {
        boolean there = sees(c);
        at += there ? 1 : 0;
        return there;
    }

    /** Reads digits as a number. Returns 0 if there are no digits. */
    public long number() {
        long number = 0;
        for (; !atEnd() && text.charAt(at) >= '0' && text.charAt(at) <= '9'; at++) {
            number = 10 * number + text.charAt(at) - '0';
        }
        return number;
    }

    /**
     * Reads a record of this many integers of up to 18 digits, without creating strings. Returns null, and consumes
     * nothing, for any other record.
     */
    public @Nullable Object @Nullable [] wholes(int count) {
        int start = at;
        @Nullable Object[] values = new Object[count];
        for (int i = 0; i < count && skip(i == 0 ? '(' : ','); i++) {
            boolean negative = skip('-');
            int first = at;
            long number = number();
            if (at - first > LONG_DIGITS || (negative && number == 0)) {
                break;
            }
            values[i] = at == first ? null : (Object) (negative ? -number : number);
            if (i == count - 1 && skip(')')) {
                return values;
            }
        }
        at = start;
        return null;
    }

    private void expect(char c) {
        if (!skip(c)) {
            throw malformed();
        }
    }

    public List<@Nullable String> record() {
        expect('(');
        List<@Nullable String> members = new ArrayList<>(4);
        do {
            int start = at;
            String member = member(',', ')', true);
            members.add(at == start ? null : member);
        } while (skip(','));
        expect(')');
        return members;
    }

    /** Reads an array, whose elements are strings, nulls, or lists for further dimensions. */
    public List<@Nullable Object> array(char delimiter) {
        return array(delimiter, 1);
    }

    private List<@Nullable Object> array(char delimiter, int dimension) {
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
            int start = at;
            if (text.startsWith("{", at)) {
                items.add(array(delimiter, dimension + 1));
            } else {
                String item = member(delimiter, '}', false);
                if (at == start) {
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
    private String member(char delimiter, char closer, boolean inRecord) {
        int end = at;
        while (end < text.length() && isPlain(text.charAt(end), delimiter, closer)) {
            end++;
        }
        if (end < text.length() && (text.charAt(end) == delimiter || text.charAt(end) == closer)) {
            String plain = text.substring(at, end);
            at = end;
            return plain;
        }
        StringBuilder member = new StringBuilder();
        int kept = 0;
        boolean quoted = false;
        while (!atEnd() && (quoted || (text.charAt(at) != delimiter && text.charAt(at) != closer))) {
            char c = text.charAt(at++);
            if (c == '\\' && !atEnd()) {
                member.append(text.charAt(at++));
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
        while (!atEnd() && isSpace(text.charAt(at))) {
            at++;
        }
    }

    private static boolean isSpace(char c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    public BadValue malformed() {
        return BadValue.unreadable(text, "is neither JSON nor a well-formed PostgreSQL literal");
    }
}
