package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads types from pg_type, together with all the types that they are built from. */
final class PgTypes {

    private static final int NO_MODIFIER = -1;
    /** The server adds this to a length or a precision to form a type modifier. */
    private static final int TYPE_MODIFIER_OFFSET = 4;

    private static final int MAX_FRACTION_DIGITS = 6;

    private record TypeReference(String name, long oid, int modifier) {}

    /**
     * One type as pg_type describes it.
     *
     * @param base a domain's base type or an array's element type
     */
    private record CatalogType(
            Type scalarType, char typtype, @Nullable TypeReference base, List<TypeReference> attributes) {}

    private final TrackedConnection link;
    private final Map<Long, CatalogType> typesByOid = new HashMap<>();

    PgTypes(TrackedConnection link) {
        this.link = link;
    }

    /** Loads types and the types that they refer to, with one round trip for each level of nesting. */
    void load(Collection<Long> oids) throws SQLException {
        Set<Long> missing = new HashSet<>(oids);
        missing.removeAll(typesByOid.keySet());
        if (!missing.isEmpty()) {
            String list = missing.stream().map(String::valueOf).collect(joining(",", "{", "}"));
            load(link.query(PostgresDialect.loadSql("types.sql"), this::cacheRow, list).stream()
                    .flatMap(List::stream)
                    .toList());
        }
    }

    /** Caches one catalog row, and returns the oids of the types that it refers to. */
    private List<Long> cacheRow(ResultSet row) throws SQLException {
        long oid = row.getLong("oid");
        long baseOid = Math.max(row.getLong("typbasetype"), row.getLong("element"));
        if (!typesByOid.containsKey(oid)) {
            TypeReference base = baseOid == 0 ? null : new TypeReference("", baseOid, row.getInt("typtypmod"));
            typesByOid.put(
                    oid,
                    new CatalogType(
                            readScalarType(row), row.getString("typtype").charAt(0), base, new ArrayList<>()));
        }
        if (row.getString("attname") == null) {
            return baseOid == 0 ? List.of() : List.of(baseOid);
        }
        TypeReference attribute =
                new TypeReference(row.getString("attname"), row.getLong("atttypid"), row.getInt("atttypmod"));
        requireNonNull(typesByOid.get(oid)).attributes().add(attribute);
        return List.of(attribute.oid());
    }

    private static Type readScalarType(ResultSet row) throws SQLException {
        String schema = row.getString("nspname");
        String name = row.getString("typname");
        String shown = row.getString("shown");
        boolean own = schema.equals("pg_catalog");
        if (own && name.startsWith("any")) {
            Type text = Type.TEXT.named(shown, "pg_catalog.text");
            boolean array = name.equals("anyarray") || name.equals("anycompatiblearray");
            return array ? textArray(shown) : text;
        }
        Type.Names names = new Type.Names(name, name, "", null);
        Type type = switch (own ? name : "") {
            case "bool",
                    "int2",
                    "int4",
                    "int8",
                    "numeric",
                    "float4",
                    "float8",
                    "text",
                    "varchar",
                    "bytea",
                    "date",
                    "json",
                    "jsonb",
                    "refcursor" -> requireNonNull(TypeNameParser.parse(name));
            case "time", "timetz", "timestamp", "timestamptz" ->
                requireNonNull(TypeNameParser.parse(name)).sized(Type.OPEN, MAX_FRACTION_DIGITS);
            case "bpchar", "name", "char" -> Type.TEXT;
            case "oid" -> SqlTypes.asUnsigned(Type.BIGINT.sized(Integer.SIZE, Type.OPEN));
            case "money" ->
                new Type.Money(
                        names,
                        row.getInt("money_scale"),
                        row.getString("no_money").replaceAll("^\\D*0|\\d\\D*$|\\d", ""));
            case "interval" -> new Type.Verbatim(names, Type.OPEN, MAX_FRACTION_DIGITS, ',');
            case "record" -> Type.composite(name, List.of());
            default ->
                new Type.Verbatim(
                        names, Type.OPEN, Type.OPEN, row.getString("typdelim").equals(";") ? ';' : ',');
        };
        // When quoted, a name such as bit or char does not have the length of 1 that the bare keyword implies.
        return SqlTypes.withBaseName(type, own ? name : "")
                .named(
                        shown,
                        row.getBoolean("can_be_named")
                                ? PostgresDialect.quoteName(schema) + "." + PostgresDialect.quoteName(name)
                                : "");
    }

    static Type textArray(String shown) {
        return Type.array(shown, Type.TEXT).named(shown, "pg_catalog.text[]");
    }

