package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiterals;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.convert.LiteralRules;
import java.sql.SQLException;
import java.util.Set;

public final class PostgresDialect implements Dialect {
    private static final int DOLLAR_QUOTE_MIN_LENGTH = 1 << 16;

    static final Set<LexicalRule> SYNTAX = Set.of(
            LexicalRule.DOLLAR_QUOTES,
            LexicalRule.ESCAPE_STRINGS,
            LexicalRule.NESTED_COMMENTS,
            LexicalRule.CLIENT_COMMANDS,
            LexicalRule.ATOMIC_BODIES);

    @Override
    public boolean handles(String productName) {
        return productName.equals("PostgreSQL");
    }

    @Override
    public ConnectionSupport connections() {
        return new PgConnections();
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new PgCatalog(link);
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) throws SQLException {
        return new PgCaller(link, new PgCallSql(callShape));
    }

    @Override
    public LiteralRules literals() {
        return new PgLiterals();
    }

    @Override
    public TransactionSupport transactions() {
        return new PgTransactions();
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) throws SQLException {
        return new PgScripts(link);
    }

    static String loadSql(String resource) {
        return SqlResources.load(PostgresDialect.class, resource);
    }

    static String quoteName(String identifier) {
        return IdentifierQuoting.quoteName(identifier, "\"");
    }

    /**
     * Returns a string literal that means the same whatever standard_conforming_strings is. Long text is dollar-quoted,
     * so that escaping does not make it longer.
     */
    static String stringLiteral(String text) {
        if (text.length() > DOLLAR_QUOTE_MIN_LENGTH && !text.contains("$callpipe")) {
            return " $callpipe$" + text + "$callpipe$";
        }
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    @Override
    public void preloadCache(TrackedConnection link) throws SQLException {
        scripts(link);
        PgRowCommits.hasFlushPrivilege(link);
    }
}
