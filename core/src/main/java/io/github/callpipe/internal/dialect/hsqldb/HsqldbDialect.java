package io.github.callpipe.internal.dialect.hsqldb;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcCaller;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.dialect.jdbc.SavepointGuard;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.convert.LiteralRules;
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
    public ConnectionSupport connections() {
        return new HsqldbConnections();
    }

    @Override
    public CatalogReader catalog(TrackedConnection link) {
        return new HsqldbCatalog(link);
    }

    @Override
    public RoutineCaller caller(TrackedConnection link, CallShape callShape) throws SQLException {
        Routine routine = callShape.routine();
        return routine.kind() == Routine.Kind.PROCEDURE
                ? new JdbcCaller(link, callShape, new HsqldbValues(), CallSql.ofJdbcEscape(link, routine))
                : new QueryCaller(link, callShape, new HsqldbValues(), functionCallSql(routine));
    }

    /**
     * The driver does not accept JDBC's escape syntax for a function. The casts select the overload. A type that the
     * user declared may lack its size, so it is not cast but left to the database.
     */
    static CallSql functionCallSql(Routine function) {
        return CallSql.of(
                        IdentifierQuoting.quoteQualifiedName(function.path()),
                        function.inputs(),
                        p -> true,
                        p -> function.declared() ? "?" : "CAST(? AS " + p.type().sql() + ")",
                        p -> "")
                .surroundWith(function.returnsSet() ? "SELECT * FROM TABLE(" : "VALUES (", ")");
    }

    @Override
    public LiteralRules literals() {
        return new LiteralRules() {
            /** HSQLDB counts length in UTF-16 units, and a cast would truncate the text to that length. */
            @Override
            public void checkValue(Object value, Type type) {
                if (value instanceof String text
                        && type.kind() == Kind.TEXT
                        && type.size() != Type.OPEN
                        && text.length() > type.size()) {
                    throw BadValueException.tooLong(
                            text,
                            "is longer than " + Words.count(type.size(), "character")
                                    + ", of which an emoji or the like takes two here");
                }
            }
        };
    }

    @Override
    public TransactionSupport transactions() {
        return new TransactionSupport() {
            @Override
            public FailureCause classify(Failure failure) {
                return failure.sqlState().equals("40502")
                        ? FailureCause.CANCELLED
                        : TransactionSupport.super.classify(failure);
            }

            @Override
            public boolean hasActiveTransaction(TrackedConnection link) throws SQLException {
                return !"0".equals(link.queryString("VALUES (TRANSACTION_SIZE())"));
            }

            @Override
            public TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit) {
                return new SavepointGuard(link, routineHints.has(RoutineHint.COMMITS));
            }

            @Override
            public String longTextType(TrackedConnection link) {
                return "LONGVARCHAR";
            }
        };
    }

    @Override
    public ScriptSupport scripts(TrackedConnection link) {
        return new HsqldbScripts(link);
    }

    private static final class HsqldbConnections implements ConnectionSupport {
        @Override
        public @Nullable String driverScheme(String scheme) {
            return scheme.equals("hsqldb") ? scheme : null;
        }

        @Override
        public String driverArtifact(String scheme) {
            return "org.hsqldb:hsqldb";
        }

        /**
         * With MVCC, a lock wait can be cancelled. Without the write delay, a commit survives a killed process. Both
         * properties apply to a new database.
         */
        @Override
        public Map<String, String> defaultDriverProperties(Driver driver) {
            return Map.of(
                    "hsqldb.tx", "mvcc", "hsqldb.write_delay", "false", "hsqldb.result_max_memory_rows", "100000");
        }

        @Override
        public TrackedConnection.SqlRunnable setTimeZone(
                TrackedConnection link, @Nullable String zone, NoteListener noteListener) throws SQLException {
            ZoneOffset offset = zone == null ? ZoneOffset.UTC : ConnectionSupport.parseZoneOffset(zone);
            if (zone == null && link.connection().getMetaData().getURL().matches("jdbc:hsqldb:(hsql|http).*")) {
                noteListener.add(UNREADABLE_ZONE_NOTE);
            }
            if (offset == null && !ZoneId.getAvailableZoneIds().contains(zone)) {
                throw ConnectionSupport.unknownZoneError(String.valueOf(zone), "");
            }
            link.execute(
                    offset == null
                            ? "SET TIME ZONE '" + zone + "'"
                            : "SET TIME ZONE INTERVAL '" + offset.getId().replace("Z", "+00:00") + "' HOUR TO MINUTE");
            return () -> link.execute("SET TIME ZONE LOCAL");
        }
    }
}
