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
public final class Interpolation {
    /**
     * This character stands in for a value while the surrounding SQL is tokenized. The lexer treats it as a letter, and
     * it is not a real Unicode character.
     */
    public static final char SLOT = '\uffff';

    private static final Pattern SLOTS = Pattern.compile(String.valueOf(SLOT));

    private Interpolation() {}

    /** @param sql the SQL, with a {@link #SLOT} in place of each value */
    public static String fill(String sql, Iterator<String> values, Set<Syntax> syntax) {
        StringBuilder filled = new StringBuilder();
        Lexer lexer = new Lexer(sql, syntax);
        int from = 0;
        boolean bodyNext = false;
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            if (token.text().indexOf(SLOT) >= 0) {
                filled.append(sql, from, token.start()).append(fill(token, bodyNext, values, syntax));
                from = token.end();
            }
            bodyNext = token.sort() == Token.Sort.COMMENT ? bodyNext : token.isAny("DO", "AS", "plpgsql");
        }
        return filled.append(sql, from, sql.length()).toString();
    }

    private static String fill(Token token, boolean isBody, Iterator<String> values, Set<Syntax> syntax) {
        String text = token.text();
        String quote = text.substring(text.length() - 1);
        if (token.sort() == Token.Sort.STRING && quote.equals("$")) {
            String tag = text.substring(0, text.indexOf('$', 1) + 1);
            String content =
                    isBody ? fill(token.content(), values, syntax) : replace(token.content(), values, value -> value);
            // A value must not end the string, so the tag is replaced by a tag that the content does not contain.
            String free = tag;
            for (int n = 0; (content + free).indexOf(free) < content.length() || free.indexOf(SLOT) >= 0; n++) {
                free = "$v" + n + "$";
            }
            return free + content + free;
        }
        if (token.sort() == Token.Sort.STRING && syntax.contains(Syntax.Q_STRINGS) && text.matches("(?is)n?q'.*")) {
            // A value might contain the closing delimiter, so the string is rewritten as an ordinary string literal.
            int open = text.indexOf('\'');
            String content = replace(text.substring(open + 2, text.length() - 2), values, value -> value);
            return text.substring(0, open - 1) + "'" + content.replace("'", "''") + "'";
        }
        boolean backslashes = token.sort() == Token.Sort.STRING
                && (syntax.contains(Syntax.BACKSLASH_ESCAPES) || Character.isLetter(text.charAt(0)));
        return replace(text, values, value -> switch (token.sort()) {
            case STRING, QUOTED_NAME ->
                (backslashes ? value.replace("\\", "\\\\") : value).replace(quote, quote + quote);
            case COMMENT -> value.replaceAll("[\r\n*/]", " ");
            default -> value;
        });
    }

    private static String replace(String text, Iterator<String> values, UnaryOperator<String> escape) {
        return SLOTS.matcher(text)
                .replaceAll(slot -> Matcher.quoteReplacement(values.hasNext() ? escape.apply(values.next()) : ""));
    }
}
