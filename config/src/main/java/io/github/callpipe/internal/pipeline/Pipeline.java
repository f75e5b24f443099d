package io.github.callpipe.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Translates a Hop or Kettle pipeline into a map with the keys of a job file. Anything that the job could not do in the
 * same way is refused.
 */
public final class Pipeline {
    /** The parts of a fields step, in the order in which they apply. */
    public static final List<String> FIELDS_PARTS = List.of("names", "keep", "drop", "rename", "add", "convert");

    /**
     * The options for importing a pipeline.
     *
     * @param given the variables that the user set
     * @param environments the names or files of the Hop environments that the user chose
     * @param environment the system's environment variables
     * @param db the connection that the user gave to replace the steps' connection, or an empty string
     * @param escape turns a text into a template that renders as that text
     * @param isReserved tests for the names that a job's variable cannot have
     * @param withPasswords false to replace passwords with references to environment variables
     */
    public record Setting(
            Map<String, String> given,
            List<String> environments,
            Map<String, String> environment,
            String db,
            UnaryOperator<String> escape,
            Predicate<String> isReserved,
            boolean withPasswords,
            Notes notes) {}

    private final Xml root;
    private final Setting setting;
    private final Draft draft;
    private final Flow flow;
    private final Transforms transforms;
    private final Set<String> faults;

    private Pipeline(Path file, Setting setting) {
        this.root = Xml.parse(file);
        this.setting = setting;
        if (!root.name.matches("pipeline|transformation")) {
            throw Problem.refused("This is not a pipeline: it starts with <" + root.name + ">.");
        }
        Path folder = requireNonNull(file.toAbsolutePath().normalize().getParent());
        Project project = Project.around(folder);
        boolean isKettle = root.name.equals("transformation");
        Map<String, String> values = new Environments(setting, project).variables(isKettle);
        Stream.of(
                        "Pipeline.Filename.Folder",
                        "Transformation.Filename.Directory",
                        "Entry.Current.Folder",
                        "Entry.Current.Directory")
                .forEach(name -> values.put("Internal." + name, folder.toString()));
        Stream.of("Pipeline.Name", "Transformation.Name")
                .forEach(name -> values.put("Internal." + name, root.text("info/name")));
        for (Xml parameter : root.all("info/parameters/parameter")) {
            String name = parameter.text("name");
            String fallback = parameter.raw("default_value");
            // In Hop, a variable of the project or the environment overrides a parameter's default, unless that default
            // is empty.
            if (isKettle || fallback.isEmpty() || values.getOrDefault(name, "").isEmpty()) {
                values.put(name, fallback);
            }
        }
        values.putAll(setting.given());
        this.flow = new Flow(root);
        this.draft = new Draft(
                root,
                setting.db().isEmpty() ? flow.transforms() : List.of(),
                folder,
                project,
                new Variables(values, setting));
        this.transforms = new Transforms(draft);
        this.faults = transforms.faults;
    }

    public static boolean isOne(Path file) {
        return file.toString().matches("(?is).*\\.(hpl|ktr)");
    }

    /**
     * Translates a pipeline file into a job.
     *
     * @throws CallpipeException with one line for each unsupported feature
     */
    public static Map<String, Object> read(Path file, Setting setting) {
        return new Pipeline(file, setting).job();
    }

    private Map<String, Object> job() {
        String type = root.text("info/pipeline_type|trans_type");
        if (!type.matches("|Normal|SingleThreaded|SerialSingleThreaded")) {
            faults.add("The pipeline type " + type + " is not supported.");
        }
        faults.addAll(flow.faults);
        if (flow.faults.isEmpty()) {
            new Branches(flow, transforms, draft).layOut();
        }
        transforms.readRest(flow.transforms());
        flow.rejects.forEach(this::rejects);
        // Conditions and conversions need some database, even where no transform has a connection.
        Object db = draft.db != null ? draft.db : draft.keys.getOrDefault("query-db", "demo");
        if (!setting.db().isEmpty() && !setting.db().equals(db)) {
            draft.connections().remove(String.valueOf(db));
        }
        Map<String, Object> connections = connections();
        if (!faults.isEmpty()) {
            throw Problem.refused(String.join("\n", faults));
        }
        if (root.isOn("info/unique_connections")) {
            draft.keys.put("commit", "end");
        }
        List<String> fixed = draft.variables.fixed();
        // The note is only for a printed job, because a pipeline that is run directly is read again for each run.
        if (!setting.withPasswords() && !fixed.isEmpty()) {
            draft.note("The job has the present value of " + String.join(", ", fixed)
                    + " written in. To change that everywhere, import it again.");
        }
        draft.notes.forEach(setting.notes());
        Map<String, Object> job = new LinkedHashMap<>();
        job.put("variables", draft.variables.used());
        job.put("connections", connections);
        job.put("db", db);
        job.putAll(draft.keys);
        job.put("steps", draft.steps.all());
        job.values().removeIf(Map.of()::equals);
        Stream.of("query-db", "out-db").forEach(key -> job.remove(key, db));
        job.remove("commit", "auto");
        return job;
    }

    private void rejects(Xml target) {
        if (!target.isA("textfileoutput")) {
            faults.add(
                    Transforms.label(target) + " takes an error hop, which is supported only into a TextFileOutput.");
            return;
        }
        transforms.read(target, (transform, job) -> {
            SinkTransforms.rejects(transform, job);
            for (Xml block : flow.errors) {
                if (job.number(block.text("max_pct_errors"), "max_pct_errors") > 0) {
                    job.unsupported("the option max_pct_errors of its error hop is not supported");
                }
                long most = job.number(block.text("max_errors"), "max_errors");
                job.keys.putAll(most > 0 ? Map.of("max-rejects", most) : Map.of());
            }
        });
        if (draft.steps.canFail()) {
            // An Abort must stop the run, whereas other failing rows are rejected.
            draft.keys.put("on-error", Map.of("45Z01", "stop"));
        }
        draft.note("The file of " + target.text("name")
                + " gets each failing row as it was read, with Callpipe's error_… fields.");
    }

    private Map<String, Object> connections() {
        Map<String, Object> connections = new LinkedHashMap<>();
        draft.connections().forEach((name, stored) -> {
            try {
                Map<String, Object> keys = stored.keys(draft.variables);
                if (stored.hasPassword()) {
                    keys.put(
                            "password",
                            setting.withPasswords()
                                    ? draft.variables.literal(stored.password(draft.variables))
                                    : reference(name, stored));
                }
                connections.put(name, keys);
            } catch (CallpipeException e) {
                faults.add("Connection " + name + ": " + Words.cause(e) + ".");
            }
        });
        return connections;
    }

    private String reference(String name, StoredConnection stored) {
        return stored.passwordReference(draft.variables).orElseGet(() -> {
            boolean alone = draft.connections().values().stream()
                            .filter(StoredConnection::hasPassword)
                            .count()
                    == 1;
            String variable = "CALLPIPE_PASSWORD"
                    + (alone ? "" : "_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_"));
            setting.notes().accept("The job takes the password of " + name + " from $" + variable + ".");
            return Variables.environment(variable);
        });
    }
}
