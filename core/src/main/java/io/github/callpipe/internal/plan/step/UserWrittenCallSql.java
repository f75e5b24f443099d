package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A call that the user wrote out, translated into the statement that executes it.
 *
 * @param routines the routine that the call's name resolves to, or an empty list if the name is ambiguous or was
 *     not resolved
 */
record UserWrittenCallSql(String sql, List<Routine> routines) {
    private static final Pattern CALL_SYNTAX =
            Pattern.compile("(?is)\\s*(?:\\{\\s*(?:\\?\\s*=\\s*)?call\\s+(.*)}|call\\s+(.*?))[\\s;]*");

    /**
     * Parses a written-out call.
     *
     * @param written the call without its keyword, or with CALL or JDBC's escape braces around it
     */
    static UserWrittenCallSql of(String written, ScriptSupport scriptSupport, CatalogReader catalog)
            throws SQLException {
        Matcher wrapped = CALL_SYNTAX.matcher(written);
        String bare = (wrapped.matches()
                        ? requireNonNullElse(wrapped.group(1), "") + requireNonNullElse(wrapped.group(2), "")
                        : written)
                .strip()
                .replaceFirst(";$", "");
        SqlTokens sqlTokens = new SqlTokens(bare, scriptSupport.syntax());
        int parts = sqlTokens.qualifiedNameAt(0).size();
        int bracket = 2 * parts - 1;
        if (parts == 0
                || (bracket < sqlTokens.size()
                        && !(sqlTokens.at(bracket).is("(")
                                && sqlTokens.closingParenthesis(bracket) == sqlTokens.size() - 1))) {
            throw JobErrors.refused(Words.quoted(written)
                    + " is not one call, or has a quote or bracket that is never closed. Write it as name('text', 2).");
        }
        String name = bare.substring(
                sqlTokens.at(0).start(), sqlTokens.at(bracket - 1).end());
        List<Routine> routines = catalog.listsAllRoutines() && parts < 3
                ? new RoutineFinder(catalog).findOverloads(name, null)
                : List.of();
        boolean function =
                !routines.isEmpty() && routines.stream().allMatch(routine -> routine.kind() == Routine.Kind.FUNCTION);
        String call = bracket < sqlTokens.size()
                ? bare.substring(
                        sqlTokens.at(0).start(),
                        sqlTokens.at(sqlTokens.size() - 1).end())
                : name + "()";
        return new UserWrittenCallSql(
                scriptSupport.call(
                        call,
                        function ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                        routines.stream().anyMatch(Routine::returnsSet)),
                routines.size() == 1 ? routines : List.of());
    }

    static boolean hasCallKeyword(String sql) {
        return CALL_SYNTAX.matcher(sql).matches();
    }
}
