package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.sql.SqlResources;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the loop for one batch. The arguments travel as the parameters of one INSERT, each typed as in a single call.
 *
 * @param commits says how each row is committed, or is null if the rows share the open transaction
 * @param savepoints whether each row in a shared transaction gets a savepoint
 */
record SqlServerLoopSql(
        SqlServerCallSql call,
        SqlServerEngine engine,
        @Nullable RowCommits commits,
        boolean savepoints) {
    static final String SAVEPOINT = "callpipe_row";

    /** Without a journal, this table keeps the reports of committed rows, which a cancel would discard on their way. */
    static final String REPORTS_TABLE = "#callpipe_reports";

    /** The loop ends with this error number if another run has taken over its journal. */
    static final int TAKEN_OVER_ERROR_CODE = 1_731_266;

    /** The server takes 2,100 parameters, of which the driver and the loop need a few. */
    static final int MAX_PARAMETERS = 2090;

    /** Compiling takes longer with each parameter, and on Babelfish so does every statement of the loop. */
    private static final int PREFERRED_PARAMETERS = 500;

    /** The server compiles each size of the INSERT separately, so there are only these two and the largest. */
    private static final int TINY_CAPACITY = 8;

    private static final int SMALL_CAPACITY = 32;

    private static final String EPOCH_MILLIS_SQL =
            "CAST(DATEDIFF(MINUTE, '19700101', SYSUTCDATETIME()) AS BIGINT) * 60000";

    RowCommits.@Nullable LoopJournalSql journal() {
        return commits == null ? null : commits.journal();
    }

    RowCommits.@Nullable LoopKeySql keys() {
        return commits == null ? null : commits.keys();
    }

    boolean keepsWork() {
        return commits != null && commits.kind() != RowCommits.RowCommitMode.UNTIL_WRITE;
    }

    /** VALUES would give all the decimals of a column one precision and scale, and round them to fit. */
    static boolean isSentAsText(Type type) {
        return type.kind() == Kind.DECIMAL;
    }

    /** Returns the type of the column for each variable that a row fills, in the order of a row's parameters. */
    private Map<String, String> rowVariables() {
        Map<String, String> types = new LinkedHashMap<>();
        call.shape()
                .sentParameters()
                .forEach(p -> types.put(
                        SqlServerCallSql.variable(p),
                        isSentAsText(p.type()) ? "nvarchar(50)" : call.declaration(p.type())));
        if (journal() != null) {
            types.put("@head", "nvarchar(max)");
        }
        if (keys() != null) {
            types.put("@key", "nvarchar(max)");
        }
        return types;
    }

    /** Returns how many rows the INSERT has for this many calls. Any further calls are left for the next batch. */
    int capacity(int calls) {
        int perRow = Math.max(1, rowVariables().size());
        int wanted = calls <= TINY_CAPACITY
                ? TINY_CAPACITY
                : calls <= SMALL_CAPACITY ? SMALL_CAPACITY : Math.max(SMALL_CAPACITY, PREFERRED_PARAMETERS / perRow);
        return Math.min(wanted, MAX_PARAMETERS / perRow);
    }

    String sql(int capacity) {
        Map<String, String> filled = rowVariables();
        String placeholders = ", ?".repeat(filled.size());
        Map<String, String> slots = new HashMap<>(commits == null ? sharedTransactionSql() : ownTransactionSql());
        slots.put("variables", variablesSql());
        slots.put(
                "columns",
                filled.entrySet().stream()
                        .map(v -> ", " + column(v.getKey()) + " " + v.getValue() + " NULL")
                        .collect(joining()));
        slots.put(
                "rows",
                IntStream.rangeClosed(1, capacity)
                        .mapToObj(turn -> "(" + turn + placeholders + ")")
                        .collect(joining(", ")));
        slots.put(
                "arguments",
                filled.keySet().stream()
                                .map(name -> ", " + name + " = " + column(name))
                                .collect(joining())
                        + call.routine().outValues().stream()
                                .map(SqlServerCallSql::variable)
                                .filter(name -> !filled.containsKey(name))
                                .map(name -> ", " + name + " = NULL")
                                .collect(joining()));
        slots.put("call", callSql());
        slots.put("transaction", engine.transactionIdSql);
        slots.put("status", call.isProcedure() ? SqlServerCallSql.RESULT_VARIABLE : "0");
        slots.put("report", new SqlServerReport(call.routine()).sql(engine));
        return SqlResources.fillPlaceholders(SqlResources.load(SqlServerLoopSql.class, "loop.sql"), slots);
    }

    private static String column(String variable) {
        return "[" + variable.substring(1) + "]";
    }

    private String variablesSql() {
        Routine routine = call.routine();
        return (routine.returnsValue()
                        ? ", " + SqlServerCallSql.RESULT_VARIABLE + " "
                                + call.declaration(requireNonNull(routine.returns()))
                        : "")
                + routine.parameters().stream()
                        .filter(call.shape()::uses)
                        .map(p -> ", " + SqlServerCallSql.variable(p) + " " + call.declaration(p.type()))
                        .collect(joining());
    }

    private String callSql() {
        String made = call.call(SqlServerCallSql::variable);
        if (call.isProcedure()) {
            return made + (keepsWork() ? " WITH RESULT SETS NONE" : "");
        }
        return call.routine().returnsSet()
                ? "SELECT * FROM " + made
                : "SET " + SqlServerCallSql.RESULT_VARIABLE + " = " + made;
    }

    private String rememberTransactionSql() {
        return "SELECT @transaction = " + engine.transactionIdSql + ", @depth = @@TRANCOUNT;";
    }

    /** The transaction guard has written the mark. */
    private Map<String, String> sharedTransactionSql() {
        return Map.of(
                "before",
                "SELECT @mark = xact FROM #callpipe; " + rememberTransactionSql(),
                "begin",
                savepoints ? "SAVE TRAN " + SAVEPOINT + ";" : "",
                "end",
                "",
                "after",
                "");
    }

    /** The marks count downwards, so that none of them equals a transaction's id, which the guard uses as its mark. */
    private Map<String, String> ownTransactionSql() {
        RowCommits.LoopJournalSql journal = journal();
        RowCommits.LoopKeySql keys = keys();
        String commit = SqlServerTransactionGuard.commitDownToDepthSql(0) + ";";
        String record = journal != null
                ? signSql(journal, "@entry")
                        + journal.insertSql(
                                "@entry", "@head + N'" + RowCommits.LoopJournalSql.REPORT_MARKER + "' + @report")
                        + "; SET @entry = @entry + 1; "
                : keepsWork() ? "INSERT INTO " + REPORTS_TABLE + " VALUES (@mark, @report); " : "";
        String key = keys == null ? "" : keys.insertSql("@key", EPOCH_MILLIS_SQL) + "; ";
        return Map.of(
                "before",
                journal == null && keepsWork() ? "DELETE FROM " + REPORTS_TABLE + ";" : "",
                "begin",
                "SET @mark = @mark - 1; UPDATE #callpipe SET xact = @mark; " + rememberTransactionSql(),
                // The commit of the last signature waits until the rows' commits are on disk too.
                "end",
                record
                        + key
                        + (journal == null
                                ? commit
                                : SqlServerTransactionGuard.commitDownToDepthSql(1) + "; " + engine.delayedCommitSql),
                "after",
                journal == null
                        ? ""
                        : "IF @violation IS NULL BEGIN "
                                + signSql(journal, "@entry | " + RowCommits.LoopJournalSql.BATCH_ENTRY_MASK) + commit
                                + " END;");
    }

    /** Returns SQL that records, in the open transaction, that the call with this index must not be made again. */
    String recordStartSql(int call, long row) {
        RowCommits.LoopJournalSql journal = requireNonNull(journal());
        RowCommits.LoopKeySql keys = keys();
        String entry = Long.toString(journal.firstEntry() + call);
        return signSql(journal, entry)
                + journal.insertSql(
                        entry, "N'" + journal.rowHeader(row) + RowCommits.LoopJournalSql.STARTED_MARKER + "'")
                + (keys == null ? "" : "; " + keys.insertSql("N'" + keys.key(row) + "'", EPOCH_MILLIS_SQL));
    }

    /** Each row's transaction signs the journal, so a loop whose client has died commits nothing after a takeover. */
    static String signSql(RowCommits.LoopJournalSql journal, String entry) {
        return journal.signSql("CAST(" + entry + " AS VARCHAR(20))") + "; IF @@ROWCOUNT = 0 THROW "
                + TAKEN_OVER_ERROR_CODE + ", 'another run has taken over the checkpoint', 1; ";
    }
}
