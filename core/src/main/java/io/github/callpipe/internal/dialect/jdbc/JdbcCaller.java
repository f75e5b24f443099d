package io.github.callpipe.internal.dialect.jdbc;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.routine.Parameter;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.sql.Quotes;
import io.github.callpipe.internal.value.Kind;
import io.github.callpipe.internal.value.Type;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls through JDBC's escape syntax, one call at a time. */
public final class JdbcCaller implements Caller {
    private static final int FETCH_ROWS = 1000;

    private final Link link;
    private final Routine routine;
    private final List<Parameter> sent;
    private final JdbcValues values;
    private final ResultSets sets;
    private final String sql;
    private @Nullable CallableStatement prepared;

    public JdbcCaller(Link link, Invocation invocation, JdbcValues values) throws SQLException {
        this.link = link;
        this.routine = invocation.routine();
        this.sent = invocation.sent();
        this.values = values;
        this.sets = new ResultSets(link, values);
        this.sql = (routine.returns() == null ? "{call " : "{? = call ") + callText(link, routine) + "}";
    }

    /** The quoted name, with a question mark for each parameter. */
    public static String callText(Link link, Routine routine) throws SQLException {
        String quote =
                link.connection().getMetaData().getIdentifierQuoteString().strip();
        if (quote.isEmpty() && !String.join("", routine.path()).matches("\\w+")) {
            throw Problem.refused("This driver cannot quote names, and " + routine.qualifiedName() + " needs that.");
        }
        return routine.path().stream().map(part -> Quotes.name(part, quote)).collect(joining("."))
                + routine.parameters().stream().map(parameter -> "?").collect(joining(", ", "(", ")"));
    }

    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        CallableStatement call = statement();
        // Otherwise an OUT parameter that the routine does not set may still hold the last call's value.
        call.clearParameters();
        for (int i = 0; i < arguments.length; i++) {
            values.bind(call, index(sent.get(i)), arguments[i], sent.get(i).type());
        }
        // Some drivers lose the result sets once an OUT value has been read.
        long count = sets.readAll(call, link.execute(call), rows -> sets.report(rows, results));
        ResultSets.notices(call, results);
        Type returns = routine.returns();
        Object returned = returns == null ? null : out(call, 1, returns, results);
        List<@Nullable Object> outValues = new ArrayList<>();
        for (Parameter parameter : routine.parameters()) {
            Object value =
                    parameter.direction().gives() ? out(call, index(parameter), parameter.type(), results) : null;
            if (parameter.direction().gives() && parameter.type().kind() != Kind.CURSOR) {
                outValues.add(value);
            }
        }
        results.done(returned, outValues.toArray(), count);
    }

    /** A value; or, having reported a cursor's rows, null. */
    private @Nullable Object out(CallableStatement call, int index, Type type, Results results) throws SQLException {
        if (type.kind() != Kind.CURSOR) {
            return values.read(Cell.of(call, index), type);
        }
        if (call.getObject(index) instanceof ResultSet rows) {
            try (rows) {
                sets.report(rows, results);
            }
        } else {
            results.set(List.of());
        }
        return null;
    }

    private CallableStatement statement() throws SQLException {
        if (prepared == null) {
            CallableStatement call = link.keep(link.connection().prepareCall(sql));
            if (routine.returns() != null) {
                call.registerOutParameter(1, values.code(routine.returns()));
            }
            for (Parameter parameter : routine.parameters()) {
                if (parameter.direction().gives()) {
                    call.registerOutParameter(index(parameter), values.code(parameter.type()));
                }
            }
            if (routine.returns() == null && routine.outValues().isEmpty()) {
                // Not every driver can give OUT values after rows that it has streamed.
                call.setFetchSize(FETCH_ROWS);
            }
            prepared = call;
        }
        return prepared;
    }

    private int index(Parameter parameter) {
        return parameter.position() + (routine.returns() == null ? 0 : 1);
    }
}
