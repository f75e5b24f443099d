package io.github.callpipe;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.sql.ScriptSplitter;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.sql.SqlStatement;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** A catalog's views as a vendor's manual shows them, made of tables in H2. The dialect's own SQL runs on those. */
public final class PaperCatalog implements AutoCloseable {
    private final TrackedConnection link;
    private final Dialect dialect;

    public PaperCatalog(Dialect dialect, String resource) throws SQLException {
        this.dialect = dialect;
        this.link = new TrackedConnection(DriverManager.getConnection("jdbc:h2:mem:;NON_KEYWORDS=VALUE"));
        link.execute(SqlResources.load(dialect.getClass(), resource));
    }

    public TrackedConnection link() {
        return link;
    }

    public List<Routine> routines(String name) throws SQLException {
        return dialect.catalog(link).routines(name);
    }

    public List<String> signatures() throws SQLException {
        return routines(null).stream()
                .map(routine -> routine.kind().word() + " " + routine.signature())
                .toList();
    }

    /** Returns an invocation of the first routine of that name, with arguments for all inputs except the named ones. */
    public CallShape invocation(String name, String... defaulted) throws SQLException {
        Routine routine = routines(name).get(0);
        return new CallShape(
                routine,
                routine.inputs().stream()
                        .filter(input -> !List.of(defaulted).contains(input.name()))
                        .toList(),
                RoutineHints.NONE,
                List.of());
    }

    public List<String> split(String script) throws SQLException {
        return ScriptSplitter.split(script, dialect.scripts(link).syntax()).stream()
                .map(SqlStatement::text)
                .toList();
    }

    public RoutineHints hints(String script) throws SQLException {
        return dialect.scripts(link)
                .hints(ScriptSplitter.split(script, dialect.scripts(link).syntax()));
    }

    @Override
    public void close() throws SQLException {
        link.connection().close();
    }
}
