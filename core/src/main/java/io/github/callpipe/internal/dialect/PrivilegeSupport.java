package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Routine;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks and grants database privileges. A null user means the connection's own user. */
public interface PrivilegeSupport {
    /** @param table the table's name as it is written in SQL */
    boolean hasTablePrivilege(@Nullable String user, String privilege, String table) throws SQLException;

    /** The default is true, which suits a database whose catalog shows only the routines that the user may call. */
    default boolean mayCall(@Nullable String user, Routine routine) throws SQLException {
        return true;
    }

    /** Returns true also if the database cannot tell. */
    default boolean mayCreateTables(@Nullable String user, String schema) throws SQLException {
        return true;
    }

    void grant(String user, List<String> privileges, String table) throws SQLException;

    /** Returns the statement that grants the privileges on a table whose name is already quoted. */
    String tableGrantSql(String user, List<String> privileges, String quotedTable);

    /** Returns the grants that the user needs in order to access any table of the schema. */
    default List<String> schemaGrantSql(String user, String quotedSchema) {
        return List.of();
    }
}
