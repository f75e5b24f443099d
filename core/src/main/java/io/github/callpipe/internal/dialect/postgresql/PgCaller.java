package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.Text;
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
final class PgCaller implements Caller {
    private final Link link;
    private final PgCall call;
    private final PgLoop loop;
    private final PgCursors cursors;

    private final Batching batching;

    /**
     * A bare CALL formats its OUT values under whatever settings the procedure has left, so such a call is wrapped in a
     * block.
     */
    private final boolean callsInBlock;

    /** This is the call's SQL with placeholders, or null if the call cannot be prepared. */
    private final @Nullable String withMarks;

    private final Map<PgStyles.Bracket, PreparedStatement> prepared = new HashMap<>();

    PgCaller(Link link, PgCall call) throws SQLException {
        Batching ofLoop = PgLoop.batching(link);
        this.batching = batching(ofLoop, call.routine);
        this.callsInBlock = call.isProcedure() && call.styled && ofLoop.possible() && isNamable(call.routine);
        this.link = link;
        this.call = call;
        this.withMarks = canBePrepared(call) ? statement(call, index -> "?::text") : null;
        this.loop = new PgLoop(link, call, null);
        this.cursors = new PgCursors(link, new ResultSets(link, new PgValues(link)), ofLoop.possible());
    }

    @Override
    public Batching batching() {
        return batching;
    }

    private static Batching batching(Batching ofLoop, Routine routine) {
        if (routine.givesCursors()) {
            return Batching.impossible("each call's cursor must be read before the next call");
        }
        return isNamable(routine)
                ? ofLoop.withInnerCommits()
                : Batching.impossible("this user may not use the schema of a parameter's type");
    }

    private static boolean canBePrepared(PgCall call) {
        return !call.givesRows
                && !call.routine.givesCursors()
                && (!call.isProcedure() || call.outs.isEmpty())
                && isNamable(call.routine)
                && !call.routine.declared()
                && call.routine.parameters().stream()
                        .noneMatch(parameter ->
                                String.valueOf(parameter.fallback()).contains("?"));
    }

    private static String statement(PgCall call, IntFunction<String> texts) {
        return call.isProcedure()
                ? "CALL " + call.call(parameter -> call.argument(parameter, texts))
                : "SELECT " + call.select(texts);
    }

    private static boolean isNamable(Routine routine) {
        return routine.parameters().stream()
                .noneMatch(parameter -> parameter.type().sql().isEmpty());
    }

    @Override
    public List<Text> notes() {
        return call.sent.stream()
                .filter(parameter -> parameter.type().sql().startsWith("pg_catalog.text"))
                .map(parameter -> Text.of(
                        "Parameter " + parameter.label() + " takes any type, and is sent as text.",
                        Setting.PARAM.set("declare another")))
                .toList();
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, Results results) throws SQLException {
        loop.run(arguments, limits, results);
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        if (withMarks != null && !link.connection().getAutoCommit()) {
            callPrepared(withMarks, arguments, results);
            return;
        }
        IntFunction<String> texts = index -> {
            String text = call.text(arguments, index);
            return text == null ? "NULL" : PostgresDialect.string(text);
        };
        try (Statement statement = link.plainStatement()) {
            if (call.givesRows && !call.routine.givesCursors()) {
                rows(call.select(texts), results);
            } else if (call.routine.givesCursors()) {
                cursors(records(statement, texts, results), results);
            } else {
                call.done(records(statement, texts, results).get(0), results);
            }
        }
    }

    private void callPrepared(String sql, @Nullable Object[] arguments, Results results) throws SQLException {
        PgStyles.Bracket bracket = PgStyles.of(link).bracket();
        PreparedStatement statement = prepared.get(bracket);
        if (statement == null) {
            statement = link.keep(link.connection().prepareStatement(PgStyles.around(bracket, sql)));
            prepared.put(bracket, statement);
        }
        for (int i = 0; i < arguments.length; i++) {
            statement.setString(i + 1, call.text(arguments, i));
        }
        PreparedStatement bound = statement;
        PgStyles.of(link).execute(bound, bracket, () -> link.execute(bound), results);
        call.done(
                call.members.isEmpty()
                        ? new Object[0]
                        : link.all(bound.getResultSet(), row -> record(row.getString(1)))
                                .get(0),
                results);
    }

