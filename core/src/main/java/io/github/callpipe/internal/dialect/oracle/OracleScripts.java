package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.sql.SqlStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

final class OracleScripts extends JdbcScripts {
    OracleScripts(TrackedConnection link) {
        super(link, new OracleValues(link), OracleDialect.SYNTAX);
    }

    @Override
    public RoutineHints hints(List<SqlStatement> commands) throws SQLException {
        RoutineHints routineHints = super.hints(
                commands.stream().filter(command -> !command.runsOtherCode()).toList());
        List<String> blocks = commands.stream()
                .filter(SqlStatement::runsOtherCode)
                .map(SqlStatement::text)
                .toList();
        return blocks.isEmpty()
                ? routineHints
                : routineHints.merge(new OracleCatalog(link).newHintCollector().hintsForBlocks(blocks));
    }

    @Override
    public List<Long> run(String sql, List<BindValue> bound, Consumer<String> notices) throws SQLException {
        return sql.matches("(?is)\\s*(BEGIN|DECLARE|CALL)\\b.*")
                ? new OracleDbmsOutput(link).captureDuring(() -> super.run(sql, bound, notices), notices)
                : super.run(sql, bound, notices);
    }

    @Override
    public String dummyFromClause() {
        return " FROM DUAL";
    }

    @Override
    public boolean beginsTransactionImplicitly() {
        return true;
    }

    @Override
    protected boolean commitsImplicitly(SqlStatement command) throws SQLException {
        return command.startsWithAny("TRUNCATE")
                || (super.commitsImplicitly(command) && !command.startsWithAny("ALTER SESSION", "ALTER SYSTEM"));
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return "BEGIN " + written + "; END;";
    }
}
