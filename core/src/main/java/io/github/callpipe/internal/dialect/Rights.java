package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Routine;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who may do what. A user is null for the connection's own. */
public interface Rights {
    /** @param table as SQL names it */
    boolean has(@Nullable String user, String privilege, String table) throws SQLException;

    /** True where the database shows only the routines that may be called. */
    default boolean mayCall(@Nullable String user, Routine routine) throws SQLException {
        return true;
    }

    /** True where the database cannot tell. */
    default boolean mayCreateTables(@Nullable String user, String schema) throws SQLException {
        return true;
    }

    void grant(String user, List<String> privileges, String table) throws SQLException;

    /** The statement that gives the privileges, for a table whose name is quoted already. */
    String tableGrant(String user, List<String> privileges, String quotedTable);

    /** The statements without which the user could reach no table of the schema. */
    default List<String> schemaGrants(String user, String quotedSchema) {
        return List.of();
    }
}
