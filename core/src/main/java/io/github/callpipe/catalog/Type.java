package io.github.callpipe.catalog;

import io.github.callpipe.internal.value.SqlTypes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The type of a field or parameter. Later releases may add implementations. */
public sealed interface Type {
    /** This value means that there is no limit. It is not -1, because a scale may be negative. */
    int OPEN = Integer.MIN_VALUE;

    Type TEXT = of(Kind.TEXT, "text");
    Type ANY = of(Kind.ANY, "any");
    Type BOOLEAN = of(Kind.BOOLEAN, "boolean");
    Type BIGINT = of(Kind.INTEGER, "bigint").sized(64, OPEN);

    /** The families of types that are converted and written alike. */
    enum Kind {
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
        /** The value may be either a date or a timestamp. This corresponds to Hop's type Date. */
        DATE_OR_TIMESTAMP,
        JSON,
        ARRAY,
        COMPOSITE,
        CURSOR,
        /** Values are transferred in the server's own text format. */
        OTHER,
        /** The value may be anything that a JSON file holds. A string of this kind is a JSON string, not JSON text. */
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

    /**
     * The names of a type.
     *
     * @param shown the name as the database displays it
     * @param sql the name as it is written in a cast or a declaration, or empty if it cannot be written there
     * @param base the bare name of the built-in type that the type is or is based on, such as {@code enum}, or
     *     empty if unknown
     * @param jdbc the constant of {@link java.sql.Types} that the driver reported, or null
     */
    record Names(
            String shown, String sql, String base, @Nullable Integer jdbc) {}

    /** A boolean, JSON, a cursor, or any value of a JSON file. */
    record Simple(Names names, Kind kind) implements Type {}

    record Whole(Names names, int bits, boolean unsigned) implements Type {
        @Override
        public Kind kind() {
            return Kind.INTEGER;
        }

        @Override
        public int size() {
            return bits;
        }
    }

    /** A decimal or a floating-point number. */
    record Fractional(Names names, Kind kind, int digits, int scale, boolean unsigned) implements Type {
        @Override
        public int size() {
            return digits;
        }
    }

    /**
     * A currency amount.
     *
     * @param point the decimal separator of the server's locale
     */
    record Money(Names names, int scale, String point) implements Type {
        @Override
        public Kind kind() {
            return Kind.DECIMAL;
        }
    }

    record Characters(Names names, int length) implements Type {
        @Override
        public Kind kind() {
            return Kind.TEXT;
        }

        @Override
        public int size() {
            return length;
        }
    }

    record Bytes(Names names, int length) implements Type {
        @Override
        public Kind kind() {
            return Kind.BINARY;
        }

        @Override
        public int size() {
            return length;
        }
    }

    record DateOrTime(Names names, Kind kind, int secondDigits) implements Type {
        @Override
        public int scale() {
            return secondDigits;
        }
    }

    record ArrayOf(Names names, Type element) implements Type {
        @Override
        public Kind kind() {
            return Kind.ARRAY;
        }

        @Override
        public List<Field> attributes() {
            return element.attributes();
        }
    }

    /**
     * A row type.
     *
     * @param attributes the attributes, or an empty list if they are known only after a call
     * @param bare whether a function returns the value of the only attribute instead of the row
     */
    record Composite(Names names, List<Field> attributes, boolean bare) implements Type {
        public Composite {
            attributes = List.copyOf(attributes);
        }

        @Override
        public Kind kind() {
            return Kind.COMPOSITE;
        }
    }

    /**
     * A type that is transferred in the server's own text format, such as an interval or a bit string.
     *
     * @param delimiter the character that separates such values in an array
     */
    record Verbatim(Names names, int length, int secondDigits, char delimiter) implements Type {
        @Override
        public Kind kind() {
            return Kind.OTHER;
        }

        @Override
        public int size() {
            return length;
        }

        @Override
        public int scale() {
            return secondDigits;
        }
    }

    /** A type that the user has no privilege to look up. Its values are transferred as text. */
    record Hidden(Names names) implements Type {
        @Override
        public Kind kind() {
            return Kind.OTHER;
        }
    }

    /**
     * Returns a type of this kind without limits. An array may hold anything, and a composite has no known attributes.
     */
    static Type of(Kind kind, String name) {
        Names names = new Names(name, name, "", null);
        return switch (kind) {
            case BOOLEAN, JSON, CURSOR, ANY -> new Simple(names, kind);
            case INTEGER -> new Whole(names, OPEN, false);
            case DECIMAL, REAL, DOUBLE -> new Fractional(names, kind, OPEN, OPEN, false);
            case TEXT -> new Characters(names, OPEN);
            case BINARY -> new Bytes(names, OPEN);
            case DATE, TIME, TIME_WITH_ZONE, TIMESTAMP, TIMESTAMP_WITH_ZONE, DATE_OR_TIMESTAMP ->
                new DateOrTime(names, kind, OPEN);
            case ARRAY -> new ArrayOf(names, of(Kind.ANY, "any"));
            case COMPOSITE -> new Composite(names, List.of(), false);
            case OTHER -> new Verbatim(names, OPEN, OPEN, ',');
        };
    }

    static Type array(String name, Type element) {
        return new ArrayOf(new Names(name, name, "", null), element);
    }

    static Type composite(String name, List<Field> attributes) {
        return new Composite(new Names(name, name, "", null), attributes, false);
    }

    Names names();

    Kind kind();

    default String name() {
        return names().shown();
    }

    default String sql() {
        return names().sql();
    }

    /**
     * Returns the bits of an integer, the digits of another number, or the length of text or bytes. Returns
     * {@link #OPEN} for other types.
     */
    default int size() {
        return OPEN;
    }

    /**
     * Returns the number of fractional digits of a number or of the seconds in a time. Returns {@link #OPEN} for other
     * types.
     */
    default int scale() {
        return OPEN;
    }

    default boolean unsigned() {
        return false;
    }

    /**
     * Returns the attributes of a composite, or of an array's composite elements. Returns an empty list for other
     * types.
     */
    default List<Field> attributes() {
        return List.of();
    }

    /**
     * Returns the type of an array's elements.
     *
     * @throws IllegalStateException if this type is not an array
     */
    default Type element() {
        throw new IllegalStateException(name() + " is no array");
    }

    /** Returns the same type with different limits, as far as its kind has limits. */
    default Type sized(int size, int scale) {
        return SqlTypes.copy(this, names(), size, scale, unsigned());
    }

    default Type named(String shown, String sql) {
        return SqlTypes.copy(this, new Names(shown, sql, names().base(), names().jdbc()), size(), scale(), unsigned());
    }
}
