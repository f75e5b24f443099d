package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.jobfile.report.RoutineJson;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.ServedCatalog;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Supplies what the page needs to know about a routine or a job to build its form. */
record WorkbenchForms(ServedCatalog site) {
    /** Lists the served jobs and the exposed routines, each with an id that identifies it unambiguously. */
    List<Object> listTargets() throws IOException {
        List<Routine> routines =
                site.withExposedSession(session -> session.catalog().routines());
        Map<List<String>, Long> namesakes =
                routines.stream().collect(Collectors.groupingBy(Routine::path, Collectors.counting()));
        Map<String, Long> alike = routines.stream()
                .collect(Collectors.groupingBy(routine -> Words.lower(routine.qualifiedName()), Collectors.counting()));
        List<Object> all = new ArrayList<>();
        site.jobNames().forEach(name -> all.add(Map.of("id", name, "name", name, "kind", "job", "signature", name)));
        for (Routine routine : routines) {
            Map<String, @Nullable Object> brief = RoutineJson.brief(routine);
            long overloads = namesakes.getOrDefault(routine.path(), 0L);
            boolean needsQuotes = alike.getOrDefault(Words.lower(routine.qualifiedName()), 0L) > overloads;
            brief.put(
                    "id",
                    needsQuotes
                            ? routine.exactName(overloads > 1)
                            : overloads > 1 ? routine.overloadName() : routine.qualifiedName());
            all.add(brief);
        }
        return all;
    }

    /**
     * Describes a routine or job, with an editor for each input and the file field that would be matched to that input.
     */
    Map<String, @Nullable Object> describe(JsonObjectView jsonObjectView) throws IOException {
        WorkbenchRequest.RoutineOrJob routineOrJob = WorkbenchRequest.RoutineOrJob.of(jsonObjectView);
        if (routineOrJob.isJob()) {
            return describeJob(routineOrJob);
        }
        return site.withExposedSession(session -> {
            Catalog catalog = session.catalog();
            Routine routine = routine(routineOrJob, session);
            Description known = catalog.describe(routine);
            Map<String, @Nullable Object> full = RoutineJson.full(known);
            full.put("probe_warning", "This " + RoutineJson.probeWarning(known, "the values of its first call"));
            full.put(
                    "scalar",
                    routine.returns() != null && Field.names(routine.columns()).equals(List.of(Routine.SCALAR_COLUMN)));
            full.put(
                    "inputs",
                    routine.inputs().stream()
                            .map(input -> input(input, catalog, jsonObjectView.texts("fields")))
                            .toList());
            return full;
        });
    }

    private static Routine routine(WorkbenchRequest.RoutineOrJob routineOrJob, Session session) {
        // This reports an unknown routine in words that suit an HTTP request.
        ServedCatalog.findOverloads(session, routineOrJob.name(), routineOrJob.routineKind());
        return session.catalog().findOne(routineOrJob.name(), routineOrJob.routineKind());
    }

    /** Describes a job. If its input fields cannot be determined, the form is open-ended and the user adds them. */
    private Map<String, @Nullable Object> describeJob(WorkbenchRequest.RoutineOrJob job) throws IOException {
        return job.inSession(site, session -> {
            Optional<List<Session.NeededField>> needs = neededFields(job, session);
            List<Object> inputs = new ArrayList<>();
            for (Session.NeededField need : needs.orElse(List.of())) {
                Map<String, @Nullable Object> editor =
                        editor(new Field(need.label(), need.type()), session.catalog(), List.of());
                editor.put("field", need.name());
                editor.put("default", need.fallback());
                editor.put("inout", need.mayBeAbsent() && need.fallback() == null);
                inputs.add(editor);
            }
            return new HashMap<>(Map.of("name", job.name(), "kind", "job", "inputs", inputs, "open", needs.isEmpty()));
        });
    }

