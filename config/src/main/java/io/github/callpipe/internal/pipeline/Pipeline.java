package io.github.callpipe.internal.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Reads a pipeline into a job, by the keys of a job file. What the job could not do alike is refused. */
public final class Pipeline {
    /** The parts of a fields step, in the order in which they apply. */
    public static final List<String> FIELDS_PARTS = List.of("names", "keep", "drop", "rename", "add", "convert");

    /**
     * @param given the variables that the user set
     * @param escape makes the template that renders as a text
     * @param isReserved tells the names that a job's variable cannot have
     * @param withPasswords false to refer to the environment for them
     */
    public record Setting(
            Map<String, String> given,
            Map<String, String> environment,
            UnaryOperator<String> escape,
            Predicate<String> isReserved,
            boolean withPasswords,
            Notes notes) {}

    private enum Role {
        SOURCE,
        STEP,
        SINK
    }

    private record Reader(Role role, BiConsumer<Xml, Draft> read) {}

    private static final Map<String, Reader> READERS = Map.ofEntries(
            Map.entry("datagrid", new Reader(Role.SOURCE, SourceTransforms::dataGrid)),
            Map.entry("csvinput", new Reader(Role.SOURCE, SourceTransforms::csv)),
            Map.entry("tableinput", new Reader(Role.SOURCE, SourceTransforms::table)),
            Map.entry("rowgenerator", new Reader(Role.SOURCE, SourceTransforms::generator)),
            Map.entry("dbproc", new Reader(Role.STEP, StepTransforms::procedure)),
            Map.entry("execsqlrow", new Reader(Role.STEP, StepTransforms::script)),
            Map.entry("selectvalues", new Reader(Role.STEP, StepTransforms::select)),
            Map.entry("constant", new Reader(Role.STEP, SourceTransforms::constants)),
            Map.entry("dummy", new Reader(Role.STEP, (transform, draft) -> {})),
            Map.entry("textfileoutput", new Reader(Role.SINK, SinkTransforms::file)),
            Map.entry("tableoutput", new Reader(Role.SINK, SinkTransforms::table)));

    private final Xml root;
    private final Setting setting;
    private final Draft draft;
    private final List<String> faults = new ArrayList<>();

    private Pipeline(Path file, Setting setting) {
        this.root = Xml.parse(file);
        this.setting = setting;
        if (!root.name.matches("pipeline|transformation")) {
            throw Problem.refused("This is no pipeline: it starts with <" + root.name + ">.");
        }
        Path folder = requireNonNull(file.toAbsolutePath().normalize().getParent());
        Project project = Project.around(folder);
        Map<String, String> values = project.variables();
        Stream.of(
                        "Pipeline.Filename.Folder",
                        "Transformation.Filename.Directory",
                        "Entry.Current.Folder",
                        "Entry.Current.Directory")
                .forEach(name -> values.put("Internal." + name, folder.toString()));
        Stream.of("Pipeline.Name", "Transformation.Name")
                .forEach(name -> values.put("Internal." + name, root.text("info/name")));
        Set<String> parameters = new HashSet<>();
        for (Xml parameter : root.all("info/parameters/parameter")) {
            parameters.add(parameter.text("name"));
            values.put(parameter.text("name"), parameter.raw("default_value"));
        }
        values.putAll(setting.given());
        this.draft = new Draft(root, folder, project, new Variables(values, parameters, setting));
    }

    public static boolean isOne(Path file) {
        return file.toString().matches("(?is).*\\.(hpl|ktr)");
    }

    /** @throws CallpipeException with a line for each thing that is not supported */
    public static Map<String, Object> read(Path file, Setting setting) {
        return new Pipeline(file, setting).job();
    }

