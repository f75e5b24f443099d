package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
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
final class PgBlock {
    /** A message with this SQLSTATE carries the number of rows that the block has finished. */
    static final String MARK = "CP000";

    /**
     * A message with this SQLSTATE carries items of the report. If it precedes a commit, its detail is a dot followed
     * by the transaction's id.
     */
    static final String ITEMS = "CP002";

    /**
     * A message with this SQLSTATE precedes a call that may commit, and carries the state that
     * {@link PgAutoCommitGuard} needs.
     */
    static final String CALLING = "CP003";

    /** The block ends with this SQLSTATE if another run has taken over its journal. */
    static final String TAKEN_OVER = "CP004";

    /**
     * Marks the places in the per-row SQL where part of a long report may be sent. The marker is unambiguous, because
     * SQL cannot contain a NUL.
     */
    private static final String SPILL = "\0spill";

    /**
     * Marks the places in the per-row SQL where, without batching, one round trip would have ended and the next begun.
     */
    static final String RESTORE_STYLES = "\0styles";

    /** Once the report has reached this size, the block starts no further call. */
    static final int ENOUGH_BYTES = 2 << 20;

    /**
     * The rows of a call that keeps returning rows are sent in chunks of this size. The driver copies each chunk
     * several times.
     */
    private static final int PIECE_BYTES = 128 << 10;

    private static final int MOST_COPIES = 32;
    /**
     * Limits a batch to one call while cursors are open. If a call closed a cursor from an earlier batch, no rollback
     * could reopen that cursor.
     */
    private static final String ALONE_BESIDE_CURSORS =
            "IF " + PgLeftovers.CURSORS + " IS NOT NULL THEN calls := 1; END IF;";

    private static final String ALL_ITEMS = "pg_catalog.array_to_string(%s, ';') || ';'";

    /**
     * Supplies the statements with which the block ends each row's transaction, or simulates ending it. The SQL is
     * PL/pgSQL.
     */
    interface RowEnd {
        /** Returns the names of additional text arrays that are sent to the block, each with one element per call. */
        default List<String> arrays() {
            return List.of();
        }

        /**
         * Returns whether each row's report is sent before the row's commit, rather than with the other reports at the
         * end.
         */
        default boolean sendsEachRow() {
            return false;
        }

        /**
         * Returns whether the call may have an exception handler around it. A routine cannot commit inside a block that
         * has a handler.
         */
        default boolean allowsHandler() {
            return true;
        }

        default String beforeRows() {
            return "";
        }

        /** Returns a condition, followed by OR, under which no further row may start. */
        default String isShutOut() {
            return "";
        }

        default String beforeCall() {
            return "";
        }

        /** Returns SQL that runs the checks of a commit early, while a failure can still be attributed to the row. */
        String check();

        /** Returns SQL that stores one chunk of a long report. */
        default String recordPiece(String piece) {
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
        default String watched() {
            return "";
        }
    }

    private final PgCall call;
    private final PgLoop.@Nullable Work work;
    private final BatchLimits limits;
    private final PgStyles.Bracket bracket;
    private final @Nullable RowEnd rowEnd;
    private final boolean hasMarks;
    private final int copies;
    private final String block;
    private final int firstLine;
    private final int linesPerCopy;

    /**
     * Builds the block.
     *
     * @param work the SQL to run for each row, or null to call the routine
     * @param rowEnd what to do between rows, or null to do nothing
     * @param markedCalls the number of calls, or 0 if notices need not be attributed to rows
     */
    PgBlock(
            PgCall call,
            PgLoop.@Nullable Work work,
            BatchLimits limits,
            PgStyles.Bracket bracket,
            @Nullable RowEnd rowEnd,
            int markedCalls) {
        this.hasMarks = markedCalls > 0;
        this.call = call;
        this.work = work;
        this.limits = limits;
        this.bracket = bracket;
        this.rowEnd = rowEnd;
        // The server plans each copy separately, so this number balances the cost of planning against the cost of
        // progress messages.
        this.copies = sendsEachRow()
                ? 1
                : Math.min(MOST_COPIES, Integer.highestOneBit(1 + (int) Math.sqrt(markedCalls / 4.0)));
        String turn = turn() + "\n";
        String[] frame = frame().split("\0", 2);
        this.block = frame[0] + turn.repeat(copies) + frame[1];
        this.firstLine = lineBreaks(frame[0]) + 1;
        this.linesPerCopy = lineBreaks(turn);
    }

