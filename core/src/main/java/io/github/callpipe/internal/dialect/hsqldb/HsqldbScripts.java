package io.github.callpipe.internal.dialect.hsqldb;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.sql.SqlStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

final class HsqldbScripts extends JdbcScripts {
    HsqldbScripts(TrackedConnection link) {
        super(link, new HsqldbValues(), Set.of());
    }

    @Override
    public String dummyFromClause() {
        return " FROM (VALUES (0))";
    }

    /** No routine can end a transaction in HSQLDB. */
    @Override
    public RoutineHints hints(List<SqlStatement> commands) throws SQLException {
        return super.hints(
                commands.stream().filter(command -> !command.runsOtherCode()).toList());
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return "CALL " + written;
    }

    @Override
    protected boolean needsCallableStatement(String sql) {
        return sql.regionMatches(true, 0, "CALL", 0, 4);
    }

    @Override
    public boolean infersParameterTypes() {
        return true;
    }
}
