package io.github.callpipe.internal.dialect;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.value.BadValue;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Duration;

/**
 * Why a row failed.
 *
 * @param undone false if part of the row's work was kept
 * @param ofValue whether Callpipe refused a value, and not the database the call
 */
public record Failure(String sqlState, int vendorCode, String message, boolean undone, boolean ofValue) {
    public static final String GENERAL = "HY000";

    /** The vendor code of --error-if-empty. */
    public static final int EMPTY_INPUT = -119;

    /** Something tried to end the transaction where it may not. */
    public static final String INVALID_ENDING = "2D000";

    private static final String TIMED_OUT = "the call was cancelled, because it ran past the timeout of ";

    public Failure(String sqlState, int vendorCode, String message) {
        this(sqlState, vendorCode, message, true, false);
    }

    public static Failure of(BadValue refusal) {
        return new Failure(refusal.sqlState(), 0, refusal.getMessage(), true, true);
    }

    /** Of a call that Callpipe cancelled for taking too long. */
    public static Failure timeout(Duration limit) {
        String seconds =
                BigDecimal.valueOf(limit.toMillis(), 3).stripTrailingZeros().toPlainString();
        return new Failure("57014", 0, TIMED_OUT + seconds + " s");
    }

    public boolean isTimeout() {
        return message.startsWith(TIMED_OUT);
    }

    /** The error as the driver words it. */
    public static Failure of(SQLException error) {
        return new Failure(requireNonNullElse(error.getSQLState(), GENERAL), error.getErrorCode(), Words.cause(error));
    }

    /** The same failure, with the place where it was met in front. */
    public Failure at(String place) {
        return new Failure(sqlState, vendorCode, place + ": " + message, undone, ofValue);
    }

    public Failure notUndone() {
        return new Failure(sqlState, vendorCode, message, false, ofValue);
    }

    public String describe() {
        return message + " (SQLSTATE " + sqlState + ")";
    }
}
