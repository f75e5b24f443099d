package io.github.callpipe.internal.jobfile;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.github.callpipe.internal.hop.PipelineImporter;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps docs/job.schema.json true to the keys that jobs are read by. -Dcallpipe.update=true writes it anew. */
class JobSchemaTest {
    private static final Path PROJECT = Path.of(System.getProperty("callpipe.project"));
    private static final Path FILE = PROJECT.resolve("docs/job.schema.json");
    private static final Map<String, Object> TEXT = map("type", List.of("string", "number", "boolean", "null"));
    private static final Map<String, Object> TEMPLATE = map("type", "string", "pattern", "\\$\\{|<#");

    private static Map<String, Object> map(Object... keysAndValues) {
        Map<String, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            map.put((String) keysAndValues[i], keysAndValues[i + 1]);
        }
        return map;
    }

    private static Map<String, Object> anyOf(Object... choices) {
        return map("anyOf", List.of(choices));
    }

    private static Map<String, Object> listOf(Object item) {
        return map("type", "array", "items", item);
    }

    private static Map<String, Object> object(
            Collection<String> keys, Function<String, Object> schema, String... required) {
        Map<String, Object> properties = new LinkedHashMap<>();
        keys.forEach(key -> properties.put(key, schema.apply(key)));
        return map(
                "type",
                "object",
                "properties",
                properties,
                "required",
                List.of(required),
                "additionalProperties",
                false);
    }

    private static Map<String, Object> of(String word) {
        JobKey key = JobKey.valueOf(word.toUpperCase(Locale.ROOT).replace('-', '_'));
        Map<String, Object> schema = map("description", key.help());
        schema.putAll(
                switch (key.valueType()) {
                    case SWITCH -> anyOf(map("type", "boolean"), TEMPLATE);
                    case NUMBER -> anyOf(map("type", "integer", "minimum", 0L), TEMPLATE);
                    case DECIMAL -> anyOf(map("type", "number", "exclusiveMinimum", 0L), TEMPLATE);
                    case CHOICE -> anyOf(map("enum", key.choices()), TEMPLATE);
                    case PAIRS -> map("type", "object");
                    case TEXT, SQL, PATH -> TEXT;
                    default ->
                        key == JobKey.FIELD
                                ? anyOf(
                                        TEXT,
                                        listOf(anyOf(TEXT, object(SettingsReader.FIELD_KEYS, name -> TEXT, "name"))))
                                : key == JobKey.COUNTS
                                        ? anyOf(
                                                TEXT,
                                                listOf(TEXT),
                                                object(List.of("inserted", "updated", "deleted", "read"), name -> TEXT))
                                        : anyOf(TEXT, listOf(TEXT));
                });
        return schema;
    }

    private static Object fields() {
        return object(PipelineImporter.FIELDS_PARTS, key -> switch (key) {
            case "rename", "add" -> map("type", "object");
            case "keep" -> anyOf(TEXT, listOf(anyOf(TEXT, map("type", "object"))));
            case "convert" -> listOf(object(Setting.CONVERT_KEYS, name -> TEXT, "name"));
            default -> anyOf(TEXT, listOf(TEXT));
        });
    }

    private static Object step(String kind) {
        List<String> keys = Stream.concat(
                        Stream.of(kind, "name"), StepReader.keys(kind).stream().map(JobKey::keyName))
                .toList();
        return object(
                keys,
                key -> key.equals("fields")
                        ? fields()
                        : key.equals("script")
                                ? map("type", "null")
                                : key.equals(kind) || key.equals("name") ? map("type", "string") : of(key),
                kind);
    }

    private static Map<String, Object> schema() {
        Object hooks = object(JobReader.HOOKS, hook -> TEXT);
        Object connection = object(
                ConnectionSpec.KEYS,
                key -> key.equals("hooks") ? hooks : key.equals("schemas") ? map("type", "object") : TEXT,
                "url");
        Map<String, Object> schema = map("$schema", "http://json-schema.org/draft-07/schema#", "title", "Callpipe job");
        schema.putAll(object(
                Stream.concat(
                                JobReader.STRUCTURAL_KEYS.stream(),
                                JobReader.jobKeys().stream().map(JobKey::keyName))
                        .toList(),
                key -> switch (key) {
                    case "name" -> TEXT;
                    case "connections" ->
                        map("type", "object", "additionalProperties", anyOf(map("type", "string"), connection));
                    case "variables" -> map("type", "object");
                    case "rows" -> listOf(map("type", "object"));
                    case "steps" ->
                        listOf(map(
                                "oneOf",
                                StepReader.KINDS.stream()
                                        .map(JobSchemaTest::step)
                                        .toList()));
                    case "sources", "targets" ->
                        listOf(anyOf(map("type", "string"), object(List.of("db", "table"), name -> TEXT, "table")));
                    case "hooks" -> hooks;
                    default -> of(key);
                },
                "steps"));
        return schema;
    }

    @Test
    void theFileIsWhatTheKeysGive() throws IOException {
        if (Boolean.getBoolean("callpipe.update")) {
            Files.writeString(FILE, JsonText.pretty(schema()) + "\n");
        }
        assertThat(Files.readString(FILE)).isEqualTo(JsonText.pretty(schema()) + "\n");
    }

    @Test
    void itTakesTheExamplesAndRefusesMistakes() throws IOException {
        Schema schema =
                SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(JsonText.of(schema()));
        try (DirectoryStream<Path> jobs = Files.newDirectoryStream(PROJECT.resolve("examples"), "*.yaml")) {
            assertThat(jobs.iterator())
                    .toIterable()
                    .isNotEmpty()
                    .allSatisfy(job -> assertThat(schema.validate(Files.readString(job), InputFormat.YAML))
                            .isEmpty());
        }
        for (String mistake : List.of(
                "comit: end\nsteps: [{call: f}]",
                "batch: many\nsteps: [{call: f}]",
                "steps: [{call: f, sql: x}]",
                "db: demo")) {
            assertThat(schema.validate(mistake, InputFormat.YAML)).as(mistake).isNotEmpty();
        }
    }
}
