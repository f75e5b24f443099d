package io.github.callpipe.internal.dialect.firebird;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads Firebird's catalog. Firebird has no schemas, so a routine's package takes the place of its schema. */
final class FirebirdCatalog extends StandardCatalog {
    private static final int OCTETS_CHARSET_ID = 1;

    private record FirebirdRoutineHeader(List<String> path, String kind, String comment, boolean system) {}

    FirebirdCatalog(TrackedConnection link) {
        super(link);
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        return queryGrouped(
                        "routines.sql",
                        name,
                        row -> new FirebirdRoutineHeader(
                                readPath(row, "home", "name"),
                                readText(row, "kind"),
                                readText(row, "remark"),
                                row.getInt("own") != 0),
                        FirebirdCatalog::parameter)
                .entrySet()
                .stream()
                .map(group -> routine(
                        group.getKey(),
                        group.getValue().stream().flatMap(Optional::stream).toList()))
                .toList();
    }

    private static Optional<Parameter> parameter(ResultSet row) throws SQLException {
        if (row.getObject("code") == null) {
            return Optional.empty();
        }
        boolean input = row.getInt("use_as") == 0;
        String fallback = readText(row, "fallback").replaceFirst("(?i)^\\s*(=|DEFAULT)\\s*", "");
        return Optional.of(new Parameter(
                0,
                readText(row, "label"),
                input ? Direction.IN : Direction.OUT,
                type(row),
                input && !fallback.isEmpty() ? fallback : null,
                false));
    }

    private static Routine routine(FirebirdRoutineHeader firebirdRoutineHeader, List<Parameter> all) {
        List<Parameter> parameters = new ArrayList<>();
        List<Field> columns = new ArrayList<>();
        for (Parameter one : all) {
            if (one.direction().gives() && !firebirdRoutineHeader.kind().equals("procedure")) {
                columns.add(one.field());
            } else {
                parameters.add(one.at(parameters.size() + 1));
            }
        }
        boolean function = firebirdRoutineHeader.kind().equals("function");
        return new Routine(
                firebirdRoutineHeader.path(),
                function ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                parameters,
                function ? columns.get(0).type() : columns.isEmpty() ? null : SqlTypes.anonymousRowType(columns, false),
                !function && !columns.isEmpty(),
                firebirdRoutineHeader.comment().isEmpty() ? null : firebirdRoutineHeader.comment(),
                firebirdRoutineHeader.system());
    }

    private static Type type(ResultSet row) throws SQLException {
        int code = row.getInt("code");
        int sub = row.getInt("sub_type");
        boolean octets = row.getInt("charset") == OCTETS_CHARSET_ID;
        String length = "(" + row.getInt("characters") + ")";
        boolean exact = Set.of(7, 8, 16, 26).contains(code) && (sub != 0 || row.getInt("scale") < 0);
        String name = switch (exact ? 0 : code) {
            case 0 ->
                (sub == 2 ? "decimal(" : "numeric(") + (row.getInt("digits") == 0 ? 18 : row.getInt("digits")) + ","
                        + -row.getInt("scale") + ")";
            case 7 -> "smallint";
            case 8 -> "integer";
            case 16 -> "bigint";
            case 26 -> "numeric(39,0)";
            case 10 -> "real";
            case 27 -> "double precision";
            case 24, 25 -> "numeric";
            case 12 -> "date";
            case 13 -> "time";
            case 28 -> "time with time zone";
            case 35 -> "timestamp";
            case 29 -> "timestamp with time zone";
            case 23 -> "boolean";
            case 14 -> (octets ? "binary" : "char") + length;
            case 37 -> (octets ? "varbinary" : "varchar") + length;
            case 261 -> sub == 1 ? "text" : "blob";
            default -> "unknown";
        };
        return requireNonNullElse(parse(name), Type.of(Kind.OTHER, name));
    }

    /** Firebird keeps four fractional digits of a second in times and timestamps. */
    private static @Nullable Type parse(String name) {
        Type type = TypeNameParser.parse(name);
        return type != null && type.kind().isTemporal() ? type.sized(Type.OPEN, 4) : type;
    }

    @Override
    public @Nullable Type type(String name) {
        return parse(name);
    }

    @Override
    public List<String> searchPath() {
        return List.of();
    }

    @Override
    public Predicate<Routine> ownSchemaFilter() {
        return routine -> !routine.system();
    }

    /**
     * A Firebird routine cannot end the transaction, or send rows that its signature does not show. What the routine
     * can reach is taken from the dependencies that the server has recorded, which miss only dynamic SQL.
     */
    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        Map<String, String> reasons = new HashMap<>();
        link.query(
                SqlResources.load(FirebirdCatalog.class, "bound.sql"),
                row -> reasons.put(row.getString(1), row.getString(2)));
        Map<String, List<String>> needs = new HashMap<>();
        if (!reasons.isEmpty()) {
            link.query(
                    SqlResources.load(FirebirdCatalog.class, "reach.sql"),
                    row -> needs.computeIfAbsent(row.getString(1), name -> new ArrayList<>())
                            .add(row.getString(2)));
        }
        Set<String> seen = new HashSet<>(List.of("", routine.path().get(0)));
        for (Deque<String> waiting = new ArrayDeque<>(seen); !waiting.isEmpty(); ) {
            String name = waiting.remove();
            if (reasons.containsKey(name)) {
                return RoutineHints.NONE.with(
                        RoutineHint.NEEDS_OWN_TRANSACTION, (name + " " + reasons.get(name)).strip());
            }
            needs.getOrDefault(name, List.of()).stream().filter(seen::add).forEach(waiting::add);
        }
        return RoutineHints.NONE;
    }
}
