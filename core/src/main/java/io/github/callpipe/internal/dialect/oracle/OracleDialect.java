package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.sql.LexicalRule;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.util.Set;

public final class OracleDialect extends JdbcDialect {
    static final Set<LexicalRule> SYNTAX =
            Set.of(LexicalRule.SLASH_LINES, LexicalRule.BLOCKS_TO_SLASH, LexicalRule.Q_STRINGS);

    @Override
    public boolean handles(String productName) {
        return productName.equals("Oracle");
    }

    @Override
    public ConnectionSupport connections() {
        return new OracleConnections();
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new OracleCatalog(link);
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) {
        if (callShape.routine().returnsSet()) {
            return new QueryCaller(link, callShape, new OracleValues(link), OracleCallBuilder.callSql(callShape));
        }
        return new JdbcCaller(
                link, callShape, new OracleCallBuilder.OracleBlockValues(link), OracleCallBuilder.callSql(callShape)) {
            /** Implicit result sets appear only after getMoreResults, whatever the update count says. */
            @Override
            protected boolean execute(CallableStatement call, CallResultHandler callResultHandler) throws SQLException {
                TrackedConnection.SqlSupplier<Boolean> running =
                        () -> super.execute(call, callResultHandler) || link.moreResults(call);
                return callShape.hints().firstEvidence(RoutineHint.PRINTS, RoutineHint.OPAQUE) == null
                        ? running.run()
                        : new OracleDbmsOutput(link).captureDuring(running, line -> callResultHandler.notice(0, line));
            }
        };
    }

    @Override
    public TransactionSupport transactions() {
        return new OracleTransactions();
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) {
        return new OracleScripts(link);
    }
}
