package io.github.callpipe.internal.value;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.message.HasRemedies;
import io.github.callpipe.internal.message.Words;
import java.util.List;

/** Signals that Callpipe refuses a value. The value's row fails with an SQLSTATE of class 22. */
public final class BadValueException extends RuntimeException implements HasRemedies {
    private static final long serialVersionUID = 1L;

    private final String sqlState;

    private final Remedy[] remedies;

    private BadValueException(String sqlState, String message, Remedy... remedies) {
        // The stack trace is omitted because a file may contain millions of bad values.
        super(message, null, false, false);
        this.sqlState = sqlState;
        this.remedies = remedies;
    }

    public static BadValueException of(String message) {
        return new BadValueException("22000", message);
    }

    public static BadValueException unreadable(Object value, String reason) {
        return aboutValue("22018", value, reason);
    }

    public static BadValueException tooLong(Object value, String reason) {
        return aboutValue("22001", value, reason);
    }

    public static BadValueException outOfRange(Object value, String reason) {
        return aboutValue("22003", value, reason);
    }

    public static BadValueException badTime(Object value, String reason) {
        return aboutValue("22007", value, reason);
    }

    private static BadValueException aboutValue(String sqlState, Object value, String reason) {
        return new BadValueException(sqlState, Words.quoted(ValueText.of(value)) + " " + reason);
    }

    /** Returns the same error, with its location prefixed to the message. */
    public BadValueException at(String place) {
        return new BadValueException(sqlState, place + ": " + getMessage(), remedies);
    }

    public BadValueException withRemedies(Remedy... advised) {
        return new BadValueException(sqlState, getMessage(), advised);
    }

    @Override
    public List<Remedy> remedies() {
        return List.of(remedies);
    }

    public String sqlState() {
        return sqlState;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
