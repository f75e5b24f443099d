package io.github.callpipe.internal.plan.match;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ParamSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.RoutineName;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Looks up in the catalog the routines and types that a user named. */
public final class RoutineFinder {
    private final CatalogReader catalog;

    public RoutineFinder(CatalogReader catalog) {
        this.catalog = catalog;
    }

    /** @return one or more overloads */
    public List<Routine> findOverloads(String written, Routine.@Nullable Kind kind) throws SQLException {
        RoutineName name = RoutineName.parse(written);
        List<Routine> named = RoutineNameResolver.resolve(
                name, catalog.routines(name.simpleName()), catalog.searchPath(), catalog::foldIdentifier);
        if (named.isEmpty()) {
            throw catalog.supportsRoutines()
                    ? RoutineNameResolver.unknownRoutineError(name, catalog.routines(null))
                    : JobErrors.of(
                            CallpipeException.Code.UNKNOWN_ROUTINE,
                            "This database has no stored routines, so there is no " + name.qualifiedName()
                                    + " to call.",
                            Setting.SQL.set("run a script for each row"));
        }
        List<Routine> found = new ArrayList<>(named);
        found.removeIf(routine -> kind != null && routine.kind() != kind);
        if (name.types() != null) {
            List<Type> types = new ArrayList<>();
            for (String type : name.types()) {
                types.add(requireNonNullElse(catalog.type(type), Type.of(Kind.OTHER, type)));
            }
            found.removeIf(routine -> !RoutineNameResolver.hasTypes(routine, types));
        }
        if (found.isEmpty()) {
            throw JobErrors.of(
                    CallpipeException.Code.UNKNOWN_ROUTINE,
                    "There is no " + (kind == null ? "routine" : kind.word()) + " " + written + ", only:"
                            + named.stream()
                                    .map(routine -> "\n  " + routine.kind().word() + " " + routine.signature())
                                    .collect(joining()));
        }
        return found;
    }

    /**
     * Returns the routines whose name contains the pattern, ignoring case. A pattern with wildcards must match the
     * whole name, with or without the schema. System routines are listed only if the pattern is not empty.
     */
    public static List<Routine> matching(String pattern, List<Routine> all) {
        Predicate<String> fits = NameMatch.glob(pattern.matches("(?s).*[*?%].*") ? pattern : "*" + pattern + "*");
        return all.stream()
                .filter(routine -> !routine.system() || !pattern.isEmpty())
                .filter(routine -> fits.test(routine.name()) || fits.test(String.join(".", routine.path())))
                .toList();
    }

    /**
     * Builds the routine from the user's declaration. Unless the user states its kind, it is a function if it has a
     * result type.
     */
    public Routine declaredRoutine(CallSpec spec, List<ParamSpec> params) throws SQLException {
        List<Parameter> parameters = new ArrayList<>();
        for (ParamSpec param : params) {
            parameters.add(
                    new Parameter(parameters.size() + 1, param.name(), param.direction(), findType(param.type())));
        }
        String result = spec.results().type();
        Routine.Kind kind =
                requireNonNullElse(spec.kind(), result == null ? Routine.Kind.PROCEDURE : Routine.Kind.FUNCTION);
        List<String> path = RoutineName.parse(spec.routine()).foldedParts(catalog::foldIdentifier);
        return new Routine(path, kind, parameters, result == null ? null : findType(result), false, null, false, true);
    }

    /** Looks up a type by its SQL name or its Hop name. */
    public Type findType(String name) throws SQLException {
        Type hop = TypeNameParser.parseHopType(name);
        if (hop != null) {
            Type own = catalog.type(hop.name());
            return own == null ? hop : hop.named(own.name(), own.sql());
        }
        Type type = catalog.type(name);
        if (type == null) {
            type = TypeNameParser.parse(name);
        }
        if (type == null) {
            throw JobErrors.refused("There is no type " + Words.quoted(name) + ". Write an SQL type, such as integer,"
                    + " numeric(10,2), varchar(20) or date, or one of Hop's, such as String or BigNumber.");
        }
        return type;
    }
}
