package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.SqlTypes;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes single calls, and hands batches to {@link PgLoop}. After a few executions the driver reads the results of a
 * prepared statement in binary, and no longer returns the server's text. So a call is prepared only if it returns a
 * single text or nothing. Otherwise its arguments are written as literals.
 */
final class PgCaller implements RoutineCaller {
    private final TrackedConnection link;
    private final PgCallSql call;
    private final PgLoop loop;
    private final PgCursorReader cursors;

    private final BatchSupport batchSupport;

    /**
     * A bare CALL formats its OUT values under whatever settings the procedure has left, so such a call is wrapped in a
     * block.
     */
    private final boolean callsInBlock;

    /** This is the call's SQL with placeholders, or null if the call cannot be prepared. */
    private final @Nullable String preparedSql;

    private final Map<PgFormatSettings.SettingsWrapper, PreparedStatement> prepared = new HashMap<>();

    PgCaller(TrackedConnection link, PgCallSql call) throws SQLException {
        BatchSupport ofLoop = PgLoop.batching(link);
        this.batchSupport = batching(ofLoop, call.routine);
        this.callsInBlock = call.isProcedure()
                && call.dependsOnOutputSettings
                && ofLoop.possible()
                && canNameParameterTypes(call.routine);
        this.link = link;
        this.call = call;
        this.preparedSql = canBePrepared(call) ? callStatement(call, index -> "?::text") : null;
        this.loop = new PgLoop(link, call, null);
        this.cursors = new PgCursorReader(link, new JdbcResultReader(link, new PgValues(link)), ofLoop.possible());
    }

    @Override
    public BatchSupport batching() {
        return batchSupport;
    }

    private static BatchSupport batching(BatchSupport ofLoop, Routine routine) {
        if (routine.givesCursors()) {
            return BatchSupport.impossible("each call's cursor must be read before the next call");
        }
        return canNameParameterTypes(routine)
                ? ofLoop.withInnerCommits()
                : BatchSupport.impossible("this user may not use the schema of a parameter's type");
    }

    private static boolean canBePrepared(PgCallSql call) {
        return !call.returnsRows
                && !call.routine.givesCursors()
                && (!call.isProcedure() || call.outParameters.isEmpty())
                && canNameParameterTypes(call.routine)
                && !call.routine.declared()
                && call.routine.parameters().stream()
                        .noneMatch(parameter ->
                                String.valueOf(parameter.fallback()).contains("?"));
    }

    private static String callStatement(PgCallSql call, IntFunction<String> texts) {
        return call.isProcedure()
                ? "CALL " + call.callExpression(parameter -> call.argumentSql(parameter, texts))
                : "SELECT " + call.selectClause(texts);
    }

    private static boolean canNameParameterTypes(Routine routine) {
        return routine.parameters().stream()
                .noneMatch(parameter -> parameter.type().sql().isEmpty());
    }

