package io.github.callpipe;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.hsqldb.HsqldbDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Map;

/** The dialect of a {@link FakeDatabase}. Its loop runs in Java, and keeps the contract of {@link RoutineCaller#callAll}. */
public final class FakeDialect extends JdbcDialect {
    private final Dialect storage = new HsqldbDialect();

    @Override
    public boolean handles(String productName) {
        return productName.equals(FakeDatabase.PRODUCT);
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return FakeDatabase.proxy(CatalogReader.class, storage.catalog(link), Map.of("hints", () -> RoutineHints.NONE));
    }

    @Override
    public TransactionSupport transactions() {
        return new TransactionSupport() {
            @Override
            public TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit)
                    throws SQLException {
                return storage.transactions().createGuard(link, routineHints, autoCommit);
            }

            @Override
            public void checkDeferredConstraints(TrackedConnection link) throws SQLException {
                FakeDatabase.checkDeferred(link.connection());
            }

            @Override
            public String longTextType(TrackedConnection link) throws SQLException {
                return storage.transactions().longTextType(link);
            }
        };
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) throws SQLException {
        return storage.scripts(link);
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) {
        FakeDatabase database = ((FakeDatabase.Handle) link.connection()).database();
        return new RoutineCaller() {
            @Override
            public BatchSupport batching() {
                return BatchSupport.POSSIBLE;
            }

            @Override
            public void call(Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
                Connection connection = link.connection();
                boolean autoCommit = connection.getAutoCommit();
                long result;
                // Under auto-commit a server makes the whole call one transaction.
                connection.setAutoCommit(false);
                try {
                    result = link.callDriver(() ->
                            database.body.call(connection, ((Number) arguments[0]).intValue(), (String) arguments[1]));
                    if (autoCommit) {
                        connection.commit();
                    }
                } finally {
                    if (autoCommit && !connection.isClosed()) {
                        connection.rollback();
                        connection.setAutoCommit(true);
                    }
                }
                callResultHandler.done(result, new Object[0], 0);
            }

            @Override
            public void callAll(List<Object[]> calls, BatchLimits limits, CallResultHandler callResultHandler)
                    throws SQLException {
                database.batchSizes.add(calls.size());
                long deadline = database.clock.elapsed().toMillis() + limits.maxMillis();
                long failures = 0;
                for (Object[] arguments : calls) {
                    Savepoint start = link.connection().setSavepoint();
                    try {
                        call(arguments, callResultHandler);
                    } catch (SQLException e) {
                        link.connection().rollback(start);
                        Failure failure = transactions().parseError(e);
                        callResultHandler.failed(failure);
                        if (++failures > limits.maxFailures()
                                || limits.stopsAt(failure)
                                || transactions().classify(failure) != TransactionSupport.FailureCause.CAUSED_BY_ROW) {
                            return;
                        }
                    }
                    if (database.clock.elapsed().toMillis() >= deadline) {
                        return;
                    }
                }
            }
        };
    }
}
