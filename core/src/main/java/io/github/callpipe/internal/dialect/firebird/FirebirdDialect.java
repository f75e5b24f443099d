package io.github.callpipe.internal.dialect.firebird;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Quotes;
import java.sql.Driver;
import java.util.Map;
import org.jspecify.annotations.Nullable;

public final class FirebirdDialect extends JdbcDialect {
    @Override
    public boolean handles(String productName) {
        return productName.startsWith("Firebird");
    }

    @Override
    public Connections connections() {
        return new Connections() {
            @Override
            public @Nullable String driverScheme(String scheme) {
                return scheme.equals("firebird") || scheme.equals("firebirdsql") ? "firebird" : null;
            }

            @Override
            public String artifact(String scheme) {
                return "org.firebirdsql.jdbc:jaybird";
            }

            /** Without an explicit encoding, text would be transferred in the JVM's character set. */
            @Override
            public Map<String, String> defaults(Driver driver) {
                return Map.of("encoding", "UTF8", "connectTimeout", "20");
            }
        };
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new FirebirdCatalog(link);
    }

    /**
     * A selectable procedure is called with SELECT. EXECUTE PROCEDURE would return only its first row, and leave its
     * work half done.
     */
    @Override
    public Caller caller(Link link, Invocation invocation) {
        Routine routine = invocation.routine();
        if (routine.parameters().stream().anyMatch(parameter -> parameter.direction() == Direction.INOUT)) {
            throw Problem.refused("Firebird has no INOUT parameters.");
        }
        CallText call = CallText.of(
                Quotes.path(routine.path()),
                routine.inputs(),
                invocation::uses,
                p -> "?",
                p -> requireNonNull(p.fallback()));
        Caller single = new QueryCaller(
                link,
                invocation,
                new FirebirdValues(),
                new CallText(
                        FirebirdScripts.statement(call.sql(), routine.kind(), routine.returnsSet()), call.marks()));
        return new FirebirdCaller(link, invocation, single);
    }

    @Override
    public Transactions transactions() {
        return new FirebirdTransactions();
    }

    @Override
    public Scripts scripts(Link link) {
        return new FirebirdScripts(link);
    }
}
