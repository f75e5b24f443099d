package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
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
final class MariaCaller implements RoutineCaller {

    private static final String RESULT_VARIABLE = "@callpipe_result";

    private final TrackedConnection link;
    private final MariaCallSql callSql;
    private final Routine routine;
    private final JdbcResultReader resultSets;
    private final BatchSupport batchSupport;
    private final MariaLoop loop;
    private final MariaCommittingLoop committingLoop;
    private final MariaSelectBatch select;
    private final MariaJsonArguments jsonArguments;

    /** This is set only on MySQL, for a routine that cannot be called from a query. */
    private final @Nullable MySqlMultiStatementBatch multiStatementBatch;

    private final MariaServerInfo server;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private final boolean driverEscapesValues;
    private final String call;
    private final String inputAssignments;
    private final String outputSelectList;
    private final List<Type> outputTypes = new ArrayList<>();

    /** On MySQL, the next query may make this many calls. Zero means that a single call is made and timed first. */
    private long nextQueryCallLimit;

    MariaCaller(TrackedConnection link, CallShape callShape, MariaServerInfo server) throws SQLException {
        this.driverEscapesValues = MariaServerInfo.usesClientSideEscaping(link);
        this.link = link;
        this.callSql = new MariaCallSql(callShape.routine());
        this.routine = callSql.flattenedRoutine;
        this.resultSets = MariaValues.resultSets(link);
        this.server = server;
        if (routine.kind() == Routine.Kind.FUNCTION && routine.returns() == null) {
            throw JobErrors.refused("A function needs ", Setting.RESULT_TYPE, ".");
        }
        for (Parameter parameter : routine.parameters()) {
            if (hasHiddenType(parameter) && parameter.type().name().matches("(?is)row.*|.*rowtype")) {
                throw JobErrors.refused(
                        "Parameter " + parameter.label() + " is a "
                                + parameter.type().name()
                                + ", whose fields this user may not see. It needs SELECT on the table, or for a ROW the privilege to SHOW CREATE the routine.");
            }
        }
        this.multiStatementBatch = server.isMySql() && !(server.hasJsonTable() && MariaSelectBatch.supports(callShape))
                ? new MySqlMultiStatementBatch(link, callShape, server)
                : null;
        this.batchSupport = multiStatementBatch != null
                ? MySqlMultiStatementBatch.batching(link, callShape)
                : batching(server, callShape);
        this.loop = new MariaLoop(link, callShape, null);
        this.committingLoop = new MariaCommittingLoop(link, callShape);
        this.select = new MariaSelectBatch(link, routine);
        this.jsonArguments = new MariaJsonArguments(routine);

        Function<Parameter, String> argument = p -> isPassedInVariable(p) ? variableName(p) : placeholder(p);
        Type returns = routine.returns();
        this.call = returns != null && callSql.isCallableInQuery()
                ? "SELECT " + MariaValues.exactTextSql(returns, callSql.callExpression(argument))
                : callSql.callStatement(
                        argument, RESULT_VARIABLE, server.sqlMode().contains("ORACLE"));
        this.inputAssignments = routine.inputs().stream()
                .filter(this::isPassedInVariable)
                .map(p -> variableName(p) + " = " + placeholder(p))
                .collect(joining(", "));
        if (returns != null && !callSql.isCallableInQuery()) {
            outputTypes.add(returns);
        }
        this.outputSelectList = Stream.concat(
                        outputTypes.stream().map(type -> RESULT_VARIABLE),
                        routine.outValues().stream().map(p -> MariaValues.exactTextSql(p.type(), variableName(p))))
                .collect(joining(", "));
        routine.outValues().forEach(out -> outputTypes.add(out.type()));
    }

    /**
     * A block refers to the fields of a ROW before the other arguments, so in a call with ROW parameters every argument
     * is put in a variable beforehand.
     */
    private boolean isPassedInVariable(Parameter parameter) {
        return parameter.direction().gives() || callSql.hasRowParameters();
    }

    /**
     * Under EMPTY_STRING_IS_NULL, an empty string can be sent only behind a prefix character, which the server strips
     * again.
     */
    private String placeholder(Parameter parameter) {
        return MariaValues.decodeArgumentSql(parameter.type(), server.isEmptyStringNull() ? "SUBSTRING(?, 2)" : "?");
    }

    private static boolean hasHiddenType(Parameter parameter) {
        return parameter.type() instanceof Type.Hidden;
    }

    @Override
    public List<MessageText> notes() {
        return routine.parameters().stream()
                .filter(MariaCaller::hasHiddenType)
                .map(p -> MessageText.of(
                        "Parameter " + p.label() + " is a " + p.type().name()
                                + ", which this user cannot look up. It goes as text, and the server may round it.",
                        Setting.PARAM.set("declare its type")))
                .toList();
    }

