package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiterals;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.Set;

public final class PostgresDialect implements Dialect {
    private static final int LONG_TEXT = 1 << 16;

    static final Set<Syntax> SYNTAX = Set.of(
            Syntax.DOLLAR_QUOTES,
            Syntax.ESCAPE_STRINGS,
            Syntax.NESTED_COMMENTS,
            Syntax.CLIENT_COMMANDS,
            Syntax.ATOMIC_BODIES);

    @Override
    public boolean handles(String productName) {
        return productName.equals("PostgreSQL");
    }

    @Override
    public Connections connections() {
        return new PgConnections();
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new PgCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        return new PgCaller(link, new PgCall(invocation));
    }

    @Override
    public Literals literals() {
        return new PgLiterals();
    }

    @Override
    public Transactions transactions() {
        return new PgTransactions();
    }

    @Override
    public Scripts scripts(Link link) throws SQLException {
        return new PgScripts(link);
    }

    static String sql(String resource) {
        return Resources.text(PostgresDialect.class, resource);
    }

    static String name(String identifier) {
        return Quotes.name(identifier, "\"");
    }

    /**
     * Returns a string literal that means the same whatever standard_conforming_strings is. Long text is dollar-quoted,
     * so that escaping does not make it longer.
     */
    static String string(String text) {
        if (text.length() > LONG_TEXT && !text.contains("$callpipe")) {
            return " $callpipe$" + text + "$callpipe$";
        }
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    @Override
    public void lookAhead(Link link) throws SQLException {
        scripts(link);
        PgRowCommits.mayFlush(link);
    }
}