    /** Makes the call and returns its records. There is exactly one, unless the function returns a set of cursors. */
    private List<@Nullable Object[]> records(Statement statement, IntFunction<String> texts, Results results)
            throws SQLException {
        PgStyles styles = PgStyles.of(link);
        boolean inBlock = callsInBlock && styles.canBracket();
        String sql = inBlock
                ? "DO "
                        + PostgresDialect.string("DECLARE item text; BEGIN " + call.block(texts)
                                + "PERFORM pg_catalog.set_config('callpipe.data', item, true); END")
                        + "; SELECT pg_catalog.current_setting('callpipe.data')"
                : statement(call, texts);
        boolean isSet = styles.execute(statement, sql, results);
        if (!(inBlock ? link.moreResults(statement) : isSet) || call.members.isEmpty()) {
            return List.<Object[]>of(new Object[call.members.size()]);
        }
        return link.all(
                statement.getResultSet(),
                row -> call.isProcedure() && !inBlock
                        ? PgText.read(texts(row), call.members)
                        : record(row.getString(1)));
    }

    private @Nullable Object[] record(String text) {
        return call.values(new PgScanner(text), text.isEmpty());
    }

    private static List<@Nullable String> texts(ResultSet row) throws SQLException {
        List<@Nullable String> texts = new ArrayList<>();
        for (int i = 1, count = row.getMetaData().getColumnCount(); i <= count; i++) {
            texts.add(row.getString(i));
        }
        return texts;
    }

    private void rows(String select, Results results) throws SQLException {
        call.beginRows(results);
        boolean[] none = {true};
        cursors.records("SELECT " + select, results, items -> {
            call.row(call.values(items, !items.sees('(')), none[0], results);
            none[0] = false;
        });
        call.endRows(none[0], 0, results);
    }

    /**
     * Reports each cursor as a result set. If a returned row contains cursors, its other columns are added to each of
     * the cursors' rows.
     */
    private void cursors(List<@Nullable Object[]> records, Results results) throws SQLException {
        List<@Nullable Object> outValues = new ArrayList<>();
        Type returns = call.routine.returns();
        boolean isOneComposite = returns != null && returns.kind() == Kind.COMPOSITE && !call.givesRows;
        List<Field> fields = isOneComposite ? requireNonNull(returns).attributes() : call.members;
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
                if (!SqlTypes.isCursors(fields.get(i).type())) {
                    others.add(fields.get(i));
                    beside.add(values[i]);
                }
            }
            for (String name : names) {
                Beside rows =
                        new Beside(results, returns == null ? List.of() : others, returns == null ? List.of() : beside);
                if (name == null) {
                    rows.set(List.of());
                } else {
                    cursors.read(name, rows);
                }
                rows.end();
            }
        }
        results.done(null, outValues.toArray(), 0);
    }

    private static void findCursors(@Nullable Object value, Type type, List<@Nullable String> names) {
        if (type.kind() == Kind.CURSOR) {
            names.add((String) value);
        } else if (value instanceof List<?> items && SqlTypes.holdsCursors(type)) {
            items.forEach(item -> findCursors(item, item instanceof List ? type : type.element(), names));
        } else if (value instanceof Map<?, ?> attributes) {
            type.attributes().forEach(part -> findCursors(attributes.get(part.name()), part.type(), names));
        }
    }

    /**
     * Prepends the same values to each row of a result set. An empty result set gets one row, so that the values are
     * not lost.
     */
    private static final class Beside extends Results.Ignoring {
        private final Results results;
        private final List<Field> fields;
        private final List<@Nullable Object> values;
        private int width;
        private boolean gaveRows;

        Beside(Results results, List<Field> fields, List<@Nullable Object> values) {
            this.results = results;
            this.fields = fields;
            this.values = values;
        }

        @Override
        public void set(List<Field> columns) {
            width = columns.size();
            results.set(Stream.concat(fields.stream(), columns.stream()).toList());
        }

        @Override
        public void row(@Nullable Object[] own) {
            gaveRows = true;
            results.row(
                    values.isEmpty()
                            ? own
                            : Stream.concat(values.stream(), Arrays.stream(own)).toArray());
        }

        @Override
        public void notice(int call, String text) {
            results.notice(call, text);
        }

        void end() {
            if (!gaveRows && !values.isEmpty()) {
                row(new Object[width]);
            }
        }
    }
}
