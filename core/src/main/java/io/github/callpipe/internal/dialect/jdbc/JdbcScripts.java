package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.PrivilegeSupport;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.ServerNotices;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.value.SqlTypes;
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
public class JdbcScripts implements ScriptSupport {
    /** The fetch size is small, so that wide rows fit in memory. */
    private static final int FETCH_SIZE = 100;

    protected final TrackedConnection link;
    protected final JdbcResultReader resultSetReader;
    private final JdbcValues values;
    private final Set<LexicalRule> syntax;

    public JdbcScripts(TrackedConnection link, JdbcValues values, Set<LexicalRule> syntax) {
        this(link, values, new JdbcResultReader(link, values), syntax);
    }

    protected JdbcScripts(
            TrackedConnection link, JdbcValues values, JdbcResultReader resultSetReader, Set<LexicalRule> syntax) {
        this.link = link;
        this.values = values;
        this.resultSetReader = resultSetReader;
        this.syntax = syntax;
    }

    @Override
    public Set<LexicalRule> syntax() {
        return syntax;
    }

    @Override
    public RoutineHints hints(List<SqlStatement> commands) throws SQLException {
        RoutineHints routineHints = RoutineHints.NONE;
        for (SqlStatement command : commands) {
            if (commitsImplicitly(command)) {
                routineHints = routineHints.with(
                        RoutineHint.COMMITS,
                        "line " + command.line() + " of the script changes the schema, which commits");
            } else if (command.runsOtherCode()) {
                routineHints =
                        routineHints.with(RoutineHint.OPAQUE, "the script calls a routine whose source cannot be read");
            }
        }
        return routineHints;
    }

    /** Returns whether the statement is DDL that causes an implicit commit. */
    protected boolean commitsImplicitly(SqlStatement command) throws SQLException {
        return command.startsWithAny("CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT", "RENAME")
                && link.connection().getMetaData().dataDefinitionCausesTransactionCommit();
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return "{call " + written + "\n}";
    }

    @Override
    public List<Long> run(String sql, List<BindValue> bound, Consumer<String> notices) throws SQLException {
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
                    if (!isInternalResult(rows)) {
                        counts.add(count);
                    }
                },
                counts::add);
        return counts;
    }

    @Override
    public void streamQuery(String sql, CallResultHandler callResultHandler) throws SQLException {
        report(sql, List.of(), callResultHandler);
    }

    @Override
    public void select(String sql, List<BindValue> bound, CallResultHandler callResultHandler) throws SQLException {
        report(sql, bound, callResultHandler);
    }

    private void report(String sql, List<BindValue> bound, CallResultHandler callResultHandler) throws SQLException {
        execute(
                sql,
                bound,
                true,
                text -> callResultHandler.notice(0, text),
                rows -> resultSetReader.reportResultSet(rows, callResultHandler),
                count -> {});
    }

    private void execute(
            String written,
            List<BindValue> bound,
            boolean readsValues,
            Consumer<String> notices,
            JdbcResultReader.ResultSetConsumer resultSetConsumer,
            LongConsumer counts)
            throws SQLException {
        String sql = decorateSql(written);
        try (Statement statement = sql.startsWith("{") || needsCallableStatement(sql)
                        ? link.connection().prepareCall(sql)
                        : bound.isEmpty() && !(readsValues && needsPreparedQueries())
                                ? link.createRawStatement()
                                : link.connection().prepareStatement(sql);
                ServerNotices said = collectNotices(statement)) {
            statement.setFetchSize(fetchSize());
            if (statement instanceof PreparedStatement prepared) {
                for (int i = 0; i < bound.size(); i++) {
                    values.bind(
                            prepared,
                            i + 1,
                            bound.get(i).value(),
                            SqlTypes.withJdbcType(bound.get(i).type(), null));
                }
                executeAndReadResults(statement, () -> link.execute(prepared), resultSetConsumer, counts);
            } else {
                executeAndReadResults(statement, () -> link.execute(statement, sql), resultSetConsumer, counts);
            }
            said.drainTo((state, text) -> notices.accept(text));
        } finally {
            values.freeTemporaryValues();
        }
    }

    /** Returns the statement together with any SQL that the dialect sends along with it. */
    protected String decorateSql(String sql) throws SQLException {
        return sql;
    }

    /** Executes the statement, and reads all its results. */
    protected void executeAndReadResults(
            Statement statement,
            TrackedConnection.SqlSupplier<Boolean> execute,
            JdbcResultReader.ResultSetConsumer resultSetConsumer,
            LongConsumer counts)
            throws SQLException {
        resultSetReader.readAll(statement, execute.run(), resultSetConsumer, counts);
    }

    /** Returns whether the result set belongs to a statement that the dialect added to the user's SQL. */
    protected boolean isInternalResult(ResultSet rows) throws SQLException {
        return false;
    }

    /** Returns whether only a prepared statement returns every value exactly. */
    protected boolean needsPreparedQueries() {
        return false;
    }

    protected int fetchSize() {
        return FETCH_SIZE;
    }

    /** Starts collecting the statement's notices. It is called before the statement is executed. */
    protected ServerNotices collectNotices(Statement statement) throws SQLException {
        return taker -> {
            for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
                String text = formatWarning(warning);
                if (text != null) {
                    taker.accept(String.valueOf(warning.getSQLState()), text);
                }
            }
        };
    }

    /** Returns whether the driver returns this statement's result sets only through a callable statement. */
    protected boolean needsCallableStatement(String sql) {
        return false;
    }

    /** Returns the warning's display text, or null to hide the warning. */
    protected @Nullable String formatWarning(SQLWarning warning) {
        return String.valueOf(warning.getSQLState()).startsWith("02") ? null : "WARNING: " + warning.getMessage();
    }

    @Override
    public @Nullable List<Field> describeStatement(String sql) throws SQLException {
        try (PreparedStatement statement = link.connection().prepareStatement(sql)) {
            // A call is not described, because some drivers execute it to learn its columns.
            ResultSetMetaData columns =
                    sql.matches("(?is)\\s*(\\{|CALL\\b).*") ? null : link.awaitResponse(statement::getMetaData);
            return columns == null || columns.getColumnCount() == 0 ? null : resultSetReader.columns(columns);
        }
    }

    @Override
    public List<Type> parameterTypes(List<String> pieces) throws SQLException {
        try (PreparedStatement statement = link.connection().prepareStatement(String.join("?", pieces))) {
            ParameterMetaData parameters = link.awaitResponse(statement::getParameterMetaData);
            List<Type> types = new ArrayList<>();
            for (int i = 1; i <= parameters.getParameterCount(); i++) {
                types.add(JdbcValues.fromJdbcType(
                        parameters.getParameterType(i),
                        parameters.getParameterTypeName(i),
                        parameters.getPrecision(i),
                        parameters.getScale(i)));
            }
            return types;
        }
    }

    @Override
    public List<Field> tableColumns(String table) throws SQLException {
        try (Statement statement = link.createRawStatement()) {
            link.execute(statement, "SELECT * FROM " + table + " WHERE 1 = 0");
            ResultSetMetaData meta = statement.getResultSet().getMetaData();
            List<Field> columns = new ArrayList<>();
            for (Field column : resultSetReader.columns(meta)) {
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
    public BatchSupport batching() {
        return BatchSupport.NOT_APPLICABLE;
    }

    @Override
    public PrivilegeSupport privileges() {
        return new JdbcPrivileges(link, syntax);
    }
}
