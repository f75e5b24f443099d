package io.github.callpipe.internal.dialect.hsqldb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.routine.Parameter;
import io.github.callpipe.internal.routine.Routine;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Calls a function in a query: the driver does not take the escape for one. */
final class HsqldbFunctionCaller implements Caller {
    private final Link link;
    private final Routine routine;
    private final HsqldbValues values = new HsqldbValues();
    private final ResultSets sets;
    private @Nullable PreparedStatement prepared;

    HsqldbFunctionCaller(Link link, Routine routine) {
        this.link = link;
        this.routine = routine;
        this.sets = new ResultSets(link, values);
    }

    /** The casts choose the overload. A type that the user declared may lack its size, and is left to the database. */
    static String sql(Link link, Routine routine) throws SQLException {
        String call = JdbcCaller.callText(link, routine);
        String name = call.substring(0, call.lastIndexOf('('));
        String arguments = routine.parameters().stream()
                .map(Parameter::type)
                .map(type -> HsqldbValues.isFromCatalog(type) ? "CAST(? AS " + type.sql() + ")" : "?")
                .collect(joining(", ", "(", ")"));
        return (routine.returnsSet() ? "SELECT * FROM TABLE(" : "VALUES (") + name + arguments + ")";
    }

    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        if (prepared == null) {
            prepared = link.keep(link.connection().prepareStatement(sql(link, routine)));
        }
        for (int i = 0; i < arguments.length; i++) {
            values.bind(prepared, i + 1, arguments[i], routine.inputs().get(i).type());
        }
        link.execute(prepared);
        ResultSets.notices(prepared, results);
        Object returned = null;
        try (ResultSet rows = prepared.getResultSet()) {
            if (routine.returnsSet()) {
                sets.report(rows, results);
            } else if (rows.next()) {
                returned = values.read(Cell.of(rows, 1), values.column(rows.getMetaData(), 1));
            }
        }
        results.done(returned, new Object[0], 0);
    }
}
