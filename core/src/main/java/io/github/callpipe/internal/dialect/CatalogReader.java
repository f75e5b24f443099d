package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads routines and types from a database's catalog. */
public interface CatalogReader {
    /** Returns the routines of that name from every schema, ignoring case, or all routines if the name is null. */
    List<Routine> routines(@Nullable String name) throws SQLException;

    /**
     * A fingerprint of the routines of one name. Two fingerprints are equal if the routines did not change in between.
     *
     * @param guardSql SQL for {@link ConnectionSupport#setCallGuards} that fails once the routines have changed, or null if there is
     *     no such SQL
     */
    record RoutineVersion(String text, @Nullable String guardSql) {}

    default RoutineVersion routineVersion(String name) throws SQLException {
        return new RoutineVersion(routines(name).toString(), null);
    }

    /** Returns the schemas that are searched for an unqualified name, in order. */
    List<String> searchPath() throws SQLException;

    /** Returns the schema in which a table with an unqualified name is created, or null if there is none. */
    default @Nullable String currentSchema() throws SQLException {
        return searchPath().stream().findFirst().orElse(null);
    }

    /** Returns a test for whether a routine belongs to one of the connection's own schemas. */
    default Predicate<Routine> ownSchemaFilter() throws SQLException {
        List<String> schemas = searchPath();
        return routine -> !routine.system() && (routine.path().size() == 1 || schemas.contains(routine.schema()));
    }

    /** Returns an unquoted name in the letter case in which the database stores it. */
    String foldIdentifier(String name);

    /** Returns the type of that name, or null if there is none. */
    @Nullable
    Type type(String name) throws SQLException;

    /** Returns the labels of an enum type in order, or an empty list for any other type. */
    default List<String> enumLabels(Type type) throws SQLException {
        return List.of();
    }

    RoutineHints hints(Routine routine) throws SQLException;

    /** Returns whether this kind of database can have routines at all. */
    default boolean supportsRoutines() throws SQLException {
        return true;
    }

    /**
     * Returns whether the catalog lists every routine, so that an unknown name can be refused without trying to call
     * it.
     */
    default boolean listsAllRoutines() {
        return true;
    }
}