    private static int lineBreaks(String text) {
        return (int) text.chars().filter(letter -> letter == '\n').count();
    }

    /** Returns the SQL for the current call's argument at this index. */
    static String argument(int index) {
        return "a" + index + "[turn]";
    }

    /** Returns statements that append the variable {@code item} to the row's report, and count its bytes. */
    static String keepLongPart() {
        return "parts := pg_catalog.array_append(parts, item); bytes := bytes + pg_catalog.octet_length(item); "
                + SPILL;
    }

    /**
     * Returns the index of the call that was running on a line of the block, given the row count of the last progress
     * message. Returns -1 if the block sends no progress messages.
     */
    int callAt(int mark, int line) {
        return hasMarks ? mark + Math.max(0, Math.min(copies - 1, (line - firstLine) / linesPerCopy)) : -1;
    }

    private boolean sendsEachRow() {
        return rowEnd != null && rowEnd.sendsEachRow();
    }

    private boolean commits() {
        return limits.boundary() instanceof RowCommits;
    }

    /** Returns the names of the settings that carry the input, in the order of the statement's parameters. */
    private List<String> settings() {
        List<String> names = new ArrayList<>(List.of("calls", "failures", "entry", "time"));
        IntStream.range(0, call.sent.size()).forEach(index -> names.add("a" + index));
        names.addAll(rowEnd == null ? List.of() : rowEnd.arrays());
        return names;
    }

    /**
     * A DO block can commit only outside a transaction block, so the input of a committing loop must outlast the
     * transaction that delivers it.
     */
    String sql() {
        String input = settings().stream()
                .map(name -> "pg_catalog.set_config('callpipe." + name + "', ?, " + !commits() + ") IS NULL")
                .collect(joining(", ", "ARRAY[", "]"));
        return "SELECT " + requireNonNullElse(bracket.enter(), "NULL") + ", " + input + (commits() ? "; COMMIT" : "")
                + "; DO " + PostgresDialect.string(block)
                + (commits() ? requireNonNull(rowEnd).afterBlock() : "; SELECT " + bracket.leave());
    }

    private String frame() {
        String arguments = IntStream.range(0, call.sent.size())
                .mapToObj(i -> "a" + i + " " + call.arrayType(i) + "; ")
                .collect(joining());
        List<String> arrays = rowEnd == null ? List.of() : rowEnd.arrays();
        String reading = settings().stream()
                .filter(name -> name.matches("a\\d+") || arrays.contains(name))
                .map(name -> name + " := pg_catalog.current_setting('callpipe." + name + "'); ")
                .collect(joining());
        String clearing = settings().stream()
                .map(name -> "pg_catalog.set_config('callpipe." + name + "', '', false)")
                .collect(joining(", ", "PERFORM ", "; COMMIT; "));
        return Resources.fill(
                PostgresDialect.sql("loop.sql"),
                Map.of(
                        "declarations",
                        arguments
                                + arrays.stream()
                                        .map(name -> name + " text[]; ")
                                        .collect(joining()),
                        "opening",
                        commits()
                                ? evaluate(bracket.styles())
                                        + reading + clearing + "state := " + watched() + "; " + mark()
                                        + requireNonNull(rowEnd).beforeRows()
                                : reading + "state := " + watched() + "; " + ALONE_BESIDE_CURSORS,
                        "turns",
                        "\0",
                        "mark",
                        sendsEachRow() || !hasMarks ? "" : mark(),
                        "outer handler",
                        limits.isolate() ? "" : handler(),
                        "closing",
                        (commits() ? evaluate(bracket.leave()) : "") + (rowEnd == null ? "" : rowEnd.afterRows())
                                + "IF pg_catalog.cardinality(items) > 0 THEN " + send("items") + "END IF;"));
    }

