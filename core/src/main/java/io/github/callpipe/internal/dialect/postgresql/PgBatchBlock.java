package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.sql.SqlResources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the SQL of one batch: a statement that carries the input, followed by the DO block that makes the calls.
 *
 * <p>A notice must be attributed to its row, but a progress message before each call would cost more than a quick call
 * does. So the loop's body holds several copies of the per-row SQL, and sends a progress message only after each pass
 * over the copies. The line number in a notice's context identifies the copy.
 */
final class PgBatchBlock {
    /** A message with this SQLSTATE carries the number of rows that the block has finished. */
    static final String PROGRESS_SQLSTATE = "CP000";

    /**
     * A message with this SQLSTATE carries items of the report. If it precedes a commit, its detail is a dot followed
     * by the transaction's id.
     */
    static final String REPORT_ITEMS_SQLSTATE = "CP002";

    /**
     * A message with this SQLSTATE precedes a call that may commit, and carries the state that
     * {@link PgAutoCommitGuard} needs.
     */
    static final String CALL_STARTED_SQLSTATE = "CP003";

    /** The block ends with this SQLSTATE if another run has taken over its journal. */
    static final String TAKEN_OVER_SQLSTATE = "CP004";

    /**
     * Marks the places in the per-row SQL where part of a long report may be sent. The marker is unambiguous, because
     * SQL cannot contain a NUL.
     */
    private static final String SEND_CHUNK_MARKER = "\0spill";

    /**
     * Marks the places in the per-row SQL where, without batching, one round trip would have ended and the next begun.
     */
    static final String RESTORE_STYLES_MARKER = "\0styles";

    /**
     * Stands for the array that collects the items of a row's report. That is the batch's own array, unless the row's
     * report is needed separately before the row's commit.
     */
    private static final String ROW_ITEMS_MARKER = "\0items";

    /** Once the report has reached this size, the block starts no further call. */
    static final int REPORT_LIMIT_BYTES = 2 << 20;

    /**
     * The rows of a call that keeps returning rows are sent in chunks of this size. The driver copies each chunk
     * several times.
     */
    private static final int CHUNK_BYTES = 128 << 10;

    private static final int MAX_UNROLLED_COPIES = 16;

    /** Planning one copy of the per-row SQL takes about as long as sending this many progress messages. */
    private static final double PLANNING_COST = 32;
    /**
     * Limits a batch to one call while cursors are open. If a call closed a cursor from an earlier batch, no rollback
     * could reopen that cursor.
     */
    private static final String SINGLE_CALL_IF_CURSORS_OPEN =
            "IF " + PgLeftoverStateSql.OPEN_CURSORS_SQL + " IS NOT NULL THEN calls := 1; END IF;";

    private static final String JOIN_ITEMS_FORMAT = "pg_catalog.array_to_string(%s, ';') || ';'";

    /**
     * Supplies the statements with which the block ends each row's transaction, or simulates ending it. The SQL is
     * PL/pgSQL.
     */
    interface RowBoundarySql {
        /** Returns the names of additional text arrays that are sent to the block, each with one element per call. */
        default List<String> extraArrayNames() {
            return List.of();
        }

        /**
         * Returns whether each row's report is sent before the row's commit, rather than with the other reports at the
         * end.
         */
        default boolean sendsEachRow() {
            return false;
        }

        /** Returns whether {@link #afterCall} needs the row's whole report in the variable {@code item}. */
        default boolean needsRowReport() {
            return false;
        }

        /**
         * Returns whether the call may have an exception handler around it. A routine cannot commit inside a block that
         * has a handler.
         */
        default boolean allowsHandler() {
            return true;
        }

        /** Returns the declarations of further variables. */
        default String declarations() {
            return "";
        }

        default String beforeRows() {
            return "";
        }

        /** Returns a condition, followed by OR, under which no further row may start. It is tested after each row. */
        default String stopCondition() {
            return "";
        }

        default String beforeCall() {
            return "";
        }

        /** Returns SQL that runs the checks of a commit early, while a failure can still be attributed to the row. */
        String commitChecks();

