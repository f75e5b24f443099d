package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import io.github.callpipe.internal.value.SqlTypes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class OracleCatalog extends StandardCatalog {
    private record OracleRoutineHeader(List<String> path, int overload, boolean pipelined, boolean system) {}

    /** A user-defined type is only named here. It is read later, once the query for the routines has finished. */
    private record OracleParameterRow(Parameter parameter, List<String> typePath) {}

    private final OracleTypes types;

    OracleCatalog(TrackedConnection link) {
        super(link);
        this.types = new OracleTypes(link);
    }

    /** A routine that is requested by name is also listed under each synonym for the routine or for its package. */
    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        List<Routine> real = storedRoutines(name);
        if (name == null) {
            return real;
        }
        OracleSynonyms oracleSynonyms = new OracleSynonyms(link);
        List<Routine> all = new ArrayList<>(real);
        for (Routine member : real) {
            if (member.path().size() > 2) {
                oracleSynonyms
                        .findPointingTo(member.path().subList(0, 2))
                        .forEach(home -> all.add(withPath(List.of(home.get(0), home.get(1), member.name()), member)));
            }
        }
        for (List<String> synonym : oracleSynonyms.findByName(name)) {
            List<String> target = oracleSynonyms.resolve(synonym);
            storedRoutines(target.get(1)).stream()
                    .filter(routine -> routine.path().equals(target))
                    .forEach(routine -> all.add(withPath(synonym, routine)));
        }
        // The user's own object completely hides a public synonym of the same name, whatever its parameters.
        String schema = searchPath().get(0);
        List<String> own = all.stream()
                .filter(routine -> routine.path().get(0).equals(schema))
                .map(routine -> routine.path().get(1))
                .toList();
        all.removeIf(routine -> routine.path().get(0).equals(OracleSynonyms.PUBLIC)
                && own.contains(routine.path().get(1)));
        return all;
    }

    private static Routine withPath(List<String> path, Routine routine) {
        return new Routine(
                path,
                routine.kind(),
                routine.parameters(),
                routine.returns(),
                routine.returnsSet(),
                routine.comment(),
                routine.system());
    }

    private List<Routine> storedRoutines(@Nullable String name) throws SQLException {
        Map<OracleRoutineHeader, List<Optional<OracleParameterRow>>> found = queryGrouped(
                "routines.sql",
                name,
                row -> new OracleRoutineHeader(
                        readPath(row, "OWNER", "HOME", "NAME"),
                        row.getInt("SUBPROGRAM_ID"),
                        readText(row, "PIPELINED").equals("YES"),
                        readText(row, "ORACLE_MAINTAINED").equals("Y")),
                OracleCatalog::readParameterRow);
        List<Routine> routines = new ArrayList<>();
        for (Map.Entry<OracleRoutineHeader, List<Optional<OracleParameterRow>>> group : found.entrySet()) {
            // Oracle's own packages use thousands of types, which a listing does not need.
            routines.add(routine(
                    group.getKey(),
                    group.getValue(),
                    name != null || !group.getKey().system()));
        }
        return routines;
    }

    private static Optional<OracleParameterRow> readParameterRow(ResultSet row) throws SQLException {
        if (row.getObject("POSITION") == null) {
            return Optional.empty();
        }
        String name = readText(row, "PLS_TYPE").equals("INTEGER") ? "INTEGER" : readText(row, "DATA_TYPE");
        Type type = OracleTypes.builtIn(
                name, readSize(row, "CHAR_LENGTH"), readSize(row, "DATA_PRECISION"), readSize(row, "DATA_SCALE"));
        Direction written = Direction.valueOf(readText(row, "IN_OUT").replace("/", ""));
        // An IN OUT cursor is treated as OUT, because an input row cannot supply a cursor.
        Direction direction = type.kind() == Kind.CURSOR && written.gives() ? Direction.OUT : written;
        return Optional.of(new OracleParameterRow(
                // The catalog says that there is a default, but not what it is.
                new Parameter(
                        row.getInt("POSITION"),
                        readText(row, "ARGUMENT_NAME"),
                        direction,
                        type,
                        readText(row, "DEFAULTED").equals("Y") ? "…" : null,
                        false),
                type.kind() == Kind.OTHER ? readPath(row, "TYPE_OWNER", "TYPE_NAME", "TYPE_SUBNAME") : List.of()));
    }

    private Routine routine(
            OracleRoutineHeader oracleRoutineHeader, List<Optional<OracleParameterRow>> arguments, boolean withTypes)
            throws SQLException {
        List<Parameter> parameters = new ArrayList<>();
        Type returns = null;
        for (OracleParameterRow oracleParameterRow :
                arguments.stream().flatMap(Optional::stream).toList()) {
            Parameter given = oracleParameterRow.parameter();
            Type type = withTypes && oracleParameterRow.typePath().size() > 1
                    ? types.userDefined(oracleParameterRow.typePath())
                    : given.type();
            if (given.position() == 0) {
                returns = type;
            } else {
                parameters.add(new Parameter(
                        given.position(), given.name(), given.direction(), type, given.fallback(), false));
            }
        }
        if (oracleRoutineHeader.pipelined() && returns != null) {
            // The columns of a cursor's %ROWTYPE are not looked up, but learned from the call.
            Type row = returns.kind() == Kind.ARRAY ? returns.element() : returns;
            returns = row.kind() == Kind.OTHER
                    ? Type.composite(row.name(), List.of())
                    : row.kind() == Kind.COMPOSITE
                            ? row
                            : SqlTypes.anonymousRowType(List.of(new Field("COLUMN_VALUE", row)), false);
        }
        return new Routine(
                oracleRoutineHeader.path(),
                returns == null ? Routine.Kind.PROCEDURE : Routine.Kind.FUNCTION,
                parameters,
                returns,
                oracleRoutineHeader.pipelined(),
                null,
                oracleRoutineHeader.system());
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return Stream.concat(super.searchPath().stream(), Stream.of(OracleSynonyms.PUBLIC))
                .toList();
    }

    /**
     * A call expression that the user wrote may name a routine behind a database link, which the catalog does not list.
     */
    @Override
    public boolean listsAllRoutines() {
        return false;
    }

    OracleHintCollector newHintCollector() throws SQLException {
        return new OracleHintCollector(link, searchPath().get(0));
    }

    @Override
    protected RoutineHints hintsFromSource(Routine routine) throws SQLException {
        return newHintCollector().hintsForRoutine(routine);
    }
}
