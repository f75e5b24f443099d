package io.github.callpipe.internal.plan.match;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.RoutineName;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Resolves a routine's name as the database would. If that finds nothing, it tries again ignoring case. */
public final class RoutineNameResolver {
    private static final int MAX_SUGGESTIONS = 5;

    private RoutineNameResolver() {}

    /** @return the overloads that the name can refer to, or an empty list if the name is unknown */
    public static List<Routine> resolve(
            RoutineName name, List<Routine> routines, List<String> searchPath, UnaryOperator<String> fold) {
        List<String> wanted = name.foldedParts(fold);
        List<Routine> exact = findOnSearchPath(wanted, routines, searchPath, String::equals);
        if (!exact.isEmpty()) {
            return exact;
        }
        List<Routine> alike = findOnSearchPath(wanted, routines, searchPath, String::equalsIgnoreCase);
        if (alike.stream().map(Routine::path).distinct().count() > 1) {
            throw JobErrors.refused(name.qualifiedName() + " could be any of "
                    + alike.stream().map(Routine::qualifiedName).distinct().collect(joining(", "))
                    + ". Put the exact name in double quotes.");
        }
        return alike;
    }

    private static List<Routine> findOnSearchPath(
            List<String> wanted, List<Routine> routines, List<String> searchPath, BiPredicate<String, String> same) {
        List<Routine> found = new ArrayList<>(findByPath(wanted, routines, same));
        for (String schema : found.isEmpty() ? searchPath : List.<String>of()) {
            List<Routine> earlier = List.copyOf(found);
            findByPath(Stream.concat(Stream.of(schema), wanted.stream()).toList(), routines, same).stream()
                    .filter(routine -> earlier.stream().noneMatch(other -> hides(other, routine)))
                    .forEach(found::add);
        }
        return found;
    }

    private static List<Routine> findByPath(
            List<String> path, List<Routine> routines, BiPredicate<String, String> same) {
        return routines.stream()
                .filter(routine -> routine.path().size() == path.size()
                        && IntStream.range(0, path.size())
                                .allMatch(i ->
                                        same.test(path.get(i), routine.path().get(i))))
                .toList();
    }

    private static boolean hides(Routine earlier, Routine later) {
        return earlier.name().equals(later.name()) && inputTypes(earlier).equals(inputTypes(later));
    }

    private static List<String> inputTypes(Routine routine) {
        return routine.inputs().stream().map(input -> input.type().sql()).toList();
    }

    /** Returns whether these are the types of the routine's inputs, or of all its parameters. Sizes are ignored. */
    public static boolean hasTypes(Routine routine, List<Type> types) {
        return sameTypes(routine.inputs(), types) || sameTypes(routine.parameters(), types);
    }

    private static boolean sameTypes(List<Parameter> parameters, List<Type> types) {
        return parameters.size() == types.size()
                && IntStream.range(0, types.size())
                        .allMatch(i -> nameWithoutSize(parameters.get(i).type())
                                .equalsIgnoreCase(nameWithoutSize(types.get(i))));
    }

    private static String nameWithoutSize(Type type) {
        return type.name().replaceAll("\\([\\d, -]*\\)", "");
    }

    public static CallpipeException unknownRoutineError(RoutineName name, List<Routine> all) {
        String nearest = Words.nearest(name.simpleName(), all, Routine::name).stream()
                .map(Routine::qualifiedName)
                .distinct()
                .limit(MAX_SUGGESTIONS)
                .collect(joining(", "));
        return JobErrors.of(
                CallpipeException.Code.UNKNOWN_ROUTINE,
                "There is no routine " + name.qualifiedName() + " that this connection can see."
                        + (nearest.isEmpty() ? "" : " Did you mean " + nearest + "?") + "\n",
                Setting.CALL.remedy(Remedy.Action.LIST_ROUTINES, "list the routines (aggregates cannot be called)"),
                Setting.PARAM.set("declare a signature that the catalog hides"));
    }
}
