package io.github.callpipe.internal.jobfile.report;

import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.message.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Describes routines as JSON objects. The keys are part of Callpipe's compatibility promise. */
public final class RoutineJson {
    private RoutineJson() {}

    public static Map<String, @Nullable Object> brief(Routine routine) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        object.put("name", routine.qualifiedName());
        object.put("kind", routine.kind().word());
        object.put("signature", routine.signature());
        object.put("comment", routine.comment());
        return object;
    }

    public static Map<String, @Nullable Object> full(Description description) {
        Routine routine = description.routine();
        Map<String, @Nullable Object> object = brief(routine);
        object.put(
                "parameters",
                routine.parameters().stream().map(RoutineJson::parameter).toList());
        object.put(
                "returns", routine.returns() == null ? null : routine.returns().name());
        object.put("returns_set", routine.returnsSet());
        object.put("result_fields", fields(description.resultFields()));
        object.put(
                "result_sets",
                description.complete()
                        ? description.resultSets().stream()
                                .map(RoutineJson::fields)
                                .toList()
                        : null);
        object.put("input_schema", RoutineJsonSchemas.input(routine));
        object.put("output_schema", RoutineJsonSchemas.output(description));
        return object;
    }

    private static Map<String, @Nullable Object> parameter(Parameter parameter) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        object.put("position", (long) parameter.position());
        object.putAll(field(new Field(parameter.name(), parameter.type())));
        object.put("direction", Words.lower(parameter.direction().name()));
        object.put("default", parameter.fallback());
        object.put("variadic", parameter.variadic());
        return object;
    }

    private static List<Map<String, @Nullable Object>> fields(List<Field> fields) {
        return fields.stream().map(RoutineJson::field).toList();
    }

    private static Map<String, @Nullable Object> field(Field field) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        object.put("name", field.name().isEmpty() ? null : field.name());
        object.put("type", field.type().name());
        if (!field.type().attributes().isEmpty()) {
            object.put("attributes", fields(field.type().attributes()));
        }
        return object;
    }

    /** Returns the warning that the user must accept before a routine is probed. */
    public static String probeWarning(Description known, String arguments) {
        return "calls " + known.routine().qualifiedName()
                + " with " + arguments + " and rolls back. A routine that commits by itself can still change data"
                + (known.lastingWork() == null ? "." : ", and " + known.lastingWork() + ".");
    }
}
