package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

public final class MariaDbDialect implements Dialect {
    static final Set<Syntax> SYNTAX = Set.of(
            Syntax.BACKSLASH_ESCAPES,
            Syntax.DOUBLE_QUOTED_STRINGS,
            Syntax.BACKTICK_NAMES,
            Syntax.HASH_COMMENTS,
            Syntax.EXECUTABLE_COMMENTS,
            Syntax.CLIENT_COMMANDS,
            Syntax.DELIMITER_LINES);

    @Override
    public boolean handles(String productName) {
        return productName.equals("MariaDB") || productName.equals("MySQL");
    }

    @Override
    public Connections connections() {
        return new MariaConnections();
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new MariaCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        return new MariaCaller(link, invocation, MariaServer.of(link));
    }

    @Override
    public Literals literals() {
        return new MariaLiterals();
    }

    @Override
    public Transactions transactions() {
        return new MariaTransactions();
    }

    @Override
    public Scripts scripts(Link link) throws SQLException {
        return new MariaScripts(link, MariaServer.of(link));
    }

    /** Returns the lexical rules that apply under an sql_mode. */
    static Set<Syntax> syntax(String mode) {
        Set<Syntax> syntax = EnumSet.copyOf(SYNTAX);
        syntax.removeIf(rule -> (rule == Syntax.DOUBLE_QUOTED_STRINGS && mode.contains("ANSI_QUOTES"))
                || (rule == Syntax.BACKSLASH_ESCAPES && mode.contains("NO_BACKSLASH_ESCAPES")));
        return syntax;
    }

    static String sql(String resource) {
        return Resources.text(MariaDbDialect.class, resource);
    }

    static String name(List<String> path) {
        return path.stream().map(part -> Quotes.name(part, "`")).collect(joining("."));
    }
}
