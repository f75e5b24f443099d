package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.value.convert.LiteralRules;
import java.sql.SQLException;
import java.util.ServiceLoader;

/**
 * Everything that differs from one database to the next. A new dialect extends {@code JdbcDialect}, which has a default
 * for each part, and is listed in the {@link ServiceLoader} file of this interface.
 */
public interface Dialect {
    /** Returns whether this dialect serves a database for which the driver reports this product name. */
    boolean handles(String productName);

    ConnectionSupport connections();

    CatalogReader catalog(TrackedConnection link);

    RoutineCaller caller(TrackedConnection link, CallShape callShape) throws SQLException;

    LiteralRules literals();

    TransactionSupport transactions();

    ScriptSupport scripts(TrackedConnection link) throws SQLException;

    /**
     * Loads and caches, through {@link TrackedConnection#cachedForJob}, what callers and scripts would otherwise query while they run.
     */
    default void preloadCache(TrackedConnection link) throws SQLException {
        scripts(link);
    }
}