    private static String mark() {
        return raise(MARK, "turn::text");
    }

    static String raise(String sqlState, String message) {
        return "RAISE INFO USING ERRCODE = '" + sqlState + "', MESSAGE = " + message + "; ";
    }

    private static String send(String items) {
        return raise(ITEMS, ALL_ITEMS.formatted(items));
    }

    static String evaluate(@Nullable String expression) {
        return expression == null ? "" : "ignored := " + expression + "; ";
    }

    /**
     * Returns an expression for the watched settings. The batch ends after a call that changes its value, so that the
     * settings are restored as they would be after a round trip.
     */
    private String watched() {
        return "(" + call.passingSettings() + (rowEnd == null ? "" : rowEnd.watched()) + ")";
    }

    /** Returns all the SQL that runs for one row. */
    private String turn() {
        boolean hasParts = work != null || call.givesRows;
        boolean hasHandler = limits.isolate() && (rowEnd == null || rowEnd.allowsHandler());
        String check = rowEnd == null ? "" : rowEnd.check();
        // The failure of a script or a job names the statement that failed, unless it was the commit check that failed.
        boolean tellsCheck = work != null && !check.isEmpty();
        String late =
                "pg_catalog.clock_timestamp() > deadline OR bytes > " + ENOUGH_BYTES + " OR " + watched() + " <> state";
        String spill = "IF bytes > sent_bytes + " + PIECE_BYTES + " THEN " + send("items || parts")
                + (rowEnd == null ? "" : rowEnd.recordPiece(ALL_ITEMS.formatted("parts")))
                + "items := '{}'; parts := '{}'; sent_bytes := bytes; END IF; ";
        return "EXIT batch WHEN turn = calls OR " + (rowEnd == null ? "" : rowEnd.isShutOut()) + "turn > 0 AND (" + late
                + "); turn := turn + 1; "
                + (rowEnd == null ? "" : rowEnd.beforeCall())
                + (commits() ? evaluate(bracket.styles()) : "") + (tellsCheck ? "checking := false; " : "")
                + "BEGIN "
                + (work == null ? body() : work.sql())
                        .replace(SPILL, spill)
                        .replace(RESTORE_STYLES, evaluate(bracket.leave()) + evaluate(bracket.styles()))
                + (tellsCheck ? " checking := true; " : " ") + check
                + (hasHandler ? handler() : "") + " END; "
                + (hasParts ? "item := pg_catalog.array_to_string(parts || item, ';'); parts := '{}'; " : "")
                + (sendsEachRow() ? "" : "items := pg_catalog.array_append(items, item); ")
                + (rowEnd == null ? "" : rowEnd.afterCall());
    }

    private String handler() {
        String stops = Stream.of(PgTransactions.FAULTS.keySet(), Transactions.JOB_STATES, limits.stops())
                .flatMap(Collection::stream)
                .sorted()
                .collect(joining("', '", "'", "'"));
        return Resources.fill(PostgresDialect.sql("handler.sql"), Map.of("stops", stops));
    }

    /** Returns SQL that makes the call, and leaves the last item of the call's report in the variable {@code item}. */
    private String body() {
        IntFunction<String> texts = PgBlock::argument;
        String count = call.isShort() ? "" : "bytes := bytes + pg_catalog.octet_length(item);";
        if (call.givesRows) {
            return "FOR item IN SELECT " + call.select(texts) + " LOOP " + keepLongPart() + "END LOOP; item := '.';";
        } else if (call.isProcedure()) {
            return call.block(texts) + (call.outs.isEmpty() ? "item := '';" : count);
        }
        return call.members.isEmpty()
                ? "PERFORM " + call.select(texts) + "; item := '';"
                : "item := " + call.select(texts) + "; " + count;
    }
}
