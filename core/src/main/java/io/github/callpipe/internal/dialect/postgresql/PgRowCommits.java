package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.sql.SqlResources;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Commits each row inside the loop. Only the batch's last commit waits for the disk.
 *
 * <p>An error outside a handler ends the block, and its variables are lost. So each row's outcome leaves the block
 * before the row's commit: it goes into the journal, or else into a notice.
 */
final class PgRowCommits implements PgBatchBlock.RowBoundarySql {
    private static final String ASYNC_COMMIT_SQL = "pg_catalog.set_config('synchronous_commit', 'off', true)";
    private static final String TRANSACTION_ID_SQL = "pg_catalog.txid_current_if_assigned()";
    private static final String FLUSH_PRIVILEGE_QUERY =
            "SELECT pg_catalog.bool_and(pg_catalog.has_function_privilege(oid, 'EXECUTE')) FROM pg_catalog.pg_proc WHERE proname = 'pg_logical_emit_message'";

    private final TrackedConnection link;

    private final RowCommits.@Nullable LoopJournalSql loopJournalSql;
    private final RowCommits.@Nullable LoopKeySql keys;
    private final boolean stopsAtFirstWrite;
    private final boolean routineCommits;
    private final boolean readOnly;

    /** This is true if the batch can end with a commit that waits until all earlier commits are on disk. */
    private final boolean canFlush;

    PgRowCommits(TrackedConnection link, RowCommits commits) throws SQLException {
        this.link = link;

        this.loopJournalSql = commits.journal();
        this.keys = commits.keys();
        this.stopsAtFirstWrite = commits.kind() == RowCommits.RowCommitMode.UNTIL_WRITE;
        this.routineCommits = commits.kind() == RowCommits.RowCommitMode.BY_ROUTINE;
        this.readOnly = link.connection().isReadOnly();
        this.canFlush = loopJournalSql != null || (!stopsAtFirstWrite && hasFlushPrivilege(link));
    }

    static boolean hasFlushPrivilege(TrackedConnection link) throws SQLException {
        return link.cachedServerFact(
                        FlushPrivilege.class,
                        () -> link.cachedForJob(
                                FLUSH_PRIVILEGE_QUERY,
                                () -> new FlushPrivilege("t".equals(link.queryString(FLUSH_PRIVILEGE_QUERY)))))
                .granted();
    }

    private record FlushPrivilege(boolean granted) {}

    @Override
    public List<String> extraArrayNames() {
        return Stream.of(loopJournalSql == null ? null : "heads", keys == null ? null : "keys")
                .filter(Objects::nonNull)
                .toList();
    }

    /** Returns the literals of the arrays that {@link #extraArrayNames} names. */
    List<String> extraArrayLiterals(int calls, IntToLongFunction rowOfCall) {
        return Stream.<@Nullable LongFunction<String>>of(
                        loopJournalSql == null ? null : loopJournalSql::rowHeader, keys == null ? null : keys::key)
                .filter(Objects::nonNull)
                .map(text -> IntStream.range(0, calls)
                        .mapToLong(rowOfCall)
                        .mapToObj(text)
                        .collect(joining(",", "{", "}")))
                .toList();
    }

    @Override
    public boolean sendsEachRow() {
        return loopJournalSql == null && !stopsAtFirstWrite;
    }

    @Override
    public boolean needsRowReport() {
        return !stopsAtFirstWrite;
    }

    @Override
    public boolean allowsHandler() {
        return !routineCommits;
    }

    /**
     * The first row's transaction signs the journal, so that another run that takes over either stops this loop or
     * waits for it.
     */
    @Override
    public String beforeRows() {
        return loopJournalSql == null
                ? ""
                : restorePoolerStateSql() + signJournalSql(loopJournalSql, "next_entry") + "PERFORM "
                        + lockSql(loopJournalSql) + "; ";
    }

    static String signJournalSql(RowCommits.LoopJournalSql loopJournalSql, String entry) {
        return loopJournalSql.signSql(entry)
                + "; IF NOT FOUND THEN RAISE 'another run has taken over the checkpoint' USING ERRCODE = '"
                + PgBatchBlock.TAKEN_OVER_SQLSTATE + "'; END IF; ";
    }

    /**
     * The lock is taken before the clock is read. So a run that waits for the lock after the lease has expired misses
     * no row.
     */
    @Override
    public String stopCondition() {
        return loopJournalSql == null ? "" : "NOT " + lockSql(loopJournalSql) + " OR ";
    }

