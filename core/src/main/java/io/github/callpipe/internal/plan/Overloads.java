package io.github.callpipe.internal.plan;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Chooses among routines that have the same name. */
public final class Overloads {
    private Overloads() {}

    /**
     * Returns the overload whose required parameters are all supplied and that uses the most supplied values.
     *
     * @param types the types of the arguments, which break a tie
     */
    public static Match choose(List<Routine> candidates, CallSpec spec, List<Type> types, Inputs inputs) {
        List<String> fields = inputs.names();
        List<Match> all = candidates.stream()
                .map(routine -> Binder.match(routine, spec, inputs))
                .toList();
        // An overload that takes the fields directly is preferred to an overload that needs a composite built from
        // them.
        List<Match> plain = all.stream()
                .filter(match -> match.gaps().isEmpty() && !match.fills())
                .toList();
        List<Match> matches = plain.isEmpty() || inputs.grouped() ? all : plain;
        int most = matches.stream()
                .filter(match -> match.gaps().isEmpty())
                .mapToInt(Match::supplied)
                .max()
                .orElseThrow(() -> unsupplied(matches, fields));
        List<Type> ofFields = inputs.fields().stream().map(Field::type).toList();
        List<Match> best = matches.stream()
                .filter(match -> match.gaps().isEmpty() && match.supplied() == most)
                .collect(groupingBy(match -> TypeFit.distance(match, types, ofFields), TreeMap::new, toList()))
                .firstEntry()
                .getValue();
        if (best.size() > 1) {
            throw tie(best.stream().map(Match::routine).toList());
        }
        if (!best.get(0).doubts().isEmpty()) {
            throw unsupplied(best, fields);
        }
        return best.get(0);
    }

    private static CallpipeException unsupplied(List<Match> matches, List<String> fields) {
        List<Text> lines = new ArrayList<>();
        for (Match match : matches) {
            lines.add(Text.of("Cannot call " + match.routine().signature() + "\n"));
            Stream.concat(match.gaps().stream(), match.doubts().stream())
                    .forEach(reason -> lines.add(Text.of("  ", reason, "\n")));
        }
        return Problem.of(
                CallpipeException.Code.UNMATCHED_PARAMETERS,
                lines,
                fields.isEmpty()
                        ? "There is no input.\n"
                        : "The input's fields are: " + String.join(", ", fields) + ".\n",
                Setting.MAP.set("pass a field to a parameter"),
                Setting.ARG.set("pass one value for all rows"));
    }

    public static CallpipeException tie(List<Routine> routines) {
        boolean kindsDiffer = routines.stream().map(Routine::kind).distinct().count() > 1;
        return Problem.of(
                CallpipeException.Code.UNMATCHED_PARAMETERS,
                "Several routines fit equally well:\n"
                        + routines.stream()
                                .map(routine -> "  " + routine.kind().word() + " " + routine.signature() + "\n")
                                .collect(joining())
                        + "Choose one by its types, as in '" + routines.get(0).overloadName() + "'.",
                kindsDiffer ? List.of(Setting.KIND.set("choose between a procedure and a function")) : List.of());
    }
}
