package io.github.callpipe.internal.run;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.program.Programs;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.step.PlanContext;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Refuses a file that lacks a field which the job needs. Any other field that only other files have is null in its rows. */
final class NeededFields {
    private NeededFields() {}

    /** @param bound the fields that parameters take, of which even one with a default must not turn into null */
    static void check(SeveralSources files, List<Field> fields, Set<Field> bound, JobSpec job, JobConnection connection)
            throws SQLException {
        List<String> names = Field.names(fields);
        Set<String> needed = new HashSet<>(Field.names(List.copyOf(bound)));
        Stream.concat(job.oncePer().stream(), Stream.ofNullable(job.policy().key()))
                .forEach(name -> NameMatch.best(name, names).forEach(i -> needed.add(names.get(i))));
        for (Map.Entry<Set<String>, String> gap : files.gaps().entrySet()) {
            List<String> lacking = gap.getKey().stream()
                    .flatMap(name -> NameMatch.best(name, names).stream())
                    .map(names::get)
                    .toList();
            List<String> missed = lacking.stream().filter(needed::contains).toList();
            if (!missed.isEmpty()) {
                throw Problem.of(
                        CallpipeException.Code.UNMATCHED_PARAMETERS,
                        gap.getValue() + " has no field " + String.join(" or ", missed)
                                + ", which the job takes from the other files.");
            }
            try {
                connection
                        .transaction()
                        .sparing(() -> Programs.plan(
                                job,
                                fields.stream()
                                        .filter(field -> !lacking.contains(field.name()))
                                        .toList(),
                                new PlanContext(connection, Notes.NONE, true, job.spelling())));
            } catch (CallpipeException e) {
                throw !e.isRefused()
                        ? e
                        : Problem.of(
                                e.code(),
                                gap.getValue() + " has no field " + String.join(" or ", lacking) + ". ",
                                e.message());
            }
        }
    }
}