    @Override
    public List<MessageText> notes() {
        return call.sentParameters.stream()
                .filter(parameter -> parameter.type().sql().startsWith("pg_catalog.text"))
                .map(parameter -> MessageText.of(
                        "Parameter " + parameter.label() + " takes any type, and is sent as text.",
                        Setting.PARAM.set("declare another")))
                .toList();
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        loop.run(arguments, limits, callResultHandler);
    }

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        if (preparedSql != null && !link.connection().getAutoCommit()) {
            callPrepared(preparedSql, arguments, callResultHandler);
            return;
        }
        IntFunction<String> texts = index -> {
            String text = call.argumentText(arguments, index);
            return text == null ? "NULL" : PostgresDialect.stringLiteral(text);
        };
        try (Statement statement = link.createRawStatement()) {
            if (call.returnsRows && !call.routine.givesCursors()) {
                streamRows(call.selectClause(texts), callResultHandler);
            } else if (call.routine.givesCursors()) {
                reportCursors(callForRecords(statement, texts, callResultHandler), callResultHandler);
            } else {
                call.reportValues(
                        callForRecords(statement, texts, callResultHandler).get(0), callResultHandler);
            }
        }
    }

    private void callPrepared(String sql, @Nullable Object[] arguments, CallResultHandler callResultHandler)
            throws SQLException {
        PgFormatSettings.SettingsWrapper settingsWrapper =
                PgFormatSettings.of(link).wrapper();
        PreparedStatement statement = prepared.get(settingsWrapper);
        if (statement == null) {
            statement = link.trackStatement(
                    link.connection().prepareStatement(PgFormatSettings.wrap(settingsWrapper, sql)));
            prepared.put(settingsWrapper, statement);
        }
        for (int i = 0; i < arguments.length; i++) {
            statement.setString(i + 1, call.argumentText(arguments, i));
        }
        PreparedStatement bound = statement;
        PgFormatSettings.of(link).execute(bound, settingsWrapper, () -> link.execute(bound), callResultHandler);
        call.reportValues(
                call.recordFields.isEmpty()
                        ? new Object[0]
                        : link.readAllRows(bound.getResultSet(), row -> parseRecord(row.getString(1)))
                                .get(0),
                callResultHandler);
    }

    /** Makes the call and returns its records. There is exactly one, unless the function returns a set of cursors. */
    private List<@Nullable Object[]> callForRecords(
            Statement statement, IntFunction<String> texts, CallResultHandler callResultHandler) throws SQLException {
        PgFormatSettings styles = PgFormatSettings.of(link);
        boolean inBlock = callsInBlock && styles.canWrap();
        String sql = inBlock
                ? "DO "
                        + PostgresDialect.stringLiteral("DECLARE item text; BEGIN " + call.procedureCallBlock(texts)
                                + "PERFORM pg_catalog.set_config('callpipe.data', item, true); END")
                        + "; SELECT pg_catalog.current_setting('callpipe.data')"
                : callStatement(call, texts);
        boolean isSet = styles.execute(statement, sql, callResultHandler);
        if (!(inBlock ? link.moreResults(statement) : isSet) || call.recordFields.isEmpty()) {
            return List.<Object[]>of(new Object[call.recordFields.size()]);
        }
        return link.readAllRows(
                statement.getResultSet(),
                row -> call.isProcedure() && !inBlock
                        ? PgTextCodec.read(columnTexts(row), call.recordFields)
                        : parseRecord(row.getString(1)));
    }

    private @Nullable Object[] parseRecord(String text) {
        return call.readRecord(new PgLiteralScanner(text));
    }

    private static List<@Nullable String> columnTexts(ResultSet row) throws SQLException {
        List<@Nullable String> texts = new ArrayList<>();
        for (int i = 1, count = row.getMetaData().getColumnCount(); i <= count; i++) {
            texts.add(row.getString(i));
        }
        return texts;
    }

    private void streamRows(String select, CallResultHandler callResultHandler) throws SQLException {
        call.beginRows(callResultHandler);
        boolean[] none = {true};
        cursors.readRecords("SELECT " + select, callResultHandler, items -> {
            call.reportRow(call.readRecord(items), none[0], callResultHandler);
            none[0] = false;
        });
        call.endRows(none[0], 0, callResultHandler);
    }

    /**
     * Reports each cursor as a result set. If a returned row contains cursors, its other columns are added to each of
     * the cursors' rows.
     */
    private void reportCursors(List<@Nullable Object[]> records, CallResultHandler callResultHandler)
            throws SQLException {
        List<@Nullable Object> outValues = new ArrayList<>();
        Type returns = call.routine.returns();
        boolean isOneComposite = returns != null && returns.kind() == Kind.COMPOSITE && !call.returnsRows;
        List<Field> fields = isOneComposite ? requireNonNull(returns).attributes() : call.recordFields;
        for (@Nullable Object[] record : records) {
            @Nullable
            Object[] values = !isOneComposite
                    ? record
                    : record[0] instanceof Map<?, ?> attributes
                            ? attributes.values().toArray()
                            : new Object[fields.size()];
            List<Field> others = new ArrayList<>();
            List<@Nullable Object> beside = returns == null ? outValues : new ArrayList<>();
            List<@Nullable String> names = new ArrayList<>();
            for (int i = 0; i < values.length; i++) {
                findCursors(values[i], fields.get(i).type(), names);
                if (!SqlTypes.isCursorOrCursorArray(fields.get(i).type())) {
                    others.add(fields.get(i));
                    beside.add(values[i]);
                }
            }
            for (String name : names) {
                ColumnPrependingResults rows = new ColumnPrependingResults(
                        callResultHandler, returns == null ? List.of() : others, returns == null ? List.of() : beside);
                if (name == null) {
                    rows.beginResultSet(List.of());
                } else {
                    cursors.read(name, rows);
                }
                rows.end();
            }
        }
        callResultHandler.done(null, outValues.toArray(), 0);
    }

    private static void findCursors(@Nullable Object value, Type type, List<@Nullable String> names) {
        if (type.kind() == Kind.CURSOR) {
            names.add((String) value);
        } else if (value instanceof List<?> items && SqlTypes.containsCursor(type)) {
            items.forEach(item -> findCursors(item, item instanceof List ? type : type.element(), names));
        } else if (value instanceof Map<?, ?> attributes) {
            type.attributes().forEach(part -> findCursors(attributes.get(part.name()), part.type(), names));
        }
    }

    /**
     * Prepends the same values to each row of a result set. An empty result set gets one row, so that the values are
     * not lost.
     */
    private static final class ColumnPrependingResults extends CallResultHandler.NoOpResultHandler {
        private final CallResultHandler callResultHandler;
        private final List<Field> fields;
        private final List<@Nullable Object> values;
        private int width;
        private boolean sawRows;

        ColumnPrependingResults(
                CallResultHandler callResultHandler, List<Field> fields, List<@Nullable Object> values) {
            this.callResultHandler = callResultHandler;
            this.fields = fields;
            this.values = values;
        }

        @Override
        public void beginResultSet(List<Field> columns) {
            width = columns.size();
            callResultHandler.beginResultSet(
                    Stream.concat(fields.stream(), columns.stream()).toList());
        }

        @Override
        public void row(@Nullable Object[] own) {
            sawRows = true;
            callResultHandler.row(
                    values.isEmpty()
                            ? own
                            : Stream.concat(values.stream(), Arrays.stream(own)).toArray());
        }

        @Override
        public void notice(int call, String text) {
            callResultHandler.notice(call, text);
        }

        void end() {
            if (!sawRows && !values.isEmpty()) {
                row(new Object[width]);
            }
        }
    }
}
