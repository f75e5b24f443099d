package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.jobfile.report.RoutineJsonSchemas;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.JsonText;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the OpenAPI 3.1 document. The parts that do not depend on routine signatures are in the resource openapi.json.
 */
final class OpenApi {
    private OpenApi() {}

    static Map<String, Object> of(List<Routine> routines, Set<String> jobs, boolean hasToken) {
        Map<String, Object> document = copy(JsonText.parse(SqlResources.load(OpenApi.class, "openapi.json")));
        Map<String, Object> paths = copy(document.get("paths"));
        routines.stream()
                .collect(Collectors.groupingBy(Routine::qualifiedName, TreeMap::new, Collectors.toList()))
                .forEach((name, overloads) -> {
                    Map<String, Object> post = post(
                            overloads.stream().map(Routine::signature).collect(joining("; ")),
                            anyOf(overloads.stream()
                                    .map(RoutineJsonSchemas::input)
                                    .toList()),
                            anyOf(overloads.stream()
                                    .map(routine -> RoutineJsonSchemas.output(Description.of(routine)))
                                    .toList()),
                            CallRoutes.ROUTINE_QUERY_KEYS);
                    Optional.ofNullable(overloads.get(0).comment())
                            .ifPresent(comment -> post.put("description", comment));
                    post.put("operationId", "call " + name);
                    paths.put(
                            "/routines/" + encoded(name),
                            Map.of(
                                    "post",
                                    post,
                                    "get",
                                    Map.of(
                                            "summary",
                                            "Describes " + name,
                                            "responses",
                                            responses(
                                                    "Its overloads.",
                                                    Map.of("application/json", rows(Map.of("type", "object")))))));
                });
        for (String name : jobs) {
            Map<String, Object> post = post(
                    "Runs the job " + name,
                    Map.of("type", "object"),
                    Map.of("type", "object"),
                    CallRoutes.JOB_QUERY_KEYS);
            post.put("operationId", "run " + name);
            paths.put("/jobs/" + encoded(name), Map.of("post", post));
        }
        document.put("paths", paths);
        document.put("security", hasToken ? List.of(Map.of("token", List.of())) : List.of());
        return document;
    }

    private static Map<String, Object> post(String summary, Object input, Object output, List<JobKey> query) {
        Map<String, Object> csv = Map.of("schema", Map.of("type", "string"));
        Map<String, Object> post = new LinkedHashMap<>();
        post.put("summary", summary);
        post.put(
                "parameters",
                Stream.concat(
                                query.stream().map(OpenApi::parameter),
                                Stream.of(Map.of("$ref", "#/components/parameters/key")))
                        .toList());
        post.put(
                "requestBody",
                Map.of(
                        "content",
                        Map.of(
                                "application/json",
                                Map.of(
                                        "schema",
                                        Map.of("oneOf", List.of(input, Map.of("type", "array", "items", input)))),
                                "text/csv",
                                csv)));
        post.put(
                "responses",
                responses(
                        "The output rows, once their work is committed. Each begins with the fields of its input row.",
                        Map.of("application/json", rows(output), "text/csv", csv)));
        return post;
    }

    private static Map<String, Object> rows(Object row) {
        return Map.of("schema", Map.of("type", "array", "items", row));
    }

    private static Map<String, Object> responses(String description, Map<String, Object> content) {
        return new TreeMap<>(Map.of(
                "200",
                Map.of("description", description, "content", content),
                "default",
                Map.of("$ref", "#/components/responses/problem")));
    }

    private static Map<String, Object> parameter(JobKey key) {
        Map<String, Object> schema = switch (key.valueType()) {
            case SWITCH -> Map.of("type", "boolean");
            case NUMBER -> Map.of("type", "integer");
            case CHOICE -> Map.of("type", "string", "enum", key.choices());
            default -> Map.of("type", "string");
        };
        return new TreeMap<>(Map.of("name", key.keyName(), "in", "query", "description", key.help(), "schema", schema));
    }

    private static Object anyOf(List<Map<String, Object>> schemas) {
        return schemas.size() == 1 ? schemas.get(0) : Map.of("anyOf", schemas);
    }

    private static String encoded(String name) {
        return URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20");
    }

    private static Map<String, Object> copy(@Nullable Object object) {
        Map<String, Object> copy = new LinkedHashMap<>();
        ((Map<?, ?>) requireNonNull(object)).forEach((key, value) -> copy.put((String) key, value));
        return copy;
    }
}
