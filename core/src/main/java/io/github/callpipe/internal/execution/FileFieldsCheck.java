package io.github.callpipe.internal.execution;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.plan.RowProgramPlanner;
import io.github.callpipe.internal.plan.step.PlanContext;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the input files whose fields do not suit the job. A field that the job does not need, and that only other files
 * have, is null in a file's rows.
 */
record FileFieldsCheck(MultiFileSource files, List<Field> fields, JobSpec job, JobConnection connection) {
    /**
     * Refuses the files that lack a field which the job needs.
     *
     * @param bound the fields that are bound to parameters, none of which may become null, even if its parameter
     *     has a default
     * @param earlier the field names of the last run
     */
    void check(Set<Field> bound, List<String> earlier) throws SQLException {
        List<String> names = Field.names(fields);
        Set<String> needed = new HashSet<>(Field.names(List.copyOf(bound)));
        Stream.concat(job.oncePer().stream(), Stream.ofNullable(job.policy().key()))
                .forEach(name -> NameMatch.bestMatches(name, names).forEach(i -> needed.add(names.get(i))));
        for (Map.Entry<Set<String>, List<String>> gap :
                files.filesByMissingFields().entrySet()) {
            List<String> lacking = toRunSpelling(gap.getKey());
            List<String> missed = lacking.stream().filter(needed::contains).toList();
            CallpipeException refusal = lacking.isEmpty() ? null : tryPlanWithout(lacking);
            if (!missed.isEmpty()) {
                String lack =
                        " has no field " + String.join(" or ", missed) + ", which the job takes from the other files.";
                if (refusal != null || missed.stream().anyMatch(earlier::contains)) {
                    recordRefusals(gap.getValue(), CallpipeException.Code.UNMATCHED_PARAMETERS, lack);
                } else {
                    // The job can run without the field. So the files that have the field are the outliers, if earlier
                    // runs show which fields are usual.
                    CallpipeException conflict = JobErrors.of(
                            CallpipeException.Code.UNMATCHED_PARAMETERS,
                            gap.getValue().get(0) + lack);
                    refuseFilesWithNewFields(earlier, conflict);
                    throw conflict;
                }
            } else if (refusal != null) {
                recordRefusals(
                        gap.getValue(),
                        refusal.code(),
                        MessageText.of(" has no field " + String.join(" or ", lacking) + ". ", refusal.message()));
            }
        }
        files.throwIfAnyFileRefused();
    }

    /**
     * Is called if the job could not be planned for the union of all fields. Individual files are refused only if the
     * job suits other files.
     *
     * @param earlier the field names of the last run
     */
    void refuseUnsuitableFiles(List<String> earlier) throws SQLException {
        Map<List<String>, CallpipeException> refused = new LinkedHashMap<>();
        Map<Set<String>, List<String>> gaps = files.filesByMissingFields();
        for (Map.Entry<Set<String>, List<String>> gap : gaps.entrySet()) {
            CallpipeException refusal = tryPlanWithout(toRunSpelling(gap.getKey()));
            if (refusal != null) {
                refused.put(gap.getValue(), refusal);
            }
        }
        if (refused.size() < gaps.size()
                || (!earlier.isEmpty()
                        && tryPlan(earlier.stream()
                                        .map(name -> new Field(name, Type.TEXT))
                                        .toList())
                                == null)) {
            refused.forEach(
                    (names, refusal) -> recordRefusals(names, refusal.code(), MessageText.of(": ", refusal.message())));
            files.throwIfAnyFileRefused();
        }
    }

    /**
     * Refuses the files with a field that the last run did not have, such as a field for which an output has no column.
     */
    void refuseFilesWithNewFields(List<String> earlier, CallpipeException refusal) {
        files.filesByMissingFields().forEach((lacks, names) -> {
            List<String> lacking = toRunSpelling(lacks);
            List<String> added = Field.names(fields).stream()
                    .filter(name -> !lacking.contains(name) && !earlier.contains(name))
                    .toList();
            if (!earlier.isEmpty() && !added.isEmpty()) {
                recordRefusals(
                        names,
                        refusal.code(),
                        MessageText.of(" has the new field " + String.join(" and ", added) + ". ", refusal.message()));
            }
        });
        files.throwIfAnyFileRefused();
    }

    private void recordRefusals(List<String> names, CallpipeException.Code code, Object afterName) {
        names.forEach(name -> files.recordRefusal(name, JobErrors.of(code, name, afterName)));
    }

    /** The run may spell a field the way an earlier run did. */
    private List<String> toRunSpelling(Set<String> written) {
        List<String> names = Field.names(fields);
        return written.stream()
                .flatMap(name -> NameMatch.bestMatches(name, names).stream())
                .map(names::get)
                .toList();
    }

    private @Nullable CallpipeException tryPlanWithout(List<String> lacking) throws SQLException {
        return tryPlan(
                fields.stream().filter(field -> !lacking.contains(field.name())).toList());
    }

    private @Nullable CallpipeException tryPlan(List<Field> own) throws SQLException {
        try {
            connection
                    .transaction()
                    .runShieldingCallerTransaction(() -> RowProgramPlanner.plan(
                            job, own, new PlanContext(connection, NoteListener.NONE, true, job.spelling())));
            return null;
        } catch (CallpipeException e) {
            if (!e.isRefused()) {
                throw e;
            }
            return e;
        }
    }
}
