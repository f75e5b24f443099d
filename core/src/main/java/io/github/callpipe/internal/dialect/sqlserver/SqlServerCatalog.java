package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.value.TypeNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads SQL Server's catalog. Parameter names lose their {@code @}, an OUTPUT parameter counts as INOUT, and a
 * procedure's return value is its status.
 */
final class SqlServerCatalog extends StandardCatalog {
    private record Head(List<String> path, long id, String kind, String comment, boolean system) {}

    /**
     * @param table the id of the object that holds the columns of the parameter's table type, or 0 if it has no
     *     table type
     */
    private record Argument(Parameter parameter, long table, List<String> typePath) {}

    /** @param isServers whether the server generates the column's value, and refuses a supplied value */
    record Column(Field field, boolean isServers) {}

    SqlServerCatalog(Link link) {
        super(link);
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        Map<Head, Map<String, String>> defaults = new HashMap<>();
        Map<Head, List<Optional<Argument>>> found = grouped(
                "routines.sql",
                name,
                row -> {
                    Head head = new Head(
                            path(row, "home", "name"),
                            row.getLong("object_id"),
                            text(row, "kind"),
                            text(row, "remark"),
                            row.getBoolean("is_ms_shipped"));
                    if (!defaults.containsKey(head)) {
                        defaults.put(head, defaults(text(row, "definition")));
                    }
                    return head;
                },
                SqlServerCatalog::argument);
        List<Routine> routines = new ArrayList<>();
        for (Map.Entry<Head, List<Optional<Argument>>> group : found.entrySet()) {
            routines.add(routine(group.getKey(), group.getValue(), requireNonNull(defaults.get(group.getKey()))));
        }
        return routines;
    }

    /**
     * The catalog shows no defaults for Transact-SQL routines, so they are parsed from the header of the definition.
     */
    private static Map<String, String> defaults(String definition) {
        Code code = new Code(definition, SqlServerDialect.SYNTAX);
        int first = IntStream.range(0, code.size())
                .filter(i -> code.at(i).isAny("@", "AS", "RETURNS"))
                .findFirst()
                .orElse(0);
        Map<String, String> defaults = new HashMap<>();
        for (int at = first; code.at(at).is("@"); at++) {
            String name = Words.lower(code.at(at + 1).text());
            // An AS may appear between the name and the type.
            int end = code.find(at + 3, ",", ")", "AS", "WITH", "FOR");
            Code rest = code.part(code.find(at, "=", ",") + 1, end);
            if (rest.size() > 0) {
                defaults.put(
                        name,
                        rest.part(0, rest.find(0, "OUT", "OUTPUT", "READONLY")).text());
            }
            at = code.at(end).is(",") ? end : code.size();
        }
        return defaults;
    }

    private static Optional<Argument> argument(ResultSet row) throws SQLException {
        if (row.getObject("parameter_id") == null) {
            return Optional.empty();
        }
        Parameter parameter = new Parameter(
                row.getInt("parameter_id"),
                text(row, "label").replaceFirst("^@", ""),
                row.getBoolean("is_output") ? Direction.INOUT : Direction.IN,
                type(row),
                row.getBoolean("has_default_value") ? "…" : null,
                false);
        return Optional.of(
                new Argument(parameter, row.getLong("type_table_object_id"), path(row, "type_home", "type_name")));
    }