    private Map<String, Object> job() {
        Line line = line();
        Xml sink = null;
        for (int i = 0; i < line.transforms().size(); i++) {
            Xml transform = line.transforms().get(i);
            Reader reader = READERS.get(type(transform));
            if (reader == null) {
                faults.add(unsupported(transform));
            } else if ((reader.role() == Role.SOURCE && i > 0)
                    || (sink != null && !type(transform).equals("dummy"))) {
                faults.add(label(transform) + " is not supported "
                        + (sink == null ? "with a hop into it." : "after the output, " + sink.text("name") + "."));
            } else {
                read(transform, reader.read());
                sink = reader.role() == Role.SINK ? transform : sink;
            }
        }
        errors(line);
        Map<String, Object> connections = connections();
        if (!faults.isEmpty()) {
            throw Problem.refused(String.join("\n", faults));
        }
        if (root.isOn("info/unique_connections")) {
            draft.keys.put("commit", "end");
        }
        Object db = draft.db != null ? draft.db : draft.keys.get("query-db");
        Map<String, Object> job = new LinkedHashMap<>();
        job.put("variables", draft.variables.used());
        job.put("connections", connections);
        job.putAll(db == null ? Map.of() : Map.of("db", db));
        job.putAll(draft.keys);
        job.put("steps", draft.steps.isEmpty() ? List.of(Map.of("fields", Map.of())) : draft.steps);
        job.values().removeIf(Map.of()::equals);
        Stream.of("query-db", "out-db").forEach(key -> job.remove(key, db));
        job.remove("commit", "auto");
        return job;
    }

    /** A transform that is not supported is named even where the shape is wrong too. */
    private Line line() {
        String type = root.text("info/pipeline_type|trans_type");
        if (!type.matches("|Normal|SingleThreaded|SerialSingleThreaded")) {
            faults.add("The pipeline type " + type + " is not supported.");
        }
        try {
            return Line.of(root);
        } catch (CallpipeException e) {
            throw Problem.refused(Stream.concat(
                            Stream.of(Words.cause(e)),
                            root.all("transform|step").stream()
                                    .filter(transform -> !READERS.containsKey(type(transform)))
                                    .map(Pipeline::unsupported))
                    .collect(joining("\n")));
        }
    }

    private static String type(Xml transform) {
        return Words.lower(transform.text("type"));
    }

    private static String label(Xml transform) {
        return "Transform " + Words.quoted(transform.text("name")) + " (" + transform.text("type") + ")";
    }

    private static String unsupported(Xml transform) {
        return label(transform) + " is of a type that Callpipe does not run.";
    }

    private void read(Xml transform, BiConsumer<Xml, Draft> reader) {
        try {
            transform.ignore(
                    "description",
                    "distribute",
                    "custom_distribution",
                    "GUI",
                    "attributes",
                    "remotesteps",
                    "partitioning/schema_name");
            if (draft.number(transform.text("copies"), "copies") > 1) {
                throw Problem.refused(
                        "several copies are not supported. --parallel N runs a job on several connections");
            }
            reader.accept(transform, draft);
            transform
                    .unread()
                    .distinct()
                    .forEach(option -> faults.add(label(transform) + ": the option " + option + " is not supported."));
        } catch (CallpipeException e) {
            faults.add(label(transform) + ": " + Words.cause(e) + ".");
        }
    }

    private void errors(Line line) {
        Xml target = line.rejects();
        if (target == null) {
            return;
        } else if (!type(target).equals("textfileoutput")) {
            faults.add(label(target) + " takes an error hop, which is supported only into a TextFileOutput.");
            return;
        }
        read(target, (transform, job) -> {
            SinkTransforms.rejects(transform, job);
            for (Xml block : line.errors()) {
                if (job.number(block.text("max_pct_errors"), "max_pct_errors") > 0) {
                    throw Problem.refused("the option max_pct_errors of its error hop is not supported");
                }
                long most = job.number(block.text("max_errors"), "max_errors");
                job.keys.putAll(most > 0 ? Map.of("max-rejects", most) : Map.of());
            }
        });
        setting.notes()
                .accept("The file of " + target.text("name")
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
