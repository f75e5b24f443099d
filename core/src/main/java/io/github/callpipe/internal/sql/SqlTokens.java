package io.github.callpipe.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The tokens of some SQL, without comments. Any index may be read, so callers can look around a position without
 * checking bounds.
 */
public final class SqlTokens {
    private static final SqlToken OUT_OF_RANGE_TOKEN = new SqlToken(SqlToken.SqlTokenKind.SYMBOL, ";", 0, 1);

    private final List<SqlToken> tokens;

    public SqlTokens(String sql, Set<LexicalRule> syntax) {
        this.tokens = SqlLexer.tokenizeWithoutComments(sql, syntax);
    }

    private SqlTokens(List<SqlToken> tokens) {
        this.tokens = tokens;
    }

    /** Returns the tokens from index {@code from}, inclusive, to index {@code to}, exclusive. */
    public SqlTokens slice(int from, int to) {
        return new SqlTokens(
                tokens.subList(Math.min(from, size()), Math.max(Math.min(from, size()), Math.min(to, size()))));
    }

    /**
     * Returns the first index at or after {@code from}, outside parentheses, that holds one of the keywords or symbols,
     * or {@link #size} if there is none.
     */
    public int find(int from, String... words) {
        int i = from;
        while (i < size() && !at(i).isAny(words)) {
            i = (at(i).is("(") ? closingParenthesis(i) : i) + 1;
        }
        return Math.min(i, size());
    }

    /** Splits the tokens at each occurrence of the keyword or symbol outside parentheses. */
    public List<SqlTokens> split(String separator) {
        List<SqlTokens> parts = new ArrayList<>();
        for (int from = 0; from < size(); from = find(from, separator) + 1) {
            parts.add(slice(from, find(from, separator)));
        }
        return parts;
    }

    /**
     * Returns the items of the list whose parenthesis opens at this index, or an empty list if no parenthesis opens
     * there.
     */
    public List<SqlTokens> listItemsAt(int index) {
        return at(index).is("(") ? slice(index + 1, closingParenthesis(index)).split(",") : List.of();
    }

    /** Returns the SQL as it was written. */
    public String text() {
        return size() == 0
                ? ""
                : at(0).source().substring(at(0).start(), at(size() - 1).end());
    }

    public int size() {
        return tokens.size();
    }

    /** Returns the token at the index, or a semicolon if the index is out of range. */
    public SqlToken at(int index) {
        return index < 0 || index >= tokens.size() ? OUT_OF_RANGE_TOKEN : tokens.get(index);
    }

    /** Returns whether these keywords or symbols appear in sequence, starting at the index. */
    public boolean matchesAt(int index, String... words) {
        for (int i = 0; i < words.length; i++) {
            if (!at(index + i).is(words[i])) {
                return false;
            }
        }
        return true;
    }

    /** Returns whether one of the keywords appears between the index and the next semicolon. */
    public boolean statementHas(int index, String... words) {
        for (int i = index; !at(i).is(";"); i++) {
            if (at(i).isAny(words)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns the index of the parenthesis that closes the parenthesis at this index, or {@link #size} if it is never
     * closed.
     */
    public int closingParenthesis(int index) {
        int depth = 0;
        for (int i = index; i < tokens.size(); i++) {
            depth += at(i).is("(") ? 1 : at(i).is(")") ? -1 : 0;
            if (depth == 0) {
                return i;
            }
        }
        return tokens.size();
    }

    /** Returns whether the tokens form a single name, which may be qualified. */
    public boolean isOneName() {
        return 2 * qualifiedNameAt(0).size() - 1 == size();
    }

    /** Returns the parts of the qualified name that starts at the index, or an empty list if no name starts there. */
    public List<String> qualifiedNameAt(int index) {
        List<String> parts = new ArrayList<>();
        for (int i = index; at(i).isName(); i += 2) {
            parts.add(at(i).unquotedText());
            if (!at(i + 1).is(".")) {
                break;
            }
        }
        return parts;
    }
}
