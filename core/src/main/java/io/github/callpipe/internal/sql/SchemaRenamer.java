package io.github.callpipe.internal.sql;

import io.github.callpipe.internal.message.Words;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Renames the schemas in a query. Strings, comments, columns and aliases are left unchanged. */
public final class SchemaRenamer {
    private SchemaRenamer() {}

    public static String apply(String sql, Map<String, String> schemas, Set<LexicalRule> syntax) {
        SqlTokens sqlTokens = new SqlTokens(sql, syntax);
        Set<String> bare = new HashSet<>();
        for (int i = 0; i < sqlTokens.size(); i++) {
            if (sqlTokens.at(i).isName() && !sqlTokens.at(i + 1).is(".")) {
                bare.add(Words.lower(sqlTokens.at(i).unquotedText()));
            }
        }
        StringBuilder mapped = new StringBuilder();
        Deque<Boolean> outer = new ArrayDeque<>();
        boolean inFrom = false;
        int from = 0;
        for (int i = 0; i < sqlTokens.size(); i++) {
            SqlToken sqlToken = sqlTokens.at(i);
            if (sqlToken.is("(")) {
                outer.push(inFrom);
                inFrom = inFrom && sqlTokens.at(i - 1).isAny("FROM", "JOIN", ",", "(");
            } else if (sqlToken.is(")")) {
                inFrom = !outer.isEmpty() && outer.pop();
            } else if (sqlToken.isAny("FROM", "SELECT", "WHERE", "GROUP", "ORDER", "HAVING", "RETURNING", "WINDOW")) {
                inFrom = sqlToken.is("FROM")
                        && !sqlTokens.at(i - 1).is("DISTINCT")
                        && !sqlTokens.at(i - 3).isAny("EXTRACT", "SUBSTRING", "TRIM");
            }
            String other = sqlToken.isName()
                            && sqlTokens.at(i + 1).is(".")
                            && !sqlTokens.at(i - 1).is(".")
                    ? replacementFor(sqlToken, schemas)
                    : null;
            // If a table or alias has the same name as the schema, then stage.x is a column, unless the position
            // requires a table.
            boolean namesObject = sqlTokens.at(i - 1).isAny("JOIN", "CALL", "ONLY", "INTO", "UPDATE", "TABLE", ":")
                    || (inFrom && sqlTokens.at(i - 1).isAny("FROM", ",", "("))
                    || sqlTokens.at(i + 3).isAny(".", "(");
            if (other != null && (namesObject || !bare.contains(Words.lower(sqlToken.unquotedText())))) {
                String quote = sqlToken.kind() == SqlToken.SqlTokenKind.QUOTED_NAME
                        ? sqlToken.text().substring(0, 1)
                        : other.matches("[\\p{L}_][\\p{L}\\d_]*") ? "" : LexicalRule.identifierQuote(syntax);
                mapped.append(sql, from, sqlToken.start()).append(IdentifierQuoting.quoteName(other, quote));
                from = sqlToken.end();
            }
        }
        return mapped.append(sql, from, sql.length()).toString();
    }

    private static @Nullable String replacementFor(SqlToken name, Map<String, String> schemas) {
        String exact = schemas.get(name.unquotedText());
        return exact != null || name.kind() == SqlToken.SqlTokenKind.QUOTED_NAME
                ? exact
                : schemas.entrySet().stream()
                        .filter(entry -> entry.getKey().equalsIgnoreCase(name.text()))
                        .map(Map.Entry::getValue)
                        .findFirst()
                        .orElse(null);
    }
}
