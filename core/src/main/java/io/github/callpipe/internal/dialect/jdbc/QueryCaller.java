package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Calls a routine through a statement that returns a result set, which holds either the routine's rows or its values as
 * a single row.
 */
public final class QueryCaller implements RoutineCaller {
    private static final int FETCH_SIZE = 1000;

    private final TrackedConnection link;
    private final Routine routine;
    private final JdbcValues values;
    private final JdbcResultReader resultSetReader;
    private final CallSql text;
    private final int[] argumentIndexes;
    private @Nullable PreparedStatement prepared;

    public QueryCaller(TrackedConnection link, CallShape callShape, JdbcValues values, CallSql text) {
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

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        if (prepared == null) {
            prepared = link.trackStatement(link.connection().prepareStatement(text.sql()));
            prepared.setFetchSize(FETCH_SIZE);
        }
        for (int i = 0; i < argumentIndexes.length; i++) {
            values.bind(
                    prepared,
                    i + 1,
                    arguments[argumentIndexes[i]],
                    text.placeholders().get(i).type());
        }
        try {
            reportResults(prepared, link.execute(prepared), routine, resultSetReader, callResultHandler);
        } finally {
            values.freeTemporaryValues();
        }
    }

    /**
     * Reports the results of an executed statement. They are read to the end, because some routines do their work only
     * as their rows are fetched.
     */
    public static void reportResults(
            Statement statement,
            boolean isSet,
            Routine routine,
            JdbcResultReader sets,
            CallResultHandler callResultHandler)
            throws SQLException {
        boolean givesRows = routine.returnsSet()
                || (routine.returns() == null && routine.outValues().isEmpty());
        List<@Nullable Object[]> single = new ArrayList<>(1);
        long count = sets.readAll(statement, isSet, rows -> {
            if (givesRows) {
                sets.reportResultSet(rows, callResultHandler);
            } else {
                single.addAll(sets.readAllRows(rows));
            }
        });
        JdbcResultReader.reportWarnings(statement, callResultHandler);
        @Nullable
        Object[] given = single.isEmpty()
                ? new Object[routine.returnsValue() ? 1 : routine.outValues().size()]
                : single.get(0);
        callResultHandler.done(
                routine.returnsValue() ? given[0] : null, routine.returnsValue() ? new Object[0] : given, count);
    }
}
