package io.github.callpipe.internal.dialect.hsqldb;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.dialect.jdbc.SavepointGuard;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.value.Literals;
import java.sql.Driver;
import java.sql.SQLException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Map;
import org.jspecify.annotations.Nullable;

public final class HsqldbDialect implements Dialect {
    @Override
    public boolean handles(String productName) {
        return productName.equals("HSQL Database Engine");
    }

    @Override
    public Connections connections() {
        return new HsqldbConnections();
    }

    @Override
    public CatalogReader catalog(Link link) {
        return new HsqldbCatalog(link);
    }

    @Override
    public Caller caller(Link link, Invocation invocation) throws SQLException {
        Routine routine = invocation.routine();
        return routine.kind() == Routine.Kind.PROCEDURE
                ? new JdbcCaller(link, invocation, new HsqldbValues(), CallText.escaped(link, routine))
                : new QueryCaller(link, invocation, new HsqldbValues(), query(routine));
    }

    /**
     * The driver does not accept JDBC's escape syntax for a function. The casts select the overload. A type that the
     * user declared may lack its size, so it is not cast but left to the database.
     */
    static CallText query(Routine function) {
        return CallText.of(
                        Quotes.path(function.path()),
                        function.inputs(),
                        p -> true,
                        p -> function.declared() ? "?" : "CAST(? AS " + p.type().sql() + ")",
                        p -> "")
                .between(function.returnsSet() ? "SELECT * FROM TABLE(" : "VALUES (", ")");
    }

    @Override
    public Literals literals() {
        return new Literals() {
            /** HSQLDB counts length in UTF-16 units, and a cast would truncate the text to that length. */
            @Override
            public void check(Object value, Type type) {
                if (value instanceof String text
                        && type.kind() == Kind.TEXT
                        && type.size() != Type.OPEN
                        && text.length() > type.size()) {
                    throw BadValue.tooLong(
                            text,
                            "is longer than " + Words.count(type.size(), "character")
                                    + ", of which an emoji or the like takes two here");
                }
            }
        };
    }

    @Override
    public Transactions transactions() {
        return new Transactions() {
            @Override
            public Fault fault(Failure failure) {
                return failure.sqlState().equals("40502") ? Fault.CANCELLED : Transactions.super.fault(failure);
            }

            @Override
            public boolean isUnderWay(Link link) throws SQLException {
                return !"0".equals(link.text("VALUES (TRANSACTION_SIZE())"));
            }

            @Override
            public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) {
                return new SavepointGuard(link, hints.has(Hint.COMMITS));
            }

            @Override
            public String longText(Link link) {
                return "LONGVARCHAR";
            }
        };
    }

    @Override
    public Scripts scripts(Link link) {
        return new HsqldbScripts(link);
    }

    private static final class HsqldbConnections implements Connections {
        @Override
        public @Nullable String driverScheme(String scheme) {
            return scheme.equals("hsqldb") ? scheme : null;
        }

        @Override
        public String artifact(String scheme) {
            return "org.hsqldb:hsqldb";
        }

        /**
         * With MVCC, a lock wait can be cancelled. Without the write delay, a commit survives a killed process. Both
         * properties apply to a new database.
         */
        @Override
        public Map<String, String> defaults(Driver driver) {
            return Map.of(
                    "hsqldb.tx", "mvcc", "hsqldb.write_delay", "false", "hsqldb.result_max_memory_rows", "100000");
        }

        @Override
        public Link.Work setZone(Link link, @Nullable String zone, Notes notes) throws SQLException {
            ZoneOffset offset = zone == null ? ZoneOffset.UTC : Connections.offset(zone);
            if (zone == null && link.connection().getMetaData().getURL().matches("jdbc:hsqldb:(hsql|http).*")) {
                notes.add(UNREADABLE_ZONE);
            }
            if (offset == null && !ZoneId.getAvailableZoneIds().contains(zone)) {
                throw Connections.unknownZone(String.valueOf(zone), "");
            }
            link.execute(
                    offset == null
                            ? "SET TIME ZONE '" + zone + "'"
                            : "SET TIME ZONE INTERVAL '" + offset.getId().replace("Z", "+00:00") + "' HOUR TO MINUTE");
            return () -> link.execute("SET TIME ZONE LOCAL");
        }
    }
}
