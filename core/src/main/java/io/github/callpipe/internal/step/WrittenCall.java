package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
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
record WrittenCall(String sql, List<Routine> routines) {
    private static final Pattern WRAPPED =
            Pattern.compile("(?is)\\s*(?:\\{\\s*(?:\\?\\s*=\\s*)?call\\s+(.*)}|call\\s+(.*?))[\\s;]*");

    /**
     * Parses a written-out call.
     *
     * @param written the call without its keyword, or with CALL or JDBC's escape braces around it
     */
    static WrittenCall of(String written, Scripts scripts, CatalogReader catalog) throws SQLException {
        Matcher wrapped = WRAPPED.matcher(written);
        String bare = (wrapped.matches()
                        ? requireNonNullElse(wrapped.group(1), "") + requireNonNullElse(wrapped.group(2), "")
                        : written)
                .strip()
                .replaceFirst(";$", "");
        Code code = new Code(bare, scripts.syntax());
        int parts = code.name(0).size();
        int bracket = 2 * parts - 1;
        if (parts == 0
                || (bracket < code.size() && !(code.at(bracket).is("(") && code.closing(bracket) == code.size() - 1))) {
            throw Problem.refused(Words.quoted(written)
                    + " is not one call, or has a quote or bracket that is never closed. Write it as name('text', 2).");
        }
        String name = bare.substring(code.at(0).start(), code.at(bracket - 1).end());
        List<Routine> routines =
                catalog.isComplete() && parts < 3 ? new RoutineFinder(catalog).routines(name, null) : List.of();
        boolean function =
                !routines.isEmpty() && routines.stream().allMatch(routine -> routine.kind() == Routine.Kind.FUNCTION);
        String call = bracket < code.size()
                ? bare.substring(code.at(0).start(), code.at(code.size() - 1).end())
                : name + "()";
        return new WrittenCall(
                scripts.call(
                        call,
                        function ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                        routines.stream().anyMatch(Routine::returnsSet)),
                routines.size() == 1 ? routines : List.of());
    }

    static boolean isWrapped(String sql) {
        return WRAPPED.matcher(sql).matches();
    }
}
