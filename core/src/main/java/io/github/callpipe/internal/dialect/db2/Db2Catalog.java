package io.github.callpipe.internal.dialect.db2;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.value.TypeNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads Db2's catalog. A Db2 module is treated as a package. */
final class Db2Catalog extends StandardCatalog {
    private record Head(List<String> path, String specific, boolean function, boolean rows, String comment) {}

    /**
     * @param role P, O or B for a parameter, R or C for a result before or after casting, or empty if the row
     *     describes neither
     */
    private record Entry(String role, Parameter parameter) {}

    Db2Catalog(Link link) {
        super(link);
    }

    /** Only a procedure's own source is scanned. A function cannot end a transaction. */
    @Override
    public Hints hints(Routine routine) throws SQLException {
        Hints hints = super.hints(routine);
        String name = routine.qualifiedName();
        List<String> texts = routine.kind() == Routine.Kind.FUNCTION
                ? List.of()
                : link.query(
                        Resources.text(Db2Catalog.class, "source.sql"),
                        row -> text(row, "COMMIT_ON_RETURN").equals("Y") ? "COMMIT" : text(row, "TEXT"),
                        routine.path().get(0),
                        routine.name());
        for (String text : texts) {
            Code code = new Code(text, Db2Dialect.SYNTAX);
            for (int i = 0; i < code.size(); i++) {
                if (code.at(i).is("COMMIT")
                        && !code.at(i - 1).is("ON")
                        && !code.at(i + 1).is("ON")) {
                    hints = hints.with(Hint.COMMITS, name + " commits");
                } else if (code.at(i).is("ROLLBACK") && !code.at(i - 1).is("ON") && !code.statementHas(i, "TO")) {
                    hints = hints.with(Hint.ROLLS_BACK, name + " has ROLLBACK");
                }
            }
        }
        return hints;
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        return grouped(
                        "routines.sql",
                        name,
                        row -> new Head(
                                path(row, "ROUTINESCHEMA", "ROUTINEMODULENAME", "ROUTINENAME"),
                                text(row, "SPECIFICNAME"),
                                text(row, "ROUTINETYPE").equals("F"),
                                text(row, "FUNCTIONTYPE").matches("[TR]"),
                                text(row, "REMARKS")),
                        Db2Catalog::entry)
                .entrySet()
                .stream()
                .map(group -> routine(group.getKey(), group.getValue()))
                .toList();
    }

    private static Entry entry(ResultSet row) throws SQLException {
        String role = text(row, "ROWTYPE");
        Direction direction = role.equals("P") ? Direction.IN : role.equals("B") ? Direction.INOUT : Direction.OUT;
        return new Entry(
                role,
                new Parameter(
                        row.getInt("ORDINAL"),
                        text(row, "PARMNAME"),
                        direction,
                        type(row),
                        direction == Direction.IN ? row.getString("FALLBACK") : null,
                        false));
    }

    private static Routine routine(Head head, List<Entry> entries) {
        String result = entries.stream().anyMatch(entry -> entry.role().equals("C")) ? "C" : "R";
        List<Field> columns = entries.stream()
                .filter(entry -> entry.role().equals(result))
                .map(entry -> entry.parameter().field())
                .toList();
        return new Routine(
                head.path(),
                head.function() ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                entries.stream()
                        .filter(entry -> entry.role().matches("[POB]"))
                        .map(Entry::parameter)
                        .toList(),
                !head.function() || columns.isEmpty()
                        ? null
                        : head.rows()
                                ? SqlTypes.table(columns, false)
                                : columns.get(0).type(),
                head.function() && head.rows(),
                head.comment().isEmpty() ? null : head.comment(),
                head.path().get(0).startsWith("SYS") || head.path().get(0).equals("SQLJ"));
    }

    private static Type type(ResultSet row) throws SQLException {
        String base = text(row, "BASE");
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
        Type type = requireNonNullElse(TypeNames.parse(standard), Type.of(Kind.OTHER, ""))
                .named(Words.lower(sql), bits ? sql + " FOR BIT DATA" : sql);
        List<String> own = path(row, "TYPESCHEMA", "TYPENAME");
        return switch (text(row, "METATYPE")) {
            case "" -> type;
            case "C" -> Type.of(Kind.CURSOR, "cursor");
            case "A" -> Type.array(String.join(".", own), type).named(String.join(".", own), Quotes.path(own));
            default -> type.named(String.join(".", own), Quotes.path(own));
        };
    }

    /** Db2 resolves routines through CURRENT PATH, which does not follow the current schema. */
    @Override
    public List<String> searchPath() throws SQLException {
        return new Code(String.valueOf(link.text("VALUES CURRENT PATH")), Set.of())
                .split(",").stream()
                        .map(schema -> schema.at(0).content().stripTrailing())
                        .toList();
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return super.searchPath().stream().findFirst().orElse(null);
    }
}
