package io.github.callpipe.internal.sql;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Splits SQL into tokens in one pass. It understands quotes and comments, but no grammar. */
public final class SqlLexer {
    private final String sql;
    private final Set<LexicalRule> syntax;
    private int offset;
    private @Nullable String delimiter;
    private boolean inExecutableComment;

    public SqlLexer(String sql, Set<LexicalRule> syntax) {
        this.sql = sql;
        this.syntax = syntax;
    }

    public static List<SqlToken> tokenizeWithoutComments(String sql, Set<LexicalRule> syntax) {
        SqlLexer sqlLexer = new SqlLexer(sql, syntax);
        List<SqlToken> tokens = new ArrayList<>();
        for (SqlToken sqlToken = sqlLexer.next(); sqlToken != null; sqlToken = sqlLexer.next()) {
            if (sqlToken.kind() != SqlToken.SqlTokenKind.COMMENT) {
                tokens.add(sqlToken);
            }
        }
        return tokens;
    }

    /** From now on, this text is a separate token wherever it appears outside quotes and comments. */
    void setDelimiter(String text) {
        delimiter = text;
    }

    /** Skips the rest of the line, and returns the skipped text. */
    String consumeRestOfLine() {
        int start = offset;
        while (offset < sql.length() && sql.charAt(offset) != '\n' && sql.charAt(offset) != '\r') {
            offset++;
        }
        return sql.substring(start, offset);
    }

    /** Skips all text before the position, without tokenizing it. */
    void skipTo(int position) {
        offset = position;
    }

    private boolean atDelimiter() {
        return delimiter != null && sql.startsWith(delimiter, offset);
    }

    /** Returns the next token, or null at the end of the SQL. */
    public @Nullable SqlToken next() {
        while (offset < sql.length() && sql.charAt(offset) <= ' ') {
            offset++;
        }
        if (offset >= sql.length()) {
            return null;
        }
        int start = offset;
        SqlToken.SqlTokenKind sqlTokenKind = scan();
        return new SqlToken(sqlTokenKind, sql, start, offset);
    }

    private SqlToken.SqlTokenKind scan() {
        char c = sql.charAt(offset);
        if (inExecutableComment && c == '*' && peek(1) == '/') {
            inExecutableComment = false;
            offset += 2;
            return SqlToken.SqlTokenKind.COMMENT;
        }
        if (atDelimiter() && !(c == '/' && peek(1) == '*')) {
            offset += requireNonNull(delimiter).length();
            return SqlToken.SqlTokenKind.DELIMITER;
        }
        if (c == '\'' || (c == '"' && has(LexicalRule.DOUBLE_QUOTED_STRINGS))) {
            return scanQuoted(SqlToken.SqlTokenKind.STRING, has(LexicalRule.BACKSLASH_ESCAPES));
        }
        if (c == '"' || (c == '`' && has(LexicalRule.BACKTICK_NAMES))) {
            return scanQuoted(SqlToken.SqlTokenKind.QUOTED_NAME, false);
        }
        if ((c == 'E' || c == 'e') && peek(1) == '\'' && has(LexicalRule.ESCAPE_STRINGS)) {
            offset++;
            return scanQuoted(SqlToken.SqlTokenKind.STRING, true);
        }
        if (c == '[' && has(LexicalRule.BRACKET_NAMES)) {
            return scanQuoted(SqlToken.SqlTokenKind.QUOTED_NAME, false);
        }
        int national = c == 'n' || c == 'N' ? 1 : 0;
        if (has(LexicalRule.Q_STRINGS)
                && (peek(national) == 'q' || peek(national) == 'Q')
                && peek(national + 1) == '\'') {
            return scanQString(national + 2);
        }
        if (has(LexicalRule.HASH_COMMENTS)
                ? c == '#' || (c == '-' && peek(1) == '-' && peek(2) <= ' ')
                : c == '-' && peek(1) == '-') {
            consumeRestOfLine();
            return SqlToken.SqlTokenKind.COMMENT;
        }
        if (c == '/' && peek(1) == '*') {
            return scanBlockComment();
        }
        if (c == '$' && has(LexicalRule.DOLLAR_QUOTES)) {
            return scanDollarQuoted();
        }
        if (isWordPart(c)) {
            while (offset < sql.length() && isWordPart(sql.charAt(offset)) && !atDelimiter()) {
                offset++;
            }
            return SqlToken.SqlTokenKind.WORD;
        }
        offset++;
        return SqlToken.SqlTokenKind.SYMBOL;
    }

