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

    void grant(String user, List<String> privileges, String table) throws SQLException;
}
