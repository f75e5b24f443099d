package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A base class with what most catalogs have in common: names are stored in upper case, and a procedure is assumed to be
 * able to do anything.
 */
public abstract class StandardCatalog implements CatalogReader {
    protected final TrackedConnection link;

    protected StandardCatalog(TrackedConnection link) {
        this.link = link;
    }

    /** Runs a query whose only parameter is a LIKE pattern for the upper-case name, and groups its rows by key. */
    protected final <K, V> Map<K, List<V>> queryGrouped(
            String resource,
            @Nullable String name,
            TrackedConnection.ResultRowMapper<K> key,
            TrackedConnection.ResultRowMapper<V> value)
            throws SQLException {
        Map<K, List<V>> groups = new LinkedHashMap<>();
        link.query(
                SqlResources.load(getClass(), resource),
                row -> groups.computeIfAbsent(key.read(row), absent -> new ArrayList<>())
                        .add(value.read(row)),
                name == null ? "%" : name.toUpperCase(Locale.ROOT).replaceAll("[!%_\\[]", "!$0"));
        return groups;
    }

    /** Returns the values of these columns without trailing spaces, and skips null values. */
    public static List<String> readPath(ResultSet row, String... columns) throws SQLException {
        List<String> path = new ArrayList<>();
        for (String column : columns) {
            Optional.ofNullable(row.getString(column))
                    .map(String::stripTrailing)
                    .ifPresent(path::add);
        }
        return path;
    }

    /** Returns a column's text without trailing spaces, or an empty string if it is null. */
    public static String readText(ResultSet row, String column) throws SQLException {
        return requireNonNullElse(row.getString(column), "").stripTrailing();
    }

    /** Returns a column's integer value, or {@link Type#OPEN} if it is null. */
    public static int readSize(ResultSet row, String column) throws SQLException {
        return row.getObject(column) == null ? Type.OPEN : row.getInt(column);
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return Stream.ofNullable(link.callDriver(() -> link.connection().getSchema()))
                .map(String::stripTrailing)
                .toList();
    }

    @Override
    public String foldIdentifier(String name) {
        return name.toUpperCase(Locale.ROOT);
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return TypeNameParser.parse(name);
    }

    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        RoutineHints routineHints = hintsFromSource(routine);
        return routine.kind() == Routine.Kind.PROCEDURE
                ? routineHints.with(RoutineHint.SENDS_RESULT_SETS, routine.qualifiedName() + " is a procedure")
                : routineHints;
    }

    /** A dialect that can read a routine's source overrides this method. */
    protected RoutineHints hintsFromSource(Routine routine) throws SQLException {
        return RoutineHints.NONE.with(
                RoutineHint.OPAQUE, "Callpipe does not read the source of " + routine.qualifiedName());
    }
}
