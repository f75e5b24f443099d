package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Token;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Splits a package body into its procedures and functions. */
final class Subprograms {
    private Subprograms() {}

    /**
     * Returns the source of each subprogram by name, including the subprograms nested in it. The sources of overloads
     * are concatenated.
     */
    static Map<String, String> of(Code body) {
        Map<String, String> found = new HashMap<>();
        int at = 0;
        while (at < body.size()) {
            int end = isDefinition(body, at) ? end(body, at) : at + 1;
            if (end > at + 1) {
                found.merge(name(body.at(at + 1)), body.part(at, end).text(), (one, other) -> one + ";\n" + other);
            }
            at = end;
        }
        return found;
    }

    /** Returns the identifier as the catalog stores it. */
    static String name(Token token) {
        return token.sort() == Token.Sort.WORD ? token.text().toUpperCase(Locale.ROOT) : token.content();
    }

    /** A forward declaration is no definition, and is recognised by having no IS or AS. */
    static boolean isDefinition(Code code, int at) {
        return code.at(at).isAny("PROCEDURE", "FUNCTION")
                && !code.at(code.find(at, "IS", "AS", ";")).is(";");
    }

    /** Returns whether the subprogram that is defined at this index runs in an autonomous transaction. */
    static boolean isAutonomous(Code code, int start) {
        int end = end(code, start);
        for (int at = start + 1;
                at < end && !code.at(at).is("BEGIN");
                at = isDefinition(code, at) ? end(code, at) : at + 1) {
            if (code.at(at).is("AUTONOMOUS_TRANSACTION")) {
                return true;
            }
        }
        return false;
    }

    /** Returns the index just after the subprogram that is defined at {@code start}. */
    static int end(Code code, int start) {
        int at = code.find(start, "IS", "AS") + 1;
        if (code.at(at).isAny("LANGUAGE", "EXTERNAL")) {
            return code.find(at, ";");
        }
        while (at < code.size() && !code.at(at).is("BEGIN")) {
            at = isDefinition(code, at) ? end(code, at) : at + 1;
        }
        int depth = 0;
        do {
            if (code.at(at).is("BEGIN")
                    || (code.at(at).is("CASE") && !code.at(at - 1).is("END"))) {
                depth++;
            } else if (code.at(at).is("END") && !code.at(at + 1).isAny("IF", "LOOP")) {
                depth--;
            }
            at++;
        } while (depth > 0 && at < code.size());
        return at;
    }
}
