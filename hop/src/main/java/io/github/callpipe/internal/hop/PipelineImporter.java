package io.github.callpipe.internal.hop;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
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
public final class PipelineImporter {
    /** The parts of a fields step, in the order in which they apply. */
    public static final List<String> FIELDS_PARTS = List.of("names", "keep", "drop", "rename", "add", "convert");

    /**
     * The options for importing a pipeline.
     *
     * @param userVariables the variables that the user set
     * @param hopEnvironments the names or files of the Hop environments that the user chose
     * @param systemEnvironment the system's environment variables
     * @param db the connection that the user gave to replace the steps' connection, or an empty string
     * @param escape turns a text into a template that renders as that text
     * @param isReserved tests for the names that a job's variable cannot have
     * @param withPasswords false to replace passwords with references to environment variables
     */
    public record PipelineImportOptions(
            Map<String, String> userVariables,
            List<String> hopEnvironments,
            Map<String, String> systemEnvironment,
            String db,
            UnaryOperator<String> escape,
            Predicate<String> isReserved,
            boolean withPasswords,
            NoteListener notes) {}

    private final PipelineElement root;
    private final PipelineImportOptions pipelineImportOptions;
    private final ImportedJobBuilder importedJobBuilder;
    private final TransformGraph transformGraph;
    private final TransformTranslator transformTranslator;
    private final Set<String> faults;

    private PipelineImporter(Path file, PipelineImportOptions pipelineImportOptions) {
        this.root = PipelineElement.parse(file);
        this.pipelineImportOptions = pipelineImportOptions;
        if (!root.name.matches("pipeline|transformation")) {
            throw JobErrors.refused("This is not a pipeline: it starts with <" + root.name + ">.");
        }
        Path folder = requireNonNull(file.toAbsolutePath().normalize().getParent());
        HopProject hopProject = HopProject.enclosing(folder);
        boolean isKettle = root.name.equals("transformation");
        Map<String, String> values = new ExternalVariables(pipelineImportOptions, hopProject).variables(isKettle);
        Stream.of(
                        "Pipeline.Filename.Folder",
                        "Transformation.Filename.Directory",
                        "Entry.Current.Folder",
                        "Entry.Current.Directory")
                .forEach(name -> values.put("Internal." + name, folder.toString()));
        Stream.of("Pipeline.Name", "Transformation.Name")
                .forEach(name -> values.put("Internal." + name, root.text("info/name")));
        for (PipelineElement parameter : root.findAll("info/parameters/parameter")) {
            String name = parameter.text("name");
            String fallback = parameter.rawText("default_value");
            // In Hop, a variable of the project or the environment overrides a parameter's default, unless that default
            // is empty.
            if (isKettle || fallback.isEmpty() || values.getOrDefault(name, "").isEmpty()) {
                values.put(name, fallback);
            }
        }
        values.putAll(pipelineImportOptions.userVariables());
        this.transformGraph = new TransformGraph(root);
        this.importedJobBuilder = new ImportedJobBuilder(
                root,
                pipelineImportOptions.db().isEmpty() ? transformGraph.transforms() : List.of(),
                folder,
                hopProject,
                new PipelineVariables(values, pipelineImportOptions));
        this.transformTranslator = new TransformTranslator(importedJobBuilder);
        this.faults = transformTranslator.faults;
    }

    public static boolean isPipelineFile(Path file) {
        return file.toString().matches("(?is).*\\.(hpl|ktr)");
    }

    /**
     * Translates a pipeline file into a job.
     *
     * @throws CallpipeException with one line for each unsupported feature
     */
    public static Map<String, Object> read(Path file, PipelineImportOptions pipelineImportOptions) {
        return new PipelineImporter(file, pipelineImportOptions).job();
    }

