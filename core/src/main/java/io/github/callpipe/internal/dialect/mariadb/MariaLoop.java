package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Resources;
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
 * Makes many calls in one round trip and one transaction, with an anonymous block. {@link MariaOutcomes} reads the
 * block's reports.
 *
 * <p>If the routine sends rows, a report follows each call, to show where the call's rows end. The block then has no
 * error handler, because under a handler a query that fails midway swallows the next result. An error ends the block
 * instead.
 */
final class MariaLoop {

    private static final String UNDO = "ROLLBACK TO SAVEPOINT callpipe_call";

    /** The server copies a report whenever the report grows, so it is sent as soon as it reaches this length. */
    private static final int FLUSH_BYTES = 8192;

    /** This error code stands in for an error whose SQLSTATE is that of a warning. */
    private static final int MASKED = 31_265;

    /**
     * Ends the loop once a non-transactional table has been written, because no later call could be rolled back alone.
     */
    private static final String PROBE = "BEGIN DECLARE EXIT HANDLER FOR 1196, 1178 SET failures = -1;"
            + " SAVEPOINT callpipe_probe; ROLLBACK TO callpipe_probe; END;";

    /**
     * A variant of the block's SQL, each with its own prepared statement.
     *
     * @param wary whether to check after each call for a write that cannot be rolled back
     */
    private record Form(boolean savepoints, boolean wary) {}

    /**
     * The SQL that the loop runs for each row instead of the routine's call.
     *
     * @param schemas the schemas of the routines that the SQL calls
     * @param rows reads the data that follows a {@code +} in a report
     */
    record Work(String sql, Set<String> schemas, Function<MariaReport, @Nullable Object[]> rows) {}

    private final Link link;
    private final MariaCall call;
    private final Routine routine;
    private final ResultSets sets;

    private final boolean sendsRows;
    private final Hints hints;

    private final Map<Form, PreparedStatement> statements = new HashMap<>();
    private final @Nullable MariaSelect select;

    /** This is true if the last batch had no error and no warning, and took well under its time limit. */
    private boolean smooth;

    /**
     * This is true if the routine's or the connection's schema has a non-transactional table, and null before the first
     * batch.
     */
    private @Nullable Boolean nearLastingTables;

    private boolean scratch;

    private final @Nullable Work work;

    /**
     * Creates a loop.
     *
     * @param work the SQL to run for each row, or null to call the routine
     */
    MariaLoop(Link link, Invocation invocation, @Nullable Work work) {
        this.call = new MariaCall(invocation.routine());
        this.work = work;
        this.link = link;
        this.routine = call.flat;
        this.sets = MariaValues.resultSets(link);
        this.select = MariaSelect.suits(invocation) ? new MariaSelect(link, routine) : null;
        this.sendsRows = invocation.hints().has(Hint.SENDS_ROWS);
        this.hints = invocation.hints();
    }

    void run(String calls, BatchLimits limits, Results results) throws SQLException {
        long start = link.clock().nanoTime();
        boolean first = nearLastingTables == null;
        if (nearLastingTables == null) {
            scratch = MariaStatus.of(link).blamesScratchTable(hints);
            nearLastingTables = hasLastingTables();
        }
        boolean wary = (first || nearLastingTables) && !scratch;
        boolean tryQuery = smooth && !wary;
        smooth = false;
        if (tryQuery && select != null) {
            select.run(calls, results);
            smooth = true;
        } else {
            smooth = loop(calls, new Form(sendsRows || limits.isolate(), wary), limits, results);
        }
        // A query cannot stop early, so it is used only for calls that take far less than a batch's time limit.
        smooth &= link.clock().nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(limits.millis()) / 3;
    }

    private boolean hasLastingTables() throws SQLException {
        for (String schema : work == null || work.schemas().isEmpty() ? Set.of(routine.schema()) : work.schemas()) {
            if (link.text(MariaDbDialect.sql("lasting.sql"), schema) != null) {
                return true;
            }
        }
        return false;
    }

    /** Runs the block, and returns whether there was no error and no warning. */
    private boolean loop(String calls, Form form, BatchLimits limits, Results results) throws SQLException {
        PreparedStatement statement = statements.get(form);
        if (statement == null) {
            statement = link.keep(link.connection().prepareStatement(sql(form, limits.stops())));
            // With a larger fetch size the driver reads ahead past a report, and a later error makes it discard what it
            // has read.
            statement.setFetchSize(1);
            statements.put(form, statement);
        }
        statement.setString(1, calls);
        statement.setLong(2, limits.failures());
        statement.setLong(3, limits.millis() * 1000);
        statement.setBoolean(4, scratch);
        MariaOutcomes outcomes = new MariaOutcomes(call, work, scratch, results);
        try {
            sets.readAll(statement, link.execute(statement), rows -> read(rows, outcomes, results));
        } catch (SQLException e) {
            Failure failure = sendsRows ? undoFailedCall(MariaErrors.failure(e), outcomes.reported()) : null;
            if (failure == null) {
                throw e;
            }
            results.failed(failure);
        }
        if (sendsRows) {
            MariaValues.checkResultsWereUtf8(link);
        }
        return outcomes.isSmooth();
    }

