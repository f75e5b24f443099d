package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Describes how a database's transactions and errors behave. */
public interface TransactionSupport {
    /**
     * These SQLSTATE prefixes stand for exhausted resources, operator intervention, a system error and a read-only
     * transaction.
     */
    List<String> JOB_WIDE_SQL_STATES = List.of("53", "57", "58", "25006");

    /** The kind of cause that an error points to. */
    enum FailureCause {
        CAUSED_BY_ROW,
        /**
         * The error is a deadlock, a lock timeout or a serialization failure, so the transaction may well succeed if it
         * is retried.
         */
        CAUSED_BY_CONTENTION,
        /** The call might not have failed in a round trip or a transaction of its own. */
        CAUSED_BY_BATCHING,
        CANCELLED,
        /**
         * The routine did something that is allowed only under auto-commit, such as ending the transaction. Nothing was
         * committed.
         */
        NEEDS_AUTO_COMMIT
    }

    /** Returns the error with the database's own message, without the text that the driver adds around it. */
    default Failure parseError(SQLException error) {
        return Failure.of(error);
    }

    /** Works like {@link #parseError}, and also keeps the exception in the result. */
    default Failure toFailure(SQLException error) {
        return parseError(error).withThrown(error);
    }

    default void setAutoCommit(TrackedConnection link, boolean on) throws SQLException {
        link.sendControlCommand(() -> link.connection().setAutoCommit(on));
    }

    default FailureCause classify(Failure failure) {
        return switch (failure.sqlState()) {
            case "40001" -> FailureCause.CAUSED_BY_CONTENTION;
            case "HY008", "57014" -> FailureCause.CANCELLED;
            default -> FailureCause.CAUSED_BY_ROW;
        };
    }

    /**
     * Returns whether any row would meet this error, as with a full disk. A row that fails with such an error is not
     * rejected.
     */
    default boolean isJobWideError(Failure failure) {
        return JOB_WIDE_SQL_STATES.stream().anyMatch(failure.sqlState()::startsWith);
    }

    /**
     * Returns whether a statement that was cancelled after this long had reached the server's own timeout, on a
     * database that reports both with the same code. The connection must be ready for a query.
     */
    default boolean hasReachedServerTimeout(TrackedConnection link, Duration elapsed) throws SQLException {
        return false;
    }

    /** Returns whether the error says that this server or this connection accepts no writes. */
    default boolean isReadOnlyError(Failure failure) {
        return failure.sqlState().equals("25006");
    }

    /**
     * Returns whether the error concerns syntax, a name or a privilege, so that the job rather than the row may be at
     * fault.
     */
    default boolean isSyntaxOrAccessError(Failure failure) {
        return failure.sqlState().startsWith("42");
    }

    /**
     * Returns a counter of the deadlocks that the server has resolved in any session, or -1 if the server keeps no such
     * counter.
     */
    default long deadlockCount(TrackedConnection link) throws SQLException {
        return -1;
    }

    /** Returns whether the connection has an open transaction that has done work, as far as the database can tell. */
    default boolean hasActiveTransaction(TrackedConnection link) throws SQLException {
        return false;
    }

    /** Returns whether a routine can commit only when it is called outside a transaction. */
    default boolean innerCommitNeedsAutoCommit() {
        return false;
    }

    /** Returns the reason why a server-side loop cannot commit on this connection right now, or null if it can. */
    default @Nullable String obstacleToCommitsInLoop(TrackedConnection link) throws SQLException {
        return null;
    }

    /**
     * Begins a transaction for rows that Callpipe chose to batch, such that each row sees and locks what it would in
     * its own transaction.
     */
    default void beginSharedTransaction(TrackedConnection link) throws SQLException {}

    /**
     * Waits until every server-side loop that has signed the journal so far has ended.
     * {@link RowCommits.LoopJournalSql#lockKey} names the lock.
     */
    default void awaitLoops(TrackedConnection link, long lockKey) throws SQLException {}

    /** Returns a marker that changes when the open transaction first writes, or null if the database cannot tell. */
    default @Nullable String writeMarker(TrackedConnection link) throws SQLException {
        return null;
    }

    /** Returns the value that {@link #writeMarker} has before the transaction's first write. */
    default @Nullable String markerBeforeFirstWrite() {
        return null;
    }

    /**
     * Returns a statement that tunes a new table for long texts that are deleted again within moments, or null if there
     * is no such statement.
     */
    default @Nullable String shortLivedTextTuningSql(String table, String column) {
        return null;
    }

    TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit)
            throws SQLException;

    /** Returns false if a savepoint lasts until its transaction ends and the driver refuses to release it. */
    default boolean releasesSavepoints() {
        return true;
    }

    default void commit(TrackedConnection link) throws SQLException {
        link.sendControlCommand(link.connection()::commit);
    }

    default void rollBack(TrackedConnection link) throws SQLException {
        link.sendControlCommand(link.connection()::rollback);
    }

    /**
     * Returns a token with which {@link #hasCommit} can later check for the last commit and all earlier commits. It
     * must be called right after the commit, with auto-commit on.
     *
     * @return null if the database has no such token, or if nothing can have been written
     */
    default @Nullable String commitReceipt(TrackedConnection link) throws SQLException {
        return null;
    }

    /**
     * Returns whether the server shows that it has the commits that the receipt stands for. It is called on a new
     * connection, with auto-commit on.
     */
    default boolean hasCommit(TrackedConnection link, String receipt) throws SQLException {
        return false;
    }

    /** Rolls back a transaction that a script began in SQL, if it is still open. */
    default void rollBackScriptTransaction(TrackedConnection link) throws SQLException {
        link.execute("ROLLBACK");
    }

    /** Returns the text that must precede a statement so that the server reports how many rows it changed. */
    default String updateCountPrefix() {
        return "";
    }

    /**
     * Returns whether the server reported that it could not roll back some work. It must be called right after a full
     * rollback or a rollback to a savepoint.
     *
     * @param routineHints the hints of what the transaction ran last
     */
    default boolean wasRollbackIncomplete(TrackedConnection link, RoutineHints routineHints) throws SQLException {
        return false;
    }

    /**
     * Takes the place of beginning a transaction in a dry run, which must not commit.
     *
     * @return the substitute for that transaction's commit
     */
    default SimulatedCommit beginSimulatedTransaction(TrackedConnection link) throws SQLException {
        return routineHints -> checkDeferredConstraints(link);
    }

    /** Returns the counter of a dry run's changes, or null if the database cannot tell them. */
    default @Nullable EffectCounter createEffectCounter(TrackedConnection link) {
        return null;
    }

    /** Does what a commit would do, except that no work is kept. */
    interface SimulatedCommit {
        /** @param routineHints the hints of what the transaction ran last */
        void commit(RoutineHints routineHints) throws SQLException;
    }

    /** Checks now what would otherwise be checked at commit. */
    default void checkDeferredConstraints(TrackedConnection link) throws SQLException {}

    /**
     * Acquires a lock that lasts as long as the connection, if the database supports such locks. Behind a pooler, each
     * later transaction holds the lock instead.
     *
     * @return an action that releases the lock, or null if another connection still held it after the wait
     */
    default TrackedConnection.@Nullable SqlRunnable acquireAdvisoryLock(TrackedConnection link, long key, Duration wait)
            throws SQLException {
        return () -> {};
    }

    /** Returns whether a DELETE may lock rows beyond those that it deletes, such as the row that follows a range. */
    default boolean deleteLocksNeighbouringRows() {
        return false;
    }

    /** Returns the column type for text of any length. */
    default String longTextType(TrackedConnection link) throws SQLException {
        Map<Integer, String> names = new HashMap<>();
        link.readAllRows(
                link.connection().getMetaData().getTypeInfo(),
                row -> names.putIfAbsent(row.getInt("DATA_TYPE"), row.getString("TYPE_NAME")));
        return names.getOrDefault(Types.CLOB, names.getOrDefault(Types.LONGVARCHAR, "VARCHAR(4000)"));
    }

    /**
     * Returns a table expression that yields one row, with the column {@code word}, for each word of a text parameter,
     * or null if the database has none. Using it is faster than a JDBC batch.
     */
    default @Nullable String splitWordsTableExpression() {
        return null;
    }

    /**
     * Returns a query for the rows of a table whose primary key, {@code id}, has one of these values.
     *
     * @param literals the values as SQL literals, separated by commas
     */
    default String selectByIdsSql(String table, String columns, String literals) {
        return "SELECT " + columns + " FROM " + table + " WHERE id IN (" + literals + ")";
    }

    /**
     * Returns the clause that follows a text column's type so that its index compares bytes. It is empty if the index
     * does so anyway.
     */
    default String binaryCollationClause() {
        return "";
    }

    /** Returns the column type for 64-bit integers. */
    default String bigintType() {
        return "BIGINT";
    }

    /**
     * Returns the options that must follow CREATE TABLE so that the table is transactional and compares keys exactly.
     */
    default String tableOptions() {
        return "";
    }
}
