package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Calls a routine in one round trip, which also carries the SQL of the {@link Fence}. */
final class SqlServerCaller implements Caller {
    /** This column label marks a function's value or a procedure's return status. */
    private static final String RESULT = "callpipe_result";

    private final Link link;
    private final Routine routine;
    private final CallText text;
    private final int[] places;
    private final SqlServerValues values;
    private final ResultSets sets;
    private final Map<String, CallableStatement> prepared = new HashMap<>();
    private @Nullable Object returned;
    private long count;

    SqlServerCaller(Link link, Invocation invocation) throws SQLException {
        this.link = link;
        this.routine = invocation.routine();
        this.text = text(invocation);
        this.places = text.arguments(invocation);
        this.values = new SqlServerValues(link, text.marks());
        this.sets = new ResultSets(link, values);
    }

    /**
     * The driver accepts a placeholder for the return status only at the very start of a statement, so the status is
     * selected as a row instead.
     */
    static CallText text(Invocation invocation) {
        Routine routine = invocation.routine();
        boolean isProcedure = routine.kind() == Routine.Kind.PROCEDURE;
        // SQL Server finds a scalar function only by its schema-qualified name.
        String name = SqlServerDialect.name(
                !isProcedure && routine.path().size() == 1 ? List.of("dbo", routine.name()) : routine.path());
        CallText list = CallText.of("", routine.parameters(), invocation::uses, p -> "?", p -> "DEFAULT");
        if (!isProcedure) {
            return routine.returnsSet()
                    ? list.between("SELECT * FROM " + name, "")
                    : list.between("SELECT " + name, " AS " + RESULT);
        }
        String arguments = list.sql().substring(1, list.sql().length() - 1);
        return new CallText(
                "DECLARE @status INT; EXEC @status = " + name + " " + arguments + "; SELECT @status AS " + RESULT,
                list.marks());
    }

    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        CallableStatement call = statement(Fence.of(link).around(text.sql()));
        text.bind(call, places, arguments, values);
        returned = null;
        count = 0;
        SqlServerAnswer answer = new SqlServerAnswer(link, call);
        answer.read(() -> link.execute(call), rows -> take(rows, results), last -> count = last);
        answer.requireInOrder(deed -> routine.qualifiedName() + " " + deed + ", and returned " + returned);
        ResultSets.notices(call, results);
        List<@Nullable Object> outValues = new ArrayList<>();
        for (int i = 0; i < text.marks().size(); i++) {
            Parameter parameter = text.marks().get(i);
            if (parameter.direction().gives()) {
                outValues.add(values.read(Cell.of(call, i + 1), parameter.type()));
            }
        }
        results.done(routine.returnsValue() ? returned : null, outValues.toArray(), count);
    }

    private void take(ResultSet rows, Results results) throws SQLException {
        if (!RESULT.equals(rows.getMetaData().getColumnLabel(1))) {
            sets.report(rows, results);
        } else if (link.next(rows)) {
            returned = sets.row(rows, sets.columns(rows.getMetaData()))[0];
        }
    }

    private CallableStatement statement(String sql) throws SQLException {
        CallableStatement call = prepared.get(sql);
        if (call != null && call.isClosed()) {
            link.forget(call);
            call = null;
        }
        if (call == null) {
            call = link.keep(link.connection().prepareCall(sql));
            prepared.put(sql, call);
        }
        return call;
    }
}
