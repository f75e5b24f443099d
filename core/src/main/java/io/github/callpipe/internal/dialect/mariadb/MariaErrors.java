package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.shared.Words;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

final class MariaErrors {
    /** An empty SELECT INTO, which is how routines look things up. */
    private static final int NO_DATA = 1329;
    /** A note on where in a routine an earlier condition arose. */
    private static final int TRACE = 4094;

    private static final int MORE_RESULTS = 8;

    private MariaErrors() {}

    static Failure failure(SQLException error) {
        Failure failure = Failure.of(error);
        if (error.getCause() != null && Words.cause(error.getCause()).startsWith("received packet size")) {
            return new Failure(
                    failure.sqlState(),
                    0,
                    "a row is larger than the driver takes, which by default is a quarter of Java's memory: "
                            + Words.cause(error.getCause()));
        }
        return new Failure(
                failure.sqlState(), failure.vendorCode(), failure.message().replaceFirst("^\\(conn=\\d+\\) ", ""));
    }

    /**
     * An error ends a statement's results. But if it follows a streamed result, MariaDB's driver goes on believing that
     * more will come, and waits for them for ever before its next statement. JDBC has no call that clears the belief.
     */
    static void expectNoMore(Connection connection) throws SQLException {
        Connection own = Reflected.driversOwn(connection);
        try {
            Method getContext = own.getClass().getMethod("getContext");
            Object context = getContext.invoke(own);
            int status = (Integer)
                    getContext.getReturnType().getMethod("getServerStatus").invoke(context);
            getContext.getReturnType().getMethod("setServerStatus", int.class).invoke(context, status & ~MORE_RESULTS);
        } catch (NoSuchMethodException e) {
            // Another maker's driver.
        } catch (ReflectiveOperationException e) {
            throw new SQLException("cannot reset the driver after an error", e);
        }
    }

    /** A warning as it is shown; null for one that says nothing. */
    static @Nullable String notice(int code, String message) {
        return code == NO_DATA || code == TRACE ? null : "WARNING: " + message;
    }
}
