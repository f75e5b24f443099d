package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Set;

public final class SqlServerDialect extends JdbcDialect {
    static final Set<Syntax> SYNTAX =
            Set.of(Syntax.GO_LINES, Syntax.NO_SEMICOLONS, Syntax.BRACKET_NAMES, Syntax.NESTED_COMMENTS);

    @Override
    public boolean handles(String productName) {
        return productName.equals("Microsoft SQL Server");
    }

    @Override
    public Connections connections() {
        return new SqlServerConnections();
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new SqlServerCatalog(link);
    }

    static String name(List<String> path) {
        return path.stream().map(part -> "[" + part.replace("]", "]]") + "]").collect(joining("."));
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        return new SqlServerCaller(link, invocation);
    }

    /** The datetime type rounds to 1/300 of a second, and smalldatetime rounds to a minute. */
    @Override
    public Literals literals() {
        return new Literals() {
            @Override
            public void check(Object value, Type type) {
                if (value instanceof LocalDateTime moment
                        && (type.name().equals("datetime")
                                ? !Set.of(0, 3, 7).contains(moment.getNano() / 1_000_000 % 10)
                                : type.name().equals("smalldatetime") && moment.getSecond() != 0)) {
                    throw BadValue.badTime(value, "would be rounded by " + type.name());
                }
            }
        };
    }

    @Override
    public Transactions transactions() {
        return new SqlServerTransactions();
    }

    @Override
    public Scripts scripts(Link link) throws SQLException {
        return new SqlServerScripts(link);
    }
}
