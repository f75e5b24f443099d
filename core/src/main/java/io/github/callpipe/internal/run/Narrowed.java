package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.function.UnaryOperator;

/** A dialect whose catalog shows less. */
record Narrowed(Dialect whole, UnaryOperator<Catalog> view) implements Dialect {
    @Override
    public boolean handles(String productName) {
        return whole.handles(productName);
    }

    @Override
    public Connections connections() {
        return whole.connections();
    }

    @Override
    public Catalog catalog(Link link) {
        return view.apply(whole.catalog(link));
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        return whole.caller(link, invocation);
    }

    @Override
    public Literals literals() {
        return whole.literals();
    }

    @Override
    public Transactions transactions() {
        return whole.transactions();
    }

    @Override
    public Scripts scripts(Link link) throws SQLException {
        return whole.scripts(link);
    }
}
