package io.github.callpipe.internal.value.convert;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.SqlTypes;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the type names of standard SQL, their common synonyms, and Hop's type names. */
public final class TypeNameParser {
    private static final Pattern NAME = Pattern.compile(
            "([a-z][a-z0-9 ]*?) ?(?:\\( ?(\\d{1,9}) ?(?:, ?(-?\\d{1,9}) ?)?\\))?((?: [a-z]+)*?)( unsigned)?( zerofill)?");
    private static final Pattern ARRAY = Pattern.compile("(?i)(.+?)(?:\\[]| array(?:\\[\\d+])?)");
    private static final int MAX_LENGTH = 200;

    private TypeNameParser() {}

    /**
     * Parses the Hop type names that mean something else in SQL, or nothing at all. They are recognised only in Hop's
     * own letter case.
     */
    public static @Nullable Type parseHopType(String name) {
        return switch (name) {
            case "String" -> Type.TEXT;
            case "Integer" -> Type.BIGINT;
            case "Number" -> Type.of(Kind.DOUBLE, "double precision");
            case "BigNumber" -> Type.of(Kind.DECIMAL, "numeric");
            case "Date", "Timestamp" -> Type.of(Kind.DATE_OR_TIMESTAMP, "timestamp");
            case "Binary" -> Type.of(Kind.BINARY, "varbinary");
            default -> null;
        };
    }

    /** Returns null if the name is not a common type name. */
    public static @Nullable Type parse(String written) {
        String name = written.strip().replaceAll("\\s+", " ");
        if (name.length() > MAX_LENGTH) {
            return null;
        }
        Matcher array = ARRAY.matcher(name);
        if (array.matches()) {
            Type element = parse(array.group(1));
            return element == null ? null : Type.array(name, element);
        }
        Matcher parts = NAME.matcher(Words.lower(name));
        if (!parts.matches()) {
            return null;
        }
        int first = parts.group(2) == null ? Type.OPEN : Integer.parseInt(parts.group(2));
        int second = parts.group(3) == null ? Type.OPEN : Integer.parseInt(parts.group(3));
        Type type = parseScalarType(parts.group(1) + parts.group(4), first, second);
        if (type == null) {
            return null;
        }
        return (parts.group(5) == null ? type : SqlTypes.asUnsigned(type)).named(name, name);
    }

    private static @Nullable Type parseScalarType(String base, int first, int second) {
        return switch (base) {
            case "boolean", "bool" -> Type.BOOLEAN;
            case "tinyint" -> sized(Kind.INTEGER, 8, Type.OPEN);
            case "smallint", "int2" -> sized(Kind.INTEGER, 16, Type.OPEN);
            case "mediumint" -> sized(Kind.INTEGER, 24, Type.OPEN);
            case "integer", "int", "int4" -> sized(Kind.INTEGER, 32, Type.OPEN);
            case "bigint", "int8" -> Type.BIGINT;
            case "numeric", "decimal", "dec", "number", "bignumber" ->
                sized(Kind.DECIMAL, first, first != Type.OPEN && second == Type.OPEN ? 0 : second);
            case "real", "float4" -> sized(Kind.REAL, Type.OPEN, Type.OPEN);
            case "double", "double precision", "float", "float8" ->
                sized(Kind.DOUBLE, second == Type.OPEN ? Type.OPEN : first, second);
            case "text",
                    "string",
                    "char",
                    "character",
                    "varchar",
                    "character varying",
                    "char varying",
                    "nchar",
                    "nvarchar",
                    "varchar2",
                    "clob",
                    "character large object",
                    "longvarchar",
                    "tinytext",
                    "mediumtext",
                    "longtext" -> sized(Kind.TEXT, first, Type.OPEN);
            case "binary",
                    "varbinary",
                    "binary varying",
                    "blob",
                    "binary large object",
                    "bytea",
                    "longvarbinary",
                    "tinyblob",
                    "mediumblob",
                    "longblob" -> sized(Kind.BINARY, first, Type.OPEN);
            case "date" -> sized(Kind.DATE, Type.OPEN, Type.OPEN);
            case "time", "time without time zone" -> sized(Kind.TIME, Type.OPEN, first);
            case "timetz", "time with time zone" -> sized(Kind.TIME_WITH_ZONE, Type.OPEN, first);
            case "timestamp", "datetime", "timestamp without time zone" -> sized(Kind.TIMESTAMP, Type.OPEN, first);
            case "timestamptz", "timestamp with time zone" -> sized(Kind.TIMESTAMP_WITH_ZONE, Type.OPEN, first);
            case "json", "jsonb" -> sized(Kind.JSON, Type.OPEN, Type.OPEN);
            case "cursor", "refcursor", "ref cursor" -> sized(Kind.CURSOR, Type.OPEN, Type.OPEN);
            case "uuid", "xml", "inet", "interval" -> sized(Kind.OTHER, Type.OPEN, Type.OPEN);
            default -> null;
        };
    }

    private static Type sized(Kind kind, int size, int scale) {
        return Type.of(kind, "").sized(size, scale);
    }
}
