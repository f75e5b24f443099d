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
public record ParameterizedSql(List<SqlFragment> fragments) {
    private static final String[] KEYWORDS_BEFORE_VALUE = {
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

    public sealed interface SqlFragment {}

    private record TextFragment(String sql) implements SqlFragment {}

    /**
     * @param isCount whether the placeholder is in a position that allows only an integer, as after LIMIT
     * @param tokenIndex the index of the placeholder's colon in the {@link SqlTokens}
     */
    public record NamedPlaceholder(String name, boolean isCount, int tokenIndex, PlaceholderContext context)
            implements SqlFragment {}

    /** The body of a DO block, which is a string literal within the statement. */
    private record DoBlockFragment(ParameterizedSql code) implements SqlFragment {}

    /**
     * @param isField tests whether a name is a field, which decides the cases where a colon before a name could
     *     also be SQL syntax
     */
    public static ParameterizedSql parse(String sql, Set<LexicalRule> syntax, Predicate<String> isField) {
        return parse(sql, syntax, isField, false);
    }

    /** Returns each name that the statements surely use as a placeholder, once. */
    public static List<String> namesIn(List<SqlStatement> commands, Set<LexicalRule> syntax) {
        return commands.stream()
                .flatMap(command -> parse(command.text(), syntax, name -> false).placeholders().stream())
                .map(NamedPlaceholder::name)
                .distinct()
                .toList();
    }

    private static ParameterizedSql parse(
            String sql, Set<LexicalRule> syntax, Predicate<String> isField, boolean inBlock) {
        List<SqlFragment> pieces = new ArrayList<>();
        SqlTokens sqlTokens = new SqlTokens(sql, syntax);
        PlaceholderContextAnalyzer places = new PlaceholderContextAnalyzer(sqlTokens);
        // Some databases prefix the variables of their own routines with a colon.
        boolean hasVariables =
                sqlTokens.at(0).isAny("CREATE", "RECREATE", "ALTER") || sqlTokens.matchesAt(0, "EXECUTE", "BLOCK");
        Deque<Boolean> subscripts = new ArrayDeque<>(List.of(false));
        int from = 0;
        for (int i = 0; i < sqlTokens.size(); i++) {
            SqlToken sqlToken = sqlTokens.at(i);
            if (sqlToken.isAny("[", "(")) {
                subscripts.push(sqlToken.is("[")
                        && !sqlTokens.at(i - 1).is("ARRAY")
                        && (endsValue(sqlTokens.at(i - 1)) || subscripts.getFirst()));
            } else if (sqlToken.isAny("]", ")") && subscripts.size() > 1) {
                subscripts.pop();
            }
            SqlFragment sqlFragment = null;
            if (looksLikePlaceholder(sqlTokens, i)) {
                String name = sqlTokens.at(i + 1).unquotedText();
                boolean inSubscript = subscripts.getFirst();
                boolean isSlice = inSubscript
                        && (inBlock
                                || (endsValue(sqlTokens.at(i - 1))
                                        && !sqlTokens.at(i - 1).isAny(KEYWORDS_BEFORE_VALUE)));
                sqlFragment = isSlice || ((inSubscript || hasVariables) && !isField.test(name))
                        ? null
                        : new NamedPlaceholder(name, isCount(sqlTokens, i), i, places.contextOf(i));
            } else if (isDoBlockBody(sqlTokens, i) && syntax.contains(LexicalRule.DOLLAR_QUOTES)) {
                ParameterizedSql body = parse(sqlToken.unquotedText(), syntax, isField, true);
                sqlFragment = body.placeholders().isEmpty() ? null : new DoBlockFragment(body);
            }
            if (sqlFragment != null) {
                pieces.add(new TextFragment(sql.substring(from, sqlToken.start())));
                pieces.add(sqlFragment);
                from = sqlTokens
                        .at(sqlFragment instanceof NamedPlaceholder ? i + 1 : i)
                        .end();
            }
        }
        pieces.add(new TextFragment(sql.substring(from)));
        return new ParameterizedSql(pieces);
    }

    /**
     * This excludes a cast (a::text), a label (top:LOOP), a key ('k':v), a function (:f(x)) and a trigger's row
     * (:new.x).
     */
    private static boolean looksLikePlaceholder(SqlTokens sqlTokens, int i) {
        SqlToken name = sqlTokens.at(i + 1);
        boolean attached = i > 0
                && sqlTokens.at(i - 1).end() == sqlTokens.at(i).start()
                && (sqlTokens.at(i - 1).is(":") || endsValue(sqlTokens.at(i - 1)));
        boolean named = name.isName()
                || (name.kind() == SqlToken.SqlTokenKind.STRING && name.text().startsWith("\""));
        return sqlTokens.at(i).is(":")
                && !attached
                && named
                && name.start() == sqlTokens.at(i).end()
                && !Character.isDigit(name.text().charAt(0))
                && !(sqlTokens.at(i + 2).isAny("(", ".") && sqlTokens.at(i + 2).start() == name.end());
    }

    private static boolean endsValue(SqlToken sqlToken) {
        return sqlToken.isAny(")", "]") || sqlToken.isName() || sqlToken.kind() == SqlToken.SqlTokenKind.STRING;
    }

    private static boolean isCount(SqlTokens sqlTokens, int i) {
        int first = sqlTokens.at(i - 3).is(":") ? i - 4 : i - 3;
        return sqlTokens.at(i - 1).isAny("LIMIT", "OFFSET", "FIRST", "NEXT", "SKIP", "TOP", "EXAMINED")
                || (sqlTokens.at(i - 1).is(",") && sqlTokens.at(first).is("LIMIT"))
                || (sqlTokens.at(i + 2).isAny("PRECEDING", "FOLLOWING")
                        && IntStream.range(i - 7, i)
                                .anyMatch(at -> sqlTokens.at(at).is("ROWS")))
                || (sqlTokens.at(i - 1).is("(") && sqlTokens.at(i - 2).isAny("TOP", "NTILE"));
    }

    /**
     * A string with backslash escapes is not treated as a block, because its raw content differs from the code that it
     * stands for.
     */
    private static boolean isDoBlockBody(SqlTokens sqlTokens, int i) {
        SqlToken body = sqlTokens.at(i);
        boolean follows = sqlTokens.at(i - 1).is("DO")
                ? !sqlTokens.at(i + 1).is("LANGUAGE") || sqlTokens.at(i + 2).is("plpgsql")
                : sqlTokens.matchesAt(i - 3, "DO", "LANGUAGE", "plpgsql");
        return body.kind() == SqlToken.SqlTokenKind.STRING
                && follows
                && (body.text().startsWith("$") || body.text().indexOf('\\') < 0);
    }

    /** Returns the placeholders that could become JDBC parameters, which excludes placeholders inside a DO block. */
    public List<NamedPlaceholder> topLevelPlaceholders() {
        return fragments.stream()
                .filter(NamedPlaceholder.class::isInstance)
                .map(NamedPlaceholder.class::cast)
                .toList();
    }

    /**
     * Returns the statement's text before, between and after the given placeholders, which must be among
     * {@link #topLevelPlaceholders}. The other placeholders are replaced as by {@link #substitute}.
     */
    public List<String> splitAt(
            List<NamedPlaceholder> cuts, Function<NamedPlaceholder, String> sql, UnaryOperator<String> quote) {
        Set<Integer> tokens = cuts.stream().map(NamedPlaceholder::tokenIndex).collect(Collectors.toSet());
        List<String> texts = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        for (SqlFragment sqlFragment : fragments) {
            if (sqlFragment instanceof NamedPlaceholder mark && tokens.contains(mark.tokenIndex())) {
                texts.add(text + " ");
                text = new StringBuilder(" ");
            } else {
                text.append(new ParameterizedSql(List.of(sqlFragment)).substitute(sql, quote));
            }
        }
        texts.add(text.toString());
        return texts;
    }

    /** Returns each fragment separately. A fragment is plain text, a placeholder, or the body of a block. */
    public List<ParameterizedSql> splitIntoFragments() {
        return fragments.stream()
                .map(sqlFragment -> new ParameterizedSql(List.of(sqlFragment)))
                .toList();
    }

    public List<NamedPlaceholder> placeholders() {
        return fragments.stream()
                .flatMap(sqlFragment -> sqlFragment instanceof DoBlockFragment body
                        ? body.code().placeholders().stream()
                        : sqlFragment instanceof NamedPlaceholder mark ? Stream.of(mark) : Stream.empty())
                .toList();
    }

    /**
     * Returns the statement with the given SQL in place of each placeholder, in the order of {@link #placeholders}.
     *
     * @param quote formats text as a string literal
     */
    public String substitute(Function<NamedPlaceholder, String> sql, UnaryOperator<String> quote) {
        StringBuilder text = new StringBuilder();
        for (SqlFragment sqlFragment : fragments) {
            if (sqlFragment instanceof TextFragment plain) {
                text.append(plain.sql());
            } else {
                text.append(' ')
                        .append(
                                sqlFragment instanceof NamedPlaceholder mark
                                        ? sql.apply(mark)
                                        : quote.apply(((DoBlockFragment) sqlFragment)
                                                .code()
                                                .substitute(sql, quote)))
                        .append(' ');
            }
        }
        return text.toString();
    }
}
