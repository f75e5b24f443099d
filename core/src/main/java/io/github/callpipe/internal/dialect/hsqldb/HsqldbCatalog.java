package io.github.callpipe.internal.dialect.hsqldb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

final class HsqldbCatalog implements CatalogReader {
    private record HsqldbRoutineHeader(
            String schema,
            String specificName,
            String name,
            boolean function,
            @Nullable String returns,
            @Nullable String comment) {}

    private final TrackedConnection link;

    HsqldbCatalog(TrackedConnection link) {
        this.link = link;
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        Map<HsqldbRoutineHeader, List<Parameter>> found = new LinkedHashMap<>();
        link.query(SqlResources.load(HsqldbCatalog.class, "routines.sql"), row -> collectRow(row, found), name, name);
        List<Routine> routines = new ArrayList<>();
        for (Map.Entry<HsqldbRoutineHeader, List<Parameter>> entry : found.entrySet()) {
            routines.add(routine(entry.getKey(), entry.getValue()));
        }
        return routines;
    }

    private static HsqldbRoutineHeader collectRow(ResultSet row, Map<HsqldbRoutineHeader, List<Parameter>> found)
            throws SQLException {
        HsqldbRoutineHeader hsqldbRoutineHeader = new HsqldbRoutineHeader(
                row.getString("specific_schema"),
                row.getString("specific_name"),
                row.getString("routine_name"),
                row.getString("routine_type").equals("FUNCTION"),
                row.getString("returned"),
                row.getString("remark"));
        List<Parameter> parameters = found.computeIfAbsent(hsqldbRoutineHeader, key -> new ArrayList<>());
        if (row.getString("parameter_mode") != null) {
            parameters.add(new Parameter(
                    row.getInt("ordinal_position"),
                    requireNonNullElse(row.getString("parameter_name"), ""),
                    Direction.valueOf(row.getString("parameter_mode")),
                    HsqldbValues.parseDeclaredType(row.getString("dtd_identifier"))));
        }
        return hsqldbRoutineHeader;
    }

    private Routine routine(HsqldbRoutineHeader hsqldbRoutineHeader, List<Parameter> parameters) throws SQLException {
        String returned = hsqldbRoutineHeader.function() ? hsqldbRoutineHeader.returns() : null;
        boolean table = returned != null && returned.startsWith("ROW");
        Routine routine = new Routine(
                List.of(hsqldbRoutineHeader.schema(), hsqldbRoutineHeader.name()),
                hsqldbRoutineHeader.function() ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                parameters,
                returned == null || table ? null : HsqldbValues.parseDeclaredType(returned),
                table,
                hsqldbRoutineHeader.comment(),
                hsqldbRoutineHeader.schema().equals("SYSTEM_LOBS"));
        if (!table) {
            return routine;
        }
        // The catalog lacks the column names, but a prepared statement reports them without being run.
        try (PreparedStatement query = link.connection()
                .prepareStatement(HsqldbDialect.functionCallSql(routine).sql())) {
            List<Field> columns = new JdbcResultReader(link, new HsqldbValues()).columns(query.getMetaData());

            return new Routine(
                    routine.path(),
                    routine.kind(),
                    parameters,
                    SqlTypes.anonymousRowType(columns, false),
                    true,
                    hsqldbRoutineHeader.comment(),
                    routine.system());
        }
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return List.of(link.connection().getSchema());
    }

    @Override
    public String foldIdentifier(String name) {
        return name.toUpperCase(Locale.ROOT);
    }

    @Override
    public @Nullable Type type(String name) {
        return TypeNameParser.parse(name);
    }

    /** No routine can end a transaction in HSQLDB. */
    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        // The catalog's own column for the number of result sets is always 0.
        List<@Nullable String> definitions = link.query(
                "SELECT routine_definition FROM information_schema.routines WHERE routine_schema = ? AND routine_name = ?",
                row -> row.getString(1),
                routine.schema(),
                routine.name());
        boolean sends = routine.kind() == Routine.Kind.PROCEDURE
                && (definitions.isEmpty()
                        || definitions.stream()
                                .anyMatch(sql -> sql == null || sql.matches("(?s).*DYNAMIC RESULT SETS [1-9].*")));
        return sends
                ? new RoutineHints(
                        Map.of(RoutineHint.SENDS_RESULT_SETS, routine.qualifiedName() + " has dynamic result sets"))
                : RoutineHints.NONE;
    }

    /** HSQLDB has no search path, so every schema that the user owns counts. */
    @Override
    public Predicate<Routine> ownSchemaFilter() throws SQLException {
        List<String> schemas = new ArrayList<>(searchPath());
        schemas.addAll(link.query(
                "SELECT SCHEMA_NAME FROM INFORMATION_SCHEMA.SCHEMATA WHERE SCHEMA_OWNER IN (SELECT ROLE_NAME FROM INFORMATION_SCHEMA.ENABLED_ROLES) OR SCHEMA_OWNER = CURRENT_USER",
                row -> row.getString(1)));
        return routine -> !routine.system() && schemas.contains(routine.schema());
    }
}