    private Routine routine(Head head, List<Optional<Argument>> arguments, Map<String, String> defaults)
            throws SQLException {
        boolean procedure = head.kind().startsWith("P");
        boolean rows = Set.of("IF", "TF", "FT").contains(head.kind());
        Type returns = procedure
                ? TypeNames.parse("int")
                : rows
                        ? SqlTypes.table(
                                columns(head.id()).stream().map(Column::field).toList(), false)
                        : null;
        List<Parameter> parameters = new ArrayList<>();
        for (Argument argument : arguments.stream().flatMap(Optional::stream).toList()) {
            Parameter given = argument.parameter();
            if (given.position() == 0) {
                returns = given.type();
                continue;
            }
            Type type = given.type();
            String fallback = defaults.getOrDefault(Words.lower(given.name()), given.fallback());
            if (argument.table() != 0) {
                String name = String.join(".", argument.typePath());
                String sql = SqlServerDialect.name(argument.typePath());
                List<Field> fillable = columns(argument.table()).stream()
                        .filter(column -> !column.isServers())
                        .map(Column::field)
                        .toList();
                type = Type.array(name, Type.composite(name, fillable).named(name, sql))
                        .named(name, sql);
            }
            // An OUTPUT parameter's default is ignored, because the parameter returns no value when it is left to its
            // default.
            parameters.add(new Parameter(
                    given.position(),
                    given.name(),
                    given.direction(),
                    type,
                    given.direction().gives() ? null : fallback,
                    false));
        }
        return new Routine(
                head.path(),
                procedure ? Routine.Kind.PROCEDURE : Routine.Kind.FUNCTION,
                parameters,
                returns,
                rows,
                head.comment().isEmpty() ? null : head.comment(),
                head.system());
    }

    private List<Column> columns(long object) throws SQLException {
        return link.query(Resources.text(SqlServerCatalog.class, "columns.sql"), SqlServerCatalog::column, object);
    }

    private static Column column(ResultSet row) throws SQLException {
        String type = text(row, "type_name");
        return new Column(
                new Field(text(row, "label"), type(row)),
                row.getBoolean("is_identity") || row.getBoolean("is_computed") || type.equals("timestamp"));
    }

    /** Returns all columns of the table type that has this SQL name. */
    List<Column> columns(String tableType) throws SQLException {
        String object = link.text(
                "SELECT type_table_object_id FROM sys.table_types WHERE user_type_id = TYPE_ID(?)", tableType);
        return object == null ? List.of() : columns(Long.parseLong(object));
    }

    @Override
    protected Hints ofSource(Routine routine) throws SQLException {
        return new SqlServerSource(link).ofRoutine(routine);
    }

    private static Type type(ResultSet row) throws SQLException {
        String name = text(row, "type_name");
        int bytes = row.getInt("max_length");
        String sized = switch (name) {
            case "char", "varchar", "binary", "varbinary" -> name + (bytes < 0 ? "(max)" : "(" + bytes + ")");
            case "nchar", "nvarchar" -> name + (bytes < 0 ? "(max)" : "(" + bytes / 2 + ")");
            case "decimal", "numeric" -> name + "(" + row.getInt("precision") + "," + row.getInt("scale") + ")";
            case "time", "datetime2", "datetimeoffset" -> name + "(" + row.getInt("scale") + ")";
            default -> name;
        };
        return requireNonNullElse(parse(sized), Type.of(Kind.OTHER, name));
    }

    private static @Nullable Type parse(String name) {
        String standard = switch (Words.lower(name)) {
            case "bit" -> "boolean";
            case "tinyint" -> "tinyint unsigned";
            case "money" -> "decimal(19,4)";
            case "smallmoney" -> "decimal(10,4)";
            case "ntext" -> "text";
            case "image", "timestamp", "rowversion" -> "varbinary";
            case "datetime" -> "timestamp(3)";
            case "smalldatetime" -> "timestamp(0)";
            case "uniqueidentifier" -> "uuid";
            default ->
                Words.lower(name)
                        .replace("(max)", "")
                        .replace("datetime2", "timestamp")
                        .replace("datetimeoffset", "timestamptz");
        };
        Type type = TypeNames.parse(standard);
        return type == null ? null : type.named(name, name);
    }

    @Override
    public @Nullable Type type(String name) {
        return parse(name);
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return Stream.concat(super.searchPath().stream(), Stream.of("dbo"))
                .distinct()
                .toList();
    }

    @Override
    public String fold(String name) {
        return name;
    }
}
