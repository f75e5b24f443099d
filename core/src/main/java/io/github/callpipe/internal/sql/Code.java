package io.github.callpipe.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** SQL as tokens, for looking around a position without minding the ends. */
public final class Code {
    private static final Token NOTHING = new Token(Token.Sort.SYMBOL, ";", 0, 1);

    private final List<Token> tokens;

    public Code(String sql, Set<Syntax> syntax) {
        this.tokens = Lexer.code(sql, syntax);
    }

    private Code(List<Token> tokens) {
        this.tokens = tokens;
    }

    /** The tokens from one index up to another. */
    public Code part(int from, int to) {
        return new Code(tokens.subList(Math.min(from, size()), Math.max(Math.min(from, size()), Math.min(to, size()))));
    }

    /** The first index from there, outside brackets, of one of the keywords or symbols; else the end. */
    public int find(int from, String... words) {
        int i = from;
        while (i < size() && !at(i).isAny(words)) {
            i = (at(i).is("(") ? closing(i) : i) + 1;
        }
        return Math.min(i, size());
    }

    /** The parts between those keywords or symbols that stand outside brackets. */
    public List<Code> split(String separator) {
        List<Code> parts = new ArrayList<>();
        for (int from = 0; from < size(); from = find(from, separator) + 1) {
            parts.add(part(from, find(from, separator)));
        }
        return parts;
    }

    /** The items of the list whose bracket opens there; none if no bracket does. */
    public List<Code> list(int index) {
        return at(index).is("(") ? part(index + 1, closing(index)).split(",") : List.of();
    }

    /** As it was written. */
    public String text() {
        return size() == 0
                ? ""
                : at(0).source().substring(at(0).start(), at(size() - 1).end());
    }

    public int size() {
        return tokens.size();
    }

    /** The token there; beyond either end, a semicolon. */
    public Token at(int index) {
        return index < 0 || index >= tokens.size() ? NOTHING : tokens.get(index);
    }

    /** Whether these keywords or symbols stand in a row from there. */
    public boolean reads(int index, String... words) {
        for (int i = 0; i < words.length; i++) {
            if (!at(index + i).is(words[i])) {
                return false;
            }
        }
        return true;
    }

    /** Whether one of the keywords comes between there and the next semicolon. */
    public boolean statementHas(int index, String... words) {
        for (int i = index; !at(i).is(";"); i++) {
            if (at(i).isAny(words)) {
                return true;
            }
        }
        return false;
    }

    /** The index of the bracket that closes the one there, or the end. */
    public int closing(int index) {
        int depth = 0;
        for (int i = index; i < tokens.size(); i++) {
            depth += at(i).is("(") ? 1 : at(i).is(")") ? -1 : 0;
            if (depth == 0) {
                return i;
            }
        }
        return tokens.size();
    }

    /** Whether all of it is one name, with or without dots. */
    public boolean isOneName() {
        return 2 * name(0).size() - 1 == size();
    }

    /** The parts of the dotted name that starts there; none if no name does. */
    public List<String> name(int index) {
        List<String> parts = new ArrayList<>();
        for (int i = index; at(i).isName(); i += 2) {
            parts.add(at(i).content());
            if (!at(i + 1).is(".")) {
                break;
            }
        }
        return parts;
    }
}