    private static String lockSql(RowCommits.LoopJournalSql loopJournalSql) {
        return "pg_catalog.pg_try_advisory_xact_lock_shared(" + loopJournalSql.lockKey() + ")";
    }

    @Override
    public String beforeCall() {
        String started = routineCommits && loopJournalSql != null
                ? insertEntrySql(loopJournalSql, "heads[turn] || '" + RowCommits.LoopJournalSql.STARTED_MARKER + "'")
                        + insertKeySql() + PgBatchBlock.evaluateSql(ASYNC_COMMIT_SQL) + "COMMIT; "
                : "";
        return started
                + (routineCommits
                        ? PgBatchBlock.raiseInfoSql(
                                PgBatchBlock.CALL_STARTED_SQLSTATE, PgAutoCommitGuard.TRANSACTION_STATE_SQL)
                        : keys == null ? "" : "failed := false; ")
                + (readOnly ? "SET TRANSACTION READ ONLY; " : "")
                + restorePoolerStateSql();
    }

    private String restorePoolerStateSql() {
        return link.pooler() instanceof PgPooler pooler ? pooler.restoreSettingsSql() : "";
    }

    /** The content is computed first, so that the server does not copy whole arrays into the plan of the INSERT. */
    private static String insertEntrySql(RowCommits.LoopJournalSql loopJournalSql, String content) {
        return "entry_text := " + content + "; " + loopJournalSql.insertSql("next_entry", "entry_text")
                + "; next_entry := next_entry + 1; ";
    }

    private String insertKeySql() {
        return keys == null
                ? ""
                : "entry_text := keys[turn]; "
                        + keys.insertSql("entry_text", "1000 * EXTRACT(epoch FROM pg_catalog.now())") + "; ";
    }

    @Override
    public String commitChecks() {
        return "SET CONSTRAINTS ALL IMMEDIATE; ";
    }

    @Override
    public String recordChunk(String piece) {
        return loopJournalSql == null
                ? ""
                : insertEntrySql(loopJournalSql, "'" + RowCommits.LoopJournalSql.REPORT_MARKER + "' || " + piece);
    }

    @Override
    public String afterCall() {
        if (stopsAtFirstWrite) {
            return "IF " + TRANSACTION_ID_SQL + " IS NOT NULL THEN items := items || '~'::text; EXIT batch; END IF; "
                    + "COMMIT; ";
        }
        String key = routineCommits || keys == null ? "" : "IF NOT failed THEN " + insertKeySql() + "END IF; ";
        if (loopJournalSql != null) {
            return key
                    + insertEntrySql(
                            loopJournalSql,
                            "heads[turn] || '" + RowCommits.LoopJournalSql.REPORT_MARKER + "' || item || ';'")
                    + PgBatchBlock.evaluateSql(ASYNC_COMMIT_SQL) + "COMMIT; ";
        }
        return key
                + PgBatchBlock.raiseInfoSql(
                        PgBatchBlock.REPORT_ITEMS_SQLSTATE,
                        "item || ';', DETAIL = pg_catalog.concat('.', " + TRANSACTION_ID_SQL + ")")
                + (canFlush
                        ? "unflushed := CASE WHEN " + TRANSACTION_ID_SQL + " IS NULL THEN unflushed ELSE "
                                + ASYNC_COMMIT_SQL + " END; "
                        : "")
                + "COMMIT; ";
    }

    @Override
    public String afterRows() {
        if (stopsAtFirstWrite) {
            return "";
        }
        return (loopJournalSql != null
                        ? restorePoolerStateSql()
                                + signJournalSql(
                                        loopJournalSql, "next_entry | " + RowCommits.LoopJournalSql.BATCH_ENTRY_MASK)
                        : "IF unflushed IS NOT NULL THEN " + flushSql() + " END IF; ")
                + "COMMIT; ";
    }

    static String flushSql() {
        return SqlResources.fillPlaceholders(PostgresDialect.loadSql("flush.sql"), Map.of());
    }

    /** BEGIN keeps the block's last transaction open, which also keeps the connection that a pooler has lent. */
    @Override
    public String afterBlock() {
        return stopsAtFirstWrite || link.pooler() != null ? "; BEGIN" + (readOnly ? " READ ONLY" : "") : "";
    }
}
