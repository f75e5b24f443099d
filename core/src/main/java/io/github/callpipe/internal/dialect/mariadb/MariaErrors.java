package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.message.Words;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

final class MariaErrors {
    /** A SELECT INTO that finds no row raises this warning, which is normal when a routine looks something up. */
    private static final int NO_DATA_WARNING = 1329;
    /** This note only says where in a routine an earlier condition arose. */
    private static final int STACK_TRACE_NOTE = 4094;

    private static final int MORE_RESULTS_FLAG = 8;

    private MariaErrors() {}

    static Failure toFailure(SQLException error) {
        Failure failure = Failure.of(error);
        if (error.getCause() != null && Words.messageOf(error.getCause()).startsWith("received packet size")) {
            return new Failure(
                    failure.sqlState(),
                    0,
                    "a row is larger than the driver takes, which by default is a quarter of Java's memory: "
                            + Words.messageOf(error.getCause()));
        }
        return new Failure(
                failure.sqlState(), failure.vendorCode(), failure.message().replaceFirst("^\\(conn=\\d+\\) ", ""));
    }

    /**
     * Clears the driver's "more results" flag. An error ends a statement's results. But if the error follows a streamed
     * result, MariaDB's driver still expects more results, and waits for them forever before its next statement. JDBC
     * has no method that clears the flag.
     */
    static void clearMoreResultsFlag(Connection connection) throws SQLException {
        Connection own = ReflectiveCalls.unwrapDriverConnection(connection);
        try {
            Method getContext = own.getClass().getMethod("getContext");
            Object context = getContext.invoke(own);
            int status = (Integer)
                    getContext.getReturnType().getMethod("getServerStatus").invoke(context);
            getContext
                    .getReturnType()
                    .getMethod("setServerStatus", int.class)
                    .invoke(context, status & ~MORE_RESULTS_FLAG);
        } catch (NoSuchMethodException e) {
            // The connection belongs to another vendor's driver.
        } catch (ReflectiveOperationException e) {
            throw new SQLException("cannot reset the driver after an error", e);
        }
    }

    /** Formats a warning for the user. Returns null if the warning carries no information. */
    static @Nullable String formatWarning(int code, String message) {
        return code == NO_DATA_WARNING || code == STACK_TRACE_NOTE ? null : "WARNING: " + message;
    }
}
