package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.routine.Parameter;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.RoutineKind;
import io.github.callpipe.internal.value.Kind;
import io.github.callpipe.internal.value.Type;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes single calls, with OUT values in user variables so that rows can stream, and hands batches to {@link MariaLoop}. */
final class MariaCaller implements Caller {

    private final Link link;
    private final Routine routine;
    private final ResultSets sets;
    private final Batching batching;
    private final MariaLoop loop;
    private final MariaSelect select;
    private final MariaArguments batches;
    private final MariaServer server;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private final boolean escapes;
    private final String call;
    private final String setInOuts;
    private final String selectOuts;

    /** On MySQL, how many calls the next query may make; 0 for a single call, which is timed. */
    private long affordable;

    MariaCaller(Link link, Invocation invocation, MariaServer server) throws SQLException {
        this.escapes = MariaServer.escapes(link);
        this.link = link;
        this.routine = invocation.routine();
        this.sets = MariaValues.resultSets(link);
        this.server = server;
        if (routine.kind() == RoutineKind.FUNCTION
                && (routine.returns() == null || !routine.outValues().isEmpty())) {
            throw Problem.refused(
                    routine.returns() == null
                            ? "A function needs --result-type."
                            : "Callpipe cannot call a MariaDB function that has OUT parameters.");
        }
        this.batching = batching(server, invocation);
        this.loop = new MariaLoop(link, invocation, null);
        this.select = new MariaSelect(link, routine);
        this.batches = new MariaArguments(routine);

        String written =
                MariaLoop.call(routine, p -> p.direction().gives() ? variable(p) : MariaValues.argument(p.type(), "?"));
        Type returns = routine.returns();
        this.call = returns == null ? "CALL " + written : "SELECT " + MariaValues.exactText(returns, written);
        this.setInOuts = routine.outValues().stream()
                .filter(p -> p.direction().takes())
                .map(p -> variable(p) + " = " + MariaValues.argument(p.type(), "?"))
                .collect(joining(", "));
        this.selectOuts = routine.outValues().stream()
                .map(p -> MariaValues.exactText(p.type(), variable(p)))
                .collect(joining(", "));
    }

    private static Batching batching(MariaServer server, Invocation invocation) {
        if (server.isMySql() && server.hasJsonTable() && MariaSelect.suits(invocation)) {
            return Batching.POSSIBLE;
        } else if (!server.batching().possible()) {
            return server.batching();
        }
        // The variables of the loop need types with their full size, as only the catalog gives them.
        boolean declared = invocation.routine().outValues().stream()
                .map(Parameter::type)
                .anyMatch(type -> type.kind() == Kind.TEXT
                        ? MariaTypes.charset(type) == null
                        : type.kind() == Kind.DECIMAL && type.size() == Type.OPEN);
        return declared
                ? Batching.impossible("the types of its OUT parameters were declared by hand")
                : Batching.POSSIBLE;
    }

    private static String variable(Parameter parameter) {
        return "@callpipe_out" + parameter.position();
    }

    @Override
    public Batching batching() {
        return batching;
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, Allowance allowance, Results results) throws SQLException {
        if (!server.isMySql()) {
            loop.run(json(arguments), allowance, results);
            return;
        }
        // Without a loop in the server, a query that meets trouble is followed by a single call, and by smaller
        // queries.
        long start = System.nanoTime();
        int calls = (int) Math.min(affordable, arguments.size());
        affordable = 0;
        if (calls < 2) {
            calls = 1;
            call(arguments.get(0), results);
        } else {
            select.run(json(arguments.subList(0, calls)), results);
        }
        affordable =
                calls * TimeUnit.MILLISECONDS.toNanos(allowance.millis()) / 3 / Math.max(1, System.nanoTime() - start);
    }

    private String json(List<@Nullable Object[]> arguments) {
        String json = batches.json(arguments);
        server.checkFits(List.of(json), escapes);
        return json;
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        List<@Nullable String> plain = new ArrayList<>();
        List<@Nullable String> inOut = new ArrayList<>();
        List<Parameter> inputs = routine.inputs();
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            (inputs.get(i).direction().gives() ? inOut : plain)
                    .add(argument == null ? null : MariaValues.text(argument));
        }
        if (!inOut.isEmpty()) {
            link.execute(bound("SET " + setInOuts, inOut));
        }
        PreparedStatement statement = bound(call, plain);
        Type returns = routine.returns();
        @Nullable Object[] returned = {null};
        long count = sets.readAll(statement, link.execute(statement), rows -> {
            if (returns == null) {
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
        results.done(returned[0], outValues(), count);
    }

    private @Nullable Object[] outValues() throws SQLException {
        List<Parameter> outs = routine.outValues();
        @Nullable Object[] values = new Object[outs.size()];
        if (values.length > 0) {
            PreparedStatement statement = bound("SELECT " + selectOuts, List.of());
            link.execute(statement);
            try (ResultSet row = statement.getResultSet()) {
                link.next(row);
                for (int i = 0; i < values.length; i++) {
                    values[i] =
                            MariaValues.read(row.getString(i + 1), outs.get(i).type());
                }
            }
        }
        return values;
    }

    private PreparedStatement bound(String sql, List<@Nullable String> texts) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = link.keep(link.connection().prepareStatement(sql));
            statement.setFetchSize(sql.startsWith("CALL") ? MariaValues.FETCH_ROWS : 0);
            statements.put(sql, statement);
        }
        server.checkFits(texts, escapes);
        for (int i = 0; i < texts.size(); i++) {
            statement.setString(i + 1, texts.get(i));
        }
        return statement;
    }
}
