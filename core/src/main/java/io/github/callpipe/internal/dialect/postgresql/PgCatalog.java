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
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.SqlTypes;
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
    private static final long VOID = 2278;

    private record Head(
            long oid,
            List<String> path,
            boolean procedure,
            long returns,
            boolean set,
            @Nullable String comment,
            boolean system) {}

    /**
     * One argument of a routine, as the catalog lists it.
     *
     * @param mode the first letter of in, out, both, variadic or table column
     */
    private record Argument(
            int position,
            String name,
            char mode,
            long type,
            @Nullable String fallback) {}

    private final Link link;
    private final PgTypes types;

    PgCatalog(Link link) {
        this.link = link;
        this.types = new PgTypes(link);
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        Map<Head, List<Argument>> found = new LinkedHashMap<>();
        Set<Long> oids = new HashSet<>();
        link.query(PostgresDialect.sql("routines.sql"), row -> note(row, found, oids), name, name);
        types.load(oids);
        return found.entrySet().stream()
                .map(entry -> routine(entry.getKey(), entry.getValue()))
                .toList();
    }

    private static Head note(ResultSet row, Map<Head, List<Argument>> found, Set<Long> oids) throws SQLException {
        Head head = new Head(
                row.getLong("oid"),
                List.of(row.getString("nspname"), row.getString("proname")),
                row.getBoolean("is_procedure"),
                row.getLong("prorettype"),
                row.getBoolean("proretset"),
                row.getString("comment"),
                row.getBoolean("is_system"));
        List<Argument> arguments = found.computeIfAbsent(head, key -> new ArrayList<>());
        oids.add(head.returns());
        if (row.getInt("position") > 0) {
            arguments.add(new Argument(
                    row.getInt("position"),
                    row.getString("name"),
                    row.getString("mode").charAt(0),
                    row.getLong("type"),
                    row.getString("fallback")));
            oids.add(row.getLong("type"));
        }
        return head;
    }

    private Routine routine(Head head, List<Argument> arguments) {
        List<Parameter> parameters = arguments.stream().map(this::parameter).toList();
        List<Field> outs = parameters.stream()
                .filter(parameter -> parameter.direction().gives())
                .map(Parameter::field)
                .toList();
        Type returns = null;
        if (head.set() && !outs.isEmpty()) {
            // The OUT parameters of a function that returns a set are its columns.
            Type row = SqlTypes.table(outs, outs.size() == 1);
            returns = row.named(row.name(), row.name());
            parameters = parameters.stream()
                    .filter(p -> p.direction().takes())
                    .map(p -> new Parameter(p.position(), p.name(), Direction.IN, p.type(), p.fallback(), p.variadic()))
                    .toList();
        } else if (outs.isEmpty() && !head.procedure() && (head.set() || head.returns() != VOID)) {
            returns = types.get(head.returns());
        }
        Routine.Kind kind = head.procedure() ? Routine.Kind.PROCEDURE : Routine.Kind.FUNCTION;
        return new Routine(head.path(), kind, parameters, returns, head.set(), head.comment(), head.system());
    }

    private Parameter parameter(Argument argument) {
        Direction direction = switch (argument.mode()) {
            case 'i', 'v' -> Direction.IN;
            case 'b' -> Direction.INOUT;
            default -> Direction.OUT;
        };
        boolean variadic = argument.mode() == 'v';
        Type type = PgTypes.member(types.get(argument.type()));
        return new Parameter(
                argument.position(),
                argument.name(),
                direction,
                variadic && type.kind() != Kind.ARRAY ? PgTypes.textArray(type.name()) : type,
                argument.fallback(),
                variadic);
    }

    /**
     * A subquery takes far longer to plan than a function call, so subqueries are used only for what no function can
     * show.
     */
    @Override
    public Stamp stamp(String name) throws SQLException {
        List<Routine> routines = routines(name);
        List<String> parts = new ArrayList<>();
        if (routines.size() == 1) {
            Routine one = routines.get(0);
            parts.add("CASE WHEN pg_catalog.has_schema_privilege(" + PostgresDialect.string(one.schema())
                    + ", 'USAGE') THEN pg_catalog.pg_get_functiondef(pg_catalog.to_regproc("
                    + PostgresDialect.string(Quotes.path(one.path())) + ")) END");
            parts.add("pg_catalog.to_regproc(" + PostgresDialect.string(PostgresDialect.name(one.name())) + ")::oid");
        } else {
            parts.add(
                    "(SELECT pg_catalog.string_agg(pg_catalog.concat(oid, ' ', xmin), ',' ORDER BY oid) FROM pg_catalog.pg_proc WHERE proname = ANY ("
                            + PgLeftovers.array(Stream.concat(
                                            Stream.of(name), routines.stream().map(Routine::name))
                                    .distinct()
                                    .toList())
                            + "::name[]))");
        }
        if (!types.composites().isEmpty()) {
            parts.add(
                    "(SELECT pg_catalog.string_agg(pg_catalog.concat_ws(' ', attname, atttypid, atttypmod), ',' ORDER BY attrelid, attnum) FROM pg_catalog.pg_attribute"
                            + " JOIN pg_catalog.pg_type t ON typrelid = attrelid WHERE attnum > 0 AND t.oid IN ("
                            + types.composites().stream().map(String::valueOf).collect(joining(", ")) + "))");
        }
        String state = "pg_catalog.sha256(pg_catalog.textsend(pg_catalog.concat(" + String.join(", ", parts) + ")))";
        String text = requireNonNull(link.text("SELECT pg_catalog.encode(" + state + ", 'hex')"));
        return new Stamp(
                text,
                "(CASE WHEN " + state + " = pg_catalog.decode('" + text + "', 'hex') THEN '1' ELSE '" + PgErrors.CHANGED
                        + "' END)::int");
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return link.query("SELECT pg_catalog.unnest(pg_catalog.current_schemas(true))", row -> row.getString(1));
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return link.text("SELECT pg_catalog.current_schema()");
    }

    @Override
    public String fold(String name) {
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
        return types.named(name);
    }

    @Override
    public List<String> labels(Type type) throws SQLException {
        return types.labels(type);
    }

    @Override
    public Hints hints(Routine routine) throws SQLException {
        return new PgHints(link).of(routine);
    }
}
