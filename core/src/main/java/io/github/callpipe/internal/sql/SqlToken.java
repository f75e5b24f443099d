package io.github.callpipe.internal.sql;

/** A piece of SQL text, from {@code start} up to {@code end}. */
public record SqlToken(SqlTokenKind kind, String source, int start, int end) {
    public enum SqlTokenKind {
        WORD,
        QUOTED_NAME,
        STRING,
        SYMBOL,
        COMMENT,
        /** The token ends a statement in a script. */
        DELIMITER,
        /** The token is a string, quoted name or comment that is still open at the end of the text. */
        UNCLOSED
    }

    public String text() {
        return source.substring(start, end);
    }

    /** Returns whether this token is the keyword or symbol, ignoring case. */
    public boolean is(String word) {
        return (kind == SqlTokenKind.WORD || kind == SqlTokenKind.SYMBOL)
                && end - start == word.length()
                && source.regionMatches(true, start, word, 0, word.length());
    }

    public boolean isAny(String... words) {
        for (String word : words) {
            if (is(word)) {
                return true;
            }
        }
        return false;
    }

    public boolean isName() {
        return kind == SqlTokenKind.WORD || kind == SqlTokenKind.QUOTED_NAME;
    }

    /** Returns a name or string without its quotes. Backslash escapes are left as they are. */
    public String unquotedText() {
        if (kind != SqlTokenKind.QUOTED_NAME && kind != SqlTokenKind.STRING) {
            return text();
        }
        String quote = source.substring(end - 1, end);
        if (quote.equals("$")) {
            int tag = source.indexOf('$', start + 1) + 1 - start;
            return source.substring(start + tag, end - tag);
        }
        return source.substring((quote.equals("]") ? start : source.indexOf(quote, start)) + 1, end - 1)
                .replace(quote + quote, quote);
    }
}
