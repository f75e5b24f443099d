package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes single calls, with OUT values in user variables so that rows can stream, and hands batches to {@link MariaLoop}. */
final class MariaCaller implements Caller {

    private static final String RESULT = "@callpipe_result";

    private final Link link;
    private final MariaCall written;
    private final Routine routine;
    private final ResultSets sets;
    private final Batching batching;
    private final MariaLoop loop;
    private final MariaCommittingLoop committing;
    private final MariaSelect select;
    private final MariaArguments batches;

    /** This is set only on MySQL, for a routine that cannot be called from a query. */
    private final @Nullable MySqlStatements text;

    private final MariaServer server;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private final boolean escapes;
    private final String call;
    private final String setInOuts;
    private final String selectOuts;
    private final List<Type> selected = new ArrayList<>();

    /** On MySQL, the next query may make this many calls. Zero means that a single call is made and timed first. */
    private long affordable;

    MariaCaller(Link link, Invocation invocation, MariaServer server) throws SQLException {
        this.escapes = MariaServer.escapes(link);
        this.link = link;
        this.written = new MariaCall(invocation.routine());
        this.routine = written.flat;
        this.sets = MariaValues.resultSets(link);
        this.server = server;
        if (routine.kind() == Routine.Kind.FUNCTION && routine.returns() == null) {
            throw Problem.refused("A function needs ", Setting.RESULT_TYPE, ".");
        }
        for (Parameter parameter : routine.parameters()) {
            if (isUnknown(parameter) && parameter.type().name().matches("(?is)row.*|.*rowtype")) {
                throw Problem.refused(
                        "Parameter " + parameter.label() + " is a "
                                + parameter.type().name()
                                + ", whose fields this user may not see. It needs SELECT on the table, or for a ROW the privilege to SHOW CREATE the routine.");
            }
        }
        this.text = server.isMySql() && !(server.hasJsonTable() && MariaSelect.suits(invocation))
                ? new MySqlStatements(link, invocation, server)
                : null;
        this.batching = text != null ? MySqlStatements.batching(link, invocation) : batching(server, invocation);
        this.loop = new MariaLoop(link, invocation, null);
        this.committing = new MariaCommittingLoop(link, invocation);
        this.select = new MariaSelect(link, routine);
        this.batches = new MariaArguments(routine);

        Function<Parameter, String> argument = p -> isInVariable(p) ? variable(p) : mark(p);
        Type returns = routine.returns();
        this.call = returns != null && written.fitsQuery()
                ? "SELECT " + MariaValues.exactText(returns, written.written(argument))
                : written.statement(argument, RESULT, server.mode().contains("ORACLE"));
        this.setInOuts = routine.inputs().stream()
                .filter(this::isInVariable)
                .map(p -> variable(p) + " = " + mark(p))
                .collect(joining(", "));
        if (returns != null && !written.fitsQuery()) {
            selected.add(returns);
        }
        this.selectOuts = Stream.concat(
                        selected.stream().map(type -> RESULT),
                        routine.outValues().stream().map(p -> MariaValues.exactText(p.type(), variable(p))))
                .collect(joining(", "));
        routine.outValues().forEach(out -> selected.add(out.type()));
    }

    /**
     * A block refers to the fields of a ROW before the other arguments, so in a call with ROW parameters every argument
     * is put in a variable beforehand.
     */
    private boolean isInVariable(Parameter parameter) {
        return parameter.direction().gives() || written.hasRows();
    }

    /**
     * Under EMPTY_STRING_IS_NULL, an empty string can be sent only behind a prefix character, which the server strips
     * again.
     */
    private String mark(Parameter parameter) {
        return MariaValues.argument(parameter.type(), server.nullsEmptyText() ? "SUBSTRING(?, 2)" : "?");
    }

    private static boolean isUnknown(Parameter parameter) {
        return parameter.type() instanceof Type.Hidden;
    }

    @Override
    public List<Text> notes() {
        return routine.parameters().stream()
                .filter(MariaCaller::isUnknown)
                .map(p -> Text.of(
                        "Parameter " + p.label() + " is a " + p.type().name()
                                + ", which this user cannot look up. It goes as text, and the server may round it.",
                        Setting.PARAM.set("declare its type")))
                .toList();
    }

