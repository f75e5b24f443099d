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
 * Writes the SQL of one batch: the DO block that makes the calls, after the statement that carries its input.
 *
 * <p>A notice must name its row, but a message before each call would cost more than a quick call does. So the loop holds
 * several copies of the row's work, and sends a mark only after each round. The line in a notice's context tells the copy.
 */
final class PgBlock {
    /** The SQLSTATE of a message with the number of rows that the block has behind it. */
    static final String MARK = "CP000";

    /** The SQLSTATE of a message with items of the answer. Before a commit, its detail is a dot and the transaction's id. */
    static final String ITEMS = "CP002";

    /** The SQLSTATE of the message before a call that may commit, with what {@link PgAutoCommitGuard} needs. */
    static final String CALLING = "CP003";

    /** The SQLSTATE with which the block ends if another run has taken over its journal. */
    static final String TAKEN_OVER = "CP004";

    /** Stands in a row's work where a long answer may be sent on. No SQL can hold a NUL. */
    private static final String SPILL = "\0spill";

    /** Stands in a row's work where one round trip would have ended and the next begun. */
    static final String RESTORE_STYLES = "\0styles";

    /** With this much to answer, the block starts no further call. */
    static final int ENOUGH_BYTES = 2 << 20;

    /** A call that goes on giving rows has them sent in pieces of this size. The driver copies each several times. */
    private static final int PIECE_BYTES = 128 << 10;

    private static final int MOST_COPIES = 32;
    /** No rollback of a batch could reopen a cursor of an earlier one that one of its calls has closed. */
    private static final String ALONE_BESIDE_CURSORS =
            "IF " + PgLeftovers.CURSORS + " IS NOT NULL THEN calls := 1; END IF;";

    private static final String ALL_ITEMS = "pg_catalog.array_to_string(%s, ';') || ';'";

    /** The statements with which the block ends each row's transaction, or imitates that. Each method gives PL/pgSQL. */
    interface RowEnd {
        /** The names of further text arrays that the block is sent, with an element for each turn. */
        default List<String> arrays() {
            return List.of();
        }

        /** Whether each row's report leaves the server before its commit, and not with the others at the end. */
        default boolean sendsEachRow() {
            return false;
        }

        /** A routine cannot commit inside a block with a handler. */
        default boolean allowsHandler() {
            return true;
        }

        default String beforeRows() {
            return "";
        }

        /** A condition, followed by OR, under which no further row may start. */
        default String isShutOut() {
            return "";
        }

        default String beforeCall() {
            return "";
        }

        /** Makes the checks of a commit while a failure can still be the row's own. */
        String check();

        /** Keeps a piece of a long report. */
        default String recordPiece(String piece) {
            return "";
        }

        default String afterCall() {
            return "";
        }

        default String afterRows() {
            return "";
        }

        /** Further SQL statements after the block, each after a semicolon. */
        default String afterBlock() {
            return "";
        }

        /** Text expressions, each after the operator ||, whose change ends the batch. */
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
     * @param work null for the call
     * @param rowEnd null where nothing stands between the rows
     * @param markedCalls the number of calls; or 0 if notices need not name their rows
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
        // The server plans each copy by itself, so the number balances that against the marks.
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

    /** The value that is sent at this place, for the call whose turn it is. */
    static String argument(int index) {
        return "a" + index + "[turn]";
    }

    /** Statements that add the variable item to the row's report, and count it. */
    static String keepLongPart() {
        return "parts := pg_catalog.array_append(parts, item); bytes := bytes + pg_catalog.octet_length(item); "
                + SPILL;
    }

    /** The index of the call whose work stands on this line, after a mark for so many rows; -1 without marks. */
    int callAt(int mark, int line) {
        return hasMarks ? mark + Math.max(0, Math.min(copies - 1, (line - firstLine) / linesPerCopy)) : -1;
    }

    private boolean sendsEachRow() {
        return rowEnd != null && rowEnd.sendsEachRow();
    }

    private boolean commits() {
        return limits.boundary() instanceof RowCommits;
    }

    /** The settings that carry the input, in the order of the statement's parameters. */
    private List<String> settings() {
        List<String> names = new ArrayList<>(List.of("calls", "failures", "entry", "time"));
        IntStream.range(0, call.sent.size()).forEach(index -> names.add("a" + index));
        names.addAll(rowEnd == null ? List.of() : rowEnd.arrays());
        return names;
    }

    /** A block can commit only outside a transaction block, so its input must outlast the transaction that brings it. */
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

    /** The batch ends after a call that changes this, so that it is put back as it would be after a round trip. */
    private String watched() {
        return "(" + call.passingSettings() + (rowEnd == null ? "" : rowEnd.watched()) + ")";
    }

    /** Everything that is done for one row. */
    private String turn() {
        boolean hasParts = work != null || call.givesRows;
        boolean hasHandler = limits.isolate() && (rowEnd == null || rowEnd.allowsHandler());
        String check = rowEnd == null ? "" : rowEnd.check();
        // A script's or a job's failure names the statement, unless it was the check that failed.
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

    /** Makes the call, and leaves the last item of its report in the variable item. */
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
