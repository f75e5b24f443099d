package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How a database's transactions and errors behave. */
public interface Transactions {
    /** Resources that have run out, an operator's intervention, a fault of the system, and a read-only transaction. */
    List<String> JOB_STATES = List.of("53", "57", "58", "25006");

    /** What an error says about who is to blame. */
    enum Fault {
        OF_ROW,
        /** A deadlock, a lock timeout or a serialization failure: the transaction may well succeed if it is replayed. */
        OF_TIMING,
        /** The call might not have failed in a round trip or a transaction of its own. */
        OF_COMPANY,
        CANCELLED,
        /** The routine did what it may only do under auto-commit, such as ending the transaction. Nothing was committed. */
        NEEDS_AUTO_COMMIT
    }

    /** The error in the database's own words, without what the driver puts around them. */
    default Failure read(SQLException error) {
        return Failure.of(error);
    }

    /** As {@link #read}, and it keeps the exception. */
    default Failure failure(SQLException error) {
        return read(error).thrownAs(error);
    }

    default void setAutoCommit(Link link, boolean on) throws SQLException {
        link.send(() -> link.connection().setAutoCommit(on));
    }

    default Fault fault(Failure failure) {
        return switch (failure.sqlState()) {
            case "40001" -> Fault.OF_TIMING;
            case "HY008", "57014" -> Fault.CANCELLED;
            default -> Fault.OF_ROW;
        };
    }

    /** Whether the error is one that any row would meet, such as a full disk. Such a row is no reject. */
    default boolean isOfJob(Failure failure) {
        return JOB_STATES.stream().anyMatch(failure.sqlState()::startsWith);
    }

    /** Whether the error says that this server, or this connection, takes no writes. */
    default boolean isReadOnly(Failure failure) {
        return failure.sqlState().equals("25006");
    }

    /** Whether the error is of syntax, of a name or of a right, so that it may well be the job's and not the row's. */
    default boolean isOfAccess(Failure failure) {
        return failure.sqlState().startsWith("42");
    }

    /** A count that grows with each deadlock that the server breaks, whoever loses it; or -1 if the server keeps none. */
    default long deadlocks(Link link) throws SQLException {
        return -1;
    }

    /** Whether the connection has a transaction that has done work, as far as the database can tell. */
    default boolean isUnderWay(Link link) throws SQLException {
        return false;
    }

    /** Whether a routine can commit only when it is called outside a transaction. */
    default boolean innerCommitNeedsAutoCommit() {
        return false;
    }

    /** Why the server's loop cannot commit on this connection just now, or null. */
    default @Nullable String obstacleToCommitsInLoop(Link link) throws SQLException {
        return null;
    }

    /** Begins a transaction whose rows Callpipe has put together, so that each sees and locks what it would in its own. */
    default void beginForSeveralRows(Link link) throws SQLException {}

    /** Waits until every loop that has signed the journal by now has ended. {@link RowCommits.Journal#lockKey} names the lock. */
    default void awaitLoops(Link link, long lockKey) throws SQLException {}

    /** A text that changes when the open transaction first writes, or null where the database cannot tell. */
    default @Nullable String writeMark(Link link) throws SQLException {
        return null;
    }

    /** What {@link #writeMark} gives before that write. */
    default @Nullable String markOfNoWrite() {
        return null;
    }

    /** A statement that readies a new table for long texts which are deleted again within moments, or null. */
    default @Nullable String tuneForShortLivedText(String table, String column) {
        return null;
    }

    TransactionGuard guard(Link link, Hints hints, boolean autoCommit) throws SQLException;

    /** False where a savepoint lasts until its transaction ends, and the driver refuses to release it. */
    default boolean releasesSavepoints() {
        return true;
    }

    default void commit(Link link) throws SQLException {
        link.send(link.connection()::commit);
    }

    default void rollBack(Link link) throws SQLException {
        link.send(link.connection()::rollback);
    }

    /**
     * Straight after a commit, with auto-commit on: a text by which {@link #holdsCommit} can look for it, and for all before.
     *
     * @return null if the database has no such thing, or if nothing can have been written
     */
    default @Nullable String commitReceipt(Link link) throws SQLException {
        return null;
    }

    /** On a new connection, with auto-commit on: whether its server shows that it has those commits. */
    default boolean holdsCommit(Link link, String receipt) throws SQLException {
        return false;
    }

    /** Undoes a transaction that a script began in SQL, if it is still open. */
    default void rollBackScript(Link link) throws SQLException {
        link.execute("ROLLBACK");
    }

    /** What must stand before a statement for the server to tell how many rows it changed. */
    default String counting() {
        return "";
    }

    /**
     * Straight after a rollback, whole or to a savepoint: whether the server said that it left some work in place.
     *
     * @param hints of what the transaction ran last
     */
    default boolean keptWork(Link link, Hints hints) throws SQLException {
        return false;
    }

    /**
     * For a dry run, whose commits must not happen: comes where a transaction would begin.
     *
     * @return what stands in for its commit
     */
    default Rehearsal rehearse(Link link) throws SQLException {
        return hints -> checkDeferred(link);
    }

    /** Does what a commit would do, short of keeping any work. */
    interface Rehearsal {
        /** @param hints of what the transaction ran last */
        void commit(Hints hints) throws SQLException;
    }

    /** Checks now what would otherwise be checked at commit. */
    default void checkDeferred(Link link) throws SQLException {}

    /**
     * Takes a lock that lasts as long as the connection, where the database has such locks. Behind a pooler, each
     * later transaction holds it instead.
     *
     * @return what releases it, or null if another connection still held it after the wait
     */
    default Link.@Nullable Work lock(Link link, long key, Duration wait) throws SQLException {
        return () -> {};
    }

    /** The type of a column for text of any length. */
    default String longText(Link link) throws SQLException {
        Map<Integer, String> names = new HashMap<>();
        link.all(
                link.connection().getMetaData().getTypeInfo(),
                row -> names.putIfAbsent(row.getInt("DATA_TYPE"), row.getString("TYPE_NAME")));
        return names.getOrDefault(Types.CLOB, names.getOrDefault(Types.LONGVARCHAR, "VARCHAR(4000)"));
    }

    /** What follows FROM to give a row, with the column word, for each word of a text parameter; or null. It is quicker than a batch. */
    default @Nullable String words() {
        return null;
    }

    /**
     * A query for the rows of a table with these values of its primary key, id.
     *
     * @param literals separated by commas
     */
    default String selectByIds(String table, String columns, String literals) {
        return "SELECT " + columns + " FROM " + table + " WHERE id IN (" + literals + ")";
    }

    /** What follows the type of a text column so that its index compares bytes, where that is not so anyway. */
    default String bytewise() {
        return "";
    }

    /** The type of a column for integers of 64 bits. */
    default String bigint() {
        return "BIGINT";
    }

    /** What must follow CREATE TABLE for the table to have transactions and exact keys. */
    default String tableOptions() {
        return "";
    }
}
