package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads signatures from {@link DatabaseMetaData}, which provides neither parameter defaults nor source code. */
final class JdbcCatalog extends StandardCatalog {
    private record RoutineKey(
            @Nullable String catalog,
            @Nullable String schema,
            String name,
            String specificName,
            Routine.Kind kind,
            @Nullable String comment) {
        List<String> path() {
            // If there is a schema, the catalog is the database or a package. If there is no schema, the catalog takes
            // the schema's place.
            return Stream.of(schema != null ? schema : catalog, name)
                    .filter(Objects::nonNull)
                    .toList();
        }
    }

    JdbcCatalog(TrackedConnection link) {
        super(link);
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        DatabaseMetaData meta = link.connection().getMetaData();
        List<RoutineKey> functions = keys(() -> meta.getFunctions(null, null, "%"), Routine.Kind.FUNCTION);
        Set<RoutineKey> keys = new LinkedHashSet<>(functions);
        // Many drivers list functions among the procedures too.
        for (RoutineKey key : keys(() -> meta.getProcedures(null, null, "%"), Routine.Kind.PROCEDURE)) {
            if (functions.stream()
                    .noneMatch(function -> function.path().equals(key.path())
                            && function.specificName().equals(key.specificName()))) {
                keys.add(key);
            }
        }
        List<Routine> routines = new ArrayList<>();
        for (RoutineKey key : keys) {
            if (name == null || key.name().equalsIgnoreCase(name)) {
                routines.add(routine(key, meta));
            }
        }
        return routines;
    }

    private static RoutineKey key(ResultSet row, Routine.Kind kind) throws SQLException {
        return new RoutineKey(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                String.valueOf(row.getString("SPECIFIC_NAME")),
                kind,
                row.getString("REMARKS"));
    }

    private Routine routine(RoutineKey key, DatabaseMetaData meta) throws SQLException {
        boolean function = key.kind() == Routine.Kind.FUNCTION;
        int out = function ? DatabaseMetaData.functionColumnOut : DatabaseMetaData.procedureColumnOut;
        int returned = function ? DatabaseMetaData.functionReturn : DatabaseMetaData.procedureColumnReturn;
        int column = function ? DatabaseMetaData.functionColumnResult : DatabaseMetaData.procedureColumnResult;
        List<Parameter> parameters = new ArrayList<>();
        Type returns = null;
        // The names are LIKE patterns, so the result may include other routines too.
        try (ResultSet row = link.callDriver(() -> function
                ? meta.getFunctionColumns(key.catalog(), key.schema(), key.name(), "%")
                : meta.getProcedureColumns(key.catalog(), key.schema(), key.name(), "%"))) {
            while (row.next()) {
                int role = row.getInt("COLUMN_TYPE");
                if (!Objects.equals(row.getString(2), key.schema())
                        || !row.getString(3).equals(key.name())
                        || !String.valueOf(row.getString("SPECIFIC_NAME")).equals(key.specificName())
                        || role == column) {
                    continue;
                }
                Type type = JdbcValues.fromJdbcType(
                        row.getInt("DATA_TYPE"),
                        row.getString("TYPE_NAME"),
                        row.getInt("PRECISION"),
                        row.getObject("SCALE") == null ? Type.OPEN : row.getInt("SCALE"));
                Direction direction = role == out
                        ? Direction.OUT
                        : role == DatabaseMetaData.procedureColumnInOut ? Direction.INOUT : Direction.IN;
                if (role == returned) {
                    returns = type;
                } else {
                    parameters.add(new Parameter(
                            parameters.size() + 1,
                            requireNonNullElse(row.getString("COLUMN_NAME"), ""),
                            direction,
                            type));
                }
            }
        }
        String comment = key.comment() == null || key.comment().isEmpty() ? null : key.comment();
        // Some drivers list all routines as procedures.
        boolean onlyProcedures = returns != null && !meta.supportsStoredProcedures();
        return new Routine(
                key.path(),
                onlyProcedures ? Routine.Kind.FUNCTION : key.kind(),
                parameters,
                returns,
                false,
                comment,
                false);
    }

    @Override
    public List<String> searchPath() throws SQLException {
        String schema = link.connection().getSchema();
        return Stream.ofNullable(schema != null ? schema : link.connection().getCatalog())
                .toList();
    }

    @Override
    public String foldIdentifier(String name) {
        try {
            DatabaseMetaData meta = link.connection().getMetaData();
            return meta.storesUpperCaseIdentifiers()
                    ? name.toUpperCase(Locale.ROOT)
                    : meta.storesLowerCaseIdentifiers() ? Words.lower(name) : name;
        } catch (SQLException e) {
            throw JobErrors.failed(
                    "Cannot ask the driver how names are stored: "
                            + Failure.of(e).describe(),
                    e);
        }
    }

    @Override
    public boolean listsAllRoutines() {
        return false;
    }

    @Override
    public boolean supportsRoutines() throws SQLException {
        return link.connection().getMetaData().supportsStoredProcedures()
                || !routines(null).isEmpty();
    }

    private List<RoutineKey> keys(TrackedConnection.SqlSupplier<ResultSet> list, Routine.Kind kind)
            throws SQLException {
        try {
            return link.readAllRows(link.callDriver(list), row -> key(row, kind));
        } catch (SQLFeatureNotSupportedException e) {
            return List.of();
        }
    }
}
