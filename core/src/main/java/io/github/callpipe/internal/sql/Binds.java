package io.github.callpipe.internal.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A statement that has been split at its {@code :name} placeholders. */
public record Binds(List<Piece> pieces) {
    private static final String[] BEFORE_VALUES = {
        "CASE",
        "WHEN",
        "THEN",
        "ELSE",
        "AND",
        "OR",
        "NOT",
        "BETWEEN",
        "SYMMETRIC",
        "FROM",
        "LIKE",
        "ILIKE",
        "TO",
        "ESCAPE",
        "ZONE",
        "DATE",
        "TIMESTAMP",
        "INTERVAL"
    };

    public sealed interface Piece {}

    private record Text(String sql) implements Piece {}

    /**
     * @param isCount whether the placeholder is in a position that allows only an integer, as after LIMIT
     * @param token the index of the placeholder's colon in the {@link Code}
     */
    public record Mark(String name, boolean isCount, int token, MarkPlace place) implements Piece {}

    /** The body of a DO block, which is a string literal within the statement. */
    private record Body(Binds code) implements Piece {}

    /**
     * @param isField tests whether a name is a field, which decides the cases where a colon before a name could
     *     also be SQL syntax
     */
    public static Binds of(String sql, Set<Syntax> syntax, Predicate<String> isField) {
        return of(sql, syntax, isField, false);
    }

    /** Returns each name that the statements surely use as a placeholder, once. */
public static List<String> namesIn(List<Command> commands, Set<Syntax> syntax) {
    return commands.stream().flatMap(command -> of(command.text(), syntax, name -> false).marks().stream()).map(Mark::name).distinct().toList();
}

private static Binds of(String sql, Set<Syntax> syntax, Predicate<String> isField, boolean inBlock) {
        List<Piece> pieces = new ArrayList<>();
        Code code = new Code(sql, syntax);
        MarkPlaces places = new MarkPlaces(code);
        // Some databases prefix the variables of their own routines with a colon.
        boolean hasVariables = code.at(0).isAny("CREATE", "RECREATE", "ALTER") || code.reads(0, "EXECUTE", "BLOCK");
        Deque<Boolean> subscripts = new ArrayDeque<>(List.of(false));
        int from = 0;
        for (int i = 0; i < code.size(); i++) {
            Token token = code.at(i);
            if (token.isAny("[", "(")) {
                subscripts.push(token.is("[")
                        && !code.at(i - 1).is("ARRAY")
                        && (endsValue(code.at(i - 1)) || subscripts.getFirst()));
            } else if (token.isAny("]", ")") && subscripts.size() > 1) {
                subscripts.pop();
            }
            Piece piece = null;
            if (looksLikeMark(code, i)) {
                String name = code.at(i + 1).content();
                boolean inSubscript = subscripts.getFirst();
                boolean isSlice = inSubscript
                        && (inBlock
                                || (endsValue(code.at(i - 1)) && !code.at(i - 1).isAny(BEFORE_VALUES)));
                piece = isSlice || ((inSubscript || hasVariables) && !isField.test(name))
                        ? null
                        : new Mark(name, isCount(code, i), i, places.of(i));
            } else if (isBlock(code, i) && syntax.contains(Syntax.DOLLAR_QUOTES)) {
                Binds body = of(token.content(), syntax, isField, true);
                piece = body.marks().isEmpty() ? null : new Body(body);
            }
            if (piece != null) {
                pieces.add(new Text(sql.substring(from, token.start())));
                pieces.add(piece);
                from = code.at(piece instanceof Mark ? i + 1 : i).end();
            }
        }
        pieces.add(new Text(sql.substring(from)));
        return new Binds(pieces);
    }

