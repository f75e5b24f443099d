package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Calls a routine through a {@link CallableStatement}, one call at a time. */
public class JdbcCaller implements Caller {
    private static final int FETCH_ROWS = 1000;

    protected final Link link;
    private final Routine routine;
    private final JdbcValues values;
    private final ResultSets sets;
    private final CallText text;
    private final int[] places;
    private @Nullable CallableStatement prepared;

    public JdbcCaller(Link link, Invocation invocation, JdbcValues values, CallText text) {
        this.link = link;
        this.routine = invocation.routine();
        this.values = values;
        this.sets = new ResultSets(link, values);
        this.text = text;
        this.places = text.arguments(invocation);
    }

    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    /** @return whether the first result is a result set */
    protected boolean execute(CallableStatement call, Results results) throws SQLException {
        return link.execute(call);
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        CallableStatement call = statement();
        try {
            text.bind(call, places, arguments, values);
            report(call, execute(call, results), results);
        } finally {
            values.release();
        }
    }

    private void report(CallableStatement call, boolean isSet, Results results) throws SQLException {
        // Some drivers lose the result sets once an OUT value has been read. Other drivers return a function's value as
        // a result set.
        long count = routine.kind() == Routine.Kind.FUNCTION
                ? 0
                : sets.readAll(call, isSet, rows -> sets.report(rows, results));
        ResultSets.notices(call, results);
        Object returned = null;
        // The placeholders may be in a different order from the parameters.
        Map<Integer, @Nullable Object> outValues = new TreeMap<>();
        for (int i = 0; i < text.marks().size(); i++) {
            Parameter parameter = text.marks().get(i);
            Object value = parameter.direction().gives() ? out(call, i + 1, parameter.type(), results) : null;
            if (parameter.position() == 0) {
                returned = value;
            } else if (parameter.direction().gives() && parameter.type().kind() != Kind.CURSOR) {
                outValues.put(parameter.position(), value);
            }
        }
        results.done(returned, outValues.values().toArray(), count);
    }

    /** Returns the value of an OUT parameter. For a cursor, it reports the rows instead and returns null. */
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
            prepared = link.keep(link.connection().prepareCall(text.sql()));
            if (routine.returns() == null && routine.outValues().isEmpty()) {
                // Rows are streamed only here, because not every driver can return OUT values after streamed rows.
                prepared.setFetchSize(FETCH_ROWS);
            }
        }
        return prepared;
    }
}
