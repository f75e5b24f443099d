package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Lexer;
import io.github.callpipe.internal.sql.Token;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.LongConsumer;

/** Runs scripts on SQL Server. The text between two GO lines is sent as one statement. */
final class SqlServerScripts extends JdbcScripts {
    /**
     * Only statements that start with these words are combined with the guard's SQL. Any other statement may have to be
     * alone in its T-SQL batch, as the definition of a procedure or a view must be.
     */
    private static final String[] TAKES_COMPANY = {
        "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "EXEC", "EXECUTE", "DECLARE", "SET", "IF", "BEGIN"
    };

    SqlServerScripts(Link link) throws SQLException {
        super(link, new SqlServerValues(link, List.of()), SqlServerDialect.SYNTAX);
    }

    @Override
    public Hints hints(List<Command> commands) throws SQLException {
        return new SqlServerSource(link).ofScript(commands);
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return kind == Routine.Kind.PROCEDURE
                ? super.call(written, kind, false)
                : (returnsSet ? "SELECT * FROM " : "SELECT ") + written;
    }

    @Override
    protected String asSent(String sql) throws SQLException {
        Lexer lexer = new Lexer(sql, syntax());
        Token first = lexer.next();
        while (first != null && first.sort() == Token.Sort.COMMENT) {
            first = lexer.next();
        }
        return first != null && first.isAny(TAKES_COMPANY) ? Fence.of(link).around(sql) : sql;
    }

    @Override
    protected void read(
            Statement statement, Link.Exchange<Boolean> execute, ResultSets.Reader reader, LongConsumer counts)
            throws SQLException {
        SqlServerAnswer answer = new SqlServerAnswer(link, statement);
        answer.read(execute, reader, counts);
        answer.requireInOrder(deed -> "the script " + deed);
    }
}
