package io.github.callpipe.internal.hop;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.Words;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Accumulates the job while a pipeline's transforms are read, and tracks what is known about the rows at the current
 * transform.
 */
final class ImportedJobBuilder {
    final PipelineVariables variables;
    final HopProject project;
    final Map<String, Object> jobKeys = new LinkedHashMap<>();
    final ImportedSteps steps = new ImportedSteps();

    /** Holds the fields whose names are known, in order, each with its type and text format. */
    final Map<String, HopFieldFormat> fields = new LinkedHashMap<>();

    /** This is false after a query, whose fields only the database knows. */
    boolean knowsAllFields = true;

    /** This is the name of the connection on which the steps run. */
    @Nullable
    String db;

    /** This condition is true for the rows that reach the current transform. */
    TwoValuedCondition branchCondition = TwoValuedCondition.ALWAYS;

    /** These fields exist only in another branch's rows. A field of this branch with the same name gets an alias. */
    private final Set<String> otherBranchFields = new HashSet<>();

    private final Map<String, String> aliases = new HashMap<>();

    final Set<String> notes = new LinkedHashSet<>();
    private final List<String> faults = new ArrayList<>();
    /** These transforms are searched to find out which kind of database the job runs on. */
    private final List<PipelineElement> transforms;

    private final Path folder;
    private final PipelineElement root;
    private final Map<String, PipelineConnection> connections = new LinkedHashMap<>();

    /** This is null until first use, because computing it reads the project's files. */
    private @Nullable String databaseType;

    ImportedJobBuilder(
            PipelineElement root,
            List<PipelineElement> transforms,
            Path folder,
            HopProject hopProject,
            PipelineVariables pipelineVariables) {
        this.root = root;
        this.transforms = transforms;
        this.folder = folder;
        this.project = hopProject;
        this.variables = pipelineVariables;
    }

    boolean isKettle() {
        return root.name.equals("transformation");
    }

    Map<String, PipelineConnection> connections() {
        return connections;
    }

    /**
     * Records an unsupported feature of the current transform. Reading continues, so that all of the transform's
     * problems are found.
     */
    void reportUnsupported(String reason) {
        faults.add(reason);
    }

    <T> T reportUnsupported(String reason, T standIn) {
        reportUnsupported(reason);
        return standIn;
    }

    <T> T readOrFallBack(Supplier<T> reading, T standIn) {
        try {
            return reading.get();
        } catch (CallpipeException e) {
            return reportUnsupported(Words.messageOf(e), standIn);
        }
    }

    List<String> takeFaults() {
        List<String> taken = List.copyOf(faults);
        faults.clear();
        return taken;
    }

    /** Records a way in which the job behaves differently from the pipeline. */
    void note(String difference) {
        notes.add(difference);
    }

    /**
     * Reports the transform as unsupported if a variable makes empty strings differ from null. The translated job
     * treats an empty string as null, as Hop and Kettle do by default.
     */
    void requireEmptyStringIsNull() {
        String name = (isKettle() ? "KETTLE" : "HOP") + "_EMPTY_STRING_DIFFERS_FROM_NULL";
        if (variables
                .find(name)
                .filter(value -> value.matches("(?i)y|yes|true"))
                .isPresent()) {
            reportUnsupported("it is not supported under " + name);
        }
    }

    /**
     * Returns the name of a transform's connection, and remembers its definition. A connection that the pipeline does
     * not define is left to connections.yaml.
     */
    String connection(PipelineElement transform) {
        String name = readOrFallBack(() -> variables.substitute(transform.text("connection")), "?");
        if (name.isEmpty()) {
            reportUnsupported("it has no connection");
        }
        readOrFallBack(() -> findStoredConnection(transform), Optional.<PipelineConnection>empty())
                .ifPresent(stored -> connections.put(name, stored));
        return name;
    }

    private Optional<PipelineConnection> findStoredConnection(PipelineElement transform) {
        String name = variables.substitute(transform.text("connection"));
        return root.findAll("connection").stream()
                .filter(inline -> inline.text("name").equals(name))
                .findFirst()
                .map(PipelineConnection::of)
                .or(() -> isKettle()
                        ? Optional.empty()
                        : project.connection(name, variables)
                                .or(() -> project.connection(transform.rawText("connection"), variables))
                                .map(PipelineConnection::of));
    }

    /**
     * Returns Hop's id for the type of database that will evaluate conditions, or GENERIC if that is known only at run
     * time.
     */
    String databaseType() {
        if (databaseType == null) {
            databaseType = Stream.of("dbproc|execsqlrow", "tableoutput", "tableinput")
                    .flatMap(types -> transforms.stream()
                            .filter(transform ->
                                    Words.lower(transform.text("type")).matches(types)))
                    .findFirst()
                    .flatMap(this::findStoredConnection)
                    .map(PipelineConnection::type)
                    .orElse("GENERIC");
        }
        return databaseType;
    }

    /**
     * Sets the connection and commit mode for a transform that becomes a step. The first transform's commit mode wins,
     * unless another commits only at the end.
     */
    void useConnectionOf(PipelineElement transform, String commit) {
        String name = connection(transform);
        if (db != null && !db.equals(name)) {
            reportUnsupported("it uses connection " + name + ", and an earlier transform uses " + db
                    + "; all steps of a job share one");
        }
        if (db == null || commit.equals("end")) {
            jobKeys.put("commit", commit);
        }
        db = name;
    }

    /**
     * Converts a commit size to the job's {@code commit} value. A size of 0 or 1 becomes "auto", whose batches have the
     * same outcome as a commit after each row.
     */
    String toCommitSetting(String written) {
        long rows = number(written, "commit");
        return rows <= 1 ? "auto" : Long.toString(rows);
    }

