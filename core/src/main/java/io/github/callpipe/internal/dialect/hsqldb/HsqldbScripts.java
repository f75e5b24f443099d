package io.github.callpipe.internal.dialect.hsqldb;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.sql.Command;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

final class HsqldbScripts extends JdbcScripts {
    HsqldbScripts(Link link) {
        super(link, new HsqldbValues(), Set.of());
    }

    @Override
    public String fromNothing() {
        return " FROM (VALUES (0))";
    }

    /** No routine can end a transaction in HSQLDB. */
    @Override
    public Hints hints(List<Command> commands) throws SQLException {
        return super.hints(commands.stream().filter(command -> !command.calls()).toList());
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return "CALL " + written;
    }

    @Override
    protected boolean needsCallable(String sql) {
        return sql.regionMatches(true, 0, "CALL", 0, 4);
    }

    @Override
    public boolean infersTypes() {
        return true;
    }
}
