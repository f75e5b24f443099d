package io.github.callpipe.internal.execution;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.match.OverloadResolver;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Implements the public catalog by querying one connection. */
public record LiveCatalog(JobConnection connection) implements Catalog {
    private static final String READING = "read the catalog";

    @Override
    public List<Routine> routines() {
        return connection.runOrFail(READING, () -> connection.catalog().routines(null));
    }

    @Override
    public List<Routine> matching(String pattern) {
        return RoutineFinder.matching(pattern, routines());
    }

    @Override
    public List<Routine> find(String name, Routine.@Nullable Kind kind) {
        return connection.runOrFail(READING, () -> new RoutineFinder(connection.catalog()).findOverloads(name, kind));
    }

    @Override
    public Routine findOne(String name, Routine.@Nullable Kind kind) {
        List<Routine> found = find(name, kind);
        if (found.size() > 1) {
            throw OverloadResolver.ambiguousOverloadError(found);
        }
        return found.get(0);
    }

    @Override
    public boolean isOverloaded(Routine routine) {
        return connection.runOrFail(READING, () -> connection.catalog().routines(routine.name())).stream()
                        .filter(other -> other.path().equals(routine.path()) && other.kind() == routine.kind())
                        .count()
                > 1;
    }

    @Override
    public List<String> labels(Type type) {
        return connection.runOrFail(READING, () -> connection.catalog().enumLabels(type));
    }

    @Override
    public @Nullable String refusalOf(Object value, Type type) {
        return connection
                .runOrFail(
                        "check a value",
                        () -> Optional.ofNullable(ValueCheck.findRefusalReason(value, type, connection)))
                .orElse(null);
    }

    @Override
    public Description describe(Routine routine) {
        RoutineHints routineHints =
                connection.runOrFail(READING, () -> connection.catalog().hints(routine));
        boolean open = routineHints.mayReturnUndeclaredColumns(routine);
        return new Description(
                routine,
                open ? List.of() : Description.of(routine).resultSets(),
                !open,
                routineHints.firstEvidence(
                        RoutineHint.COMMITS,
                        RoutineHint.WRITES_WITHOUT_ROLLBACK,
                        RoutineHint.NEEDS_AUTO_COMMIT,
                        RoutineHint.ROLLS_BACK),
                routineHints.has(RoutineHint.READS_ONLY));
    }

    @Override
    public Description probe(Routine routine) {
        Map<String, @Nullable Object> nulls = new HashMap<>();
        routine.inputs().forEach(input -> nulls.put(input.label(), null));
        return probe(routine, nulls);
    }

    @Override
    public Description probe(Routine routine, Map<String, ?> arguments) {
        Description known = describe(routine);
        List<List<Field>> sets = connection.runOrFail(
                "probe " + routine.qualifiedName()
                        + (arguments.values().stream().allMatch(Objects::isNull) ? " with nulls" : ""),
                () -> connection
                        .transaction()
                        .runAndRollBack(() -> ResultSetProbe.resultSets(
                                routine, arguments, connection.dialect(), connection.link())));
        return new Description(routine, sets, true, known.lastingWork(), known.onlyReads());
    }
}
