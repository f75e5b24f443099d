package io.github.callpipe.internal.dialect.exasol;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.TextTimes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.sql.Syntax;
import java.util.Set;
import org.jspecify.annotations.Nullable;

public final class ExasolDialect extends JdbcDialect {
    @Override
    public boolean handles(String productName) {
        return productName.regionMatches(true, 0, "EXASOL", 0, 6);
    }

    @Override
    public Connections connections() {
        return new JdbcConnections("exa", "com.exasol:exasol-jdbc");
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new ExasolCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) {
        if (invocation.routine().parameters().stream()
                .anyMatch(parameter -> parameter.direction().gives())) {
            throw Problem.refused("Exasol has no OUT parameters.");
        }
        return new ExasolCaller(link, invocation.routine());
    }

    @Override
    public Transactions transactions() {
        return new Transactions() {
            @Override
            public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) {
                return autoCommit ? TransactionGuard.NONE : new BareFence(hints.has(Hint.COMMITS));
            }

            @Override
            public String longText(Link link) {
                return "VARCHAR(2000000)";
            }
        };
    }

    @Override
    public Scripts scripts(Link link) {
        return new JdbcScripts(link, new TextTimes(), Set.of(Syntax.SLASH_LINES, Syntax.BLOCKS_TO_SLASH)) {
            @Override
            public boolean beginsUnasked() {
                return true;
            }

            @Override
            public String call(String written, Routine.Kind kind, boolean returnsSet) {
                return ExasolCaller.statement(written, kind);
            }
        };
    }

    /** Exasol has no savepoints, so a call can be rolled back only with the whole transaction. */
    private static final class BareFence implements TransactionGuard {
        private final boolean commits;
        private boolean holdsEarlierWork;

        BareFence(boolean commits) {
            this.commits = commits;
        }

        @Override
        public void open(boolean savepoint) {
            holdsEarlierWork = savepoint;
        }

        @Override
        public Ending close(@Nullable Failure last) {
            return commits ? Ending.UNKNOWN : Ending.INTACT;
        }

        @Override
        public Ending undo(Failure cause) {
            return commits ? Ending.UNKNOWN : holdsEarlierWork ? Ending.SPOILED : Ending.INTACT;
        }
    }
}
