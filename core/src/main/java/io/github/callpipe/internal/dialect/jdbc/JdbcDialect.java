package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The generic dialect, which relies on JDBC alone. Other dialects extend it, and override the parts that differ. */
public class JdbcDialect implements Dialect {
    /** These are the drivers of common databases that have no dialect. */
    private static final Map<String, String> ARTIFACTS = Map.of(
            "h2", "com.h2database:h2",
            "sqlite", "org.xerial:sqlite-jdbc",
            "derby", "org.apache.derby:derby",
            "duckdb", "org.duckdb:duckdb_jdbc",
            "snowflake", "net.snowflake:snowflake-jdbc",
            "sap", "com.sap.cloud.db.jdbc:ngdbc",
            "as400", "net.sf.jt400:jt400");

    @Override
    public boolean handles(String productName) {
        return true;
    }

    @Override
    public Connections connections() {
        return new Connections() {
            @Override
            public @Nullable String artifact(String scheme) {
                return ARTIFACTS.get(scheme);
            }
        };
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new JdbcCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        return new JdbcCaller(link, invocation, new JdbcValues(), CallText.escaped(link, invocation.routine()));
    }

    @Override
    public Literals literals() {
        return new Literals() {};
    }

    @Override
    public Transactions transactions() {
        return (link, hints, autoCommit) -> autoCommit ? TransactionGuard.NONE : new SavepointGuard(link, true);
    }

    @Override
    public Scripts scripts(Link link) throws SQLException {
        return new JdbcScripts(link, new JdbcValues(), Set.of(Syntax.SET_TERM, Syntax.SLASH_LINES, Syntax.GO_LINES));
    }
}
