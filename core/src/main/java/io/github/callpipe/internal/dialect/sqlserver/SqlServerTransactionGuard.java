package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * Finds out from the server what a row's statements did to the transaction. The transaction's id shows whether it was
 * ended. To show how it was ended, the id is first written into a temporary table: a commit keeps that mark, and a
 * rollback does not.
 *
 * <p>The query for the state is appended to the row's own statement. If that statement begins the transaction, the SQL
 * that writes the mark is prepended to it.
 */
final class SqlServerTransactionGuard implements TransactionGuard {
    /** This SQLSTATE marks a row that failed because of what it did to the transaction. */
    static final String INVALID_STATE = "25000";

    private static final String MARK_COLUMN = "callpipe_mark";
    private static final String IF_NO_MARK_TABLE = "IF OBJECT_ID('tempdb..#callpipe') IS NULL ";
    static final String CREATE_MARK_TABLE_SQL = IF_NO_MARK_TABLE + "SELECT CAST(0 AS BIGINT) AS xact INTO #callpipe; ";

    private static final String OPEN_COLUMN = "callpipe_open";

    static final String ROLLED_BACK_VIOLATION = "rolled the transaction back";
    static final String DOOMED_VIOLATION = "caught an error that doomed the transaction";
    static final String UNFINISHED_VIOLATION = "began a transaction and did not end it";

    static final String ROLLBACK_SQL = "IF @@TRANCOUNT > 0 ROLLBACK";

    /**
     * @param depth how many BEGIN TRAN are open
     * @param doomed whether the transaction can only be rolled back, which the server does when the T-SQL batch
     *     ends
     */
    private record SqlServerTransactionState(long mark, long id, int depth, boolean doomed) {}

    private final TrackedConnection link;
    private final String idSql;
    private final String writeMarkSql;
    private final String queryStateSql;
    private RoutineHints routineHints = RoutineHints.NONE;

    /** This is the mark that would remain after a rollback, or null if it is unknown. */
    private @Nullable Long committedMark;

    /** This is the state of the open transaction, once its mark is known to be written. */
    private @Nullable SqlServerTransactionState markedTransaction;

    /** This is the state that the server reported last. The next field holds the round trip in which it arrived. */
    private @Nullable SqlServerTransactionState lastState;

    private long lastStateRoundTrip = -1;

    /** This is the number of the last round trip after which no transaction was open. */
    private long endedAtRoundTrip = -1;

    /** This is the number of the round trip after which the row's statements began, or -1 between rows. */
    private long openedAtRoundTrip = -1;

    private boolean beginsTransaction;
    private boolean markPending;
    private boolean hasSavepoint;

    /** This is set if what the row writes after a rollback of its own is to be committed, even though the row fails. */
    private TrackedConnection.@Nullable SqlRunnable lastingWorkRecorder;

    private boolean wasOpenAfterCall;

    private SqlServerTransactionGuard(TrackedConnection link) {
        this.link = link;
        this.idSql = SqlServerEngine.of(link).transactionIdSql;
        // The first update begins the transaction. EXEC opens a separate scope, so that the NOCOUNT setting does not
        // last.
        this.writeMarkSql =
                "EXEC('SET NOCOUNT ON; UPDATE #callpipe SET xact = 0; UPDATE #callpipe SET xact = " + idSql + "'); ";
        String columns = " AS " + MARK_COLUMN + ", " + idSql + ", @@TRANCOUNT, XACT_STATE()";
        this.queryStateSql =
                IF_NO_MARK_TABLE + "SELECT 0" + columns + " ELSE SELECT xact" + columns + " FROM #callpipe; ";
    }

    static SqlServerTransactionGuard of(TrackedConnection link) throws SQLException {
        return link.cachedServerFact(SqlServerTransactionGuard.class, () -> new SqlServerTransactionGuard(link));
    }

    /** @param next the hints of the statements that are about to be guarded */
    SqlServerTransactionGuard useHints(RoutineHints next) {
        routineHints = next;
        return this;
    }

    void onTransactionEnded(boolean committed) {
        if (committed && markedTransaction != null) {
            committedMark = markedTransaction.id();
        }
        markedTransaction = null;
        endedAtRoundTrip = link.roundTrips();
    }

    /**
     * The driver's commit is not used: it would end only the innermost transaction, and would succeed silently if a
     * hook had rolled back.
     */
    void commit() throws SQLException {
        if (markedTransaction != null && lastStateRoundTrip != link.roundTrips()) {
            SqlServerTransactionState before = executeAndReadState(queryStateSql + "IF " + idSql + " = "
                    + markedTransaction.id() + " BEGIN " + commitDownToDepthSql(0) + " END");
            TransactionOutcome transactionOutcome = recordOutcome(outcomeOf(before), before);
            if (transactionOutcome == TransactionOutcome.INTACT) {
                onTransactionEnded(true);
                return;
            } else if (transactionOutcome != TransactionOutcome.COMMITTED) {
                throw new SQLException("the transaction was rolled back before its commit", INVALID_STATE);
            }
        }
        executeGuardSql(commitDownToDepthSql(0));
        onTransactionEnded(true);
    }

