package io.github.callpipe.internal.execution;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Discovers a routine's result columns by calling the routine. The caller must roll back afterwards. */
public final class ResultSetProbe implements CallResultHandler {
    /**
     * A later result set can be reached only by reading the rows of the earlier sets, which is not worth the wait
     * beyond this many rows.
     */
    private static final int MAX_ROWS = 1000;

    private final List<List<Field>> sets = new ArrayList<>();
    private int rows;

    private ResultSetProbe() {}

    /** Calls the routine and returns the columns of each result set. */
    public static List<List<Field>> resultSets(
            Routine routine, Map<String, ? extends @Nullable Object> given, Dialect dialect, TrackedConnection link)
            throws SQLException {
        RoutineHints routineHints = dialect.catalog(link).hints(routine);
        List<Parameter> sent = routine.inputs().stream()
                .filter(input -> input.fallback() == null || given.containsKey(input.label()))
                .toList();
        @Nullable Object[] arguments = new Object[sent.size()];
        for (int i = 0; i < arguments.length; i++) {
            Parameter parameter = sent.get(i);
            try {
                arguments[i] = new ValueConverter(Type.TEXT, parameter.type(), dialect.literals())
                        .convert(JavaValues.normalize(given.get(parameter.label())));
            } catch (BadValueException e) {
                throw JobErrors.refused("Parameter " + parameter.label() + ": " + e.getMessage() + ".");
            }
        }
        ResultSetProbe resultSetProbe = new ResultSetProbe();
        try {
            dialect.caller(link, new CallShape(routine, sent, routineHints, List.of()))
                    .call(arguments, resultSetProbe);
        } catch (RowLimitReached e) {
            return resultSetProbe.sets;
        }
        return resultSetProbe.sets;
    }

    @Override
    public void beginResultSet(List<Field> columns) {
        sets.add(columns);
    }

    @Override
    public void row(@Nullable Object[] values) {
        if (++rows == MAX_ROWS) {
            throw new RowLimitReached();
        }
    }

    @Override
    public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {}

    @Override
    public void failed(Failure failure) {
        throw new IllegalStateException("a single call throws its failure");
    }

    @Override
    public void notice(int call, String text) {}

    private static final class RowLimitReached extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}
