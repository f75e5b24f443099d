package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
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
public final class QueryCaller implements Caller {
    private static final int FETCH_ROWS = 1000;

    private final Link link;
    private final Routine routine;
    private final JdbcValues values;
    private final ResultSets sets;
    private final CallText text;
    private final int[] places;
    private @Nullable PreparedStatement prepared;

    public QueryCaller(Link link, Invocation invocation, JdbcValues values, CallText text) {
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

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        if (prepared == null) {
            prepared = link.keep(link.connection().prepareStatement(text.sql()));
            prepared.setFetchSize(FETCH_ROWS);
        }
        for (int i = 0; i < places.length; i++) {
            values.bind(
                    prepared, i + 1, arguments[places[i]], text.marks().get(i).type());
        }
        try {
            answer(prepared, link.execute(prepared), routine, sets, results);
        } finally {
            values.release();
        }
    }

    /**
     * Reports the results of an executed statement. They are read to the end, because some routines do their work only
     * as their rows are fetched.
     */
    public static void answer(Statement statement, boolean isSet, Routine routine, ResultSets sets, Results results)
            throws SQLException {
        boolean givesRows = routine.returnsSet()
                || (routine.returns() == null && routine.outValues().isEmpty());
        List<@Nullable Object[]> single = new ArrayList<>(1);
        long count = sets.readAll(statement, isSet, rows -> {
            if (givesRows) {
                sets.report(rows, results);
            } else {
                single.addAll(sets.all(rows));
            }
        });
        ResultSets.notices(statement, results);
        @Nullable
        Object[] given = single.isEmpty()
                ? new Object[routine.returnsValue() ? 1 : routine.outValues().size()]
                : single.get(0);
        results.done(routine.returnsValue() ? given[0] : null, routine.returnsValue() ? new Object[0] : given, count);
    }
}
