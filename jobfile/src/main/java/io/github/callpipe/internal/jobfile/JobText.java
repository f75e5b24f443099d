package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.hop.PipelineImporter;
import io.github.callpipe.internal.jobfile.settings.FlagWording;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.io.Json;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job as it was written: a file or a single step, and the flags that override it. Nothing in it is rendered yet. */
public final class JobText {
    final YamlNode root;
    final @Nullable Path file;
    final JobSettings flags;
    final JobProblems findings;

    private JobText(YamlNode root, @Nullable Path file, JobSettings flags, JobProblems jobProblems) {
        this.root = root;
        this.file = file;
        this.flags = flags;
        this.findings = jobProblems;
    }

    /** Reads a job file or a pipeline. An unreadable file yields an empty job with that one problem. */
    public static JobText ofFile(String name, JobSettings flags, JobHost around) {
        return ofFile(name, flags, around, true);
    }

    /**
     * Works like {@link #ofFile}, but replaces a pipeline's passwords with references to environment variables, so that
     * the job can be printed.
     */
    public static JobText ofFileForPrinting(String name, JobSettings flags, JobHost around) {
        return ofFile(name, flags, around, false);
    }

    private static JobText ofFile(String name, JobSettings flags, JobHost around, boolean withPasswords) {
        Path file = JobSettings.toPath(name);
        JobProblems jobProblems = new JobProblems(file);
        if (!PipelineImporter.isPipelineFile(file)) {
            if (flags.has(JobKey.ENVIRONMENT)) {
                jobProblems.add(0, JobKey.ENVIRONMENT, " is for pipelines. A job file takes ", JobKey.VAR, ".");
            }
            return new JobText(
                    requireNonNullElse(
                            jobProblems.runOrRecord(0, () -> YamlReader.read(file, jobProblems)), YamlNode.ABSENT),
                    file,
                    flags,
                    jobProblems);
        }
        Map<String, String> given = new HashMap<>();
        flags.pairs(JobKey.VAR).forEach((variable, value) -> given.put(variable, String.valueOf(value)));
        // The pipeline substitutes the variables itself, and one may be a password, so they are removed from the flags.
        JobSettings others = flags.copy();
        others.remove(JobKey.VAR);
        others.remove(JobKey.ENVIRONMENT);
        try {
            PipelineImporter.PipelineImportOptions pipelineImportOptions = new PipelineImporter.PipelineImportOptions(
                    given,
                    flags.list(JobKey.ENVIRONMENT),
                    around.environment(),
                    flags.text(JobKey.DB, ""),
                    TemplateRenderer::escape,
                    JobReader::isReserved,
                    withPasswords,
                    around::note);
            return new JobText(
                    YamlNode.of(PipelineImporter.read(file, pipelineImportOptions)), file, others, jobProblems);
        } catch (CallpipeException e) {
            e.message().in(FlagWording.FLAGS).lines().forEach(fault -> jobProblems.add(0, fault));
            return new JobText(YamlNode.ABSENT, file, flags, jobProblems);
        }
    }

    /**
     * Parses a job from YAML text.
     *
     * @param file the file from which the text was read
     */
    static JobText ofYaml(Path file, String yaml, JobSettings flags) {
        JobProblems jobProblems = new JobProblems(file);
        return new JobText(
                requireNonNullElse(
                        jobProblems.runOrRecord(0, () -> YamlReader.parse(yaml, jobProblems)), YamlNode.ABSENT),
                file,
                flags,
                jobProblems);
    }

    /**
     * Builds a job of one step.
     *
     * @param kind call, select, script or execute; the operand is a template only for execute
     */
    public static JobText ofSingleStep(String kind, String operand, JobSettings flags) {
        Object value =
                kind.equals("script") ? null : kind.equals("execute") ? operand : TemplateRenderer.escape(operand);
        return new JobText(
                YamlNode.of(Map.of("steps", List.of(Collections.singletonMap(kind, value)))),
                null,
                flags,
                new JobProblems(null));
    }

    /**
     * Returns a copy with its own empty list of problems, for another reading. A job that already has problems, such as
     * an unreadable file, is returned as it is.
     */
    JobText copyForRereading() {
        return findings.list().isEmpty() ? new JobText(root, file, flags, new JobProblems(file)) : this;
    }

