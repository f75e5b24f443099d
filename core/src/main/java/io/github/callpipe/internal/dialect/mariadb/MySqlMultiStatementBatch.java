package io.github.callpipe.internal.dialect.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip on MySQL, which has no anonymous block to loop in. Each call is written out in one
 * multi-statement text. A savepoint precedes each call, and a statement after the call appends its values to a user
 * variable. An error stops the rest of the text.
 */
final class MySqlMultiStatementBatch {
    private static final String REPORT_VARIABLE = "@callpipe_report";

    /** The server copies the report variable whenever it grows, so the number of calls is limited. */
    private static final int MAX_CALLS = 1000;

    private final TrackedConnection link;
    private final MariaCallSql call;
    private final Routine routine;
    private final RoutineHints routineHints;
    private final MariaServerInfo server;
    private final JdbcResultReader resultSets;
    private final List<Type> outputTypes = new ArrayList<>();

    /** This is null until the first batch. */
    private @Nullable Boolean schemaHasNonTransactionalTables;

    MySqlMultiStatementBatch(TrackedConnection link, CallShape callShape, MariaServerInfo server) {
        this.link = link;
        this.call = new MariaCallSql(callShape.routine());
        this.routine = call.flattenedRoutine;
        this.routineHints = callShape.hints();
        this.server = server;
        this.resultSets = MariaValues.resultSets(link);
        Stream.ofNullable(routine.returns()).forEach(outputTypes::add);
        routine.outValues().forEach(out -> outputTypes.add(out.type()));
    }

    static BatchSupport batching(TrackedConnection link, CallShape callShape) throws SQLException {
        if (callShape.hints().has(RoutineHint.SENDS_RESULT_SETS)) {
            return BatchSupport.impossible("on MySQL the rows of earlier calls would be lost with a failing one");
        }
        return String.valueOf(link.connection().getMetaData().getURL()).contains("allowMultiQueries=true")
                ? BatchSupport.POSSIBLE
                : BatchSupport.impossible(
                        "on MySQL a routine that writes can share a round trip only with allowMultiQueries=true in the URL");
    }

    /**
     * Returns whether calls can be batched. A multi-statement text cannot stop at the call that writes a
     * non-transactional table, so none is sent if the database has such a table.
     */
    boolean canBatchSafely(CallResultHandler callResultHandler) throws SQLException {
        if (schemaHasNonTransactionalTables == null) {
            schemaHasNonTransactionalTables =
                    link.queryString(MariaDbDialect.loadSql("lasting.sql"), routine.schema()) != null;
            if (schemaHasNonTransactionalTables) {
                callResultHandler.note(
                        "Calls go one at a time, because the database has a table without transactions, which any call might write.");
            }
        }
        return !schemaHasNonTransactionalTables;
    }

    /** Sends as many of the calls as fit, and returns how many succeeded. */
    int run(List<@Nullable Object[]> calls, CallResultHandler callResultHandler) throws SQLException {
        StringBuilder sql = new StringBuilder("SET " + REPORT_VARIABLE + " = _binary ''");
        for (int i = 0; i < Math.min(calls.size(), MAX_CALLS) && sql.length() < server.maxPacketBytes() / 8; i++) {
            appendCall(sql, calls.get(i));
        }
        server.checkFitsInPacket(List.of(sql.toString()), false);
        Failure failure = null;
        try (Statement statement = link.createRawStatement()) {
            resultSets.readAll(statement, link.execute(statement, sql.toString()), rows -> {
                throw BadValueException.of("the routine sent rows, which its source does not show");
            });
        } catch (SQLException e) {
            failure = rollBackFailedCall(e);
        }
        byte[] report = link.query(
                        "SELECT " + REPORT_VARIABLE + MariaValues.NO_ROW_LIMIT,
                        row -> Optional.ofNullable(row.getBytes(1)))
                .get(0)
                .orElseThrow(() -> BadValueException.of("a result is larger than the server's max_allowed_packet"));
        int made = 0;
        for (MariaReportScanner parts = new MariaReportScanner(new String(report, UTF_8)); parts.hasNext(); made++) {
            readOutcome(parts, made, callResultHandler);
        }
        if (failure != null) {
            callResultHandler.failed(failure);
        }
        return made;
    }

