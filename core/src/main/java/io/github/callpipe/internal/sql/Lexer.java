package io.github.callpipe.internal.sql;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Splits SQL into tokens in one pass. It understands quotes and comments, but no grammar. */
public final class Lexer {
    private final String sql;
    private final Set<Syntax> syntax;
    private int at;
    private @Nullable String delimiter;
    private boolean inExecutable;

    public Lexer(String sql, Set<Syntax> syntax) {
        this.sql = sql;
        this.syntax = syntax;
    }

    public static List<Token> code(String sql, Set<Syntax> syntax) {
        Lexer lexer = new Lexer(sql, syntax);
        List<Token> tokens = new ArrayList<>();
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            if (token.sort() != Token.Sort.COMMENT) {
                tokens.add(token);
            }
        }
        return tokens;
    }

    /** From now on, this text is a separate token wherever it appears outside quotes and comments. */
    void delimitBy(String text) {
        delimiter = text;
    }

    /** Skips the rest of the line, and returns the skipped text. */
    String restOfLine() {
        int start = at;
        while (at < sql.length() && sql.charAt(at) != '\n' && sql.charAt(at) != '\r') {
            at++;
        }
        return sql.substring(start, at);
    }

    /** Skips all text before the position, without tokenizing it. */
    void skipTo(int position) {
        at = position;
    }

    private boolean atDelimiter() {
        return delimiter != null && sql.startsWith(delimiter, at);
    }

    /** Returns the next token, or null at the end of the SQL. */
    public @Nullable Token next() {
        while (at < sql.length() && sql.charAt(at) <= ' ') {
            at++;
        }
        if (at >= sql.length()) {
            return null;
        }
        int start = at;
        Token.Sort sort = scan();
        return new Token(sort, sql, start, at);
    }

    private Token.Sort scan() {
        char c = sql.charAt(at);
        if (inExecutable && c == '*' && peek(1) == '/') {
            inExecutable = false;
            at += 2;
            return Token.Sort.COMMENT;
        }
        if (atDelimiter() && !(c == '/' && peek(1) == '*')) {
            at += requireNonNull(delimiter).length();
            return Token.Sort.DELIMITER;
        }
        if (c == '\'' || (c == '"' && has(Syntax.DOUBLE_QUOTED_STRINGS))) {
            return quoted(Token.Sort.STRING, has(Syntax.BACKSLASH_ESCAPES));
        }
        if (c == '"' || (c == '`' && has(Syntax.BACKTICK_NAMES))) {
            return quoted(Token.Sort.QUOTED_NAME, false);
        }
        if ((c == 'E' || c == 'e') && peek(1) == '\'' && has(Syntax.ESCAPE_STRINGS)) {
            at++;
            return quoted(Token.Sort.STRING, true);
        }
        if (c == '[' && has(Syntax.BRACKET_NAMES)) {
            return quoted(Token.Sort.QUOTED_NAME, false);
        }
        int national = c == 'n' || c == 'N' ? 1 : 0;
        if (has(Syntax.Q_STRINGS) && (peek(national) == 'q' || peek(national) == 'Q') && peek(national + 1) == '\'') {
            return marked(national + 2);
        }
        if (has(Syntax.HASH_COMMENTS)
                ? c == '#' || (c == '-' && peek(1) == '-' && peek(2) <= ' ')
                : c == '-' && peek(1) == '-') {
            restOfLine();
            return Token.Sort.COMMENT;
        }
        if (c == '/' && peek(1) == '*') {
            return blockComment();
        }
        if (c == '$' && has(Syntax.DOLLAR_QUOTES)) {
            return dollar();
        }
        if (isWordPart(c)) {
            while (at < sql.length() && isWordPart(sql.charAt(at)) && !atDelimiter()) {
                at++;
            }
            return Token.Sort.WORD;
        }
        at++;
        return Token.Sort.SYMBOL;
    }

    private Token.Sort quoted(Token.Sort sort, boolean backslashEscapes) {
        char quote = peek(0) == '[' ? ']' : peek(0);
        at++;
        while (at < sql.length()) {
            char c = sql.charAt(at++);
            if ((c == '\\' && backslashEscapes) || (c == quote && peek(0) == quote)) {
                at++;
            } else if (c == quote) {
                return sort;
            }
        }
        return unclosed();
    }

    private Token.Sort marked(int mark) {
        int bracket = "[{(<".indexOf(peek(mark));
        int end = sql.indexOf((bracket < 0 ? peek(mark) : "]})>".charAt(bracket)) + "'", at + mark + 1);
        if (end < 0) {
            return unclosed();
        }
        at = end + 2;
        return Token.Sort.STRING;
    }

    private Token.Sort blockComment() {
        at += 2;
        if (has(Syntax.EXECUTABLE_COMMENTS)
                && (peek(0) == '!' || (peek(0) == 'M' && peek(1) == '!'))
                && !isForNoServer()) {
            inExecutable = true;
            // Only the opening marker and its version number are a comment. The code inside is tokenized normally.
            at = sql.indexOf('!', at) + 1;
            while (peek(0) >= '0' && peek(0) <= '9') {
                at++;
            }
            return Token.Sort.COMMENT;
        }
        int depth = 1;
        while (at < sql.length()) {
            if (sql.startsWith("*/", at)) {
                at += 2;
                if (--depth == 0) {
                    return Token.Sort.COMMENT;
                }
            } else if (has(Syntax.NESTED_COMMENTS) && sql.startsWith("/*", at)) {
                at += 2;
                depth++;
            } else {
                at++;
            }
        }
        return unclosed();
    }

    /**
     * A dump begins with a comment for version 999999, which no server runs and which holds a command for the client.
     */
    private boolean isForNoServer() {
        return sql.startsWith("999999", sql.indexOf('!', at) + 1);
    }

    private Token.Sort dollar() {
        int end = at + 1;
        while (end < sql.length() && sql.charAt(end) != '$' && isWordPart(sql.charAt(end))) {
            end++;
        }
        if (end == sql.length() || sql.charAt(end) != '$' || Character.isDigit(peek(1))) {
            at++;
            return Token.Sort.SYMBOL;
        }
        String tag = sql.substring(at, end + 1);
        int closing = sql.indexOf(tag, end + 1);
        if (closing < 0) {
            return unclosed();
        }
        at = closing + tag.length();
        return Token.Sort.STRING;
    }

    private Token.Sort unclosed() {
        at = sql.length();
        return Token.Sort.UNCLOSED;
    }

    private boolean has(Syntax rule) {
        return syntax.contains(rule);
    }

    private char peek(int ahead) {
        return at + ahead < sql.length() ? sql.charAt(at + ahead) : 0;
    }

    private static boolean isWordPart(char c) {
        return c > 127 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
    }
}
