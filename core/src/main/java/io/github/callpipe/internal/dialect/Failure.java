package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.value.BadValue;

/**
 * Why a row failed.
 *
 * @param undone false if part of the row's work was kept
 */
public record Failure(String sqlState, int vendorCode, String message, boolean undone) {
    public static final String GENERAL = "HY000";

    public Failure(String sqlState, int vendorCode, String message) {
        this(sqlState, vendorCode, message, true);
    }

    public static Failure of(BadValue refusal) {
        return new Failure(refusal.sqlState(), 0, refusal.getMessage());
    }

    public Failure notUndone() {
        return new Failure(sqlState, vendorCode, message, false);
    }

    public String describe() {
        return message + " (SQLSTATE " + sqlState + ")";
    }
}
