package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SavepointFence;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.Set;

public final class JdbcDialect implements Dialect {
    @Override
    public boolean handles(String productName) {
        return true;
    }

    @Override
    public Connections connections() {
        return new Connections() {};
    }

    @Override
    public Catalog catalog(Link link) {
        return new JdbcCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        return new JdbcCaller(link, invocation, new JdbcValues());
    }

    @Override
    public Literals literals() {
        return new Literals() {};
    }

    @Override
    public Transactions transactions() {
        return new Transactions() {
            @Override
            public Fence fence(Link link, Signs signs, boolean autoCommit) {
                return new SavepointFence(link, true);
            }
        };
    }

    @Override
    public Scripts scripts(Link link) {
        return new JdbcScripts(link, new JdbcValues(), Set.of(Syntax.OTHER_SEPARATORS));
    }
}
