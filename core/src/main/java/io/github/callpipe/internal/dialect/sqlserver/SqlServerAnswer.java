package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads a statement's whole response, even after an error. The driver learns that the transaction has changed only as
 * it reads, and would otherwise send its next statement for a transaction that no longer exists.
 */
final class SqlServerAnswer {
    /** This error means that a procedure changed the count of open transactions. */
    private static final int UNBALANCED = 266;

    private final Link link;
    private final Statement statement;
    private final Fence fence;
    private @Nullable SQLException error;
    private @Nullable RuntimeException refusal;

    SqlServerAnswer(Link link, Statement statement) throws SQLException {
        this.link = link;
        this.statement = statement;
        this.fence = Fence.of(link);
    }

    /** @throws SQLException the first error, which is the routine's own; later errors are its consequences */
    void read(Link.Exchange<Boolean> execute, ResultSets.Reader reader, LongConsumer counts) throws SQLException {
        boolean more = next(execute, reader, counts);
        while (more) {
            more = next(() -> link.moreResults(statement), reader, counts);
        }
        if (error != null) {
            throw error;
        } else if (refusal != null) {
            throw refusal;
        }
    }

    private boolean next(Link.Exchange<Boolean> step, ResultSets.Reader reader, LongConsumer counts)
            throws SQLException {
        try {
            if (step.run()) {
                take(statement.getResultSet(), reader);
            } else if (statement.getUpdateCount() == -1) {
                return false;
            } else {
                counts.accept(statement.getUpdateCount());
            }
        } catch (SQLException e) {
            // An error without a number comes from the driver, and ends the response.
            if (e.getErrorCode() == 0 || link.connection().isClosed()) {
                giveUp();
                throw e;
            }
            // The guard knows better than this error what became of the transaction.
            if (error == null && !(e.getErrorCode() == UNBALANCED && fence.isOpen())) {
                error = e;
            }
        }
        return true;
    }

    /** Only closing the statement makes the driver read what follows a cancel, or the OUTPUT values. */
    private void giveUp() throws SQLException {
        link.await(() -> {
            statement.close();
            return true;
        });
    }

    private void take(ResultSet rows, ResultSets.Reader reader) throws SQLException {
        try {
            if (!fence.takes(rows) && error == null && refusal == null) {
                reader.read(rows);
            }
        } catch (RuntimeException e) {
            refusal = e;
        } catch (VirtualMachineError e) {
            link.tear();
            throw e;
        }
    }

    /**
     * Fails a row that raised no error, but whose work was rolled back or left unfinished.
     *
     * @param sentence builds the message from a description of what was done, by adding who did it
     */
    void requireInOrder(UnaryOperator<String> sentence) throws SQLException {
        String deed = fence.misdeed();
        if (deed != null) {
            String printed = "";
            for (SQLWarning said = statement.getWarnings(); said != null; said = said.getNextWarning()) {
                printed = ": " + said.getMessage();
            }
            giveUp();
            throw new SQLException(sentence.apply(deed) + printed, Fence.INVALID_STATE);
        }
    }
}
