package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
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
final class Fence implements TransactionGuard {
    /** This SQLSTATE marks a row that failed because of what it did to the transaction. */
    static final String INVALID_STATE = "25000";

    private static final String LABEL = "callpipe_mark";
    private static final String NO_TABLE = "IF OBJECT_ID('tempdb..#callpipe') IS NULL ";
    private static final String CREATE = NO_TABLE + "SELECT CAST(0 AS BIGINT) AS xact INTO #callpipe; ";

    /**
     * The first update begins the transaction. EXEC opens a separate scope, so that the NOCOUNT setting does not last.
     */
    private static final String MARK = "EXEC('SET NOCOUNT ON; UPDATE #callpipe SET xact = 0;"
            + " UPDATE #callpipe SET xact = CURRENT_TRANSACTION_ID()'); ";

    private static final String STATE = " AS " + LABEL + ", CURRENT_TRANSACTION_ID(), @@TRANCOUNT, XACT_STATE()";
    private static final String ASK = NO_TABLE + "SELECT 0" + STATE + " ELSE SELECT xact" + STATE + " FROM #callpipe; ";
    static final String ROLL_BACK = "IF @@TRANCOUNT > 0 ROLLBACK";

    /**
     * @param depth how many BEGIN TRAN are open
     * @param doomed whether the transaction can only be rolled back, which the server does when the T-SQL batch
     *     ends
     */
    private record State(long mark, long id, int depth, boolean doomed) {}

    private final Link link;
    private Hints hints = Hints.NONE;

    /** This is the mark that would remain after a rollback, or null if it is unknown. */
    private @Nullable Long committedMark;

    /** This is the state of the open transaction, once its mark is known to be written. */
    private @Nullable State marked;

    /** This is the state that the server reported last. The next field holds the round trip in which it arrived. */
    private @Nullable State seen;

    private long seenAt = -1;

    /** This is the number of the last round trip after which no transaction was open. */
    private long endedAt = -1;

    /** This is the number of the round trip after which the row's statements began, or -1 between rows. */
    private long openedAt = -1;

    private boolean beginsTransaction;
    private boolean owesMark;
    private boolean hasSavepoint;

    private Fence(Link link) {
        this.link = link;
    }

    static Fence of(Link link) throws SQLException {
        return link.learn(Fence.class, () -> new Fence(link));
    }

    /** @param next the hints of the statements that are about to be guarded */
    Fence expecting(Hints next) {
        hints = next;
        return this;
    }

    void ended(boolean committed) {
        if (committed && marked != null) {
            committedMark = marked.id();
        }
        marked = null;
        endedAt = link.roundTrips();
    }

    /**
     * The driver's commit is not used: it would end only the innermost transaction, and would succeed silently if a
     * hook had rolled back.
     */
    void commit() throws SQLException {
        if (marked != null && seenAt != link.roundTrips()) {
            State before = send(ASK + "IF CURRENT_TRANSACTION_ID() = " + marked.id() + " BEGIN " + unnest(0) + " END");
            Ending ending = settled(ending(before), before);
            if (ending == Ending.INTACT) {
                ended(true);
                return;
            } else if (ending != Ending.COMMITTED) {
                throw new SQLException("the transaction was rolled back before its commit", INVALID_STATE);
            }
        }
        exchange(unnest(0));
        ended(true);
    }

    boolean isOutsideTransaction() {
        return endedAt == link.roundTrips();
    }

    boolean isOpen() {
        return openedAt >= 0;
    }

    @Override
    public void open(boolean savepoint) throws SQLException {
        hasSavepoint = savepoint;
        beginsTransaction = isOutsideTransaction() && !savepoint;
        if (beginsTransaction && committedMark != null) {
            owesMark = true;
            link.first(() -> {
                owesMark = false;
                marked = send(MARK + ASK);
            });
        } else if (marked == null) {
            marked = send(CREATE + MARK + (savepoint ? "SAVE TRAN callpipe; " : "") + ASK);
        } else if (savepoint) {
            exchange("SAVE TRAN callpipe");
        }
        openedAt = link.roundTrips();
    }

