package io.github.callpipe.internal.dialect.firebird;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.sql.Driver;
import java.util.Map;
import org.jspecify.annotations.Nullable;

public final class FirebirdDialect extends JdbcDialect {
    @Override
    public boolean handles(String productName) {
        return productName.startsWith("Firebird");
    }

    @Override
    public ConnectionSupport connections() {
        return new ConnectionSupport() {
            @Override
            public @Nullable String driverScheme(String scheme) {
                return scheme.equals("firebird") || scheme.equals("firebirdsql") ? "firebird" : null;
            }

            @Override
            public String driverArtifact(String scheme) {
                return "org.firebirdsql.jdbc:jaybird";
            }

            /** Without an explicit encoding, text would be transferred in the JVM's character set. */
            @Override
            public Map<String, String> defaultDriverProperties(Driver driver) {
                return Map.of("encoding", "UTF8", "connectTimeout", "20");
            }
        };
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new FirebirdCatalog(link);
    }

    /**
     * A selectable procedure is called with SELECT. EXECUTE PROCEDURE would return only its first row, and leave its
     * work half done.
     */
    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) {
        Routine routine = callShape.routine();
        if (routine.parameters().stream().anyMatch(parameter -> parameter.direction() == Direction.INOUT)) {
            throw JobErrors.refused("Firebird has no INOUT parameters.");
        }
        CallSql call = CallSql.of(
                IdentifierQuoting.quoteQualifiedName(routine.path()),
                routine.inputs(),
                callShape::uses,
                p -> "?",
                p -> requireNonNull(p.fallback()));
        RoutineCaller single = new QueryCaller(
                link,
                callShape,
                new FirebirdValues(),
                new CallSql(
                        FirebirdScripts.callStatement(call.sql(), routine.kind(), routine.returnsSet()),
                        call.placeholders()));
        return new FirebirdCaller(link, callShape, single);
    }

    @Override
    public TransactionSupport transactions() {
        return new FirebirdTransactions();
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) {
        return new FirebirdScripts(link);
    }
}
