package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Calls a routine through a {@link CallableStatement}, one call at a time. */
public class JdbcCaller implements RoutineCaller {
    private static final int FETCH_SIZE = 1000;

    protected final TrackedConnection link;
    private final Routine routine;
    private final JdbcValues values;
    private final JdbcResultReader resultSetReader;
    private final CallSql text;
    private final int[] argumentIndexes;
    private @Nullable CallableStatement prepared;

    public JdbcCaller(TrackedConnection link, CallShape callShape, JdbcValues values, CallSql text) {
        this.link = link;
        this.routine = callShape.routine();
        this.values = values;
        this.resultSetReader = new JdbcResultReader(link, values);
        this.text = text;
        this.argumentIndexes = text.argumentIndexes(callShape);
    }

    @Override
    public BatchSupport batching() {
        return BatchSupport.NOT_APPLICABLE;
    }

    /** @return whether the first result is a result set */
    protected boolean execute(CallableStatement call, CallResultHandler callResultHandler) throws SQLException {
        return link.execute(call);
    }

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        CallableStatement call = statement();
        try {
            text.bind(call, argumentIndexes, arguments, values);
            report(call, execute(call, callResultHandler), callResultHandler);
        } finally {
            values.freeTemporaryValues();
        }
    }

    private void report(CallableStatement call, boolean isSet, CallResultHandler callResultHandler)
            throws SQLException {
        // Some drivers lose the result sets once an OUT value has been read. Other drivers return a function's value as
        // a result set.
        long count = routine.kind() == Routine.Kind.FUNCTION
                ? 0
                : resultSetReader.readAll(
                        call, isSet, rows -> resultSetReader.reportResultSet(rows, callResultHandler));
        JdbcResultReader.reportWarnings(call, callResultHandler);
        Object returned = null;
        // The placeholders may be in a different order from the parameters.
        Map<Integer, @Nullable Object> outValues = new TreeMap<>();
        for (int i = 0; i < text.placeholders().size(); i++) {
            Parameter parameter = text.placeholders().get(i);
            Object value = parameter.direction().gives()
                    ? readOutParameter(call, i + 1, parameter.type(), callResultHandler)
                    : null;
            if (parameter.position() == 0) {
                returned = value;
            } else if (parameter.direction().gives() && parameter.type().kind() != Kind.CURSOR) {
                outValues.put(parameter.position(), value);
            }
        }
        callResultHandler.done(returned, outValues.values().toArray(), count);
    }

    /** Returns the value of an OUT parameter. For a cursor, it reports the rows instead and returns null. */
    private @Nullable Object readOutParameter(
            CallableStatement call, int index, Type type, CallResultHandler callResultHandler) throws SQLException {
        if (type.kind() != Kind.CURSOR) {
            return values.read(JdbcCell.of(call, index), type);
        }
        if (call.getObject(index) instanceof ResultSet rows) {
            try (rows) {
                resultSetReader.reportResultSet(rows, callResultHandler);
            }
        } else {
            callResultHandler.beginResultSet(List.of());
        }
        return null;
    }

    private CallableStatement statement() throws SQLException {
        if (prepared == null) {
            prepared = link.trackStatement(link.connection().prepareCall(text.sql()));
            if (routine.returns() == null && routine.outValues().isEmpty()) {
                // Rows are streamed only here, because not every driver can return OUT values after streamed rows.
                prepared.setFetchSize(FETCH_SIZE);
            }
        }
        return prepared;
    }
}
