package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.Words;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Built-in types by the names that the catalog has for them, and object, record and collection types with their parts. */
final class OracleTypes {
    private static final int SECOND_DIGITS = 9;

    private record Part(int number, String name, List<String> path, int length, int precision, int scale) {}

    private final Link link;
    private final Map<List<String>, Type> known = new HashMap<>();

    OracleTypes(Link link) {
        this.link = link;
    }

    static Type builtIn(String name, int length, int precision, int scale) {
        int digits = scale == Type.OPEN ? SECOND_DIGITS : scale;
        Type type = switch (name.replace("PL/SQL ", "")) {
            case "NUMBER", "DECIMAL" ->
                Type.of(Kind.DECIMAL, "").sized(precision, precision != Type.OPEN && scale == Type.OPEN ? 0 : scale);
            case "INTEGER", "SMALLINT" -> Type.of(Kind.DECIMAL, "").sized(38, 0);
            case "FLOAT", "REAL", "DOUBLE PRECISION" -> Type.of(Kind.DECIMAL, "");
            case "BINARY_INTEGER", "BINARY INTEGER", "PLS_INTEGER", "PLS INTEGER" ->
                Type.of(Kind.INTEGER, "").sized(Integer.SIZE, Type.OPEN);
            case "BINARY_FLOAT" -> Type.of(Kind.REAL, "");
            case "BINARY_DOUBLE" -> Type.of(Kind.DOUBLE, "");
            case "BOOLEAN" -> Type.BOOLEAN;
            case "VARCHAR2", "VARCHAR", "NVARCHAR2", "CHAR", "NCHAR", "LONG" ->
                Type.TEXT.sized(length > 0 ? length : Type.OPEN, Type.OPEN);
            case "CLOB", "NCLOB" -> SqlTypes.forJdbc(Type.TEXT, Types.CLOB);
            case "RAW", "LONG RAW" -> Type.of(Kind.BINARY, "");
            case "BLOB" -> SqlTypes.forJdbc(Type.of(Kind.BINARY, ""), Types.BLOB);
            // It has a time of day.
            case "DATE" -> Type.of(Kind.TIMESTAMP, "").sized(Type.OPEN, 0);
            case "TIMESTAMP" -> Type.of(Kind.TIMESTAMP, "").sized(Type.OPEN, digits);
            case "TIMESTAMP WITH TIME ZONE",
                    "TIMESTAMP WITH TZ",
                    "TIMESTAMP WITH LOCAL TIME ZONE",
                    "TIMESTAMP WITH LOCAL TZ" ->
                Type.of(Kind.TIMESTAMP_WITH_ZONE, "").sized(Type.OPEN, digits);
            case "REF CURSOR" -> Type.of(Kind.CURSOR, "");
            default -> Type.of(Kind.OTHER, "");
        };
        return type.named(Words.lower(name), name);
    }

    /** @param path the owner, the package if there is one, and the name */
    Type defined(List<String> path) throws SQLException {
        String name = String.join(".", path);
        Type type = known.get(path);
        if (type != null) {
            return type;
        }
        // A type may lead back to itself, through a REF.
        known.put(path, Type.of(Kind.OTHER, name));
        List<Part> parts = link.query(
                Resources.text(OracleTypes.class, "parts.sql"),
                OracleTypes::part,
                path.get(0),
                path.size() > 2 ? path.get(1) : "-",
                path.get(path.size() - 1));
        List<Field> fields = new ArrayList<>();
        for (Part part : parts) {
            fields.add(new Field(
                    part.name(),
                    part.path().size() > 1
                            ? defined(part.path())
                            : builtIn(part.path().get(0), part.length(), part.precision(), part.scale())));
        }
        type = parts.isEmpty()
                ? Type.of(Kind.OTHER, name)
                : parts.get(0).number() == 0 ? Type.array(name, fields.get(0).type()) : Type.composite(name, fields);
        type = type.named(type.name(), Quotes.path(path));
        known.put(path, type);
        return type;
    }

    private static Part part(ResultSet row) throws SQLException {
        return new Part(
                row.getInt("ATTR_NO"),
                StandardCatalog.text(row, "ATTR_NAME"),
                StandardCatalog.path(row, "PART_OWNER", "PART_HOME", "PART"),
                StandardCatalog.size(row, "LENGTH"),
                StandardCatalog.size(row, "PRECISION"),
                StandardCatalog.size(row, "SCALE"));
    }
}
