package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.step.Steps;
import io.github.callpipe.internal.value.Field;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rows of a query, read to the end into a spool. So they are as they were then, whatever the steps write. */
public final class QuerySource implements Source {
    private final Spool spool = new Spool();
    private @Nullable List<Field> fields;
    private final Source rows;

    /** Runs in the open transaction. */
    QuerySource(String sql, Session session, Observer observer, Stop stop) throws SQLException {
        Scripts scripts = session.scripts();
        try {
            scripts.query(Steps.query(sql, scripts, session.catalog()), new Collector(observer, stop));
        } catch (SQLException | RuntimeException e) {
            spool.close();
            throw e;
        }
        if (fields == null) {
            throw Problem.failed("The query ran, and gave no result set to take rows from.", null);
        }
        rows = Source.of(fields, spool.iterator(), spool.size());
    }

    /** Reads a query on a connection that runs no job, after its hook. */
    public static Source of(String sql, Session session, Map<Hook, String> hooks, Observer observer) {
        return Aside.run(
                session, hooks, observer, "run the query", () -> new QuerySource(sql, session, observer, new Stop()));
    }

    /** Each field gets a name of its own. */
    static List<Field> distinct(List<Field> columns) {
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
    public @Nullable Input next() throws IOException {
        return rows.next();
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public double progress() {
        return rows.progress();
    }

    @Override
    public void close() {
        spool.close();
    }

    private final class Collector implements Results {
        private final Observer observer;
        private final Stop stop;
        private int sets;

        Collector(Observer observer, Stop stop) {
            this.observer = observer;
            this.stop = stop;
        }

        @Override
        public void set(List<Field> columns) {
            if (++sets == 1) {
                fields = distinct(columns);
            } else if (sets == 2) {
                observer.note("The query gives several result sets. The first is the input.");
            }
        }

        @Override
        public void row(@Nullable Object[] values) {
            if (stop.isRequested()) {
                throw Problem.failed("Stopped.", null);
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
            observer.notice(0, text);
        }
    }
}
