package io.github.callpipe.internal.shared;

import io.github.callpipe.Remedy;
import java.util.List;

/** Signals that Callpipe refuses a value. The value's row fails with an SQLSTATE of class 22. */
public final class BadValue extends RuntimeException implements HasRemedies {
    private static final long serialVersionUID = 1L;

    private final String sqlState;

    private final Remedy[] remedies;

    private BadValue(String sqlState, String message, Remedy... remedies) {
        // The stack trace is omitted because a file may contain millions of bad values.
        super(message, null, false, false);
        this.sqlState = sqlState;
        this.remedies = remedies;
    }

    public static BadValue of(String message) {
        return new BadValue("22000", message);
    }

    public static BadValue unreadable(Object value, String reason) {
        return about("22018", value, reason);
    }

    public static BadValue tooLong(Object value, String reason) {
        return about("22001", value, reason);
    }

    public static BadValue outOfRange(Object value, String reason) {
        return about("22003", value, reason);
    }

    public static BadValue badTime(Object value, String reason) {
        return about("22007", value, reason);
    }

    private static BadValue about(String sqlState, Object value, String reason) {
        return new BadValue(sqlState, Words.quoted(ValueText.of(value)) + " " + reason);
    }

    /** Returns the same error, with its location prefixed to the message. */
    public BadValue at(String place) {
        return new BadValue(sqlState, place + ": " + getMessage(), remedies);
    }

    public BadValue with(Remedy... advised) {
        return new BadValue(sqlState, getMessage(), advised);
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
