package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip and one transaction, with an anonymous block. {@link MariaOutcomeReader} reads the
 * block's reports.
 *
 * <p>If the routine sends rows, a report follows each call, to show where the call's rows end. The block then has no
 * error handler, because under a handler a query that fails midway swallows the next result. An error ends the block
 * instead.
 */
final class MariaLoop {

    private static final String ROLLBACK_CALL = "ROLLBACK TO SAVEPOINT callpipe_call";

    /** The server copies a report whenever the report grows, so it is sent as soon as it reaches this length. */
    private static final int FLUSH_BYTES = 8192;

    /** This error code stands in for an error whose SQLSTATE is that of a warning. */
    private static final int MASKED_ERROR_CODE = 31_265;

    /**
     * Ends the loop once a non-transactional table has been written, because no later call could be rolled back alone.
     */
    private static final String NON_TRANSACTIONAL_WRITE_PROBE =
            "BEGIN DECLARE EXIT HANDLER FOR 1196, 1178 SET failures = -1;"
                    + " SAVEPOINT callpipe_probe; ROLLBACK TO callpipe_probe; END;";

    /**
     * A variant of the block's SQL, each with its own prepared statement.
     *
     * @param probesAfterEachCall whether to check after each call for a write that cannot be rolled back
     */
    private record BlockVariant(boolean savepoints, boolean probesAfterEachCall) {}

    /**
     * The SQL that the loop runs for each row instead of the routine's call.
     *
     * @param schemas the schemas of the routines that the SQL calls
     * @param rowReader reads the data that follows a {@code +} in a report
     */
    record MariaPerRowSql(
            String sql, Set<String> schemas, Function<MariaReportScanner, @Nullable Object[]> rowReader) {}

    private final TrackedConnection link;
    private final MariaCallSql call;
    private final Routine routine;
    private final JdbcResultReader resultSets;

    private final boolean sendsRows;
    private final RoutineHints routineHints;

    private final Map<BlockVariant, PreparedStatement> statements = new HashMap<>();
    private final @Nullable MariaSelectBatch select;

    /** This is true if the last batch had no error and no warning, and took well under its time limit. */
    private boolean lastBatchWasCleanAndFast;

    /**
     * This is true if the routine's or the connection's schema has a non-transactional table, and null before the first
     * batch.
     */
    private @Nullable Boolean schemaHasNonTransactionalTables;

    private boolean blameTemporaryTable;

    private final @Nullable MariaPerRowSql perRowSql;

    /**
     * Creates a loop.
     *
     * @param perRowSql the SQL to run for each row, or null to call the routine
     */
    MariaLoop(TrackedConnection link, CallShape callShape, @Nullable MariaPerRowSql perRowSql) {
        this.call = new MariaCallSql(callShape.routine());
        this.perRowSql = perRowSql;
        this.link = link;
        this.routine = call.flattenedRoutine;
        this.resultSets = MariaValues.resultSets(link);
        this.select = MariaSelectBatch.supports(callShape) ? new MariaSelectBatch(link, routine) : null;
        this.sendsRows = callShape.hints().has(RoutineHint.SENDS_RESULT_SETS);
        this.routineHints = callShape.hints();
    }

    void run(String calls, BatchLimits limits, CallResultHandler callResultHandler) throws SQLException {
        long start = link.clock().nanoTime();
        boolean first = schemaHasNonTransactionalTables == null;
        if (schemaHasNonTransactionalTables == null) {
            blameTemporaryTable = MariaStatementCounters.of(link).shouldBlameTemporaryTable(routineHints);
            schemaHasNonTransactionalTables = findNonTransactionalTables();
        }
        boolean wary = (first || schemaHasNonTransactionalTables) && !blameTemporaryTable;
        boolean tryQuery = lastBatchWasCleanAndFast && !wary;
        lastBatchWasCleanAndFast = false;
        if (tryQuery && select != null) {
            select.run(calls, callResultHandler);
            lastBatchWasCleanAndFast = true;
        } else {
            lastBatchWasCleanAndFast = runBlock(
                    calls, new BlockVariant(sendsRows || limits.isolatesFailures(), wary), limits, callResultHandler);
        }
        // A query cannot stop early, so it is used only for calls that take far less than a batch's time limit.
        lastBatchWasCleanAndFast &=
                link.clock().nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(limits.maxMillis()) / 3;
    }

    private boolean findNonTransactionalTables() throws SQLException {
        for (String schema :
                perRowSql == null || perRowSql.schemas().isEmpty() ? Set.of(routine.schema()) : perRowSql.schemas()) {
            if (link.queryString(MariaDbDialect.loadSql("lasting.sql"), schema) != null) {
                return true;
            }
        }
        return false;
    }

    /** Runs the block, and returns whether there was no error and no warning. */
    private boolean runBlock(String calls, BlockVariant form, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        PreparedStatement statement = statements.get(form);
        if (statement == null) {
            statement =
                    link.trackStatement(link.connection().prepareStatement(buildBlockSql(form, limits.stopCodes())));
            // With a larger fetch size the driver reads ahead past a report, and a later error makes it discard what it
            // has read.
            statement.setFetchSize(1);
            statements.put(form, statement);
        }
        statement.setString(1, calls);
        statement.setLong(2, limits.maxFailures());
        statement.setLong(3, limits.maxMillis() * 1000);
        statement.setBoolean(4, blameTemporaryTable);
        MariaOutcomeReader outcomes = new MariaOutcomeReader(call, perRowSql, blameTemporaryTable, callResultHandler);
        try {
            resultSets.readAll(
                    statement, link.execute(statement), rows -> readResultSet(rows, outcomes, callResultHandler));
        } catch (SQLException e) {
            Failure failure = sendsRows ? rollBackFailedCall(MariaErrors.toFailure(e), outcomes.reportedCalls()) : null;
            if (failure == null) {
                throw e;
            }
            callResultHandler.failed(failure);
        }
        if (sendsRows) {
            MariaValues.checkResultsWereUtf8(link);
        }
        return outcomes.isClean();
    }

