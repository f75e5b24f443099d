package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a job's steps. */
final class StepReader {
    static final List<String> KINDS = List.of("call", "select", "script", "execute", "fields");
    private static final int MAX_STEPS = 200;

    private final JobText text;
    private final Findings findings;
    private final Templates templates;
    private final Settings job;
    private final Supplier<SqlSyntax> syntax;
    private final Map<String, Integer> lines = new HashMap<>();

    /** Holds the kinds of the steps that were read, and the keys of their settings. */
    private final Set<String> used = new HashSet<>();

    StepReader(JobText text, Templates templates, Settings job, Supplier<SqlSyntax> syntax) {
        this.text = text;
        this.findings = text.findings;
        this.templates = templates;
        this.job = job;
        this.syntax = syntax;
    }

    static List<Key> keys(String kind) {
        return Stream.of(Key.values()).filter(key -> key.group().isOf(kind)).toList();
    }

    Map<String, Integer> lines() {
        return lines;
    }

    Set<String> used() {
        return used;
    }

    List<Step> read() {
        List<Node> steps = text.root.get("steps").items();
        if (steps.isEmpty() || steps.size() > MAX_STEPS) {
            findings.add(
                    text.root.get("steps").line(),
                    "A job needs steps: a list of 1 to " + MAX_STEPS
                            + ", each with call, select, script, execute or fields.");
            return List.of();
        }
        for (Key flag : text.flags.all().keySet()) {
            List<String> kinds = KINDS.stream().filter(flag.group()::isOf).toList();
            if (!kinds.isEmpty() && (steps.size() > 1 || kinds.stream().noneMatch(steps.get(0)::has))) {
                findings.add(
                        0,
                        flag.flag()
                                + (kinds.equals(KINDS)
                                        ? " needs a job of one step. In a longer one, give the step the key "
                                                + flag.word()
                                        : " needs a job whose one step is a " + String.join(" or a ", kinds))
                                + ".");
            }
        }
        return steps.stream().map(this::step).flatMap(Stream::ofNullable).toList();
    }

    private @Nullable Step step(Node node) {
        List<String> kinds = KINDS.stream().filter(node::has).toList();
        if (kinds.size() != 1) {
            findings.add(
                    node.line(),
                    "A step needs one of the keys call, select, script, execute and fields"
                            + node.members().keySet().stream()
                                    .flatMap(key -> Words.nearest(key, KINDS, Function.identity()).stream()
                                            .map(kind -> ". Did you mean " + kind + " for " + key + "?"))
                                    .findFirst()
                                    .orElse("."));
            return null;
        }
        String kind = kinds.get(0);
        Map<String, Node> members = findings.members(
                node,
                "a " + kind + " step",
                Stream.concat(Stream.of(kind, "name"), keys(kind).stream().map(Key::word))
                        .toList());

        int faults = findings.list().size();
        Settings settings = new Settings();
        SettingsReader reader = new SettingsReader(text, templates, syntax);
        keys(kind).stream()
                .filter(key -> members.containsKey(key.word()))
                .forEach(key -> reader.read(key, node.get(key.word()), settings));
        settings.override(text.flags, keys(kind)::contains);
        settings.all().keySet().forEach(key -> used.add(key.word()));
        if (kind.equals("fields")) {
            return Jobs.conditioned(new FieldsReader(findings, templates).read(node.get(kind)), settings)
                    .named(name(node, kind));
        }
        if (kind.equals("script") != node.get(kind).isNull()) {
            findings.add(
                    node.line(),
                    kind.equals("script")
                            ? "script takes no value. Its keys, such as sql, go on the lines below, under the s of script."
                            : kind + (kind.equals("select") ? " needs a statement." : " needs a routine."));
            return null;
        }
        String operand = kind.equals("execute") || kind.equals("select")
                ? templates.sql(node.get(kind), kind, syntax)
                : templates.text(node.get(kind), kind);
        used.add(kind);
        Step spec = findings.list().size() > faults
                ? null
                : findings.attempt(node.line(), () -> switch (kind) {
                    case "call" -> Jobs.call(requireNonNullElse(operand, ""), settings);
                    case "select" -> Jobs.select(requireNonNullElse(operand, ""), settings);
                    case "script" -> Jobs.script(settings, scriptFolder());
                    default -> Step.execute(requireNonNullElse(operand, ""));
                });
        String name = name(
                node,
                operand == null || kind.equals("select")
                        ? kind
                        : operand.replaceFirst("(?s)\\(.*", "").strip());
        return spec == null ? null : Jobs.conditioned(spec, settings).named(name);
    }

    /**
     * Returns a unique name for the step. An explicit name must be unique, while a repeated default name gets a number.
     */
    private String name(Node step, String otherwise) {
        String given = templates.text(step.get("name"), "name");
        if (given != null && lines.containsKey(given)) {
            findings.add(
                    step.get("name").line(),
                    "The step on line " + lines.get(given) + " is named " + given + " already.");
        }
        String name = Field.claim(requireNonNullElse(given, otherwise), new HashSet<>(lines.keySet()));
        lines.put(name, step.line());
        return name;
    }

    private Path scriptFolder() {
        return InputFiles.areGiven(job)
                ? new InputFiles(job).folder()
                : text.folder().toAbsolutePath();
    }
}
