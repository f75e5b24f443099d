package io.github.callpipe.internal.dialect.db2;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.dialect.jdbc.TextTimes;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.sql.Syntax;
import java.util.Set;

public final class Db2Dialect extends JdbcDialect {
    static final Set<Syntax> SYNTAX = Set.of(Syntax.TERMINATOR_COMMENTS, Syntax.NESTED_COMMENTS);

    /** Db2 for z/OS and Db2 for i are not handled: they report other product names, and have other catalogs. */
    @Override
    public boolean handles(String productName) {
        return productName.startsWith("DB2/");
    }

    @Override
    public Connections connections() {
        return new Db2Connections();
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new Db2Catalog(link);
    }

    /**
     * The casts select a function's overload. Procedures need no casts, because their overloads differ in the number of
     * parameters.
     */
    static CallText text(Invocation invocation) {
        Routine routine = invocation.routine();
        boolean casts = routine.kind() == Routine.Kind.FUNCTION && !routine.declared();
        CallText call = CallText.of(
                Quotes.path(routine.path()),
                routine.parameters(),
                invocation::uses,
                p -> casts ? "CAST(? AS " + p.type().sql() + ")" : "?",
                p -> "DEFAULT");
        return new CallText(statement(call.sql(), routine.kind(), routine.returnsSet()), call.marks());
    }

    private static String statement(String call, Routine.Kind kind, boolean returnsSet) {
        return kind == Routine.Kind.PROCEDURE
                ? "CALL " + call
                : returnsSet ? "SELECT * FROM TABLE(" + call + ") AS r" : "VALUES " + call;
    }

    @Override
    public Caller caller(Link link, Invocation invocation) {
        return invocation.routine().kind() == Routine.Kind.PROCEDURE
                ? new JdbcCaller(link, invocation, new TextTimes(), text(invocation))
                : new QueryCaller(link, invocation, new TextTimes(), text(invocation));
    }

    @Override
    public Scripts scripts(Link link) {
        return new JdbcScripts(link, new TextTimes(), SYNTAX) {
            @Override
            public String fromNothing() {
                return " FROM SYSIBM.SYSDUMMY1";
            }

            @Override
            public boolean beginsUnasked() {
                return true;
            }

            @Override
            public String call(String written, Routine.Kind kind, boolean returnsSet) {
                return statement(written, kind, returnsSet);
            }
        };
    }
}