    /**
     * Returns the fields that a job needs, or empty if they are unknown because a routine is overloaded or is created
     * only by a hook.
     */
    private Optional<List<Session.NeededField>> neededFields(WorkbenchRequest.RoutineOrJob job, Session session) {
        try {
            return Optional.of(session.neededFields(site.planJob(job.name()).job()));
        } catch (CallpipeException e) {
            if (!e.isRefused()) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /**
     * Validates the typed values box by box. Each box has the index of its input and a path of attribute names, in
     * which null stands for an array element.
     *
     * @return for each box in order, the reason why its value would be refused, or null if it is valid
     */
    List<@Nullable Object> validateValues(JsonObjectView jsonObjectView) throws IOException {
        WorkbenchRequest.RoutineOrJob routineOrJob = WorkbenchRequest.RoutineOrJob.of(jsonObjectView);
        return routineOrJob.inSession(site, session -> {
            List<Type> inputs = routineOrJob.isJob()
                    ? neededFields(routineOrJob, session).orElse(List.of()).stream()
                            .map(Session.NeededField::type)
                            .toList()
                    : routine(routineOrJob, session).inputs().stream()
                            .map(Parameter::type)
                            .toList();
            return jsonObjectView.objects("boxes").stream()
                    .<@Nullable Object>map(box -> refusalOf(box, inputs, session.catalog()))
                    .toList();
        });
    }

    private static @Nullable String refusalOf(JsonObjectView box, List<Type> inputs, Catalog catalog) {
        long input = box.number("input");
        Type type = input < 0 || input >= inputs.size() ? null : inputs.get((int) input);
        for (Object step : box.members().get("path") instanceof List<?> path ? path : List.of()) {
            type = type == null
                    ? null
                    : step == null && type.kind() == Type.Kind.ARRAY
                            ? type.element()
                            : type.attributes().stream()
                                    .filter(part -> part.name().equals(step))
                                    .map(Field::type)
                                    .findFirst()
                                    .orElse(null);
        }
        try {
            Object value = JsonObjectView.decodeEditorValue(box.members().get("value"));
            return type == null || value == null ? null : catalog.refusalOf(value, type);
        } catch (BadValueException e) {
            return e.getMessage();
        }
    }

    private static Map<String, @Nullable Object> input(Parameter parameter, Catalog catalog, List<String> fields) {
        Map<String, @Nullable Object> editor = editor(new Field(parameter.name(), parameter.type()), catalog, fields);
        editor.put("name", parameter.label());
        editor.put("position", (long) parameter.position());
        editor.put("default", parameter.fallback());
        editor.put("inout", parameter.direction() == Parameter.Direction.INOUT);
        return editor;
    }

    private static Map<String, @Nullable Object> editor(Field field, Catalog catalog, List<String> fields) {
        Type type = field.type();
        List<Integer> best = NameMatch.bestMatches(field.name(), fields);
        Map<String, @Nullable Object> editor = new HashMap<>();
        editor.put("name", field.name());
        editor.put("type", type.name());
        editor.put("kind", Words.lower(type.kind().name()));
        editor.put("labels", catalog.labels(type));
        editor.put("match", best.size() == 1 ? fields.get(best.get(0)) : null);
        if (type.kind() == Type.Kind.ARRAY) {
            editor.put("element", editor(new Field("", type.element()), catalog, fields));
        } else if (type.kind() == Type.Kind.COMPOSITE) {
            editor.put(
                    "attributes",
                    type.attributes().stream()
                            .map(attribute -> editor(attribute, catalog, fields))
                            .toList());
        }
        return editor;
    }

    /** Discovers the result sets by making the request's first call and rolling it back. */
    Map<String, @Nullable Object> probe(WorkbenchRequest workbenchRequest) throws IOException {
        try (Source rows = workbenchRequest.openInputOrEmptyRow()) {
            return site.withExposedSession(session -> {
                Map<String, @Nullable Object> arguments = new HashMap<>();
                try (Source calls =
                        session.arguments(workbenchRequest.unconditionalJob(), rows, workbenchRequest.wording())) {
                    InputRow first = calls.next();
                    if (first == null || first.fault() != null) {
                        throw new HttpProblem(
                                400,
                                first == null ? "The file has no row to call with." : "Cannot call: " + first.fault());
                    }
                    for (int i = 0; i < first.values().length; i++) {
                        arguments.put(calls.fields().get(i).name(), first.values()[i]);
                    }
                }
                return RoutineJson.full(withNumberedNames(
                        session.catalog().probe(routine(workbenchRequest.target(), session), arguments)));
            });
        }
    }

    /** Numbers repeated column names, so that a second column named id can be chosen as id_1. */
    private static Description withNumberedNames(Description found) {
        List<List<Field>> sets = found.resultSets().stream()
                .map(columns -> {
                    Set<String> taken = new HashSet<>();
                    return columns.stream()
                            .map(column -> column.renamed(Field.claim(column.name(), taken)))
                            .toList();
                })
                .toList();
        return new Description(found.routine(), sets, found.complete(), found.lastingWork(), found.onlyReads());
    }
}