        /** Returns SQL that stores one chunk of a long report. */
        default String recordChunk(String piece) {
            return "";
        }

        default String afterCall() {
            return "";
        }

        default String afterRows() {
            return "";
        }

        /** Returns the SQL statements that follow the block, each preceded by a semicolon. */
        default String afterBlock() {
            return "";
        }

        /**
         * Returns text expressions, each preceded by the operator ||. A change in any of their values ends the batch.
         */
        default String watchedExpressions() {
            return "";
        }
    }

    private final PgCallSql call;
    private final PgLoop.@Nullable PgPerRowSql perRowSql;
    private final BatchLimits limits;
    private final PgFormatSettings.SettingsWrapper settingsWrapper;
    private final @Nullable RowBoundarySql rowBoundary;
    private final boolean sendsProgress;
    private final int unrolledCopies;
    private final String block;
    private final int firstLine;
    private final int linesPerCopy;

    /**
     * Builds the block.
     *
     * @param perRowSql the SQL to run for each row, or null to call the routine
     * @param rowBoundary what to do between rows, or null to do nothing
     * @param markedCalls the number of calls, or 0 if notices need not be attributed to rows
     */
    PgBatchBlock(
            PgCallSql call,
            PgLoop.@Nullable PgPerRowSql perRowSql,
            BatchLimits limits,
            PgFormatSettings.SettingsWrapper settingsWrapper,
            @Nullable RowBoundarySql rowBoundary,
            int markedCalls) {
        this.sendsProgress = markedCalls > 0;
        this.call = call;
        this.perRowSql = perRowSql;
        this.limits = limits;
        this.settingsWrapper = settingsWrapper;
        this.rowBoundary = rowBoundary;

        this.unrolledCopies =
                sendsEachRow() ? 1 : Math.min(MAX_UNROLLED_COPIES, 1 + (int) Math.sqrt(markedCalls / PLANNING_COST));
        String turn = iterationSql() + "\n";
        String[] frame = blockSkeleton().split("\0", 2);
        this.block = frame[0] + turn.repeat(unrolledCopies) + frame[1];
        this.firstLine = countLineBreaks(frame[0]) + 1;
        this.linesPerCopy = countLineBreaks(turn);
    }

    private static int countLineBreaks(String text) {
        return (int) text.chars().filter(letter -> letter == '\n').count();
    }

    /** Returns the SQL for the current call's argument at this index. */
    static String argumentSql(int index) {
        return "a" + index + "[turn]";
    }

    /**
     * Returns the name of a variable for the current call's argument, which {@link #loadArgumentSql} fills. A query must
     * use this variable, because the server copies a query's parameters, and would copy the whole array for each call.
     */
    static String argumentVariable(int index) {
        return "value" + index;
    }

    static String loadArgumentSql(int index) {
        return argumentVariable(index) + " := " + argumentSql(index) + "; ";
    }

    /** Returns a statement that appends a short item to the row's report. */
    static String appendSql(String item) {
        return ROW_ITEMS_MARKER + " := pg_catalog.array_append(" + ROW_ITEMS_MARKER + ", " + item + "); ";
    }

    /** Returns statements that append the variable {@code item} to the row's report, and count its bytes. */
    static String appendItemSql() {
        return appendSql("item") + "bytes := bytes + pg_catalog.octet_length(item); " + SEND_CHUNK_MARKER;
    }

    /**
     * Returns the index of the call that was running on a line of the block, given the row count of the last progress
     * message. Returns -1 if the block sends no progress messages.
     */
    int callIndexAt(int mark, int line) {
        return sendsProgress ? mark + Math.max(0, Math.min(unrolledCopies - 1, (line - firstLine) / linesPerCopy)) : -1;
    }

    private boolean sendsEachRow() {
        return rowBoundary != null && rowBoundary.sendsEachRow();
    }

    private boolean commitsEachRow() {
        return limits.boundary() instanceof RowCommits;
    }

    /** Returns the names of the settings that carry the input, in the order of the statement's parameters. */
    private List<String> inputSettingNames() {
        List<String> names = new ArrayList<>(List.of("calls", "failures", "entry", "time"));
        IntStream.range(0, call.sentParameters.size()).forEach(index -> names.add("a" + index));
        names.addAll(rowBoundary == null ? List.of() : rowBoundary.extraArrayNames());
        return names;
    }

