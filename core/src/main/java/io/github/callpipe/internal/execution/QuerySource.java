package io.github.callpipe.internal.execution;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.step.StepPlanner;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Supplies the rows of a query, which are first read completely into a spool. The rows therefore stay as they were at
 * that time, whatever the steps write.
 */
public final class QuerySource implements Source {
    private final Spool spool = new Spool();
    private @Nullable List<Field> fields;
    private final Source rows;

    /** Runs the query in the open transaction. */
    QuerySource(String sql, JobConnection connection, Listener listener, StopRequest stop) throws SQLException {
        ScriptSupport scriptSupport = connection.scripts();
        try {
            scriptSupport.streamQuery(
                    StepPlanner.inputQuerySql(sql, scriptSupport, connection.catalog()),
                    new QueryRowCollector(listener, stop));
        } catch (SQLException | RuntimeException e) {
            spool.close();
            throw e;
        }
        if (fields == null) {
            throw JobErrors.failed("The query ran, and returned no result set to take rows from.", null);
        }
        rows = Source.of(fields, spool.iterator(), spool.size());
    }

    /** Reads a query in its own transaction, on a connection that runs no job. */
    public static Source of(String sql, JobConnection connection, Listener listener) {
        List<Source> read = new ArrayList<>();
        try {
            connection
                    .transaction()
                    .runInOwnTransaction(
                            false, () -> read.add(new QuerySource(sql, connection, listener, new StopRequest())));
            return read.get(0);
        } catch (SQLException e) {
            throw connection.toUserError("run the query", e);
        } finally {
            connection.cleanUpAfterRun();
        }
    }

    static List<Field> withUniqueNames(List<Field> columns) {
        Set<String> taken = new HashSet<>();
        return columns.stream()
                .map(column -> new Field(Field.claim(column.name(), taken), column.type()))
                .toList();
    }

    @Override
    public List<Field> fields() {
        return rows.fields();
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        return rows.next();
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public long rowCount() {
        return rows.rowCount();
    }

    @Override
    public double progress() {
        return rows.progress();
    }

    @Override
    public void close() {
        spool.close();
    }

    private final class QueryRowCollector implements CallResultHandler {
        private final Listener listener;
        private final StopRequest stop;
        private int sets;

        QueryRowCollector(Listener listener, StopRequest stop) {
            this.listener = listener;
            this.stop = stop;
        }

        @Override
        public void beginResultSet(List<Field> columns) {
            if (++sets == 1) {
                fields = withUniqueNames(columns);
            } else if (sets == 2) {
                listener.note(MessageText.of("The query returns several result sets. The first is the input."));
            }
        }

        @Override
        public void row(@Nullable Object[] values) {
            if (stop.isRequested()) {
                throw JobErrors.failed("Stopped.", null);
            }
            if (sets == 1) {
                spool.add(values);
            }
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {}

        @Override
        public void failed(Failure failure) {
            throw new IllegalStateException("a query throws its failure");
        }

        @Override
        public void notice(int call, String text) {
            listener.notice(0, text);
        }
    }
}