    /** Returns the oids of the composite types that have been loaded. */
    List<Long> loadedCompositeOids() {
        return typesByOid.entrySet().stream()
                .filter(entry -> entry.getValue().typtype() == 'c')
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** Returns a type, which must have been loaded already. */
    Type get(long oid) {
        return get(oid, NO_MODIFIER);
    }

    private Type get(long oid, int modifier) {
        CatalogType catalogType = requireNonNull(typesByOid.get(oid), "a type was dropped while it was being read");
        Type plain = catalogType.scalarType();
        TypeReference base = catalogType.base();
        Type type;
        if (base != null && catalogType.typtype() == 'd') {
            type = get(base.oid(), base.modifier());
        } else if (base != null) {
            type = Type.array("", asMemberType(get(base.oid(), modifier)));
        } else if (!catalogType.attributes().isEmpty()) {
            type = Type.composite(
                    "",
                    catalogType.attributes().stream()
                            .map(typeReference -> new Field(
                                    typeReference.name(),
                                    asMemberType(get(typeReference.oid(), typeReference.modifier()))))
                            .toList());
        } else {
            return modifier < 0 ? plain : applyModifier(plain, modifier);
        }
        return type.named(plain.name(), plain.sql());
    }

    /**
     * Returns the type to use inside another type or as a parameter. There, a record without known attributes can be
     * handled only as text.
     */
    static Type asMemberType(Type type) {
        boolean open = type.kind() == Kind.COMPOSITE && type.attributes().isEmpty();
        return open ? Type.of(Kind.OTHER, "").named(type.name(), type.sql()) : type;
    }

    private static Type applyModifier(Type type, int modifier) {
        if (type.kind() == Kind.TEXT) {
            return type.sized(modifier - TYPE_MODIFIER_OFFSET, Type.OPEN);
        } else if (type.kind() == Kind.DECIMAL) {
            // The precision is in the upper 16 bits, and the signed scale is in the lowest 11 bits.
            return type.sized((modifier - TYPE_MODIFIER_OFFSET) >> 16, ((modifier - TYPE_MODIFIER_OFFSET) << 21) >> 21);
        } else if (type.names().base().equals("interval")) {
            return type.sized(Type.OPEN, Math.min(MAX_FRACTION_DIGITS, modifier & 0xffff));
        } else if (type.kind().isTemporal()) {
            return type.sized(Type.OPEN, modifier);
        }
        return type.name().startsWith("bit") ? type.sized(modifier, Type.OPEN) : type;
    }

    /** Looks up a type by its SQL name. Returns null if there is no such type. */
    @Nullable
    Type findByName(String name) throws SQLException {
        String oid;
        try {
            oid = link.queryString("SELECT pg_catalog.to_regtype(?)::oid", name);
        } catch (SQLException e) {
            if (String.valueOf(e.getSQLState()).matches("42601|22...|0A000")) {
                throw JobErrors.refused(Words.quoted(name) + " is not a type name: "
                        + PgErrors.toFailure(e).message() + ".");
            }
            throw e;
        }
        if (oid == null) {
            return null;
        }
        Type type = loadAndGet(oid);
        // to_regtype drops the size.
        Type written = name.contains("(") ? TypeNameParser.parse(name) : null;
        return written != null && written.kind() == type.kind() ? type.sized(written.size(), written.scale()) : type;
    }

    List<String> enumLabels(Type type) throws SQLException {
        return type.kind() != Kind.OTHER || type.sql().isEmpty()
                ? List.of()
                : link.query(PostgresDialect.loadSql("labels.sql"), row -> row.getString(1), type.sql());
    }

    /**
     * Looks up a type by the name that the driver gives a result column: bare if the type is on the search path, and
     * otherwise qualified and quoted.
     */
    Type ofColumn(String name) throws SQLException {
        return link.cachedForJob(List.of("column type", name), () -> lookUpColumn(name));
    }

    private Type lookUpColumn(String name) throws SQLException {
        String stored = switch (name) {
            case "smallserial" -> "int2";
            case "serial" -> "int4";
            case "bigserial" -> "int8";
            default -> name;
        };
        String oid = link.queryString(
                "SELECT t.oid FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace"
                        + " WHERE t.typname = ?::text OR '\"' || n.nspname || '\".\"' || t.typname || '\"' = ?"
                        + " ORDER BY pg_catalog.pg_type_is_visible(t.oid) DESC",
                stored,
                stored);
        return oid == null ? Type.of(Kind.OTHER, name) : asMemberType(loadAndGet(oid));
    }

    private Type loadAndGet(String oid) throws SQLException {
        load(List.of(Long.valueOf(oid)));
        return get(Long.parseLong(oid));
    }
}