    /**
     * A DO block can commit only outside a transaction block, so the input of a committing loop must outlast the
     * transaction that delivers it.
     */
    String sql() {
        String input = inputSettingNames().stream()
                .map(name -> "pg_catalog.set_config('callpipe." + name + "', ?, " + !commitsEachRow() + ") IS NULL")
                .collect(joining(", ", "ARRAY[", "]"));
        return "SELECT " + requireNonNullElse(settingsWrapper.enter(), "NULL") + ", " + input
                + (commitsEachRow() ? "; COMMIT" : "")
                + "; DO " + PostgresDialect.stringLiteral(block)
                + (commitsEachRow() ? requireNonNull(rowBoundary).afterBlock() : "; SELECT " + settingsWrapper.leave());
    }

    private String blockSkeleton() {
        String arguments = IntStream.range(0, call.sentParameters.size())
                .mapToObj(i -> "a" + i + " " + call.arrayType(i) + "; " + argumentVariable(i) + " "
                        + call.elementType(i) + "; ")
                .collect(joining());
        List<String> arrays = rowBoundary == null ? List.of() : rowBoundary.extraArrayNames();
        String reading = inputSettingNames().stream()
                .filter(name -> name.matches("a\\d+") || arrays.contains(name))
                .map(name -> name + " := pg_catalog.current_setting('callpipe." + name + "'); ")
                .collect(joining());
        String clearing = inputSettingNames().stream()
                .map(name -> "pg_catalog.set_config('callpipe." + name + "', '', false)")
                .collect(joining(", ", "PERFORM ", "; COMMIT; "));
        return SqlResources.fillPlaceholders(
                PostgresDialect.loadSql("loop.sql"),
                Map.of(
                        "declarations",
                        arguments
                                + (rowBoundary == null ? "" : rowBoundary.declarations())
                                + arrays.stream()
                                        .map(name -> name + " text[]; ")
                                        .collect(joining()),
                        "opening",
                        commitsEachRow()
                                ? evaluateSql(settingsWrapper.styles())
                                        + reading + clearing + "state := " + watchedStateSql() + "; "
                                        + raiseProgressSql()
                                        + requireNonNull(rowBoundary).beforeRows()
                                : reading + "state := " + watchedStateSql() + "; " + SINGLE_CALL_IF_CURSORS_OPEN,
                        "turns",
                        "\0",
                        "mark",
                        sendsEachRow() || !sendsProgress ? "" : raiseProgressSql(),
                        "outer handler",
                        limits.isolatesFailures() ? "" : exceptionHandlerSql(),
                        "closing",
                        (commitsEachRow() ? evaluateSql(settingsWrapper.leave()) : "")
                                + (rowBoundary == null ? "" : rowBoundary.afterRows())
                                + "IF pg_catalog.cardinality(items) > 0 THEN " + sendItemsSql("items") + "END IF;"));
    }

    private static String raiseProgressSql() {
        return raiseInfoSql(PROGRESS_SQLSTATE, "turn::text");
    }

    static String raiseInfoSql(String sqlState, String message) {
        return "RAISE INFO USING ERRCODE = '" + sqlState + "', MESSAGE = " + message + "; ";
    }

    private static String sendItemsSql(String items) {
        return raiseInfoSql(REPORT_ITEMS_SQLSTATE, JOIN_ITEMS_FORMAT.formatted(items));
    }

    static String evaluateSql(@Nullable String expression) {
        return expression == null ? "" : "ignored := " + expression + "; ";
    }

    /**
     * Returns an expression for the watched settings. The batch ends after a call that changes its value, so that the
     * settings are restored as they would be after a round trip.
     */
    private String watchedStateSql() {
        return "(" + call.transientSettingsSql() + (rowBoundary == null ? "" : rowBoundary.watchedExpressions()) + ")";
    }

