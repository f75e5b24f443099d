package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.SqlTypes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Resolves built-in types by their catalog names, and reads object, record and collection types with their components.
 */
final class OracleTypes {
    private static final int MAX_FRACTIONAL_SECOND_DIGITS = 9;

    private static final String ROWTYPE = "%ROWTYPE";

    /** This type code comes from oracle.jdbc.OracleTypes. */
    private static final int PLSQL_INDEX_TABLE = -14;

    /**
     * An attribute or the element of a user-defined type.
     *
     * @param enclosingKind the kind of the enclosing type, if that is a row or a collection in a package
     */
    private record OracleTypeComponent(
            String enclosingKind, int number, String name, List<String> path, int length, int precision, int scale) {}

    private final TrackedConnection link;
    private final Map<List<String>, Type> cache = new HashMap<>();

    OracleTypes(TrackedConnection link) {
        this.link = link;
    }

    static Type builtIn(String name, int length, int precision, int scale) {
        int digits = scale == Type.OPEN ? MAX_FRACTIONAL_SECOND_DIGITS : scale;
        Type type = switch (name.replace("PL/SQL ", "").replaceAll("\\(\\d+\\)", "")) {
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
            case "CLOB", "NCLOB" -> SqlTypes.withJdbcType(Type.TEXT, Types.CLOB);
            case "RAW", "LONG RAW" -> Type.of(Kind.BINARY, "");
            case "BLOB" -> SqlTypes.withJdbcType(Type.of(Kind.BINARY, ""), Types.BLOB);
            // Oracle's DATE includes a time of day.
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

    /** @param path the owner, the package if there is one, and the type's name */
    Type userDefined(List<String> path) throws SQLException {
        String name = String.join(".", path);
        Type type = cache.get(path);
        if (type != null) {
            return type;
        }
        // This temporary entry stops the recursion when a type refers back to itself through a REF.
        cache.put(path, Type.of(Kind.OTHER, name));
        List<OracleTypeComponent> parts = link.query(
                SqlResources.load(OracleTypes.class, "parts.sql"),
                OracleTypes::readComponent,
                path.get(0),
                path.size() > 2 ? path.get(1) : "-",
                path.get(path.size() - 1).replace(ROWTYPE, ""));
        if (parts.isEmpty()) {
            int owned = Math.min(2, path.size());
            List<String> meant =
                    new ArrayList<>(owned < 2 ? path : new OracleSynonyms(link).resolve(path.subList(0, owned)));
            meant.addAll(path.subList(owned, path.size()));
            type = meant.equals(path) ? Type.of(Kind.OTHER, name) : userDefined(meant);
            cache.put(path, type);
            return type;
        }
        List<Field> fields = new ArrayList<>();
        for (OracleTypeComponent oracleTypeComponent : parts) {
            fields.add(new Field(
                    oracleTypeComponent.name(),
                    oracleTypeComponent.path().size() > 1
                            ? userDefined(oracleTypeComponent.path())
                            : builtIn(
                                    oracleTypeComponent.path().get(0),
                                    oracleTypeComponent.length(),
                                    oracleTypeComponent.precision(),
                                    oracleTypeComponent.scale())));
        }
        type = assembleType(parts.get(0), path, fields);
        cache.put(path, type);
        return type;
    }

    /** The resulting type is named in the form that the driver accepts. */
    private static Type assembleType(OracleTypeComponent first, List<String> path, List<Field> fields) {
        List<String> bare = path.stream().map(part -> part.replace(ROWTYPE, "")).toList();
        boolean isPlain = bare.stream().allMatch(part -> part.matches("[A-Z][A-Z0-9_$#]*"));
        String name = isPlain ? String.join(".", bare) : IdentifierQuoting.quoteQualifiedName(bare);
        if (first.enclosingKind().equals("ROW")) {
            name = (isPlain ? IdentifierQuoting.quoteName(bare.get(0), "\"") + "." + bare.get(1) : name) + ROWTYPE;
            return Type.composite(name, fields).named(name, name);
        } else if (first.enclosingKind().equals("BY TEXT")) {
            // The driver supports only numeric indexes.
            return Type.of(Kind.OTHER, name);
        } else if (first.number() > 0) {
            return Type.composite(name, fields).named(name, IdentifierQuoting.quoteQualifiedName(path));
        }
        Type array = Type.array(name, fields.get(0).type()).named(name, IdentifierQuoting.quoteQualifiedName(path));
        return first.enclosingKind().equals("PL/SQL INDEX TABLE")
                ? SqlTypes.withJdbcType(array, PLSQL_INDEX_TABLE)
                : array;
    }

    static boolean isIndexByTable(Type collection) {
        return Objects.equals(collection.names().jdbc(), PLSQL_INDEX_TABLE);
    }

    private static OracleTypeComponent readComponent(ResultSet row) throws SQLException {
        return new OracleTypeComponent(
                StandardCatalog.readText(row, "WHOLE"),
                row.getInt("ATTR_NO"),
                StandardCatalog.readText(row, "ATTR_NAME"),
                StandardCatalog.readPath(row, "PART_OWNER", "PART_HOME", "PART"),
                StandardCatalog.readSize(row, "LENGTH"),
                StandardCatalog.readSize(row, "PRECISION"),
                StandardCatalog.readSize(row, "SCALE"));
    }
}