    private Map<String, Object> job() {
        String type = root.text("info/pipeline_type|trans_type");
        if (!type.matches("|Normal|SingleThreaded|SerialSingleThreaded")) {
            faults.add("The pipeline type " + type + " is not supported.");
        }
        faults.addAll(transformGraph.faults);
        if (transformGraph.faults.isEmpty()) {
            new BranchFlattener(transformGraph, transformTranslator, importedJobBuilder).flatten();
        }
        transformTranslator.readUnvisited(transformGraph.transforms());
        transformGraph.errorTargets.forEach(this::translateErrorTarget);
        // Conditions and conversions need some database, even where no transform has a connection.
        Object db = importedJobBuilder.db != null
                ? importedJobBuilder.db
                : importedJobBuilder.jobKeys.getOrDefault("query-db", "demo");
        if (!pipelineImportOptions.db().isEmpty() && !pipelineImportOptions.db().equals(db)) {
            importedJobBuilder.connections().remove(String.valueOf(db));
        }
        Map<String, Object> connections = connections();
        if (!faults.isEmpty()) {
            throw JobErrors.refused(String.join("\n", faults));
        }
        if (root.isOn("info/unique_connections")) {
            importedJobBuilder.jobKeys.put("commit", "end");
        }
        List<String> fixed = importedJobBuilder.variables.inlinedNames();
        // The note is only for a printed job, because a pipeline that is run directly is read again for each run.
        if (!pipelineImportOptions.withPasswords() && !fixed.isEmpty()) {
            importedJobBuilder.note("The job has the present value of " + String.join(", ", fixed)
                    + " written in. To change that everywhere, import it again.");
        }
        importedJobBuilder.notes.forEach(pipelineImportOptions.notes());
        Map<String, Object> job = new LinkedHashMap<>();
        job.put("variables", importedJobBuilder.variables.jobVariables());
        job.put("connections", connections);
        job.put("db", db);
        job.putAll(importedJobBuilder.jobKeys);
        job.put("steps", importedJobBuilder.steps.all());
        job.values().removeIf(Map.of()::equals);
        Stream.of("query-db", "out-db").forEach(key -> job.remove(key, db));
        job.remove("commit", "auto");
        return job;
    }

    private void translateErrorTarget(PipelineElement target) {
        if (!target.isTransformOfType("textfileoutput")) {
            faults.add(TransformTranslator.label(target)
                    + " takes an error hop, which is supported only into a TextFileOutput.");
            return;
        }
        transformTranslator.read(target, (transform, job) -> {
            SinkTransforms.rejects(transform, job);
            for (PipelineElement block : transformGraph.errorHandlers) {
                if (job.number(block.text("max_pct_errors"), "max_pct_errors") > 0) {
                    job.reportUnsupported("the option max_pct_errors of its error hop is not supported");
                }
                long most = job.number(block.text("max_errors"), "max_errors");
                job.jobKeys.putAll(most > 0 ? Map.of("max-rejects", most) : Map.of());
            }
        });
        if (importedJobBuilder.steps.hasFailIf()) {
            // An Abort must stop the run, whereas other failing rows are rejected.
            importedJobBuilder.jobKeys.put("on-error", Map.of("45Z01", "stop"));
        }
        importedJobBuilder.note("The file of " + target.text("name")
                + " gets each failing row as it was read, with Callpipe's error_… fields.");
    }

    private Map<String, Object> connections() {
        Map<String, Object> connections = new LinkedHashMap<>();
        importedJobBuilder.connections().forEach((name, stored) -> {
            try {
                Map<String, Object> keys = stored.toJobKeys(importedJobBuilder.variables);
                if (stored.hasPassword()) {
                    keys.put(
                            "password",
                            pipelineImportOptions.withPasswords()
                                    ? importedJobBuilder.variables.escapeAsTemplate(
                                            stored.password(importedJobBuilder.variables))
                                    : passwordReference(name, stored));
                }
                connections.put(name, keys);
            } catch (CallpipeException e) {
                faults.add("Connection " + name + ": " + Words.messageOf(e) + ".");
            }
        });
        return connections;
    }

    private String passwordReference(String name, PipelineConnection stored) {
        return stored.passwordReference(importedJobBuilder.variables).orElseGet(() -> {
            boolean alone = importedJobBuilder.connections().values().stream()
                            .filter(PipelineConnection::hasPassword)
                            .count()
                    == 1;
            String variable = "CALLPIPE_PASSWORD"
                    + (alone ? "" : "_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_"));
            pipelineImportOptions.notes().accept("The job takes the password of " + name + " from $" + variable + ".");
            return PipelineVariables.environmentReference(variable);
        });
    }
}
