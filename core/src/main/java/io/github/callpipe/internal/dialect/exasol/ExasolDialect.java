package io.github.callpipe.internal.dialect.exasol;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.TransactionOutcome;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.TemporalsAsTextValues;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.sql.LexicalRule;
import java.util.Set;
import org.jspecify.annotations.Nullable;

public final class ExasolDialect extends JdbcDialect {
    @Override
    public boolean handles(String productName) {
        return productName.regionMatches(true, 0, "EXASOL", 0, 6);
    }

    @Override
    public ConnectionSupport connections() {
        return new JdbcConnections("exa", "com.exasol:exasol-jdbc");
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new ExasolCatalog(link);
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) {
        if (callShape.routine().parameters().stream()
                .anyMatch(parameter -> parameter.direction().gives())) {
            throw JobErrors.refused("Exasol has no OUT parameters.");
        }
        return new ExasolCaller(link, callShape.routine());
    }

    @Override
    public TransactionSupport transactions() {
        return new TransactionSupport() {
            @Override
            public TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit) {
                return autoCommit ? TransactionGuard.NONE : new NoSavepointGuard(routineHints.has(RoutineHint.COMMITS));
            }

            @Override
            public String longTextType(TrackedConnection link) {
                return "VARCHAR(2000000)";
            }
        };
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) {
        return new JdbcScripts(
                link, new TemporalsAsTextValues(), Set.of(LexicalRule.SLASH_LINES, LexicalRule.BLOCKS_TO_SLASH)) {
            @Override
            public boolean beginsTransactionImplicitly() {
                return true;
            }

            @Override
            public String call(String written, Routine.Kind kind, boolean returnsSet) {
                return ExasolCaller.statement(written, kind);
            }
        };
    }

    /** Exasol has no savepoints, so a call can be rolled back only with the whole transaction. */
    private static final class NoSavepointGuard implements TransactionGuard {
        private final boolean commits;
        private boolean holdsEarlierWork;

        NoSavepointGuard(boolean commits) {
            this.commits = commits;
        }

        @Override
        public void beforeCalls(boolean savepoint) {
            holdsEarlierWork = savepoint;
        }

        @Override
        public TransactionOutcome afterCalls(@Nullable Failure last) {
            return commits ? TransactionOutcome.UNKNOWN : TransactionOutcome.INTACT;
        }

        @Override
        public TransactionOutcome rollBackCalls(Failure cause) {
            return commits
                    ? TransactionOutcome.UNKNOWN
                    : holdsEarlierWork ? TransactionOutcome.SPOILED : TransactionOutcome.INTACT;
        }
    }
}
