package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.ServiceLoader;

/** Everything that differs from one database to the next. Implementations are found by {@link ServiceLoader}. */
public interface Dialect {
    /** Returns whether this dialect serves a database for which the driver reports this product name. */
    boolean handles(String productName);

    Connections connections();

    CatalogReader catalog(Link link);

    Caller caller(Link link, Invocation invocation) throws SQLException;

    Literals literals();

    Transactions transactions();

    Scripts scripts(Link link) throws SQLException;

    /**
     * Loads and caches, through {@link Link#remember}, what callers and scripts would otherwise query while they run.
     */
    default void lookAhead(Link link) throws SQLException {
        scripts(link);
    }
}
