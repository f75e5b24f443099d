package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.value.SqlTypes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class PgCatalog implements CatalogReader {
    private static final long VOID_OID = 2278;

    private record PgRoutineHeader(
            long oid,
            List<String> path,
            boolean procedure,
            long returnTypeOid,
            boolean returnsSet,
            @Nullable String comment,
            boolean system) {}

    /**
     * One argument of a routine, as the catalog lists it.
     *
     * @param mode the first letter of in, out, both, variadic or table column
     */
    private record CatalogArgument(
            int position,
            String name,
            char mode,
            long typeOid,
            @Nullable String defaultExpression) {}

    private final TrackedConnection link;
    private final PgTypes types;

    PgCatalog(TrackedConnection link) {
        this.link = link;
        this.types = new PgTypes(link);
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        Map<PgRoutineHeader, List<CatalogArgument>> found = new LinkedHashMap<>();
        Set<Long> oids = new HashSet<>();
        link.query(PostgresDialect.loadSql("routines.sql"), row -> collectArgument(row, found, oids), name, name);
        types.load(oids);
        return found.entrySet().stream()
                .map(entry -> routine(entry.getKey(), entry.getValue()))
                .toList();
    }

    private static PgRoutineHeader collectArgument(
            ResultSet row, Map<PgRoutineHeader, List<CatalogArgument>> found, Set<Long> oids) throws SQLException {
        PgRoutineHeader pgRoutineHeader = new PgRoutineHeader(
                row.getLong("oid"),
                List.of(row.getString("nspname"), row.getString("proname")),
                row.getBoolean("is_procedure"),
                row.getLong("prorettype"),
                row.getBoolean("proretset"),
                row.getString("comment"),
                row.getBoolean("is_system"));
        List<CatalogArgument> arguments = found.computeIfAbsent(pgRoutineHeader, key -> new ArrayList<>());
        oids.add(pgRoutineHeader.returnTypeOid());
        if (row.getInt("position") > 0) {
            arguments.add(new CatalogArgument(
                    row.getInt("position"),
                    row.getString("name"),
                    row.getString("mode").charAt(0),
                    row.getLong("type"),
                    row.getString("fallback")));
            oids.add(row.getLong("type"));
        }
        return pgRoutineHeader;
    }

    private Routine routine(PgRoutineHeader pgRoutineHeader, List<CatalogArgument> arguments) {
        List<Parameter> parameters = arguments.stream().map(this::parameter).toList();
        List<Field> outs = parameters.stream()
                .filter(parameter -> parameter.direction().gives())
                .map(Parameter::field)
                .toList();
        Type returns = null;
        if (pgRoutineHeader.returnsSet() && !outs.isEmpty()) {
            // The OUT parameters of a function that returns a set are its columns.
            Type row = SqlTypes.anonymousRowType(outs, outs.size() == 1);
            returns = row.named(row.name(), row.name());
            parameters = parameters.stream()
                    .filter(p -> p.direction().takes())
                    .map(p -> new Parameter(p.position(), p.name(), Direction.IN, p.type(), p.fallback(), p.variadic()))
                    .toList();
        } else if (outs.isEmpty()
                && !pgRoutineHeader.procedure()
                && (pgRoutineHeader.returnsSet() || pgRoutineHeader.returnTypeOid() != VOID_OID)) {
            returns = types.get(pgRoutineHeader.returnTypeOid());
        }
        Routine.Kind kind = pgRoutineHeader.procedure() ? Routine.Kind.PROCEDURE : Routine.Kind.FUNCTION;
        return new Routine(
                pgRoutineHeader.path(),
                kind,
                parameters,
                returns,
                pgRoutineHeader.returnsSet(),
                pgRoutineHeader.comment(),
                pgRoutineHeader.system());
    }

    private Parameter parameter(CatalogArgument catalogArgument) {
        Direction direction = switch (catalogArgument.mode()) {
            case 'i', 'v' -> Direction.IN;
            case 'b' -> Direction.INOUT;
            default -> Direction.OUT;
        };
        boolean variadic = catalogArgument.mode() == 'v';
        Type type = PgTypes.asMemberType(types.get(catalogArgument.typeOid()));
        return new Parameter(
                catalogArgument.position(),
                catalogArgument.name(),
                direction,
                variadic && type.kind() != Kind.ARRAY ? PgTypes.textArray(type.name()) : type,
                catalogArgument.defaultExpression(),
                variadic);
    }

    /**
     * A subquery takes far longer to plan than a function call, so subqueries are used only for what no function can
     * show.
     */
    @Override
    public RoutineVersion routineVersion(String name) throws SQLException {
        List<Routine> routines = routines(name);
        List<String> parts = new ArrayList<>();
        if (routines.size() == 1) {
            Routine one = routines.get(0);
            parts.add("CASE WHEN pg_catalog.has_schema_privilege(" + PostgresDialect.stringLiteral(one.schema())
                    + ", 'USAGE') THEN pg_catalog.pg_get_functiondef(pg_catalog.to_regproc("
                    + PostgresDialect.stringLiteral(IdentifierQuoting.quoteQualifiedName(one.path())) + ")) END");
            parts.add("pg_catalog.to_regproc(" + PostgresDialect.stringLiteral(PostgresDialect.quoteName(one.name()))
                    + ")::oid");
        } else {
            parts.add(
                    "(SELECT pg_catalog.string_agg(pg_catalog.concat(oid, ' ', xmin), ',' ORDER BY oid) FROM pg_catalog.pg_proc WHERE proname = ANY ("
                            + PgLeftoverStateSql.textArrayLiteral(Stream.concat(
                                            Stream.of(name), routines.stream().map(Routine::name))
                                    .distinct()
                                    .toList())
                            + "::name[]))");
        }
        if (!types.loadedCompositeOids().isEmpty()) {
            parts.add(
                    "(SELECT pg_catalog.string_agg(pg_catalog.concat_ws(' ', attname, atttypid, atttypmod), ',' ORDER BY attrelid, attnum) FROM pg_catalog.pg_attribute"
                            + " JOIN pg_catalog.pg_type t ON typrelid = attrelid WHERE attnum > 0 AND t.oid IN ("
                            + types.loadedCompositeOids().stream()
                                    .map(String::valueOf)
                                    .collect(joining(", ")) + "))");
        }
        String state = "pg_catalog.sha256(pg_catalog.textsend(pg_catalog.concat(" + String.join(", ", parts) + ")))";
        String text = requireNonNull(link.queryString("SELECT pg_catalog.encode(" + state + ", 'hex')"));
        return new RoutineVersion(
                text,
                "(CASE WHEN " + state + " = pg_catalog.decode('" + text + "', 'hex') THEN '1' ELSE '"
                        + PgErrors.ROUTINE_CHANGED_MARKER + "' END)::int");
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return link.query("SELECT pg_catalog.unnest(pg_catalog.current_schemas(true))", row -> row.getString(1));
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return link.queryString("SELECT pg_catalog.current_schema()");
    }

    @Override
    public String foldIdentifier(String name) {
        return lowerAscii(name);
    }

    /** The server folds only ASCII letters, and leaves other letters unchanged. */
    static String lowerAscii(String name) {
        StringBuilder folded = new StringBuilder(name.length());
        name.chars().forEach(c -> folded.append((char) (c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c)));
        return folded.toString();
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return types.findByName(name);
    }

    @Override
    public List<String> enumLabels(Type type) throws SQLException {
        return types.enumLabels(type);
    }

    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        return new PgHints(link).of(routine);
    }
}
