package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Guards a transaction on a database that cannot release a savepoint. If the transaction's id has changed after the
 * calls, they have ended the transaction.
 */
public final class TransactionIdGuard implements TransactionGuard {
    private final Link link;
    private final Link.Exchange<String> id;
    private @Nullable Savepoint savepoint;
    private @Nullable String before;

    public TransactionIdGuard(Link link, Link.Exchange<String> id) {
        this.link = link;
        this.id = id;
    }

    @Override
    public void open(boolean needed) throws SQLException {
        // Setting the savepoint also begins the transaction, which has no id until then.
        savepoint = Savepoints.set(link);
        before = id.run();
    }

    @Override
    public Ending close(@Nullable Failure last) throws SQLException {
        return Objects.equals(before, id.run()) ? Ending.INTACT : Ending.UNKNOWN;
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        Ending ending = close(cause);
        if (ending == Ending.INTACT) {
            Savepoints.undo(link, requireNonNull(savepoint));
        }
        return ending;
    }
}
