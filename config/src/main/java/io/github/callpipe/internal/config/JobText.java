package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.pipeline.Pipeline;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.io.Json;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job as it was written: a file or a single step, and the flags that override it. Nothing in it is rendered yet. */
public final class JobText {
    final Node root;
    final @Nullable Path file;
    final Settings flags;
    final Findings findings;

    private JobText(Node root, @Nullable Path file, Settings flags, Findings findings) {
        this.root = root;
        this.file = file;
        this.flags = flags;
        this.findings = findings;
    }

    /** Reads a job file or a pipeline. An unreadable file yields an empty job with that one problem. */
    public static JobText ofFile(String name, Settings flags, Surroundings around) {
        return ofFile(name, flags, around, true);
    }

    /**
     * Works like {@link #ofFile}, but replaces a pipeline's passwords with references to environment variables, so that
     * the job can be printed.
     */
    public static JobText toPrint(String name, Settings flags, Surroundings around) {
        return ofFile(name, flags, around, false);
    }

    private static JobText ofFile(String name, Settings flags, Surroundings around, boolean withPasswords) {
        Path file = Settings.toPath(name);
        Findings findings = new Findings(file);
        if (!Pipeline.isOne(file)) {
            if (flags.has(Key.ENVIRONMENT)) {
                findings.add(0, Key.ENVIRONMENT, " is for pipelines. A job file takes ", Key.VAR, ".");
            }
            return new JobText(
                    requireNonNullElse(findings.attempt(0, () -> Yaml.read(file, findings)), Node.NOTHING),
                    file,
                    flags,
                    findings);
        }
        Map<String, String> given = new HashMap<>();
        flags.pairs(Key.VAR).forEach((variable, value) -> given.put(variable, String.valueOf(value)));
        // The pipeline substitutes the variables itself, and one may be a password, so they are removed from the flags.
        Settings others = flags.copy();
        others.remove(Key.VAR);
        others.remove(Key.ENVIRONMENT);
        try {
            Pipeline.Setting setting = new Pipeline.Setting(
                    given,
                    flags.list(Key.ENVIRONMENT),
                    around.environment(),
                    flags.text(Key.DB, ""),
                    Templates::escape,
                    JobReader::isReserved,
                    withPasswords,
                    around::note);
            return new JobText(Node.of(Pipeline.read(file, setting)), file, others, findings);
        } catch (CallpipeException e) {
            e.message().in(FlagWording.FLAGS).lines().forEach(fault -> findings.add(0, fault));
            return new JobText(Node.NOTHING, file, flags, findings);
        }
    }

    /**
     * Parses a job from YAML text.
     *
     * @param file the file from which the text was read
     */
    static JobText ofYaml(Path file, String yaml, Settings flags) {
        Findings findings = new Findings(file);
        return new JobText(
                requireNonNullElse(findings.attempt(0, () -> Yaml.parse(yaml, findings)), Node.NOTHING),
                file,
                flags,
                findings);
    }

    /**
     * Builds a job of one step.
     *
     * @param kind call, select, script or execute; the operand is a template only for execute
     */
    public static JobText ofStep(String kind, String operand, Settings flags) {
        Object value = kind.equals("script") ? null : kind.equals("execute") ? operand : Templates.escape(operand);
        return new JobText(
                Node.of(Map.of("steps", List.of(Collections.singletonMap(kind, value)))),
                null,
                flags,
                new Findings(null));
    }

    /**
     * Returns a copy with its own empty list of problems, for another reading. A job that already has problems, such as
     * an unreadable file, is returned as it is.
     */
    JobText afresh() {
        return findings.list().isEmpty() ? new JobText(root, file, flags, new Findings(file)) : this;
    }

    /** Returns whether the job is the same at every reading: it has no templates, and takes no columns from a table. */
    public boolean isFixed() {
        String text = JsonText.of(root.data());
        return !text.contains("${")
                && !text.contains("<#")
                && !has(Key.OUT_TABLE)
                && root.get("steps").items().stream().noneMatch(step -> step.has("select"));
    }

    /** Returns whether the job's text sets the key, ignoring the flags. */
    public boolean has(Key key) {
        return root.has(key.word());
    }

    String name() {
        return file == null ? "callpipe" : String.valueOf(file.getFileName()).replaceFirst("\\.\\w+$", "");
    }

    /** Returns the base folder of the job's relative paths. */
    Path folder() {
        return file == null ? Path.of("") : requireNonNullElse(file.getParent(), Path.of(""));
    }

    /** Returns the job as YAML, with the flags merged in and all passwords removed. */
    public String yaml() {
        if (root.isNull() && !findings.list().isEmpty()) {
            throw findings.refusal();
        }
        Map<String, @Nullable Object> job = copy(file == null ? null : root.data());
        List<Map<String, @Nullable Object>> steps = root.get("steps").items().stream()
                .map(step -> copy(step.data()))
                .toList();
        flags.all().forEach((key, value) -> {
            if (key.group() == Key.Group.OUTPUT && file == null) {
                // The output settings are printed below the steps.
                job.putIfAbsent("steps", steps);
            }
            Map<String, @Nullable Object> place = key.group().isOfStep() ? steps.get(0) : job;
            String word = key == Key.VAR ? "variables" : key.word();
            JobReader.rivals(key).forEach(job::remove);
            Object literal = literal(key, value);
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
        return YamlText.of(job);
    }

    private @Nullable Object literal(Key key, @Nullable Object value) {
        if (key == Key.IN && value instanceof List<?> one && one.size() == 1) {
            return literal(key, one.get(0));
        } else if (value instanceof Json json) {
            return literal(key, json.text());
        } else if (value instanceof List<?> items) {
            return items.stream().map(item -> literal(key, item)).toList();
        } else if (value instanceof Map<?, ?> pairs) {
            Map<String, @Nullable Object> escaped = copy(pairs);
            escaped.replaceAll((name, member) -> literal(key, member));
            return escaped;
        }
        if (!(value instanceof String text)) {
            return value;
        } else if (key == Key.COMMIT && text.matches("[1-9]\\d{0,17}")) {
            return Long.valueOf(text);
        }
        boolean moved = (key.form() == Key.Form.PATH || key.form() == Key.Form.PATHS)
                && !text.equals("-")
                && !folder().toString().isEmpty();
        return Templates.escape(moved ? Settings.toPath(text).toAbsolutePath().toString() : text);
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