    /** Returns whether the job is the same at every reading: it has no templates, and takes no columns from a table. */
    public boolean isStatic() {
        String text = JsonText.of(root.toJavaValue());
        return !text.contains("${")
                && !text.contains("<#")
                && !has(JobKey.OUT_TABLE)
                && root.get("steps").items().stream().noneMatch(step -> step.has("select"));
    }

    /** Returns whether the job's text sets the key, ignoring the flags. */
    public boolean has(JobKey key) {
        return root.has(key.keyName());
    }

    String name() {
        return file == null ? "callpipe" : String.valueOf(file.getFileName()).replaceFirst("\\.\\w+$", "");
    }

    /** Returns the base folder of the job's relative paths. */
    Path baseFolder() {
        return file == null ? Path.of("") : requireNonNullElse(file.getParent(), Path.of(""));
    }

    /** Returns the job as YAML, with the flags merged in and all passwords removed. */
    public String toYaml() {
        if (root.isNull() && !findings.list().isEmpty()) {
            throw findings.toRefusal();
        }
        Map<String, @Nullable Object> job = copy(file == null ? null : root.toJavaValue());
        List<Map<String, @Nullable Object>> steps = root.get("steps").items().stream()
                .map(step -> copy(step.toJavaValue()))
                .toList();
        flags.all().forEach((key, value) -> {
            if (key.group() == JobKey.Group.OUTPUT && file == null) {
                // The output settings are printed below the steps.
                job.putIfAbsent("steps", steps);
            }
            Map<String, @Nullable Object> place = key.group().isStepLevel() ? steps.get(0) : job;
            String word = key == JobKey.VAR ? "variables" : key.keyName();
            JobReader.keysOverriddenBy(key).forEach(job::remove);
            Object literal = toYamlValue(key, value);
            if (literal instanceof Map<?, ?> pairs) {
                Map<String, @Nullable Object> merged = copy(place.get(word));
                merged.putAll(copy(pairs));
                literal = merged;
            }
            place.put(word, literal);
        });
        job.put("steps", steps);
        for (String key : List.of("db", "query-db", "out-db", "connections", "sources", "targets")) {
            job.computeIfPresent(key, (same, value) -> withoutPasswords(value));
        }
        return YamlWriter.of(job);
    }

    private @Nullable Object toYamlValue(JobKey key, @Nullable Object value) {
        if (key == JobKey.IN && value instanceof List<?> one && one.size() == 1) {
            return toYamlValue(key, one.get(0));
        } else if (value instanceof Json json) {
            return toYamlValue(key, json.text());
        } else if (value instanceof List<?> items) {
            return items.stream().map(item -> toYamlValue(key, item)).toList();
        } else if (value instanceof Map<?, ?> pairs) {
            Map<String, @Nullable Object> escaped = copy(pairs);
            escaped.replaceAll((name, member) -> toYamlValue(key, member));
            return escaped;
        }
        if (!(value instanceof String text)) {
            return value;
        } else if (key == JobKey.COMMIT && text.matches("[1-9]\\d{0,17}")) {
            return Long.valueOf(text);
        }
        boolean moved = (key.valueType() == JobKey.ValueType.PATH || key.valueType() == JobKey.ValueType.PATHS)
                && !text.equals("-")
                && !baseFolder().toString().isEmpty();
        return TemplateRenderer.escape(
                moved ? JobSettings.toPath(text).toAbsolutePath().toString() : text);
    }

    /** Removes literal passwords. A password that is only a template reference is kept. */
    private static @Nullable Object withoutPasswords(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(JobText::withoutPasswords).toList();
        } else if (value instanceof Map) {
            Map<String, @Nullable Object> members = copy(value);
            members.replaceAll((key, member) ->
                    key.equals("password") && !String.valueOf(member).matches("\\$\\{[\\w.]+}")
                            ? "${env.CALLPIPE_PASSWORD}"
                            : withoutPasswords(member));
            return members;
        }
        return value instanceof String url && !url.matches("(?s).*(:|password=)\\$\\{[\\w.]+}.*")
                ? Secrets.removeFromAddress(url)
                : value;
    }

    private static Map<String, @Nullable Object> copy(@Nullable Object map) {
        Map<String, @Nullable Object> copy = new LinkedHashMap<>();
        if (map instanceof Map<?, ?> members) {
            members.forEach((key, member) -> copy.put(String.valueOf(key), member));
        }
        return copy;
    }
}
