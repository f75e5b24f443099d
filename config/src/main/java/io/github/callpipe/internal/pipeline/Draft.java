package io.github.callpipe.internal.pipeline;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The job as far as the transforms have been read, and what is known of the rows at that point. */
final class Draft {
    final Variables variables;
    final Project project;
    final Map<String, Object> keys = new LinkedHashMap<>();
    final List<Map<String, ? extends @Nullable Object>> steps = new ArrayList<>();

    /** The fields that are known by name, in order, each with the way that it is written to a file. */
    final Map<String, Mask> fields = new LinkedHashMap<>();

    /** False after a query, whose fields only the database knows. */
    boolean knowsAllFields = true;

    /** The connection that the steps run on. */
    @Nullable
    String db;

    private final Path folder;
    private final Xml root;
    private final Map<String, StoredConnection> connections = new LinkedHashMap<>();

    Draft(Xml root, Path folder, Project project, Variables variables) {
        this.root = root;
        this.folder = folder;
        this.project = project;
        this.variables = variables;
    }

    boolean isKettle() {
        return root.name.equals("transformation");
    }

    Map<String, StoredConnection> connections() {
        return connections;
    }

    /** The name of a transform's connection. One that the pipeline does not define is left to connections.yaml. */
    String connection(Xml transform) {
        String name = variables.value(transform.text("connection"));
        if (name.isEmpty()) {
            throw Problem.refused("it has no connection");
        }
        root.all("connection").stream()
                .filter(inline -> inline.text("name").equals(name))
                .findFirst()
                .map(StoredConnection::of)
                .or(() -> isKettle()
                        ? Optional.empty()
                        : project.connection(name, variables).map(StoredConnection::of))
                .ifPresent(stored -> connections.put(name, stored));
        return name;
    }

    /** For a transform that becomes a step. Of several ways to commit, the first counts, unless one waits for the end. */
    void runsOn(Xml transform, String commit) {
        String name = connection(transform);
        if (db != null && !db.equals(name)) {
            throw Problem.refused("it uses connection " + name + ", and an earlier transform uses " + db
                    + "; all steps of a job share one");
        }
        if (db == null || commit.equals("end")) {
            keys.put("commit", commit);
        }
        db = name;
    }

    /** Every so many rows, as a job writes it. Batches have the outcome of a commit for each row. */
    String commitEvery(String written) {
        long rows = number(written, "commit");
        return rows <= 1 ? "auto" : Long.toString(rows);
    }

    long number(String written, String option) {
        String text = variables.value(written).strip();
        if (!text.matches("\\d{0,18}")) {
            throw Problem.refused(option + " is no whole number: " + Words.quoted(text));
        }
        return text.isEmpty() ? 0 : Long.parseLong(text);
    }

    /** A relative one starts at the pipeline's folder, wherever the job is kept. */
    String path(String written) {
        String plain = written.replaceFirst("^file://", "");
        if (plain.isEmpty() || plain.matches("\\w{2,}:.*")) {
            throw Problem.refused(
                    plain.isEmpty()
                            ? "it names no file"
                            : "only local files are supported, not " + plain.replaceFirst(":.*", ":"));
        }
        return (plain.matches("([/\\\\]|\\$\\{|%%|\\w:).*") ? "" : variables.literal(folder + File.separator))
                + variables.template(plain);
    }

    String delimiter(Xml transform) {
        String separator = variables.value(transform.raw("separator"));
        if (separator.length() != 1
                || !variables.value(transform.raw("enclosure")).equals("\"")) {
            throw Problem.refused(
                    separator.length() != 1
                            ? "a separator of other than one character is not supported"
                            : "an enclosure other than \" is not supported");
        }
        return separator.equals("\t") ? "tab" : separator;
    }

    /** Adds a field, under the name that it gets if its own is taken. */
    String add(String name, Mask mask) {
        String free = Field.claim(name, new HashSet<>(fields.keySet()));
        fields.put(free, mask);
        return free;
    }

    /** The known field that a name means, in any letter case; else the name. */
    String field(String name) {
        return fields.containsKey(name)
                ? name
                : fields.keySet().stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst()
                        .orElse(name);
    }

    Mask mask(String name) {
        return fields.getOrDefault(field(name), Mask.NONE);
    }

    /** Keeps these fields: each a pair of its name and its new name. */
    void keep(List<Map.Entry<String, String>> chosen) {
        Map<String, Mask> kept = new LinkedHashMap<>();
        List<Object> items = new ArrayList<>();
        for (Map.Entry<String, String> one : chosen) {
            String name = Field.claim(one.getValue(), new HashSet<>(kept.keySet()));
            kept.put(name, mask(one.getKey()));
            items.add(
                    name.equals(one.getKey())
                            ? variables.literal(name)
                            : Map.of(one.getKey(), variables.literal(name)));
        }
        reshape("keep", items);
        if (!kept.isEmpty()) {
            fields.clear();
            fields.putAll(kept);
            knowsAllFields = true;
        }
    }

    /** Adds a part to the last fields step, or begins another if that has a later part already. */
    void reshape(String key, Object value) {
        if (value.equals(List.of()) || value.equals(Map.of())) {
            return;
        }
        Map<Object, Object> parts = new LinkedHashMap<>();
        if (!steps.isEmpty()
                && steps.get(steps.size() - 1).get("fields") instanceof Map<?, ?> last
                && last.keySet().stream()
                        .allMatch(earlier ->
                                Pipeline.FIELDS_PARTS.indexOf(earlier) < Pipeline.FIELDS_PARTS.indexOf(key))) {
            parts.putAll(last);
            steps.remove(steps.size() - 1);
        }
        parts.put(key, value);
        steps.add(Map.of("fields", parts));
    }

    /** Of conversions, those that do something. */
    void convert(List<Map<String, String>> conversions) {
        reshape(
                "convert",
                conversions.stream()
                        .filter(conversion -> conversion.size() > 1)
                        .map(conversion -> {
                            Map<String, String> escaped = new LinkedHashMap<>(conversion);
                            escaped.replaceAll((key, value) -> variables.literal(value));
                            return escaped;
                        })
                        .toList());
    }
}
