package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Splits a package body into its procedures and functions. */
final class OracleSubprograms {
    private OracleSubprograms() {}

    /**
     * Returns the source of each subprogram by name, including the subprograms nested in it. The sources of overloads
     * are concatenated.
     */
    static Map<String, String> splitByName(SqlTokens body) {
        Map<String, String> found = new HashMap<>();
        int at = 0;
        while (at < body.size()) {
            int end = isDefinition(body, at) ? endOfDefinition(body, at) : at + 1;
            if (end > at + 1) {
                found.merge(
                        storedName(body.at(at + 1)), body.slice(at, end).text(), (one, other) -> one + ";\n" + other);
            }
            at = end;
        }
        return found;
    }

    /** Returns the identifier as the catalog stores it. */
    static String storedName(SqlToken sqlToken) {
        return sqlToken.kind() == SqlToken.SqlTokenKind.WORD
                ? sqlToken.text().toUpperCase(Locale.ROOT)
                : sqlToken.unquotedText();
    }

    /** A forward declaration is no definition, and is recognised by having no IS or AS. */
    static boolean isDefinition(SqlTokens sqlTokens, int at) {
        return sqlTokens.at(at).isAny("PROCEDURE", "FUNCTION")
                && !sqlTokens.at(sqlTokens.find(at, "IS", "AS", ";")).is(";");
    }

    /** Returns whether the subprogram that is defined at this index runs in an autonomous transaction. */
    static boolean isAutonomous(SqlTokens sqlTokens, int start) {
        int end = endOfDefinition(sqlTokens, start);
        for (int at = start + 1;
                at < end && !sqlTokens.at(at).is("BEGIN");
                at = isDefinition(sqlTokens, at) ? endOfDefinition(sqlTokens, at) : at + 1) {
            if (sqlTokens.at(at).is("AUTONOMOUS_TRANSACTION")) {
                return true;
            }
        }
        return false;
    }

    /** Returns the index just after the subprogram that is defined at {@code start}. */
    static int endOfDefinition(SqlTokens sqlTokens, int start) {
        int at = sqlTokens.find(start, "IS", "AS") + 1;
        if (sqlTokens.at(at).isAny("LANGUAGE", "EXTERNAL")) {
            return sqlTokens.find(at, ";");
        }
        while (at < sqlTokens.size() && !sqlTokens.at(at).is("BEGIN")) {
            at = isDefinition(sqlTokens, at) ? endOfDefinition(sqlTokens, at) : at + 1;
        }
        int depth = 0;
        do {
            if (sqlTokens.at(at).is("BEGIN")
                    || (sqlTokens.at(at).is("CASE") && !sqlTokens.at(at - 1).is("END"))) {
                depth++;
            } else if (sqlTokens.at(at).is("END") && !sqlTokens.at(at + 1).isAny("IF", "LOOP")) {
                depth--;
            }
            at++;
        } while (depth > 0 && at < sqlTokens.size());
        return at;
    }
}
