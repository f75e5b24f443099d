package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Syntax;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.Set;
import org.jspecify.annotations.Nullable;

public final class OracleDialect extends JdbcDialect {
    private static final Set<Syntax> SYNTAX = Set.of(Syntax.SLASH_LINES, Syntax.BLOCKS_TO_SLASH, Syntax.Q_STRINGS);

    @Override
    public boolean handles(String productName) {
        return productName.equals("Oracle");
    }

    @Override
    public Connections connections() {
        return new JdbcConnections("oracle", "com.oracle.database.jdbc:ojdbc11") {
            @Override
            public boolean lacksPassword(SQLException error) {
                return error.getErrorCode() == 1005 || error.getErrorCode() == 1017;
            }

            /** The driver gives a session the JVM's zone. */
            @Override
            public Link.Work setZone(Link link, @Nullable String zone, Notes notes) throws SQLException {
                String old = link.text("SELECT SESSIONTIMEZONE FROM DUAL");
                ZoneOffset offset = zone == null ? null : Connections.offset(zone);
                set(
                        link,
                        zone == null
                                ? link.text("SELECT DBTIMEZONE FROM DUAL")
                                : offset == null ? zone : offset.getId().replace("Z", "+00:00"));
                return () -> set(link, old);
            }

            private static void set(Link link, @Nullable String zone) throws SQLException {
                link.execute("ALTER SESSION SET TIME_ZONE = " + Quotes.name(String.valueOf(zone), "'"));
            }
        };
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new OracleCatalog(link);
    }

    /** Arguments go by name, which leaves out those with a default and tells most overloads apart. */
    static CallText text(Invocation invocation) {
        Routine routine = invocation.routine();
        CallText call = CallText.of(
                Quotes.path(routine.path()),
                routine.parameters(),
                invocation::uses,
                p -> routine.declared() ? "?" : Quotes.name(p.name(), "\"") + " => ?",
                p -> "");
        if (routine.returnsSet()) {
            return call.between("SELECT * FROM TABLE(", ")");
        }
        return (routine.returns() == null ? call : call.returning(routine.returns(), ":=")).between("BEGIN ", "; END;");
    }

    @Override
    public Caller caller(Link link, Invocation invocation) {
        if (invocation.routine().returnsSet()) {
            return new QueryCaller(link, invocation, new OracleValues(link), text(invocation));
        }
        return new JdbcCaller(link, invocation, new OracleValues(link), text(invocation)) {
            /** Implicit results come only after getMoreResults, whatever the update count says. */
            @Override
            protected boolean execute(CallableStatement call) throws SQLException {
                return super.execute(call) || link.moreResults(call);
            }
        };
    }

    @Override
    public Transactions transactions() {
        return new OracleTransactions();
    }

    @Override
    public Scripts scripts(Link link) {
        return new JdbcScripts(link, new OracleValues(link), SYNTAX) {
            @Override
            public String fromNothing() {
                return " FROM DUAL";
            }

            @Override
            public boolean beginsUnasked() {
                return true;
            }

            @Override
            protected boolean commits(Command command) throws SQLException {
                return command.starts("TRUNCATE")
                        || (super.commits(command) && !command.starts("ALTER SESSION", "ALTER SYSTEM"));
            }

            @Override
            public String call(String written, Routine.Kind kind, boolean returnsSet) {
                return "BEGIN " + written + "; END;";
            }
        };
    }
}
