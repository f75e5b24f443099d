package io.github.callpipe.internal.sql;

import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Renames the schemas in a query. Strings, comments, columns and aliases are left unchanged. */
public final class SchemaMap {
    private SchemaMap() {}

    public static String apply(String sql, Map<String, String> schemas, Set<Syntax> syntax) {
        Code code = new Code(sql, syntax);
        Set<String> bare = new HashSet<>();
        for (int i = 0; i < code.size(); i++) {
            if (code.at(i).isName() && !code.at(i + 1).is(".")) {
                bare.add(Words.lower(code.at(i).content()));
            }
        }
        StringBuilder mapped = new StringBuilder();
        Deque<Boolean> outer = new ArrayDeque<>();
        boolean inFrom = false;
        int from = 0;
        for (int i = 0; i < code.size(); i++) {
            Token token = code.at(i);
            if (token.is("(")) {
                outer.push(inFrom);
                inFrom = inFrom && code.at(i - 1).isAny("FROM", "JOIN", ",", "(");
            } else if (token.is(")")) {
                inFrom = !outer.isEmpty() && outer.pop();
            } else if (token.isAny("FROM", "SELECT", "WHERE", "GROUP", "ORDER", "HAVING", "RETURNING", "WINDOW")) {
                inFrom = token.is("FROM")
                        && !code.at(i - 1).is("DISTINCT")
                        && !code.at(i - 3).isAny("EXTRACT", "SUBSTRING", "TRIM");
            }
            String other =
                    token.isName() && code.at(i + 1).is(".") && !code.at(i - 1).is(".") ? other(token, schemas) : null;
            // If a table or alias has the same name as the schema, then stage.x is a column, unless the position
            // requires a table.
            boolean namesObject = code.at(i - 1).isAny("JOIN", "CALL", "ONLY", "INTO", "UPDATE", "TABLE", ":")
                    || (inFrom && code.at(i - 1).isAny("FROM", ",", "("))
                    || code.at(i + 3).isAny(".", "(");
            if (other != null && (namesObject || !bare.contains(Words.lower(token.content())))) {
                String quote = token.sort() == Token.Sort.QUOTED_NAME
                        ? token.text().substring(0, 1)
                        : other.matches("[\\p{L}_][\\p{L}\\d_]*") ? "" : Syntax.nameQuote(syntax);
                mapped.append(sql, from, token.start()).append(Quotes.name(other, quote));
                from = token.end();
            }
        }
        return mapped.append(sql, from, sql.length()).toString();
    }

    private static @Nullable String other(Token name, Map<String, String> schemas) {
        String exact = schemas.get(name.content());
        return exact != null || name.sort() == Token.Sort.QUOTED_NAME
                ? exact
                : schemas.entrySet().stream()
                        .filter(entry -> entry.getKey().equalsIgnoreCase(name.text()))
                        .map(Map.Entry::getValue)
                        .findFirst()
                        .orElse(null);
    }
}
