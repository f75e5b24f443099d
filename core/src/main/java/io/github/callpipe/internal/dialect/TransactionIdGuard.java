package io.github.callpipe.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A fence for a database that cannot release a savepoint. If the transaction's id has changed, it was ended. */
public final class TransactionIdGuard implements TransactionGuard {
    private final Link link;
    private final Link.Exchange<String> id;
    private final Predicate<Failure> rollsBack;
    private @Nullable Savepoint savepoint;
    private @Nullable String before;

    /** @param rollsBack whether a transaction that ended with this failure is sure to have been rolled back */
    public TransactionIdGuard(Link link, Link.Exchange<String> id, Predicate<Failure> rollsBack) {
        this.link = link;
        this.id = id;
        this.rollsBack = rollsBack;
    }

    @Override
    public void open(boolean needed) throws SQLException {
        // This also begins the transaction, which has no id before that.
        savepoint = Savepoints.set(link);
        before = id.run();
    }

    @Override
    public Ending close(@Nullable Failure last) throws SQLException {
        if (Objects.equals(before, id.run())) {
            return Ending.INTACT;
        }
        return last != null && rollsBack.test(last) ? Ending.ROLLED_BACK : Ending.UNKNOWN;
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
