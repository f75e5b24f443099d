package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Resources;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the SQL of a batch: the DO block that makes the calls, between the statements that carry its input and its answer. */
final class PgBlock {
    /** The SQLSTATE of the message that the block sends before each call, to tell whose notices follow. */
    static final String MARK = "CP000";

    /** With this much to answer, the block starts no further call. */
    static final int ENOUGH_BYTES = 2 << 20;

    /** A call that takes the answer past this fails the batch, and is made again alone, where its rows stream. */
    static final int MOST_BYTES = 8 << 20;

    private final PgCall call;
    private final PgLoop.@Nullable Work work;

    /**
     * The ways in which the block can be written.
     *
     * @param isolate whether each call has a handler, which undoes it alone
     * @param quick whether the work may leave out what only a failure needs
     * @param marks whether a message comes before each call
     * @param thorough whether to look at all leftovers after each call, and not only at those that are quick to see
     */
    record Form(boolean isolate, boolean quick, boolean marks, boolean thorough, PgStyles.Bracket bracket) {}

    /** @param work null for the call */
    PgBlock(PgCall call, PgLoop.@Nullable Work work) {
        this.call = call;
        this.work = work;
    }

    /** The value that is sent at this place, for the call whose turn it is. */
    static String argument(int index) {
        return "a" + index + "[turn]";
    }

    /**
     * Three statements. The first takes an array for each argument, the number of calls, and the failures and the time that are allowed.
     * After a column that sets the styles, it gives the leftovers so far and the patience in milliseconds. The last gives the leftovers again, the answer, and
     * whether the transaction is still without a write.
     *
     * @param leftovers null where the calls may see what earlier ones left
     * */
    String sql(BatchLimits limits, @Nullable PgLeftovers leftovers, Form form) {
        boolean thorough = form.thorough();
        PgStyles.Bracket bracket = form.bracket();
        Map<String, String> codes = Map.of(
                "faults", anyOf(PgTransactions.FAULTS.keySet().stream()),
                "stops", anyOf(Stream.concat(Transactions.JOB_STATES.stream(), limits.stops().stream())),
                "enough", Integer.toString(ENOUGH_BYTES));
        String handler = Resources.fill(PostgresDialect.sql("handler.sql"), codes);
        String settings = "(" + call.passingSettings()
                + (leftovers == null || leftovers.named.isEmpty() ? "" : " || " + leftovers.namedSettings()) + ")";
        String eachTime = leftovers == null
                ? null
                : thorough ? leftovers.thorough() : leftovers.survey.hidesCursors() ? PgLeftovers.CURSORS : null;
        String hasTables = "pg_catalog.pg_my_temp_schema() <> 0";
        String block = Resources.fill(
                PostgresDialect.sql("loop.sql"),
                Map.of(
                        "mark",
                        form.marks() ? "RAISE INFO 'next call' USING ERRCODE = '" + MARK + "';" : "",
                        "columns",
                        eachColumn(i -> "a" + i + " " + call.arrayType(i) + " := pg_catalog.current_setting('callpipe.a"
                                + i + "'); "),
                        "enough",
                        Integer.toString(ENOUGH_BYTES),
                        "call",
                        work == null ? body() : form.quick() ? work.quickSql() : work.sql(),
                        "each handler",
                        form.isolate() ? handler : "",
                        "outer handler",
                        form.isolate() ? "" : handler,
                        "settings",
                        settings,
                        "tables",
                        leftovers == null ? "NULL" : PgLeftovers.TABLE_IDS,
                        "leftovers",
                        leftovers == null
                                ? "''"
                                : "pg_catalog.concat(" + PgLeftovers.TABLES + ", " + requireNonNullElse(eachTime, "''")
                                        + ")",
                        "suspicion",
                        eachTime != null
                                ? "true"
                                : (leftovers == null ? "" : hasTables + " OR ") + settings + " <> settings"));
        String atEnds = leftovers == null || thorough ? "''" : leftovers.thorough();
        String enter = requireNonNullElse(bracket.enter(), "NULL");
        return "SELECT " + enter + ", " + atEnds
                + ", 1000 * EXTRACT(epoch FROM pg_catalog.set_config('callpipe.patience', "
                + patience(limits) + ", true)::interval),"
                + " ARRAY[" + eachColumn(i -> "pg_catalog.set_config('callpipe.a" + i + "', ?, true) IS NULL, ")
                + "true], pg_catalog.set_config('callpipe.calls', ?, true),"
                + " pg_catalog.set_config('callpipe.failures', ?, true), pg_catalog.set_config('callpipe.time', ?, true);"
                + " DO " + PostgresDialect.string(block) + "; SELECT " + atEnds
                + ", pg_catalog.current_setting('callpipe.data'), " + PgQuery.UNWRITTEN + ", " + bracket.leave();
    }

    private String eachColumn(IntFunction<String> sql) {
        return IntStream.range(0, call.sent.size()).mapToObj(sql).collect(joining());
    }

    private static String anyOf(Stream<String> codes) {
        return codes.sorted().collect(joining("', '", "'", "'"));
    }

    /** In a transaction that the calls would share anyway, its locks are not the batch's doing. */
    private static String patience(BatchLimits limits) {
        String setting = "NULLIF(pg_catalog.current_setting('%s'), '0')::interval";
        return "LEAST(interval '1 hour', " + setting.formatted("statement_timeout") + " / 2"
                + (limits.apart()
                        ? ", " + setting.formatted("deadlock_timeout") + ", " + setting.formatted("lock_timeout")
                        : "")
                + ")::text";
    }

    private String body() {
        IntFunction<String> texts = PgBlock::argument;
        String keep = "items := pg_catalog.array_append(items, item);"
                + (call.isShort() ? "" : " bytes := bytes + pg_catalog.octet_length(item);");
        String keepNothing = "items := pg_catalog.array_append(items, '');";
        if (call.givesRows) {
            return "FOR item IN SELECT " + call.select(texts) + " LOOP " + keep + " IF bytes > " + MOST_BYTES
                    + " THEN RAISE program_limit_exceeded; END IF; END LOOP; items := pg_catalog.array_append(items, '.');";
        }
        if (!call.isProcedure()) {
            return call.members.isEmpty()
                    ? "PERFORM " + call.select(texts) + "; " + keepNothing
                    : "item := " + call.select(texts) + "; " + keep;
        }
        return call.block(texts) + (call.outs.isEmpty() ? keepNothing : keep);
    }
}
