package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.ServiceLoader;

/** What differs from one database to the next. Found by {@link ServiceLoader}. */
public interface Dialect {
    /** Whether this is the dialect for a server that the driver calls by this product name. */
    boolean handles(String productName);

    Connections connections();

    CatalogReader catalog(Link link);

    Caller caller(Link link, Invocation invocation) throws SQLException;

    Literals literals();

    Transactions transactions();

    Scripts scripts(Link link) throws SQLException;

    /** Asks now, through {@link Link#remember}, what callers and scripts would ask as they run. */
    default void lookAhead(Link link) throws SQLException {
        scripts(link);
    }
}
