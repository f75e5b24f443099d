package io.github.callpipe.internal.value;

/** The families of types that are converted and written alike. */
public enum Kind {
    BOOLEAN,
    INTEGER,
    DECIMAL,
    REAL,
    DOUBLE,
    TEXT,
    BINARY,
    DATE,
    TIME,
    TIME_WITH_ZONE,
    TIMESTAMP,
    TIMESTAMP_WITH_ZONE,
    /** A date or a timestamp, whichever the value is: Hop's type Date. */
    DATE_OR_TIMESTAMP,
    JSON,
    ARRAY,
    COMPOSITE,
    CURSOR,
    /** A type that travels as the server's own text. */
    OTHER,
    /** Whatever a JSON file holds: here a string is a JSON string, not JSON text. */
    ANY;

    public boolean isNumber() {
        return this == INTEGER || this == DECIMAL || this == REAL || this == DOUBLE;
    }

    public boolean isTime() {
        return this == TIME || this == TIME_WITH_ZONE;
    }

    public boolean isTemporal() {
        return isTime()
                || this == DATE
                || this == TIMESTAMP
                || this == TIMESTAMP_WITH_ZONE
                || this == DATE_OR_TIMESTAMP;
    }
}
