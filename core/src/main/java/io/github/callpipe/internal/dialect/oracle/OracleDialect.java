package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.sql.Syntax;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.util.Set;

public final class OracleDialect extends JdbcDialect {
    static final Set<Syntax> SYNTAX = Set.of(Syntax.SLASH_LINES, Syntax.BLOCKS_TO_SLASH, Syntax.Q_STRINGS);

    @Override
    public boolean handles(String productName) {
        return productName.equals("Oracle");
    }

    @Override
    public Connections connections() {
        return new OracleConnections();
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new OracleCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) {
        if (invocation.routine().returnsSet()) {
            return new QueryCaller(link, invocation, new OracleValues(link), OracleCall.text(invocation));
        }
        return new JdbcCaller(link, invocation, new OracleCall.Values(link), OracleCall.text(invocation)) {
            /** Implicit result sets appear only after getMoreResults, whatever the update count says. */
            @Override
            protected boolean execute(CallableStatement call, Results results) throws SQLException {
                Link.Exchange<Boolean> running = () -> super.execute(call, results) || link.moreResults(call);
                return invocation.hints().first(Hint.PRINTS, Hint.OPAQUE) == null
                        ? running.run()
                        : new ServerOutput(link).during(running, line -> results.notice(0, line));
            }
        };
    }

    @Override
    public Transactions transactions() {
        return new OracleTransactions();
    }

    @Override
    public Scripts scripts(Link link) {
        return new OracleScripts(link);
    }
}
