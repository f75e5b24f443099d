package io.github.callpipe;

import io.github.callpipe.internal.dialect.TransactionGuard;

import java.sql.Connection;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Results;
import java.sql.SQLException;
import java.util.Map;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Dialect;
import java.util.List;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Scripts;

import io.github.callpipe.internal.dialect.hsqldb.HsqldbDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import java.sql.Savepoint;

/** The dialect of a {@link FakeDatabase}. Its loop runs in Java, and keeps the contract of {@link Caller#callAll}. */
public final class FakeDialect extends JdbcDialect {
    private final Dialect storage = new HsqldbDialect();

    @Override
    public boolean handles(String productName) {
        return productName.equals(FakeDatabase.PRODUCT);
    }

    @Override
    public CatalogReader catalog(Link link) {
        return FakeDatabase.proxy(CatalogReader.class, storage.catalog(link), Map.of("hints", () -> Hints.NONE));
    }

    @Override
public Transactions transactions() {
return new Transactions() {
@Override
public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) throws SQLException {
return storage.transactions().guard(link, hints, autoCommit);
}

@Override
public void checkDeferred(Link link) throws SQLException {
FakeDatabase.checkDeferred(link.connection());
}

@Override
public String longText(Link link) throws SQLException {
return storage.transactions().longText(link);
}
};
}

@Override
    public Scripts scripts(Link link) throws SQLException {
        return storage.scripts(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) {
        FakeDatabase database = ((FakeDatabase.Handle) link.connection()).database();
        return new Caller() {
            @Override
            public Batching batching() {
                return Batching.POSSIBLE;
            }

            @Override
            public void call(Object[] arguments, Results results) throws SQLException {
                Connection connection = link.connection();
boolean autoCommit = connection.getAutoCommit();
long result;
// Under auto-commit a server makes the whole call one transaction.
connection.setAutoCommit(false);
try {
result = link.ask(() -> database.body.call(connection, ((Number) arguments[0]).intValue(), (String) arguments[1]));
if (autoCommit) {
connection.commit();
}
} finally {
if (autoCommit && !connection.isClosed()) {
connection.rollback();
connection.setAutoCommit(true);
}
}
results.done(result, new Object[0], 0);
}

@Override
            public void callAll(List<Object[]> calls, BatchLimits limits, Results results) throws SQLException {
                database.batchSizes.add(calls.size());
                long deadline = database.clock.elapsed().toMillis() + limits.millis();
                long failures = 0;
                for (Object[] arguments : calls) {
                    Savepoint start = link.connection().setSavepoint();
                    try {
                        call(arguments, results);
                    } catch (SQLException e) {
                        link.connection().rollback(start);
                        Failure failure = transactions().read(e);
                        results.failed(failure);
                        if (++failures > limits.failures() || limits.stopsAt(failure) || transactions().fault(failure) != Transactions.Fault.OF_ROW) {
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