    /** Returns all the SQL that runs for one row. */
    private String iterationSql() {
        boolean hasParts =
                (perRowSql != null || call.returnsRows) && rowBoundary != null && rowBoundary.needsRowReport();
        boolean hasHandler = limits.isolatesFailures() && (rowBoundary == null || rowBoundary.allowsHandler());
        String check = rowBoundary == null ? "" : rowBoundary.commitChecks();
        // The failure of a script or a job names the statement that failed, unless it was the commit check that failed.
        boolean tellsCheck = perRowSql != null && !check.isEmpty();
        // The server sets up every operator again in each transaction, so a test that cannot apply is left out.
        String late = "pg_catalog.clock_timestamp() > deadline OR "
                + (call.hasShortResult() ? "" : "bytes > " + REPORT_LIMIT_BYTES + " OR ")
                + watchedStateSql() + " <> state";
        String spill = "IF bytes > sent_bytes + " + CHUNK_BYTES + " THEN " + sendItemsSql("items || parts")
                + (rowBoundary == null ? "" : rowBoundary.recordChunk(JOIN_ITEMS_FORMAT.formatted("parts")))
                + "items := '{}'; parts := '{}'; sent_bytes := bytes; END IF; ";
        return "turn := turn + 1; "
                + (rowBoundary == null ? "" : rowBoundary.beforeCall())
                + (commitsEachRow() ? evaluateSql(settingsWrapper.styles()) : "")
                + (tellsCheck ? "checking := false; " : "")
                + "BEGIN "
                + (perRowSql == null ? callAndReportSql() : perRowSql.sql())
                        .replace(SEND_CHUNK_MARKER, spill)
                        .replace(ROW_ITEMS_MARKER, hasParts ? "parts" : "items")
                        .replace(
                                RESTORE_STYLES_MARKER,
                                evaluateSql(settingsWrapper.leave()) + evaluateSql(settingsWrapper.styles()))
                + (tellsCheck ? " checking := true; " : " ") + check
                + (hasHandler ? exceptionHandlerSql() : "") + " END; "
                + (hasParts ? "item := pg_catalog.array_to_string(parts || item, ';'); parts := '{}'; " : "")
                + (sendsEachRow() ? "" : "items := pg_catalog.array_append(items, item); ")
                + (rowBoundary == null ? "" : rowBoundary.afterCall())
                + "EXIT batch WHEN turn = calls OR " + (rowBoundary == null ? "" : rowBoundary.stopCondition()) + late
                + "; ";
    }

    private String exceptionHandlerSql() {
        String stops = Stream.of(
                        PgTransactions.FAULT_BY_SQLSTATE.keySet(),
                        TransactionSupport.JOB_WIDE_SQL_STATES,
                        limits.stopCodes())
                .flatMap(Collection::stream)
                .sorted()
                .collect(joining("', '", "'", "'"));
        return SqlResources.fillPlaceholders(
                PostgresDialect.loadSql("handler.sql"),
                Map.of("stops", stops, "report limit", Integer.toString(REPORT_LIMIT_BYTES)));
    }

    /** Returns SQL that makes the call, and leaves the last item of the call's report in the variable {@code item}. */
    private String callAndReportSql() {
        String count = call.hasShortResult() ? "" : "bytes := bytes + pg_catalog.octet_length(item);";
        if (call.isProcedure() && !call.returnsRows) {
            return call.procedureCallBlock(PgBatchBlock::argumentSql)
                    + (call.outParameters.isEmpty() ? "item := '';" : count);
        } else if (!call.returnsRows && !call.recordFields.isEmpty() && !call.dependsOnOutputSettings) {
            return "item := " + call.selectClause(PgBatchBlock::argumentSql) + "; " + count;
        }
        String select = call.selectClause(PgBatchBlock::argumentVariable);
        return IntStream.range(0, call.sentParameters.size())
                        .mapToObj(PgBatchBlock::loadArgumentSql)
                        .collect(joining())
                + (call.returnsRows
                        ? "FOR item IN SELECT " + select + " LOOP " + appendItemSql() + "END LOOP; item := '.';"
                        : call.recordFields.isEmpty()
                                ? "PERFORM " + select + "; item := '';"
                                : "item := " + select + "; " + count);
    }
}