    private void appendCall(StringBuilder sql, @Nullable Object[] arguments) {
        List<Parameter> inputs = routine.inputs();
        Function<Parameter, String> value = input -> {
            Object argument = arguments[inputs.indexOf(input)];
            return argument == null
                    ? "NULL"
                    : MariaValues.decodeArgumentSql(
                            input.type(), MariaScripts.stringLiteral(MariaValues.encodeAsText(argument)));
        };
        sql.append("; SAVEPOINT callpipe_call; ");
        inputs.stream()
                .filter(input -> input.direction().gives())
                .forEach(inOut -> sql.append("SET " + variableName(inOut) + " = " + value.apply(inOut) + "; "));
        sql.append(call.callStatement(
                p -> p.direction().gives() ? variableName(p) : value.apply(p), "@callpipe_result", false));
        sql.append(
                "; GET DIAGNOSTICS @callpipe_count = ROW_COUNT, @callpipe_warnings = NUMBER; GET DIAGNOSTICS CONDITION 1 @callpipe_code = MYSQL_ERRNO, @callpipe_message = MESSAGE_TEXT");
        sql.append("; SET " + REPORT_VARIABLE + " = CONCAT(" + REPORT_VARIABLE)
                .append(reportValueSql("@callpipe_count")
                        + reportValueSql("@callpipe_warnings")
                        + reportValueSql("@callpipe_code")
                        + reportValueSql("CONVERT(@callpipe_message USING utf8mb4)"))
                .append(routine.returns() == null ? "" : reportValueSql("@callpipe_result"));
        routine.outValues()
                .forEach(out -> sql.append(reportValueSql(MariaValues.exactTextSql(out.type(), variableName(out)))));
        sql.append(')');
    }

    private static String reportValueSql(String value) {
        return ", CAST(QUOTE(" + value + ") AS BINARY)";
    }

    private static String variableName(Parameter out) {
        return "@callpipe_out" + out.position();
    }

    /**
     * An error that is not the row's fault is rethrown. It may have hit one of Callpipe's own statements, in which case
     * the savepoint belongs to an earlier call.
     */
    private Failure rollBackFailedCall(SQLException error) throws SQLException {
        Failure failure = MariaErrors.toFailure(error);
        MariaTransactions rules = new MariaTransactions();
        if (rules.classify(failure) != TransactionSupport.FailureCause.CAUSED_BY_ROW
                || rules.isJobWideError(failure)
                || link.isBroken(failure)) {
            throw error;
        }
        try (Statement statement = link.createRawStatement()) {
            link.execute(statement, "ROLLBACK TO callpipe_call");
            return MariaStatementCounters.of(link).isRollbackIncomplete(statement.getWarnings(), routineHints)
                    ? failure.asNotRolledBack()
                    : failure;
        } catch (SQLException e) {
            throw error;
        }
    }

    private void readOutcome(MariaReportScanner parts, int index, CallResultHandler callResultHandler)
            throws SQLException {
        long count = Math.max(0, Long.parseLong(parts.nextValueOrEmpty()));
        boolean warned = !parts.nextValueOrEmpty().equals("0");
        String code = parts.nextValueOrEmpty();
        String message = parts.nextValueOrEmpty();
        Optional.ofNullable(warned ? MariaErrors.formatWarning(Integer.parseInt(code), message) : null)
                .ifPresent(text -> callResultHandler.notice(index, text));
        @Nullable Object[] values = new Object[outputTypes.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = MariaValues.read(parts.nextValue(), outputTypes.get(i));
        }
        if (routine.returns() == null) {
            callResultHandler.done(null, values, count);
        } else {
            callResultHandler.done(values[0], new Object[0], 0);
        }
    }
}