    private SqlToken.SqlTokenKind scanQuoted(SqlToken.SqlTokenKind sqlTokenKind, boolean backslashEscapes) {
        char quote = peek(0) == '[' ? ']' : peek(0);
        offset++;
        while (offset < sql.length()) {
            char c = sql.charAt(offset++);
            if ((c == '\\' && backslashEscapes) || (c == quote && peek(0) == quote)) {
                offset++;
            } else if (c == quote) {
                return sqlTokenKind;
            }
        }
        return unclosed();
    }

    private SqlToken.SqlTokenKind scanQString(int mark) {
        int bracket = "[{(<".indexOf(peek(mark));
        int end = sql.indexOf((bracket < 0 ? peek(mark) : "]})>".charAt(bracket)) + "'", offset + mark + 1);
        if (end < 0) {
            return unclosed();
        }
        offset = end + 2;
        return SqlToken.SqlTokenKind.STRING;
    }

    private SqlToken.SqlTokenKind scanBlockComment() {
        offset += 2;
        if (has(LexicalRule.EXECUTABLE_COMMENTS)
                && (peek(0) == '!' || (peek(0) == 'M' && peek(1) == '!'))
                && !isClientOnlyComment()) {
            inExecutableComment = true;
            // Only the opening marker and its version number are a comment. The code inside is tokenized normally.
            offset = sql.indexOf('!', offset) + 1;
            while (peek(0) >= '0' && peek(0) <= '9') {
                offset++;
            }
            return SqlToken.SqlTokenKind.COMMENT;
        }
        int depth = 1;
        while (offset < sql.length()) {
            if (sql.startsWith("*/", offset)) {
                offset += 2;
                if (--depth == 0) {
                    return SqlToken.SqlTokenKind.COMMENT;
                }
            } else if (has(LexicalRule.NESTED_COMMENTS) && sql.startsWith("/*", offset)) {
                offset += 2;
                depth++;
            } else {
                offset++;
            }
        }
        return unclosed();
    }

    /**
     * A dump begins with a comment for version 999999, which no server runs and which holds a command for the client.
     */
    private boolean isClientOnlyComment() {
        return sql.startsWith("999999", sql.indexOf('!', offset) + 1);
    }

    private SqlToken.SqlTokenKind scanDollarQuoted() {
        int end = offset + 1;
        while (end < sql.length() && sql.charAt(end) != '$' && isWordPart(sql.charAt(end))) {
            end++;
        }
        if (end == sql.length() || sql.charAt(end) != '$' || Character.isDigit(peek(1))) {
            offset++;
            return SqlToken.SqlTokenKind.SYMBOL;
        }
        String tag = sql.substring(offset, end + 1);
        int closing = sql.indexOf(tag, end + 1);
        if (closing < 0) {
            return unclosed();
        }
        offset = closing + tag.length();
        return SqlToken.SqlTokenKind.STRING;
    }

    private SqlToken.SqlTokenKind unclosed() {
        offset = sql.length();
        return SqlToken.SqlTokenKind.UNCLOSED;
    }

    private boolean has(LexicalRule rule) {
        return syntax.contains(rule);
    }

    private char peek(int ahead) {
        return offset + ahead < sql.length() ? sql.charAt(offset + ahead) : 0;
    }

    private static boolean isWordPart(char c) {
        return c > 127 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
    }
}
