package io.github.callpipe.internal.dialect.db2;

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
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.sql.SqlTokens;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads Db2's catalog. A Db2 module is treated as a package. */
final class Db2Catalog extends StandardCatalog {
    private record Db2RoutineHeader(
            List<String> path, String specificName, boolean function, boolean returnsRows, String comment) {}

    /**
     * @param role P, O or B for a parameter, R or C for a result before or after casting, or empty if the row
     *     describes neither
     */
    private record Db2ParameterRow(String role, Parameter parameter) {}

    Db2Catalog(TrackedConnection link) {
        super(link);
    }

    /** Only a procedure's own source is scanned. A function cannot end a transaction. */
    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        RoutineHints routineHints = super.hints(routine);
        String name = routine.qualifiedName();
        List<String> texts = routine.kind() == Routine.Kind.FUNCTION
                ? List.of()
                : link.query(
                        SqlResources.load(Db2Catalog.class, "source.sql"),
                        row -> readText(row, "COMMIT_ON_RETURN").equals("Y") ? "COMMIT" : readText(row, "TEXT"),
                        routine.path().get(0),
                        routine.name());
        for (String text : texts) {
            SqlTokens sqlTokens = new SqlTokens(text, Db2Dialect.SYNTAX);
            for (int i = 0; i < sqlTokens.size(); i++) {
                if (sqlTokens.at(i).is("COMMIT")
                        && !sqlTokens.at(i - 1).is("ON")
                        && !sqlTokens.at(i + 1).is("ON")) {
                    routineHints = routineHints.with(RoutineHint.COMMITS, name + " commits");
                } else if (sqlTokens.at(i).is("ROLLBACK")
                        && !sqlTokens.at(i - 1).is("ON")
                        && !sqlTokens.statementHas(i, "TO")) {
                    routineHints = routineHints.with(RoutineHint.ROLLS_BACK, name + " has ROLLBACK");
                }
            }
        }
        return routineHints;
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        return queryGrouped(
                        "routines.sql",
                        name,
                        row -> new Db2RoutineHeader(
                                readPath(row, "ROUTINESCHEMA", "ROUTINEMODULENAME", "ROUTINENAME"),
                                readText(row, "SPECIFICNAME"),
                                readText(row, "ROUTINETYPE").equals("F"),
                                readText(row, "FUNCTIONTYPE").matches("[TR]"),
                                readText(row, "REMARKS")),
                        Db2Catalog::readParameterRow)
                .entrySet()
                .stream()
                .map(group -> routine(group.getKey(), group.getValue()))
                .toList();
    }

    private static Db2ParameterRow readParameterRow(ResultSet row) throws SQLException {
        String role = readText(row, "ROWTYPE");
        Direction direction = role.equals("P") ? Direction.IN : role.equals("B") ? Direction.INOUT : Direction.OUT;
        return new Db2ParameterRow(
                role,
                new Parameter(
                        row.getInt("ORDINAL"),
                        readText(row, "PARMNAME"),
                        direction,
                        type(row),
                        direction == Direction.IN ? row.getString("FALLBACK") : null,
                        false));
    }

    private static Routine routine(Db2RoutineHeader db2RoutineHeader, List<Db2ParameterRow> entries) {
        String result = entries.stream()
                        .anyMatch(db2ParameterRow -> db2ParameterRow.role().equals("C"))
                ? "C"
                : "R";
        List<Field> columns = entries.stream()
                .filter(db2ParameterRow -> db2ParameterRow.role().equals(result))
                .map(db2ParameterRow -> db2ParameterRow.parameter().field())
                .toList();
        return new Routine(
                db2RoutineHeader.path(),
                db2RoutineHeader.function() ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                entries.stream()
                        .filter(db2ParameterRow -> db2ParameterRow.role().matches("[POB]"))
                        .map(Db2ParameterRow::parameter)
                        .toList(),
                !db2RoutineHeader.function() || columns.isEmpty()
                        ? null
                        : db2RoutineHeader.returnsRows()
                                ? SqlTypes.anonymousRowType(columns, false)
                                : columns.get(0).type(),
                db2RoutineHeader.function() && db2RoutineHeader.returnsRows(),
                db2RoutineHeader.comment().isEmpty() ? null : db2RoutineHeader.comment(),
                db2RoutineHeader.path().get(0).startsWith("SYS")
                        || db2RoutineHeader.path().get(0).equals("SQLJ"));
    }

    private static Type type(ResultSet row) throws SQLException {
        String base = readText(row, "BASE");
        String length = "(" + row.getInt("LENGTH") + ")";
        boolean bits = base.matches("CHARACTER|VARCHAR") && row.getInt("CODEPAGE") == 0;
        String sql = switch (base) {
            case "CHARACTER", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "BINARY", "VARBINARY", "CLOB", "DBCLOB", "BLOB" ->
                base + length;
            case "DECIMAL" -> base + "(" + row.getInt("LENGTH") + "," + row.getInt("SCALE") + ")";
            case "TIMESTAMP" -> base + "(" + row.getInt("SCALE") + ")";
            case "DECFLOAT" -> base + (row.getInt("LENGTH") == 8 ? "(16)" : "(34)");
            default -> base;
        };
        String standard = bits
                ? "varbinary" + length
                : sql.replaceFirst("^(VAR)?GRAPHIC|^DBCLOB", "varchar")
                        .replaceFirst("^DECFLOAT.*", "decimal")
                        .replaceFirst("^TIME$", "time(0)");
        Type type = requireNonNullElse(TypeNameParser.parse(standard), Type.of(Kind.OTHER, ""))
                .named(Words.lower(sql), bits ? sql + " FOR BIT DATA" : sql);
        List<String> own = readPath(row, "TYPESCHEMA", "TYPENAME");
        return switch (readText(row, "METATYPE")) {
            case "" -> type;
            case "C" -> Type.of(Kind.CURSOR, "cursor");
            case "A" ->
                Type.array(String.join(".", own), type)
                        .named(String.join(".", own), IdentifierQuoting.quoteQualifiedName(own));
            default -> type.named(String.join(".", own), IdentifierQuoting.quoteQualifiedName(own));
        };
    }

    /** Db2 resolves routines through CURRENT PATH, which does not follow the current schema. */
    @Override
    public List<String> searchPath() throws SQLException {
        return new SqlTokens(String.valueOf(link.queryString("VALUES CURRENT PATH")), Set.of())
                .split(",").stream()
                        .map(schema -> schema.at(0).unquotedText().stripTrailing())
                        .toList();
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return super.searchPath().stream().findFirst().orElse(null);
    }
}
