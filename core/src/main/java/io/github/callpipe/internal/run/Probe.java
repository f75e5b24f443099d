package io.github.callpipe.internal.run;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Learns a routine's result columns by calling it with nulls. Whoever calls this rolls back afterwards. */
public final class Probe implements Results {
    /** A later result set lies behind the rows of the earlier ones; past this many it is not worth the wait. */
    private static final int MAX_ROWS = 1000;

    private final List<List<Field>> sets = new ArrayList<>();
    private int rows;

    private Probe() {}

    /** @return the columns of each result set */
    public static List<List<Field>> resultSets(Routine routine, Dialect dialect, Link link) throws SQLException {
        Hints hints = dialect.catalog(link).hints(routine);
        Probe probe = new Probe();
        try {
            dialect.caller(link, new Invocation(routine, routine.inputs(), hints, List.of()))
                    .call(new Object[routine.inputs().size()], probe);
        } catch (Enough e) {
            return probe.sets;
        }
        return probe.sets;
    }

    @Override
    public void set(List<Field> columns) {
        sets.add(columns);
    }

    @Override
    public void row(@Nullable Object[] values) {
        if (++rows == MAX_ROWS) {
            throw new Enough();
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

    private static final class Enough extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}
