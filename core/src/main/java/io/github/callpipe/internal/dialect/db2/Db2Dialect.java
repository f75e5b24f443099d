package io.github.callpipe.internal.dialect.db2;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.dialect.jdbc.TemporalsAsTextValues;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.LexicalRule;
import java.util.Set;

public final class Db2Dialect extends JdbcDialect {
    static final Set<LexicalRule> SYNTAX = Set.of(LexicalRule.TERMINATOR_COMMENTS, LexicalRule.NESTED_COMMENTS);

    /** Db2 for z/OS and Db2 for i are not handled: they report other product names, and have other catalogs. */
    @Override
    public boolean handles(String productName) {
        return productName.startsWith("DB2/");
    }

    @Override
    public ConnectionSupport connections() {
        return new Db2Connections();
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new Db2Catalog(link);
    }

    /**
     * The casts select a function's overload. Procedures need no casts, because their overloads differ in the number of
     * parameters.
     */
    static CallSql callSql(CallShape callShape) {
        Routine routine = callShape.routine();
        boolean casts = routine.kind() == Routine.Kind.FUNCTION && !routine.declared();
        CallSql call = CallSql.of(
                IdentifierQuoting.quoteQualifiedName(routine.path()),
                routine.parameters(),
                callShape::uses,
                p -> casts ? "CAST(? AS " + p.type().sql() + ")" : "?",
                p -> "DEFAULT");
        return new CallSql(statement(call.sql(), routine.kind(), routine.returnsSet()), call.placeholders());
    }

    private static String statement(String call, Routine.Kind kind, boolean returnsSet) {
        return kind == Routine.Kind.PROCEDURE
                ? "CALL " + call
                : returnsSet ? "SELECT * FROM TABLE(" + call + ") AS r" : "VALUES " + call;
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) {
        return callShape.routine().kind() == Routine.Kind.PROCEDURE
                ? new JdbcCaller(link, callShape, new TemporalsAsTextValues(), callSql(callShape))
                : new QueryCaller(link, callShape, new TemporalsAsTextValues(), callSql(callShape));
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) {
        return new JdbcScripts(link, new TemporalsAsTextValues(), SYNTAX) {
            @Override
            public String dummyFromClause() {
                return " FROM SYSIBM.SYSDUMMY1";
            }

            @Override
            public boolean beginsTransactionImplicitly() {
                return true;
            }

            @Override
            public String call(String written, Routine.Kind kind, boolean returnsSet) {
                return statement(written, kind, returnsSet);
            }
        };
    }
}