    private static BatchSupport batching(MariaServerInfo server, CallShape callShape) {
        if (server.isMySql()) {
            return BatchSupport.POSSIBLE;
        } else if (!server.batching().possible()) {
            return server.batching();
        }
        // The loop's variables need types with their full size, which only the catalog provides.
        boolean declared = callShape.routine().outValues().stream()
                .map(Parameter::type)
                .anyMatch(type -> type instanceof Type.Hidden
                        || (type.kind() == Kind.TEXT
                                ? MariaTypes.charset(type) == null
                                : type.kind() == Kind.DECIMAL && type.size() == Type.OPEN));
        return declared
                ? BatchSupport.impossible("the catalog does not give the types of its OUT parameters in full")
                : BatchSupport.POSSIBLE.withInnerCommits();
    }

    private static String variableName(Parameter parameter) {
        return "@callpipe_out" + parameter.position();
    }

    @Override
    public BatchSupport batching() {
        return batchSupport;
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        if (limits.boundary() instanceof RowBoundary.JournalReplay journalReplay) {
            committingLoop.replay(journalReplay, callResultHandler);
            return;
        } else if (limits.boundary() instanceof RowCommits commits) {
            committingLoop.run(encodeArguments(arguments), arguments.size(), limits, commits, callResultHandler);
            return;
        } else if (!server.isMySql()) {
            loop.run(encodeArguments(arguments), limits, callResultHandler);
            return;
        }
        // MySQL has no server-side loop. A query that fails is followed by a single call, and then by smaller queries.
        long start = link.clock().nanoTime();
        int calls = (int) Math.min(nextQueryCallLimit, arguments.size());
        nextQueryCallLimit = 0;
        if (calls < 2 || (multiStatementBatch != null && !multiStatementBatch.canBatchSafely(callResultHandler))) {
            calls = 1;
            call(arguments.get(0), callResultHandler);
        } else if (multiStatementBatch != null) {
            calls = multiStatementBatch.run(arguments.subList(0, calls), callResultHandler) + 1;
        } else {
            select.run(encodeArguments(arguments.subList(0, calls)), callResultHandler);
        }
        nextQueryCallLimit = calls
                * TimeUnit.MILLISECONDS.toNanos(limits.maxMillis())
                / 3
                / Math.max(1, link.clock().nanoTime() - start);
    }

    private String encodeArguments(List<@Nullable Object[]> arguments) {
        String json = jsonArguments.toJson(
                callSql.hasRowParameters()
                        ? arguments.stream().map(callSql::flattenArguments).toList()
                        : arguments);
        server.checkFitsInPacket(List.of(json), driverEscapesValues);
        return json;
    }

    @Override
    public void call(@Nullable Object[] given, CallResultHandler callResultHandler) throws SQLException {
        @Nullable Object[] arguments = callSql.flattenArguments(given);
        List<@Nullable String> plain = new ArrayList<>();
        List<@Nullable String> inOut = new ArrayList<>();
        List<Parameter> inputs = routine.inputs();
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            (isPassedInVariable(inputs.get(i)) ? inOut : plain)
                    .add(
                            argument == null
                                    ? null
                                    : (server.isEmptyStringNull() ? "-" : "") + MariaValues.encodeAsText(argument));
        }
        if (!inOut.isEmpty()) {
            link.execute(prepareAndBind("SET " + inputAssignments, inOut));
        }
        PreparedStatement statement = prepareAndBind(call, plain);
        Type returns = routine.returns();
        @Nullable Object[] returned = {null};
        boolean[] sentRows = {false};
        long count = resultSets.readAll(statement, link.execute(statement), rows -> {
            if (returns == null) {
                sentRows[0] = true;
                resultSets.reportResultSet(rows, callResultHandler);
            } else {
                link.next(rows);
                returned[0] = MariaValues.read(rows.getString(1), returns);
            }
        });
        for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
            Optional.ofNullable(MariaErrors.formatWarning(warning.getErrorCode(), String.valueOf(warning.getMessage())))
                    .ifPresent(text -> callResultHandler.notice(0, text));
        }
        if (sentRows[0]) {
            MariaValues.checkResultsWereUtf8(link);
        }
        @Nullable Object[] values = selectVariables();
        int outs = routine.outValues().size();
        callResultHandler.done(
                values.length > outs ? values[0] : returned[0],
                callSql.unflattenOutValues(Arrays.copyOfRange(values, values.length - outs, values.length)),
                count);
    }

    private @Nullable Object[] selectVariables() throws SQLException {
        @Nullable Object[] values = new Object[outputTypes.size()];
        if (values.length > 0) {
            PreparedStatement statement = prepareAndBind("SELECT " + outputSelectList, List.of());
            link.execute(statement);
            try (ResultSet row = statement.getResultSet()) {
                link.next(row);
                for (int i = 0; i < values.length; i++) {
                    values[i] = MariaValues.read(row.getString(i + 1), outputTypes.get(i));
                }
            }
        }
        return values;
    }

    private PreparedStatement prepareAndBind(String sql, List<@Nullable String> texts) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = link.trackStatement(link.connection().prepareStatement(sql));
            statement.setFetchSize(sql.equals(call) && routine.returns() == null ? MariaValues.FETCH_ROWS : 0);
            statements.put(sql, statement);
        }
        server.checkFitsInPacket(texts, driverEscapesValues);
        for (int i = 0; i < texts.size(); i++) {
            statement.setString(i + 1, texts.get(i));
        }
        return statement;
    }
}