    boolean isOutsideTransaction() {
        return endedAtRoundTrip == link.roundTrips();
    }

    /** Returns whether this response has reported a transaction that the server will roll back, with an error, at its end. */
    boolean hasJustSeenDoomedTransaction() {
        return lastStateRoundTrip == link.roundTrips()
                && requireNonNull(lastState).doomed();
    }

    boolean isGuardingRow() {
        return openedAtRoundTrip >= 0;
    }

    @Override
    public void beforeCalls(boolean savepoint) throws SQLException {
        hasSavepoint = savepoint;
        lastingWorkRecorder = null;
        beginsTransaction = isOutsideTransaction() && !savepoint;
        if (beginsTransaction && committedMark != null) {
            markPending = true;
            link.beforeNextStatement(() -> {
                markPending = false;
                markedTransaction = executeAndReadState(writeMarkSql + queryStateSql);
            });
        } else if (markedTransaction == null) {
            markedTransaction = executeAndReadState(
                    CREATE_MARK_TABLE_SQL + writeMarkSql + (savepoint ? "SAVE TRAN callpipe; " : "") + queryStateSql);
        } else if (savepoint) {
            executeGuardSql("SAVE TRAN callpipe");
        }
        openedAtRoundTrip = link.roundTrips();
    }

    @Override
    public void allowLastingWork(TrackedConnection.SqlRunnable recordCall) {
        lastingWorkRecorder = routineHints.has(RoutineHint.WRITES_AFTER_ROLLBACK) ? recordCall : null;
    }

    /** Stops guarding, because a loop is about to end the transactions itself, and to write marks of its own. */
    void handOverToLoop() {
        openedAtRoundTrip = -1;
        clearPendingMark();
        markedTransaction = null;
        committedMark = null;
    }

    /** Reading the mark begins a transaction, so first ask whether the call has left one open that can commit. */
    private String queryStateAfterCallSql() {
        return (lastingWorkRecorder != null
                        ? "SELECT CASE WHEN XACT_STATE() > 0 THEN @@TRANCOUNT ELSE 0 END AS " + OPEN_COLUMN + "; "
                        : "")
                + queryStateSql;
    }

    /** Returns the next statement to send, with the guard's own SQL added before and after it. */
    String wrapStatement(String sql) {
        String mark = markPending ? writeMarkSql : "";
        clearPendingMark();
        return isGuardingRow() ? mark + sql + "\n; " + queryStateAfterCallSql() : sql;
    }

    private void clearPendingMark() {
        markPending = false;
        link.beforeNextStatement(null);
    }

    /** @return whether the result set was the response to the guard's state query, and has been consumed */
    boolean consumeStateResult(ResultSet rows) throws SQLException {
        String label = rows.getMetaData().getColumnLabel(1);
        if (OPEN_COLUMN.equals(label) && link.next(rows)) {
            wasOpenAfterCall = rows.getInt(1) > 0;
            return true;
        } else if (!MARK_COLUMN.equals(label) || !link.next(rows)) {
            return false;
        }
        lastState = new SqlServerTransactionState(rows.getLong(1), rows.getLong(2), rows.getInt(3), rows.getInt(4) < 0);
        lastStateRoundTrip = link.roundTrips();
        return true;
    }

    /**
     * Checks a statement that raised no error. Returns a description of what it did to the transaction that still fails
     * its row, or null.
     */
    @Nullable
    String describeTransactionViolation() throws SQLException {
        if (!isGuardingRow()) {
            return null;
        }
        SqlServerTransactionState now = currentState();
        TransactionOutcome transactionOutcome = outcomeOf(now);
        if (now.doomed()) {
            return DOOMED_VIOLATION;
        }
        return transactionOutcome == TransactionOutcome.ROLLED_BACK
                ? ROLLED_BACK_VIOLATION
                : transactionOutcome == TransactionOutcome.INTACT && now.depth() > depth()
                        ? UNFINISHED_VIOLATION
                        : null;
    }

    /**
     * The state may need a round trip of its own, because the query is not appended to every statement, and a RETURN
     * skips it.
     */
    private SqlServerTransactionState currentState() throws SQLException {
        return lastStateRoundTrip == link.roundTrips()
                ? requireNonNull(lastState)
                : executeAndReadState(queryStateAfterCallSql());
    }