    private static Batching batching(MariaServer server, Invocation invocation) {
        if (server.isMySql()) {
            return Batching.POSSIBLE;
        } else if (!server.batching().possible()) {
            return server.batching();
        }
        // The loop's variables need types with their full size, which only the catalog provides.
        boolean declared = invocation.routine().outValues().stream()
                .map(Parameter::type)
                .anyMatch(type -> type instanceof Type.Hidden
                        || (type.kind() == Kind.TEXT
                                ? MariaTypes.charset(type) == null
                                : type.kind() == Kind.DECIMAL && type.size() == Type.OPEN));
        return declared
                ? Batching.impossible("the catalog does not give the types of its OUT parameters in full")
                : Batching.POSSIBLE.withInnerCommits();
    }

    private static String variable(Parameter parameter) {
        return "@callpipe_out" + parameter.position();
    }

    @Override
    public Batching batching() {
        return batching;
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, Results results) throws SQLException {
        if (limits.boundary() instanceof Boundary.Replay replay) {
            committing.replay(replay, results);
            return;
        } else if (limits.boundary() instanceof RowCommits commits) {
            committing.run(json(arguments), arguments.size(), limits, commits, results);
            return;
        } else if (!server.isMySql()) {
            loop.run(json(arguments), limits, results);
            return;
        }
        // MySQL has no server-side loop. A query that fails is followed by a single call, and then by smaller queries.
        long start = link.clock().nanoTime();
        int calls = (int) Math.min(affordable, arguments.size());
        affordable = 0;
        if (calls < 2 || (text != null && !text.isSafe(results))) {
            calls = 1;
            call(arguments.get(0), results);
        } else if (text != null) {
            calls = text.run(arguments.subList(0, calls), results) + 1;
        } else {
            select.run(json(arguments.subList(0, calls)), results);
        }
        affordable =
                calls * TimeUnit.MILLISECONDS.toNanos(limits.millis()) / 3 / Math.max(1, link.clock().nanoTime() - start);
    }

    private String json(List<@Nullable Object[]> arguments) {
        String json = batches.json(
                written.hasRows() ? arguments.stream().map(written::flatten).toList() : arguments);
        server.checkFits(List.of(json), escapes);
        return json;
    }

    @Override
    public void call(@Nullable Object[] given, Results results) throws SQLException {
        @Nullable Object[] arguments = written.flatten(given);
        List<@Nullable String> plain = new ArrayList<>();
        List<@Nullable String> inOut = new ArrayList<>();
        List<Parameter> inputs = routine.inputs();
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            (isInVariable(inputs.get(i)) ? inOut : plain)
                    .add(argument == null ? null : (server.nullsEmptyText() ? "-" : "") + MariaValues.text(argument));
        }
        if (!inOut.isEmpty()) {
            link.execute(bound("SET " + setInOuts, inOut));
        }
        PreparedStatement statement = bound(call, plain);
        Type returns = routine.returns();
        @Nullable Object[] returned = {null};
        boolean[] sentRows = {false};
        long count = sets.readAll(statement, link.execute(statement), rows -> {
            if (returns == null) {
                sentRows[0] = true;
                sets.report(rows, results);
            } else {
                link.next(rows);
                returned[0] = MariaValues.read(rows.getString(1), returns);
            }
        });
        for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
            Optional.ofNullable(MariaErrors.notice(warning.getErrorCode(), String.valueOf(warning.getMessage())))
                    .ifPresent(text -> results.notice(0, text));
        }
        if (sentRows[0]) {
            MariaValues.checkResultsWereUtf8(link);
        }
        @Nullable Object[] values = selectVariables();
        int outs = routine.outValues().size();
        results.done(
                values.length > outs ? values[0] : returned[0],
                written.gather(Arrays.copyOfRange(values, values.length - outs, values.length)),
                count);
    }

    private @Nullable Object[] selectVariables() throws SQLException {
        @Nullable Object[] values = new Object[selected.size()];
        if (values.length > 0) {
            PreparedStatement statement = bound("SELECT " + selectOuts, List.of());
            link.execute(statement);
            try (ResultSet row = statement.getResultSet()) {
                link.next(row);
                for (int i = 0; i < values.length; i++) {
                    values[i] = MariaValues.read(row.getString(i + 1), selected.get(i));
                }
            }
        }
        return values;
    }

    private PreparedStatement bound(String sql, List<@Nullable String> texts) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = link.keep(link.connection().prepareStatement(sql));
            statement.setFetchSize(sql.equals(call) && routine.returns() == null ? MariaValues.FETCH_ROWS : 0);
            statements.put(sql, statement);
        }
        server.checkFits(texts, escapes);
        for (int i = 0; i < texts.size(); i++) {
            statement.setString(i + 1, texts.get(i));
        }
        return statement;
    }
}