    /**
     * Rolls back the failed call, and returns its failure. Returns null if the error did not come from the first
     * unreported call, or if that call could not be rolled back.
     */
    private @Nullable Failure rollBackFailedCall(Failure thrown, int reported) {
        try (Statement statement = link.createRawStatement()) {
            Failure failure = thrown;
            if (thrown.vendorCode() == MASKED_ERROR_CODE) {
                MariaReportScanner error =
                        new MariaReportScanner(requireNonNull(link.queryString("SELECT @callpipe_error")));
                failure = new Failure(
                        error.nextValueOrEmpty(), Integer.parseInt(error.nextValueOrEmpty()), error.nextValueOrEmpty());
            }
            link.execute(statement, ROLLBACK_CALL);
            boolean kept = MariaStatementCounters.of(link).isRollbackIncomplete(statement.getWarnings(), routineHints);
            link.execute("RELEASE SAVEPOINT callpipe_call");
            return !Integer.toString(reported + 1).equals(link.queryString("SELECT @callpipe_call"))
                    ? null
                    : kept ? failure.asNotRolledBack() : failure;
        } catch (SQLException e) {
            return null;
        }
    }

    private void readResultSet(ResultSet rows, MariaOutcomeReader outcomes, CallResultHandler callResultHandler)
            throws SQLException {
        if (MariaOutcomeReader.isReport(rows)) {
            outcomes.read(MariaOutcomeReader.fetchReportText(link, rows));
        } else if (sendsRows) {
            resultSets.reportResultSet(rows, callResultHandler);
        } else {
            throw BadValueException.of("the routine sent rows, which its source does not show");
        }
    }

    private String buildBlockSql(BlockVariant form, Set<String> stops) {
        boolean savepoints = form.savepoints();
        String numbers = Stream.concat(
                        Stream.concat(
                                        MariaTransactions.FAULT_BY_ERROR_CODE.keySet().stream(),
                                        MariaTransactions.JOB_LEVEL_ERROR_CODES.stream())
                                .map(String::valueOf),
                        stops.stream().filter(code -> code.matches("\\d+")))
                .sorted()
                .collect(joining(", "));
        String states = Stream.concat(TransactionSupport.JOB_WIDE_SQL_STATES.stream(), stops.stream())
                .sorted()
                .collect(joining("', '", "'", "'"));
        String condition = fillTemplate("condition.sql", Map.of());
        String handler = fillTemplate(
                "handler.sql",
                Map.of(
                        "condition",
                        condition,
                        "numbers",
                        numbers,
                        "states",
                        states,
                        "undo",
                        savepoints ? ROLLBACK_CALL + ";" : ""));
        return fillTemplate(
                "loop.sql",
                Map.of(
                        "condition",
                        condition,
                        "masked",
                        Integer.toString(MASKED_ERROR_CODE),
                        "columns",
                        MariaJsonArguments.jsonTableColumns(routine),
                        "before",
                        (sendsRows ? "SET @callpipe_call = r.call_no; " : "")
                                + (savepoints ? "SAVEPOINT callpipe_call;" : ""),
                        "handler",
                        sendsRows ? "" : handler,
                        "variables",
                        routine.outValues().stream()
                                .map(out -> declareOutVariable(out, MariaJsonArguments::argumentSql))
                                .collect(joining()),
                        "call",
                        perRowSql != null ? perRowSql.sql() : callAndReportSql(),
                        "after",
                        (sendsRows ? "RELEASE SAVEPOINT callpipe_call; " : "")
                                + (form.probesAfterEachCall() ? NON_TRANSACTIONAL_WRITE_PROBE : ""),
                        "flush",
                        sendsRows ? "0" : Integer.toString(FLUSH_BYTES)));
    }

    private static String fillTemplate(String resource, Map<String, String> slots) {
        return SqlResources.fillPlaceholders(MariaDbDialect.loadSql(resource), slots);
    }

    /** Returns the DECLARE statement of the variable for an OUT parameter. */
    static String declareOutVariable(Parameter out, Function<Parameter, String> argument) {
        return "DECLARE out" + out.position() + " " + MariaTypes.declaration(out.type())
                + (out.direction().takes() ? " DEFAULT " + argument.apply(out) : "") + "; ";
    }

    /** Returns the SQL of a parameter's value, or the name of the variable that receives its value. */
    static String argumentSql(Parameter parameter) {
        return parameter.direction().gives() ? "out" + parameter.position() : MariaJsonArguments.argumentSql(parameter);
    }

    /** Returns a QUOTE expression for each OUT value, each preceded by a comma. */
    static String quotedOutValues(Routine routine) {
        return routine.outValues().stream()
                .map(out -> ", QUOTE(" + MariaValues.exactTextSql(out.type(), "out" + out.position()) + ")")
                .collect(joining());
    }

    private String callAndReportSql() {
        Function<Parameter, String> argument = MariaLoop::argumentSql;
        Type returns = routine.returns();
        if (returns != null && call.isCallableInQuery()) {
            return "SET item = CONCAT('=''0''', QUOTE("
                    + MariaValues.exactTextSql(returns, call.callExpression(argument)) + "));";
        }
        return call.callStatement(argument, "item", false) + "; SET item = CONCAT("
                + (returns == null ? "'=''', COALESCE(counted, ROW_COUNT()), ''''" : "'=''0''', QUOTE(item)")
                + quotedOutValues(routine) + ");";
    }
}
