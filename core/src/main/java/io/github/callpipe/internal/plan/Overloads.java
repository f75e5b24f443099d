package io.github.callpipe.internal.plan;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.routine.Routine;
import java.util.List;
import java.util.stream.Stream;

/** Chooses among routines of one name. */
public final class Overloads {
    private Overloads() {}

    /** The one whose required parameters are all supplied and that uses the most supplied values. */
    public static Match choose(List<Routine> candidates, CallSpec spec, List<String> fields) {
        List<Match> matches = candidates.stream()
                .map(routine -> Binder.match(routine, spec, fields))
                .toList();
        int most = matches.stream()
                .filter(match -> match.gaps().isEmpty())
                .mapToInt(Match::supplied)
                .max()
                .orElseThrow(() -> unsupplied(matches, fields));
        List<Match> best = matches.stream()
                .filter(match -> match.gaps().isEmpty() && match.supplied() == most)
                .toList();
        if (best.size() > 1) {
            throw tie(best.stream().map(Match::routine).toList());
        }
        if (!best.get(0).doubts().isEmpty()) {
            throw unsupplied(best, fields);
        }
        return best.get(0);
    }

    private static Problem unsupplied(List<Match> matches, List<String> fields) {
        StringBuilder message = new StringBuilder();
        for (Match match : matches) {
            message.append("Cannot call ").append(match.routine().signature()).append('\n');
            Stream.concat(match.gaps().stream(), match.doubts().stream())
                    .forEach(reason -> message.append("  ").append(reason).append('\n'));
        }
        return Problem.refused(message
                + (fields.isEmpty()
                        ? "There is no input."
                        : "The input's fields are: " + String.join(", ", fields) + ".")
                + "\nGive a parameter a field with --map PARAM=FIELD, or a value with --arg PARAM=VALUE.");
    }

    public static Problem tie(List<Routine> routines) {
        boolean kindsDiffer = routines.stream().map(Routine::kind).distinct().count() > 1;
        return Problem.refused("Several routines fit equally well:\n"
                + routines.stream()
                        .map(routine -> "  " + routine.kind().word() + " " + routine.signature() + "\n")
                        .collect(joining())
                + "Choose one by its types, as in '" + routines.get(0).overloadName() + "'"
                + (kindsDiffer ? ", or with --kind procedure or --kind function." : "."));
    }
}