    /**
     * Rolls back the failed call, and returns its failure. Returns null if the error did not come from the first
     * unreported call, or if that call could not be rolled back.
     */
    private @Nullable Failure undoFailedCall(Failure thrown, int reported) {
        try (Statement statement = link.plainStatement()) {
            Failure failure = thrown;
            if (thrown.vendorCode() == MASKED) {
                MariaReport error = new MariaReport(requireNonNull(link.text("SELECT @callpipe_error")));
                failure = new Failure(error.text(), Integer.parseInt(error.text()), error.text());
            }
            link.execute(statement, UNDO);
            boolean kept = MariaStatus.of(link).keptWork(statement.getWarnings(), hints);
            link.execute("RELEASE SAVEPOINT callpipe_call");
            return !Integer.toString(reported + 1).equals(link.text("SELECT @callpipe_call"))
                    ? null
                    : kept ? failure.notUndone() : failure;
        } catch (SQLException e) {
            return null;
        }
    }

    private void read(ResultSet rows, MariaOutcomes outcomes, Results results) throws SQLException {
        if (MariaOutcomes.isReport(rows)) {
            outcomes.read(MariaOutcomes.text(link, rows));
        } else if (sendsRows) {
            sets.report(rows, results);
        } else {
            throw BadValue.of("the routine sent rows, which its source does not show");
        }
    }

    private String sql(Form form, Set<String> stops) {
        boolean savepoints = form.savepoints();
        String numbers = Stream.concat(
                        Stream.concat(MariaTransactions.FAULTS.keySet().stream(), MariaTransactions.OF_JOB.stream())
                                .map(String::valueOf),
                        stops.stream().filter(code -> code.matches("\\d+")))
                .sorted()
                .collect(joining(", "));
        String states = Stream.concat(Transactions.JOB_STATES.stream(), stops.stream())
                .sorted()
                .collect(joining("', '", "'", "'"));
        String condition = fill("condition.sql", Map.of());
        String handler = fill(
                "handler.sql",
                Map.of(
                        "condition",
                        condition,
                        "numbers",
                        numbers,
                        "states",
                        states,
                        "undo",
                        savepoints ? UNDO + ";" : ""));
        return fill(
                "loop.sql",
                Map.of(
                        "condition",
                        condition,
                        "masked",
                        Integer.toString(MASKED),
                        "columns",
                        MariaArguments.columns(routine),
                        "before",
                        (sendsRows ? "SET @callpipe_call = r.call_no; " : "")
                                + (savepoints ? "SAVEPOINT callpipe_call;" : ""),
                        "handler",
                        sendsRows ? "" : handler,
                        "variables",
                        routine.outValues().stream()
                                .map(out -> declaration(out, MariaArguments::argument))
                                .collect(joining()),
                        "call",
                        work != null ? work.sql() : body(),
                        "after",
                        (sendsRows ? "RELEASE SAVEPOINT callpipe_call; " : "") + (form.wary() ? PROBE : ""),
                        "flush",
                        sendsRows ? "0" : Integer.toString(FLUSH_BYTES)));
    }

    private static String fill(String resource, Map<String, String> slots) {
        return Resources.fill(MariaDbDialect.sql(resource), slots);
    }

    /** Returns the DECLARE statement of the variable for an OUT parameter. */
    static String declaration(Parameter out, Function<Parameter, String> argument) {
        return "DECLARE out" + out.position() + " " + MariaTypes.declaration(out.type())
                + (out.direction().takes() ? " DEFAULT " + argument.apply(out) : "") + "; ";
    }

    /** Returns the SQL of a parameter's value, or the name of the variable that receives its value. */
    static String argument(Parameter parameter) {
        return parameter.direction().gives() ? "out" + parameter.position() : MariaArguments.argument(parameter);
    }

    /** Returns a QUOTE expression for each OUT value, each preceded by a comma. */
    static String quotedOutValues(Routine routine) {
        return routine.outValues().stream()
                .map(out -> ", QUOTE(" + MariaValues.exactText(out.type(), "out" + out.position()) + ")")
                .collect(joining());
    }

    private String body() {
        Function<Parameter, String> argument = MariaLoop::argument;
        Type returns = routine.returns();
        if (returns != null && call.fitsQuery()) {
            return "SET item = CONCAT('=''0''', QUOTE(" + MariaValues.exactText(returns, call.written(argument))
                    + "));";
        }
        return call.statement(argument, "item", false) + "; SET item = CONCAT("
                + (returns == null ? "'=''', COALESCE(counted, ROW_COUNT()), ''''" : "'=''0''', QUOTE(item)")
                + quotedOutValues(routine) + ");";
    }
}