    /**
     * This excludes a cast (a::text), a label (top:LOOP), a key ('k':v), a function (:f(x)) and a trigger's row
     * (:new.x).
     */
    private static boolean looksLikeMark(Code code, int i) {
        Token name = code.at(i + 1);
        boolean attached = i > 0
                && code.at(i - 1).end() == code.at(i).start()
                && (code.at(i - 1).is(":") || endsValue(code.at(i - 1)));
        boolean named = name.isName()
                || (name.sort() == Token.Sort.STRING && name.text().startsWith("\""));
        return code.at(i).is(":")
                && !attached
                && named
                && name.start() == code.at(i).end()
                && !Character.isDigit(name.text().charAt(0))
                && !(code.at(i + 2).isAny("(", ".") && code.at(i + 2).start() == name.end());
    }

    private static boolean endsValue(Token token) {
        return token.isAny(")", "]") || token.isName() || token.sort() == Token.Sort.STRING;
    }

    private static boolean isCount(Code code, int i) {
        int first = code.at(i - 3).is(":") ? i - 4 : i - 3;
        return code.at(i - 1).isAny("LIMIT", "OFFSET", "FIRST", "NEXT", "SKIP", "TOP", "EXAMINED")
                || (code.at(i - 1).is(",") && code.at(first).is("LIMIT"))
                || (code.at(i + 2).isAny("PRECEDING", "FOLLOWING")
                        && IntStream.range(i - 7, i).anyMatch(at -> code.at(at).is("ROWS")))
                || (code.at(i - 1).is("(") && code.at(i - 2).isAny("TOP", "NTILE"));
    }

    /**
     * A string with backslash escapes is not treated as a block, because its raw content differs from the code that it
     * stands for.
     */
    private static boolean isBlock(Code code, int i) {
        Token body = code.at(i);
        boolean follows = code.at(i - 1).is("DO")
                ? !code.at(i + 1).is("LANGUAGE") || code.at(i + 2).is("plpgsql")
                : code.reads(i - 3, "DO", "LANGUAGE", "plpgsql");
        return body.sort() == Token.Sort.STRING
                && follows
                && (body.text().startsWith("$") || body.text().indexOf('\\') < 0);
    }

    /** Returns the placeholders that could become JDBC parameters, which excludes placeholders inside a DO block. */
    public List<Mark> outerMarks() {
        return pieces.stream()
                .filter(Mark.class::isInstance)
                .map(Mark.class::cast)
                .toList();
    }

    /**
     * Returns the statement's text before, between and after the given placeholders, which must be among
     * {@link #outerMarks}. The other placeholders are replaced as by {@link #fill}.
     */
    public List<String> cutAt(List<Mark> cuts, Function<Mark, String> sql, UnaryOperator<String> quote) {
        Set<Integer> tokens = cuts.stream().map(Mark::token).collect(Collectors.toSet());
        List<String> texts = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        for (Piece piece : pieces) {
            if (piece instanceof Mark mark && tokens.contains(mark.token())) {
                texts.add(text + " ");
                text = new StringBuilder(" ");
            } else {
                text.append(new Binds(List.of(piece)).fill(sql, quote));
            }
        }
        texts.add(text.toString());
        return texts;
    }

    /** Returns each fragment separately. A fragment is plain text, a placeholder, or the body of a block. */
    public List<Binds> split() {
        return pieces.stream().map(piece -> new Binds(List.of(piece))).toList();
    }

    public List<Mark> marks() {
        return pieces.stream()
                .flatMap(piece -> piece instanceof Body body
                        ? body.code().marks().stream()
                        : piece instanceof Mark mark ? Stream.of(mark) : Stream.empty())
                .toList();
    }

    /**
     * Returns the statement with the given SQL in place of each placeholder, in the order of {@link #marks}.
     *
     * @param quote formats text as a string literal
     */
    public String fill(Function<Mark, String> sql, UnaryOperator<String> quote) {
        StringBuilder text = new StringBuilder();
        for (Piece piece : pieces) {
            if (piece instanceof Text plain) {
                text.append(plain.sql());
            } else {
                text.append(' ')
                        .append(
                                piece instanceof Mark mark
                                        ? sql.apply(mark)
                                        : quote.apply(((Body) piece).code().fill(sql, quote)))
                        .append(' ');
            }
        }
        return text.toString();
    }
}
