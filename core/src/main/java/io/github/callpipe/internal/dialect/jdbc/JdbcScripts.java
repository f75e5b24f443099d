package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Notices;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Rights;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Syntax;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Runs SQL through plain JDBC, one statement per round trip. */
public class JdbcScripts implements Scripts {
    /** The fetch size is small, so that wide rows fit in memory. */
    private static final int FETCH_ROWS = 100;

    protected final Link link;
    protected final ResultSets sets;
    private final JdbcValues values;
    private final Set<Syntax> syntax;

    public JdbcScripts(Link link, JdbcValues values, Set<Syntax> syntax) {
        this(link, values, new ResultSets(link, values), syntax);
    }

    protected JdbcScripts(Link link, JdbcValues values, ResultSets sets, Set<Syntax> syntax) {
        this.link = link;
        this.values = values;
        this.sets = sets;
        this.syntax = syntax;
    }

    @Override
    public Set<Syntax> syntax() {
        return syntax;
    }

    @Override
    public Hints hints(List<Command> commands) throws SQLException {
        Hints hints = Hints.NONE;
        for (Command command : commands) {
            if (commits(command)) {
                hints = hints.with(
                        Hint.COMMITS, "line " + command.line() + " of the script changes the schema, which commits");
            } else if (command.calls()) {
                hints = hints.with(Hint.OPAQUE, "the script calls a routine whose source cannot be read");
            }
        }
        return hints;
    }

    /** Returns whether the statement is DDL that causes an implicit commit. */
    protected boolean commits(Command command) throws SQLException {
        return command.starts("CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT", "RENAME")
                && link.connection().getMetaData().dataDefinitionCausesTransactionCommit();
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return "{call " + written + "\n}";
    }

    @Override
    public List<Long> run(String sql, List<Bound> bound, Consumer<String> notices) throws SQLException {
        List<Long> counts = new ArrayList<>();
        execute(
                sql,
                bound,
                false,
                notices,
                rows -> {
                    long count = 0;
                    while (link.next(rows)) {
                        count++;
                    }
                    if (!isOwn(rows)) {
                        counts.add(count);
                    }
                },
                counts::add);
        return counts;
    }

    @Override
    public void query(String sql, Results results) throws SQLException {
        report(sql, List.of(), results);
    }

    @Override
    public void select(String sql, List<Bound> bound, Results results) throws SQLException {
        report(sql, bound, results);
    }

    private void report(String sql, List<Bound> bound, Results results) throws SQLException {
        execute(sql, bound, true, text -> results.notice(0, text), rows -> sets.report(rows, results), count -> {});
    }

    private void execute(
            String written,
            List<Bound> bound,
            boolean readsValues,
            Consumer<String> notices,
            ResultSets.Reader reader,
            LongConsumer counts)
            throws SQLException {
        String sql = asSent(written);
        try (Statement statement = sql.startsWith("{") || needsCallable(sql)
                        ? link.connection().prepareCall(sql)
                        : bound.isEmpty() && !(readsValues && preparesQueries())
                                ? link.plainStatement()
                                : link.connection().prepareStatement(sql);
                Notices said = notices(statement)) {
            statement.setFetchSize(fetchRows());
            if (statement instanceof PreparedStatement prepared) {
                for (int i = 0; i < bound.size(); i++) {
                    values.bind(
                            prepared,
                            i + 1,
                            bound.get(i).value(),
                            SqlTypes.forJdbc(bound.get(i).type(), null));
                }
                read(statement, () -> link.execute(prepared), reader, counts);
            } else {
                read(statement, () -> link.execute(statement, sql), reader, counts);
            }
            said.drainTo((state, text) -> notices.accept(text));
        } finally {
            values.release();
        }
    }

    /** Returns the statement together with any SQL that the dialect sends along with it. */
    protected String asSent(String sql) throws SQLException {
        return sql;
    }

    /** Executes the statement, and reads all its results. */
    protected void read(
            Statement statement, Link.Exchange<Boolean> execute, ResultSets.Reader reader, LongConsumer counts)
            throws SQLException {
        sets.readAll(statement, execute.run(), reader, counts);
    }

    /** Returns whether the result set belongs to a statement that the dialect added to the user's SQL. */
    protected boolean isOwn(ResultSet rows) throws SQLException {
        return false;
    }

    /** Returns whether only a prepared statement returns every value exactly. */
    protected boolean preparesQueries() {
        return false;
    }

    protected int fetchRows() {
        return FETCH_ROWS;
    }

    /** Starts collecting the statement's notices. It is called before the statement is executed. */
    protected Notices notices(Statement statement) throws SQLException {
        return taker -> {
            for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
                String text = notice(warning);
                if (text != null) {
                    taker.accept(String.valueOf(warning.getSQLState()), text);
                }
            }
        };
    }

    /** Returns whether the driver returns this statement's result sets only through a callable statement. */
    protected boolean needsCallable(String sql) {
        return false;
    }

    /** Returns the warning's display text, or null to hide the warning. */
    protected @Nullable String notice(SQLWarning warning) {
        return String.valueOf(warning.getSQLState()).startsWith("02") ? null : "WARNING: " + warning.getMessage();
    }

    @Override
    public @Nullable List<Field> prepare(String sql) throws SQLException {
        try (PreparedStatement statement = link.connection().prepareStatement(sql)) {
            // A call is not described, because some drivers execute it to learn its columns.
            ResultSetMetaData columns =
                    sql.matches("(?is)\\s*(\\{|CALL\\b).*") ? null : link.await(statement::getMetaData);
            return columns == null || columns.getColumnCount() == 0 ? null : sets.columns(columns);
        }
    }

    @Override
    public List<Type> parameterTypes(List<String> pieces) throws SQLException {
        try (PreparedStatement statement = link.connection().prepareStatement(String.join("?", pieces))) {
            ParameterMetaData parameters = link.await(statement::getParameterMetaData);
            List<Type> types = new ArrayList<>();
            for (int i = 1; i <= parameters.getParameterCount(); i++) {
                types.add(JdbcValues.type(
                        parameters.getParameterType(i),
                        parameters.getParameterTypeName(i),
                        parameters.getPrecision(i),
                        parameters.getScale(i)));
            }
            return types;
        }
    }

    @Override
    public List<Field> columns(String table) throws SQLException {
        try (Statement statement = link.plainStatement()) {
            link.execute(statement, "SELECT * FROM " + table + " WHERE 1 = 0");
            ResultSetMetaData meta = statement.getResultSet().getMetaData();
            List<Field> columns = new ArrayList<>();
            for (Field column : sets.columns(meta)) {
                Type type = column.type();
                int precision = meta.getPrecision(columns.size() + 1);
                int scale = meta.getScale(columns.size() + 1);
                boolean sized = type.kind() == Kind.DECIMAL && type.scale() == Type.OPEN && precision > 0 && scale >= 0;
                columns.add(new Field(
                        column.name(),
                        sized
                                ? type.sized(precision, scale)
                                : type.kind().isTemporal() && scale >= 0 ? type.sized(Type.OPEN, scale) : type));
            }
            return columns;
        }
    }

    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    @Override
    public Rights rights() {
        return new JdbcRights(link, syntax);
    }
}