    long number(String written, String option) {
        String text = readOrFallBack(() -> variables.substitute(written).strip(), "");
        if (!text.matches("\\d{0,18}")) {
            return reportUnsupported(option + " is not a whole number: " + Words.quoted(text), 0L);
        }
        return text.isEmpty() ? 0 : Long.parseLong(text);
    }

    /**
     * Returns a file path as a template. A relative path is resolved against the pipeline's folder, wherever the job is
     * stored.
     */
    String pathTemplate(String written) {
        String plain = written.replaceFirst("^file://", "");
        if (plain.isEmpty() || plain.matches("\\w{2,}:.*")) {
            reportUnsupported(
                    plain.isEmpty()
                            ? "it names no file"
                            : "only local files are supported, not " + plain.replaceFirst(":.*", ":"));
        }
        return (plain.matches("([/\\\\]|\\$\\{|%%|\\w:).*") ? "" : variables.escapeAsTemplate(folder + File.separator))
                + variables.toTemplate(plain);
    }

    String delimiter(PipelineElement transform) {
        String separator = variables.substitute(transform.rawText("separator"));
        if (separator.length() != 1) {
            reportUnsupported("a separator of other than one character is not supported");
        }
        return separator.equals("\t") ? "tab" : separator;
    }

    /** Returns the transform's quote setting, or empty for the default double quote. */
    Optional<String> quote(PipelineElement transform) {
        String enclosure = variables.substitute(transform.rawText("enclosure"));
        if (!enclosure.matches("[\"'`~^]?")) {
            reportUnsupported("the enclosure " + Words.quoted(enclosure) + " is not supported");
        }
        return Optional.of(enclosure.isEmpty() ? "none" : enclosure).filter(quote -> !quote.equals("\""));
    }

    HopFieldFormat maskOf(PipelineElement field) {
        return readOrFallBack(() -> HopFieldFormat.of(field), HopFieldFormat.NONE);
    }

    HopFieldFormat maskOf(String hopType) {
        return readOrFallBack(() -> HopFieldFormat.of(hopType), HopFieldFormat.NONE);
    }

    Map<String, String> parseConversion(HopFieldFormat hopFieldFormat, String name, String trim) {
        return readOrFallBack(() -> hopFieldFormat.parseConversion(name, trim), new LinkedHashMap<>());
    }

    /** Adds a field and returns its name, which is changed if the requested name is taken. */
    String addField(String name, HopFieldFormat hopFieldFormat) {
        String free = Field.claim(name, new HashSet<>(fields.keySet()));
        if (otherBranchFields.stream().anyMatch(name::equalsIgnoreCase)) {
            aliases.putIfAbsent(Words.lower(name), free);
        }
        fields.put(free, hopFieldFormat);
        return free;
    }

    /** Returns the name that the job uses for a field of this branch. */
    String alias(String name) {
        return aliases.getOrDefault(Words.lower(name), name);
    }

    /** Returns the known field that a name refers to, ignoring case, or the name itself if there is none. */
    String resolveFieldName(String written) {
        String name = alias(written);
        return fields.containsKey(name)
                ? name
                : fields.keySet().stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst()
                        .orElse(name);
    }

    HopFieldFormat mask(String name) {
        return fields.getOrDefault(resolveFieldName(name), HopFieldFormat.NONE);
    }

    /**
     * Reads a branch that only the rows matching the condition take.
     *
     * @return the fields that the branch adds
     */
    List<String> readUnderCondition(TwoValuedCondition condition, Runnable reading) {
        TwoValuedCondition outer = branchCondition;
        Set<String> before = Set.copyOf(fields.keySet());
        Map<String, String> outerAliases = Map.copyOf(aliases);
        branchCondition = outer.and(condition);
        reading.run();
        branchCondition = outer;
        aliases.clear();
        aliases.putAll(outerAliases);
        return fields.keySet().stream().filter(name -> !before.contains(name)).toList();
    }

    /** Records that the rows of other branches lack these fields. */
    void markBranchOnlyFields(List<String> added) {
        otherBranchFields.addAll(added);
    }

    void drop(List<String> names) {
        names.forEach(fields::remove);
        names.forEach(otherBranchFields::remove);
        addFieldsOperation(
                "drop", names.stream().map(variables::escapeAsTemplate).toList());
    }

    /** Keeps only these fields. Each entry holds a field's current name and its new name. */
    void keep(List<Map.Entry<String, String>> chosen) {
        Map<String, HopFieldFormat> kept = new LinkedHashMap<>();
        List<Object> items = new ArrayList<>();
        for (Map.Entry<String, String> one : chosen) {
            String name = Field.claim(one.getValue(), new HashSet<>(kept.keySet()));
            kept.put(name, mask(one.getKey()));
            items.add(
                    name.equals(one.getKey())
                            ? variables.escapeAsTemplate(name)
                            : Map.of(one.getKey(), variables.escapeAsTemplate(name)));
        }
        addFieldsOperation("keep", items);
        if (!kept.isEmpty()) {
            fields.clear();
            fields.putAll(kept);
            knowsAllFields = true;
        }
    }

    void addFieldsOperation(String key, Object value) {
        steps.addFieldsOperation(key, value);
    }

    /** Adds the conversions to the job, skipping any that would change nothing. */
    void convert(List<Map<String, String>> conversions) {
        addFieldsOperation(
                "convert",
                conversions.stream()
                        .filter(conversion -> conversion.size() > 1)
                        .map(conversion -> {
                            Map<String, String> escaped = new LinkedHashMap<>(conversion);
                            escaped.replaceAll((key, value) -> variables.escapeAsTemplate(value));
                            return escaped;
                        })
                        .toList());
    }
}