    private TransactionOutcome outcomeOf(SqlServerTransactionState now) {
        if (markedTransaction == null && now.mark() != requireNonNull(committedMark)) {
            markedTransaction = new SqlServerTransactionState(now.mark(), now.mark(), 1, false);
        }
        if (markedTransaction != null && now.id() == markedTransaction.id()) {
            return TransactionOutcome.INTACT;
        }
        return markedTransaction != null && now.mark() == markedTransaction.id()
                ? TransactionOutcome.COMMITTED
                : TransactionOutcome.ROLLED_BACK;
    }

    private int depth() {
        return markedTransaction == null ? 1 : markedTransaction.depth();
    }

    @Override
    public TransactionOutcome afterCalls(@Nullable Failure last) throws SQLException {
        if (endRowAndCheckNothingSent()) {
            return TransactionOutcome.INTACT;
        }
        SqlServerTransactionState now = currentState();
        TransactionOutcome transactionOutcome = recordOutcome(outcomeOf(now), now);
        return transactionOutcome == TransactionOutcome.ROLLED_BACK && last != null
                ? TransactionOutcome.ABORTED
                : transactionOutcome;
    }

    @Override
    public TransactionOutcome rollBackCalls(Failure cause) throws SQLException {
        if (endRowAndCheckNothingSent()) {
            return TransactionOutcome.INTACT;
        }
        TrackedConnection.SqlRunnable recorder = lastingWorkRecorder;
        if (recorder != null && outcomeOf(currentState()) == TransactionOutcome.ROLLED_BACK && wasOpenAfterCall) {
            recorder.run();
            executeGuardSql(commitDownToDepthSql(0));
            onTransactionEnded(false);
            return TransactionOutcome.COMMITTED;
        }
        String undoing = beginsTransaction
                ? ROLLBACK_SQL
                : "IF " + idSql + " = "
                        + requireNonNull(markedTransaction).id() + " BEGIN " + commitDownToDepthSql(depth())
                        + (hasSavepoint ? "; ROLLBACK TRAN callpipe" : "") + " END ELSE " + ROLLBACK_SQL;
        SqlServerTransactionState before = executeAndReadState(queryStateSql + undoing);
        TransactionOutcome transactionOutcome = recordOutcome(outcomeOf(before), before);
        if (beginsTransaction || transactionOutcome != TransactionOutcome.INTACT) {
            onTransactionEnded(false);
        } else if (!hasSavepoint) {
            // The rollback that follows may remove the mark.
            markedTransaction = null;
        }
        return transactionOutcome == TransactionOutcome.ROLLED_BACK ? TransactionOutcome.ABORTED : transactionOutcome;
    }

    /** Rolls back one row of a batch, unless that row has ended the transaction. */
    void rollBackToSavepointIfIntact(String savepoint) throws SQLException {
        SqlServerTransactionState now = currentState();
        if (outcomeOf(now) == TransactionOutcome.INTACT) {
            executeAndReadState(commitDownToDepthSql(depth()) + "; ROLLBACK TRAN " + savepoint + "; " + queryStateSql);
        }
    }

    private boolean endRowAndCheckNothingSent() {
        boolean nothing = !isGuardingRow() || openedAtRoundTrip == link.roundTrips();
        openedAtRoundTrip = -1;
        clearPendingMark();
        return nothing;
    }

    private TransactionOutcome recordOutcome(TransactionOutcome transactionOutcome, SqlServerTransactionState now) {
        if (transactionOutcome == TransactionOutcome.INTACT) {
            return transactionOutcome;
        }
        markedTransaction = null;
        committedMark = now.mark() == 0 ? null : now.mark();
        // The mark does not show whether anything was committed after a rollback.
        return transactionOutcome == TransactionOutcome.ROLLED_BACK && routineHints.has(RoutineHint.COMMITS)
                ? TransactionOutcome.UNKNOWN
                : transactionOutcome;
    }

    /**
     * Returns SQL that ends nested transactions down to this depth. A COMMIT inside another transaction commits
     * nothing.
     */
    static String commitDownToDepthSql(int depth) {
        return "WHILE @@TRANCOUNT > " + depth + " COMMIT";
    }

    private SqlServerTransactionState executeAndReadState(String sql) throws SQLException {
        executeGuardSql(sql);
        return requireNonNull(lastState);
    }

    /** This round trip cannot be cancelled. */
    private void executeGuardSql(String sql) throws SQLException {
        try (Statement statement = link.createRawStatement()) {
            new JdbcResultReader(link, new JdbcValues())
                    .readAll(statement, link.callDriver(() -> statement.execute(sql)), this::consumeStateResult);
        }
    }
}