    /** Returns the next statement to send, with the guard's own SQL added before and after it. */
    String around(String sql) {
        String mark = owesMark ? MARK : "";
        forgetMark();
        return isOpen() ? mark + sql + "\n; " + ASK : sql;
    }

    private void forgetMark() {
        owesMark = false;
        link.first(null);
    }

    /** @return whether the result set was the response to the guard's state query, and has been consumed */
    boolean takes(ResultSet rows) throws SQLException {
        if (!LABEL.equals(rows.getMetaData().getColumnLabel(1)) || !link.next(rows)) {
            return false;
        }
        seen = new State(rows.getLong(1), rows.getLong(2), rows.getInt(3), rows.getInt(4) < 0);
        seenAt = link.roundTrips();
        return true;
    }

    /**
     * Checks a statement that raised no error. Returns a description of what it did to the transaction that still fails
     * its row, or null.
     */
    @Nullable
    String misdeed() throws SQLException {
        if (!isOpen()) {
            return null;
        }
        State now = state();
        Ending ending = ending(now);
        if (now.doomed()) {
            return "caught an error that doomed the transaction";
        }
        return ending == Ending.ROLLED_BACK
                ? "rolled the transaction back"
                : ending == Ending.INTACT && now.depth() > depth() ? "began a transaction and did not end it" : null;
    }

    /**
     * The state may need a round trip of its own, because the query is not appended to every statement, and a RETURN
     * skips it.
     */
    private State state() throws SQLException {
        return seenAt == link.roundTrips() ? requireNonNull(seen) : send(ASK);
    }

    private Ending ending(State now) {
        if (marked == null && now.mark() != requireNonNull(committedMark)) {
            marked = new State(now.mark(), now.mark(), 1, false);
        }
        if (marked != null && now.id() == marked.id()) {
            return Ending.INTACT;
        }
        return marked != null && now.mark() == marked.id() ? Ending.COMMITTED : Ending.ROLLED_BACK;
    }

    private int depth() {
        return marked == null ? 1 : marked.depth();
    }

    @Override
    public Ending close(@Nullable Failure last) throws SQLException {
        if (sentNothing()) {
            return Ending.INTACT;
        }
        State now = state();
        return settled(ending(now), now);
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        if (sentNothing()) {
            return Ending.INTACT;
        }
        String undoing = beginsTransaction
                ? ROLL_BACK
                : "IF CURRENT_TRANSACTION_ID() = " + requireNonNull(marked).id() + " BEGIN " + unnest(depth())
                        + (hasSavepoint ? "; ROLLBACK TRAN callpipe" : "") + " END ELSE " + ROLL_BACK;
        State before = send(ASK + undoing);
        Ending ending = settled(ending(before), before);
        if (beginsTransaction || ending != Ending.INTACT) {
            ended(false);
        } else if (!hasSavepoint) {
            // The rollback that follows may remove the mark.
            marked = null;
        }
        return ending == Ending.ROLLED_BACK ? Ending.ABORTED : ending;
    }

    private boolean sentNothing() {
        boolean nothing = openedAt == link.roundTrips();
        openedAt = -1;
        forgetMark();
        return nothing;
    }

    private Ending settled(Ending ending, State now) {
        if (ending == Ending.INTACT) {
            return ending;
        }
        marked = null;
        committedMark = now.mark() == 0 ? null : now.mark();
        // The mark does not show whether anything was committed after a rollback.
        return ending == Ending.ROLLED_BACK && hints.has(Hint.COMMITS) ? Ending.UNKNOWN : ending;
    }

    /**
     * Returns SQL that ends nested transactions down to this depth. A COMMIT inside another transaction commits
     * nothing.
     */
    static String unnest(int depth) {
        return "WHILE @@TRANCOUNT > " + depth + " COMMIT";
    }

    private State send(String sql) throws SQLException {
        exchange(sql);
        return requireNonNull(seen);
    }

    /** This round trip cannot be cancelled. */
    private void exchange(String sql) throws SQLException {
        try (Statement statement = link.plainStatement()) {
            new ResultSets(link, new JdbcValues())
                    .readAll(statement, link.ask(() -> statement.execute(sql)), this::takes);
        }
    }
}
