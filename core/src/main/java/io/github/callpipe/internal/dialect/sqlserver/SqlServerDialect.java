package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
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
        return new JdbcConnections("sqlserver", "com.microsoft.sqlserver:mssql-jdbc") {
            /** As a datetime, a time would be rounded. */
            @Override
            public Map<String, String> defaults() {
                return Map.of("sendTimeAsDatetime", "false", "applicationName", "callpipe");
            }

            @Override
            public boolean lacksPassword(SQLException error) {
                return error.getErrorCode() == 18456;
            }
        };
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new SqlServerCatalog(link);
    }

    static String name(List<String> path) {
        return path.stream().map(part -> "[" + part.replace("]", "]]") + "]").collect(joining("."));
    }

    static CallText text(Invocation invocation) {
        Routine routine = invocation.routine();
        // A scalar function is found only with its schema.
        List<String> path =
                routine.kind() == Routine.Kind.FUNCTION && routine.path().size() == 1
                        ? List.of("dbo", routine.name())
                        : routine.path();
        CallText call = CallText.of(name(path), routine.parameters(), invocation::uses, p -> "?", p -> "DEFAULT");
        return routine.kind() == Routine.Kind.PROCEDURE
                ? call.inEscape(routine)
                : call.between(routine.returnsSet() ? "SELECT * FROM " : "SELECT ", "");
    }

    @Override
    public Caller caller(Link link, Invocation invocation) {
        return invocation.routine().kind() == Routine.Kind.PROCEDURE
                ? new JdbcCaller(link, invocation, new SqlServerValues(), text(invocation))
                : new QueryCaller(link, invocation, new SqlServerValues(), text(invocation));
    }

    /** The older types round to a three-hundredth of a second, and to a minute. */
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
    public Scripts scripts(Link link) {
        return new JdbcScripts(link, new SqlServerValues(), SYNTAX) {
            @Override
            public boolean refusesTransaction(Command command) {
                return command.starts(
                        "CREATE DATABASE", "ALTER DATABASE", "DROP DATABASE", "BACKUP", "RESTORE", "RECONFIGURE");
            }

            @Override
            public String call(String written, Routine.Kind kind, boolean returnsSet) {
                return kind == Routine.Kind.PROCEDURE
                        ? super.call(written, kind, false)
                        : (returnsSet ? "SELECT * FROM " : "SELECT ") + written;
            }
        };
    }
}
