package io.github.callpipe.internal.sql;

import java.util.Iterator;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Inserts values into SQL, so that a value inside quotes or a comment cannot break out of them. Anywhere else, a value
 * is inserted as SQL.
 */
public final class SqlInterpolator {
    /**
     * This character stands in for a value while the surrounding SQL is tokenized. The lexer treats it as a letter, and
     * it is not a real Unicode character.
     */
    public static final char VALUE_MARKER = '\uffff';

    private static final Pattern VALUE_MARKER_PATTERN = Pattern.compile(String.valueOf(VALUE_MARKER));

    private SqlInterpolator() {}

    /** @param sql the SQL, with a {@link #VALUE_MARKER} in place of each value */
    public static String fill(String sql, Iterator<String> values, Set<LexicalRule> syntax) {
        StringBuilder filled = new StringBuilder();
        SqlLexer sqlLexer = new SqlLexer(sql, syntax);
        int from = 0;
        boolean bodyNext = false;
        for (SqlToken sqlToken = sqlLexer.next(); sqlToken != null; sqlToken = sqlLexer.next()) {
            if (sqlToken.text().indexOf(VALUE_MARKER) >= 0) {
                filled.append(sql, from, sqlToken.start()).append(fill(sqlToken, bodyNext, values, syntax));
                from = sqlToken.end();
            }
            bodyNext =
                    sqlToken.kind() == SqlToken.SqlTokenKind.COMMENT ? bodyNext : sqlToken.isAny("DO", "AS", "plpgsql");
        }
        return filled.append(sql, from, sql.length()).toString();
    }

    private static String fill(SqlToken sqlToken, boolean isBody, Iterator<String> values, Set<LexicalRule> syntax) {
        String text = sqlToken.text();
        String quote = text.substring(text.length() - 1);
        if (sqlToken.kind() == SqlToken.SqlTokenKind.STRING && quote.equals("$")) {
            String tag = text.substring(0, text.indexOf('$', 1) + 1);
            String content = isBody
                    ? fill(sqlToken.unquotedText(), values, syntax)
                    : replace(sqlToken.unquotedText(), values, value -> value);
            // A value must not end the string, so the tag is replaced by a tag that the content does not contain.
            String free = tag;
            for (int n = 0; (content + free).indexOf(free) < content.length() || free.indexOf(VALUE_MARKER) >= 0; n++) {
                free = "$v" + n + "$";
            }
            return free + content + free;
        }
        if (sqlToken.kind() == SqlToken.SqlTokenKind.STRING
                && syntax.contains(LexicalRule.Q_STRINGS)
                && text.matches("(?is)n?q'.*")) {
            // A value might contain the closing delimiter, so the string is rewritten as an ordinary string literal.
            int open = text.indexOf('\'');
            String content = replace(text.substring(open + 2, text.length() - 2), values, value -> value);
            return text.substring(0, open - 1) + "'" + content.replace("'", "''") + "'";
        }
        boolean backslashes = sqlToken.kind() == SqlToken.SqlTokenKind.STRING
                && (syntax.contains(LexicalRule.BACKSLASH_ESCAPES) || Character.isLetter(text.charAt(0)));
        return replace(text, values, value -> switch (sqlToken.kind()) {
            case STRING, QUOTED_NAME ->
                (backslashes ? value.replace("\\", "\\\\") : value).replace(quote, quote + quote);
            case COMMENT -> value.replaceAll("[\r\n*/]", " ");
            default -> value;
        });
    }

    private static String replace(String text, Iterator<String> values, UnaryOperator<String> escape) {
        return VALUE_MARKER_PATTERN
                .matcher(text)
                .replaceAll(slot -> Matcher.quoteReplacement(values.hasNext() ? escape.apply(values.next()) : ""));
    }
}
