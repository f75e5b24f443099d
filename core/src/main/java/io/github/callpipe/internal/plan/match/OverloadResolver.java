package io.github.callpipe.internal.plan.match;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.StepInputs;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Chooses among routines that have the same name. */
public final class OverloadResolver {
    private OverloadResolver() {}

    /**
     * Returns the overload whose required parameters are all supplied and that uses the most supplied values.
     *
     * @param types the types of the arguments, which break a tie
     */
    public static RoutineMatch choose(
            List<Routine> candidates, CallSpec spec, List<Type> types, StepInputs stepInputs) {
        List<String> fields = stepInputs.names();
        List<RoutineMatch> all = candidates.stream()
                .map(routine -> ParameterBinder.match(routine, spec, stepInputs))
                .toList();
        // An overload that takes the fields directly is preferred to an overload that needs a composite built from
        // them.
        List<RoutineMatch> plain = all.stream()
                .filter(routineMatch -> routineMatch.mismatches().isEmpty() && !routineMatch.fillsCompositeImplicitly())
                .toList();
        List<RoutineMatch> matches = plain.isEmpty() || stepInputs.grouped() ? all : plain;
        int most = matches.stream()
                .filter(routineMatch -> routineMatch.mismatches().isEmpty())
                .mapToInt(RoutineMatch::suppliedCount)
                .max()
                .orElseThrow(() -> unmatchedParametersError(matches, fields));
        List<Type> ofFields = stepInputs.fields().stream().map(Field::type).toList();
        List<RoutineMatch> best = matches.stream()
                .filter(routineMatch -> routineMatch.mismatches().isEmpty() && routineMatch.suppliedCount() == most)
                .collect(groupingBy(
                        routineMatch -> TypeDistance.distance(routineMatch, types, ofFields), TreeMap::new, toList()))
                .firstEntry()
                .getValue();
        if (best.size() > 1) {
            throw ambiguousOverloadError(
                    best.stream().map(RoutineMatch::routine).toList());
        }
        if (!best.get(0).callErrors().isEmpty()) {
            throw unmatchedParametersError(best, fields);
        }
        return best.get(0);
    }

    private static CallpipeException unmatchedParametersError(List<RoutineMatch> matches, List<String> fields) {
        List<MessageText> lines = new ArrayList<>();
        for (RoutineMatch routineMatch : matches) {
            lines.add(MessageText.of("Cannot call " + routineMatch.routine().signature() + "\n"));
            Stream.concat(routineMatch.mismatches().stream(), routineMatch.callErrors().stream())
                    .forEach(reason -> lines.add(MessageText.of("  ", reason, "\n")));
        }
        return JobErrors.of(
                CallpipeException.Code.UNMATCHED_PARAMETERS,
                lines,
                fields.isEmpty()
                        ? "There is no input.\n"
                        : "The input's fields are: " + String.join(", ", fields) + ".\n",
                Setting.MAP.set("map a field to a parameter"),
                Setting.ARG.set("use one value for all rows"));
    }

    public static CallpipeException ambiguousOverloadError(List<Routine> routines) {
        boolean kindsDiffer = routines.stream().map(Routine::kind).distinct().count() > 1;
        return JobErrors.of(
                CallpipeException.Code.UNMATCHED_PARAMETERS,
                "Several routines fit equally well:\n"
                        + routines.stream()
                                .map(routine -> "  " + routine.kind().word() + " " + routine.signature() + "\n")
                                .collect(joining())
                        + "Choose one by its types, as in '" + routines.get(0).overloadName() + "'.",
                kindsDiffer ? List.of(Setting.KIND.set("choose between a procedure and a function")) : List.of());
    }
}
