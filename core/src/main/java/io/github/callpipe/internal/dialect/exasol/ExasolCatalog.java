package io.github.callpipe.internal.dialect.exasol;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads Exasol's catalog, which has signatures only as source text. A scripting program is treated as a procedure whose
 * parameters have no types.
 */
final class ExasolCatalog extends StandardCatalog {
    ExasolCatalog(TrackedConnection link) {
        super(link);
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        return queryGrouped("routines.sql", name, row -> readPath(row, "HOME", "ROUTINE_NAME"), ExasolCatalog::routine)
                .values()
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    private static Routine routine(ResultSet row) throws SQLException {
        boolean program = readText(row, "ROUTINE_TYPE").equals("SCRIPTING");
        SqlTokens sqlTokens = new SqlTokens(readText(row, "DEFINITION"), Set.of());
        int name = sqlTokens.find(0, "SCRIPT", "FUNCTION") + 1;
        int list = name + 2 * sqlTokens.qualifiedNameAt(name).size() - 1;
        List<Parameter> parameters = new ArrayList<>();
        // A UDF that accepts any arguments declares them as three dots.
        for (SqlTokens declared : sqlTokens.at(list + 1).is(".") ? List.<SqlTokens>of() : sqlTokens.listItemsAt(list)) {
            boolean array = program && declared.size() > 1;
            Field field = !program
                    ? field(declared)
                    : new Field(
                            declared.at(array ? 1 : 0).unquotedText(),
                            array ? Type.array("array", Type.ANY) : Type.ANY);
            parameters.add(new Parameter(parameters.size() + 1, field.name(), Direction.IN, field.type()));
        }
        int result = sqlTokens.find(list, "RETURN", "RETURNS", "EMITS", "AS");
        boolean emits = sqlTokens.at(result).is("EMITS");
        Type returns = program
                ? null
                : emits
                        ? SqlTypes.anonymousRowType(
                                sqlTokens.at(result + 2).is(".")
                                        ? List.of()
                                        : sqlTokens.listItemsAt(result + 1).stream()
                                                .map(ExasolCatalog::field)
                                                .toList(),
                                false)
                        : type(sqlTokens.slice(result + 1, sqlTokens.size()));
        return new Routine(
                readPath(row, "HOME", "ROUTINE_NAME"),
                program ? Routine.Kind.PROCEDURE : Routine.Kind.FUNCTION,
                parameters,
                returns,
                emits,
                row.getString("REMARK"),
                false);
    }

    private static Field field(SqlTokens declared) {
        SqlToken name = declared.at(0);
        return new Field(
                name.kind() == SqlToken.SqlTokenKind.WORD ? name.text().toUpperCase(Locale.ROOT) : name.unquotedText(),
                type(declared.slice(declared.at(1).is("IN") ? 2 : 1, declared.size())));
    }

    /** Parses the type at the start of the code. Exasol's integers are decimals with a scale of zero. */
    private static Type type(SqlTokens sqlTokens) {
        int end = sqlTokens.at(1).is("(")
                ? sqlTokens.closingParenthesis(1) + 1
                : sqlTokens.at(1).isAny("PRECISION", "VARYING") ? 2 : 1;
        String name = Words.lower(sqlTokens.slice(0, end).text());
        String standard = switch (name) {
            case "decimal", "dec", "numeric", "int", "integer" -> "decimal(18,0)";
            case "bigint" -> "decimal(36,0)";
            case "number", "real" -> "double";
            case "timestamp" -> "timestamp(3)";
            default -> name;
        };
        return requireNonNullElse(TypeNameParser.parse(standard), Type.of(Kind.OTHER, ""))
                .named(name, name);
    }

    /** Only a program's own source is scanned, not the source of the programs that it runs. */
    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        if (routine.kind() == Routine.Kind.FUNCTION) {
            return RoutineHints.NONE;
        }
        boolean ends = queryGrouped(
                        "routines.sql",
                        routine.name(),
                        row -> readPath(row, "HOME", "ROUTINE_NAME"),
                        row -> readText(row, "DEFINITION"))
                .getOrDefault(routine.path(), List.of())
                .stream()
                .anyMatch(Pattern.compile("(?i)\\b(commit|rollback)\\b").asPredicate());
        return ends
                ? super.hints(routine).with(RoutineHint.COMMITS, routine.qualifiedName() + " has COMMIT or ROLLBACK")
                : super.hints(routine);
    }
}
