package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.value.convert.LiteralRules;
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
    public ConnectionSupport connections() {
        return new ConnectionSupport() {
            @Override
            public @Nullable String driverArtifact(String scheme) {
                return ARTIFACTS.get(scheme);
            }
        };
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new JdbcCatalog(link);
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) throws SQLException {
        return new JdbcCaller(link, callShape, new JdbcValues(), CallSql.ofJdbcEscape(link, callShape.routine()));
    }

    @Override
    public LiteralRules literals() {
        return new LiteralRules() {};
    }

    @Override
    public TransactionSupport transactions() {
        return (link, routineHints, autoCommit) -> autoCommit ? TransactionGuard.NONE : new SavepointGuard(link, true);
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) throws SQLException {
        return new JdbcScripts(
                link, new JdbcValues(), Set.of(LexicalRule.SET_TERM, LexicalRule.SLASH_LINES, LexicalRule.GO_LINES));
    }
}
