package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcCell;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Calls a routine in one round trip, which also carries the SQL of the {@link SqlServerTransactionGuard}. */
final class SqlServerCaller implements RoutineCaller {
    /** This column label marks a function's value or a procedure's return status. */
    private static final String RESULT_COLUMN = "callpipe_result";

    private final TrackedConnection link;
    private final Routine routine;
    private final CallSql text;
    private final int[] argumentIndexes;
    private final SqlServerValues values;
    private final JdbcResultReader resultSetReader;
    private final Map<String, CallableStatement> prepared = new HashMap<>();
    private @Nullable Object returned;
    private long count;

    SqlServerCaller(TrackedConnection link, CallShape callShape) throws SQLException {
        this.link = link;
        this.routine = callShape.routine();
        this.text = callSql(callShape);
        this.argumentIndexes = text.argumentIndexes(callShape);
        this.values = new SqlServerValues(link, text.placeholders());
        this.resultSetReader = new JdbcResultReader(link, values);
    }

    /**
     * The driver accepts a placeholder for the return status only at the very start of a statement, so the status is
     * selected as a row instead.
     */
    static CallSql callSql(CallShape callShape) {
        Routine routine = callShape.routine();
        boolean isProcedure = routine.kind() == Routine.Kind.PROCEDURE;
        // SQL Server finds a scalar function only by its schema-qualified name.
        String name = SqlServerDialect.quotePath(
                !isProcedure && routine.path().size() == 1 ? List.of("dbo", routine.name()) : routine.path());
        CallSql list = CallSql.of("", routine.parameters(), callShape::uses, p -> "?", p -> "DEFAULT");
        if (!isProcedure) {
            return routine.returnsSet()
                    ? list.surroundWith("SELECT * FROM " + name, "")
                    : list.surroundWith("SELECT " + name, " AS " + RESULT_COLUMN);
        }
        String arguments = list.sql().substring(1, list.sql().length() - 1);
        return new CallSql(
                "DECLARE @status INT; EXEC @status = " + name + " " + arguments + "; SELECT @status AS "
                        + RESULT_COLUMN,
                list.placeholders());
    }

    @Override
    public BatchSupport batching() {
        return BatchSupport.NOT_APPLICABLE;
    }

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        CallableStatement call = statement(SqlServerTransactionGuard.of(link).wrapStatement(text.sql()));
        text.bind(call, argumentIndexes, arguments, values);
        returned = null;
        count = 0;
        SqlServerResponseReader answer = new SqlServerResponseReader(link, call);
        answer.read(() -> link.execute(call), rows -> readResultSet(rows, callResultHandler), last -> count = last);
        answer.requireNoTransactionViolation(
                deed -> routine.qualifiedName() + " " + deed + ", and returned " + returned);
        JdbcResultReader.reportWarnings(call, callResultHandler);
        List<@Nullable Object> outValues = new ArrayList<>();
        for (int i = 0; i < text.placeholders().size(); i++) {
            Parameter parameter = text.placeholders().get(i);
            if (parameter.direction().gives()) {
                outValues.add(values.read(JdbcCell.of(call, i + 1), parameter.type()));
            }
        }
        callResultHandler.done(routine.returnsValue() ? returned : null, outValues.toArray(), count);
    }

    private void readResultSet(ResultSet rows, CallResultHandler callResultHandler) throws SQLException {
        if (!RESULT_COLUMN.equals(rows.getMetaData().getColumnLabel(1))) {
            resultSetReader.reportResultSet(rows, callResultHandler);
        } else if (link.next(rows)) {
            returned = resultSetReader.readRow(rows, resultSetReader.columns(rows.getMetaData()))[0];
        }
    }

    private CallableStatement statement(String sql) throws SQLException {
        CallableStatement call = prepared.get(sql);
        if (call != null && call.isClosed()) {
            link.untrackStatement(call);
            call = null;
        }
        if (call == null) {
            call = link.trackStatement(link.connection().prepareCall(sql));
            prepared.put(sql, call);
        }
        return call;
    }
}
