package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes a single call in one round trip, which also carries the SQL of the {@link SqlServerTransactionGuard}, and hands
 * batches to {@link SqlServerLoop}.
 */
final class SqlServerCaller implements RoutineCaller {
    /** This column label marks a function's value, or the row with a procedure's status and OUTPUT values. */
    static final String RESULT_COLUMN = "callpipe_result";

    private final TrackedConnection link;
    private final Routine routine;
    private final CallSql text;
    private final int[] argumentIndexes;
    private final SqlServerValues values;
    private final JdbcResultReader resultSetReader;
    private final SqlServerStatements statements;
    private final SqlServerLoop loop;
    private @Nullable Object[] results = {};
    private long count;

    SqlServerCaller(TrackedConnection link, CallShape callShape) throws SQLException {
        SqlServerCallSql call = new SqlServerCallSql(callShape);
        call.requireScaleOfDeclaredOutputs();
        this.link = link;
        this.routine = callShape.routine();
        this.text = call.singleCall(RESULT_COLUMN);
        this.argumentIndexes = text.argumentIndexes(callShape);
        this.values = new SqlServerValues(link, text.placeholders());
        this.resultSetReader = new JdbcResultReader(link, values);
        this.statements = new SqlServerStatements(link);
        this.loop = new SqlServerLoop(link, call, values);
    }

    @Override
    public BatchSupport batching() {
        return loop.batching();
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        loop.run(arguments, limits, callResultHandler);
    }

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        PreparedStatement call =
                statements.prepare(SqlServerTransactionGuard.of(link).wrapStatement(text.sql()));
        for (int i = 0; i < argumentIndexes.length; i++) {
            values.bind(
                    call,
                    i + 1,
                    arguments[argumentIndexes[i]],
                    text.placeholders().get(i).type());
        }
        results = new Object[1 + routine.outValues().size()];
        count = 0;
        SqlServerResponseReader answer = new SqlServerResponseReader(link, call);
        try {
            answer.read(() -> link.execute(call), rows -> readResultSet(rows, callResultHandler), last -> count = last);
            answer.requireNoTransactionViolation(
                    deed -> routine.qualifiedName() + " " + deed + ", and returned " + results[0]);
        } finally {
            answer.takeMessages().forEach(message -> callResultHandler.notice(0, message));
        }
        callResultHandler.done(
                routine.returnsValue() ? results[0] : null, Arrays.copyOfRange(results, 1, results.length), count);
    }

    private void readResultSet(ResultSet rows, CallResultHandler callResultHandler) throws SQLException {
        if (!RESULT_COLUMN.equals(rows.getMetaData().getColumnLabel(1))) {
            resultSetReader.reportResultSet(rows, callResultHandler);
        } else if (link.next(rows)) {
            results = resultSetReader.readRow(rows, resultSetReader.columns(rows.getMetaData()));
        }
    }
}
