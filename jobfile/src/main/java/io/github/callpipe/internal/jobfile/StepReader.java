package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.Words;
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
    private final JobProblems jobProblems;
    private final TemplateRenderer templateRenderer;
    private final JobSettings jobSettings;
    private final Supplier<SqlSyntax> syntax;
    private final Map<String, Integer> lineByStepName = new HashMap<>();

    /** Holds the kinds of the steps that were read, and the keys of their settings. */
    private final Set<String> usedStepKeys = new HashSet<>();

    StepReader(JobText text, TemplateRenderer templateRenderer, JobSettings jobSettings, Supplier<SqlSyntax> syntax) {
        this.text = text;
        this.jobProblems = text.findings;
        this.templateRenderer = templateRenderer;
        this.jobSettings = jobSettings;
        this.syntax = syntax;
    }

    static List<JobKey> keys(String kind) {
        return Stream.of(JobKey.values())
                .filter(key -> key.group().appliesToStepKind(kind))
                .toList();
    }

    Map<String, Integer> lineByStepName() {
        return lineByStepName;
    }

    Set<String> usedStepKeys() {
        return usedStepKeys;
    }

    List<Step> read() {
        List<YamlNode> steps = text.root.get("steps").items();
        if (steps.isEmpty() || steps.size() > MAX_STEPS) {
            jobProblems.add(
                    text.root.get("steps").line(),
                    "A job needs steps: a list of 1 to " + MAX_STEPS
                            + ", each with call, select, script, execute or fields.");
            return List.of();
        }
        for (JobKey flag : text.flags.all().keySet()) {
            List<String> kinds =
                    KINDS.stream().filter(flag.group()::appliesToStepKind).toList();
            if (!kinds.isEmpty() && (steps.size() > 1 || kinds.stream().noneMatch(steps.get(0)::has))) {
                jobProblems.add(
                        0,
                        flag.flag()
                                + (kinds.equals(KINDS)
                                        ? " needs a job of one step. In a longer one, give the step the key "
                                                + flag.keyName()
                                        : " needs a job whose one step is a " + String.join(" or a ", kinds))
                                + ".");
            }
        }
        return steps.stream().map(this::step).flatMap(Stream::ofNullable).toList();
    }

    private @Nullable Step step(YamlNode node) {
        List<String> kinds = KINDS.stream().filter(node::has).toList();
        if (kinds.size() != 1) {
            jobProblems.add(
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
        Map<String, YamlNode> members = jobProblems.allowedMembers(
                node,
                "a " + kind + " step",
                Stream.concat(Stream.of(kind, "name"), keys(kind).stream().map(JobKey::keyName))
                        .toList());

        int faults = jobProblems.list().size();
        JobSettings settings = new JobSettings();
        SettingsReader reader = new SettingsReader(text, templateRenderer, syntax);
        keys(kind).stream()
                .filter(key -> members.containsKey(key.keyName()))
                .forEach(key -> reader.read(key, node.get(key.keyName()), settings));
        settings.override(text.flags, keys(kind)::contains);
        settings.all().keySet().forEach(key -> usedStepKeys.add(key.keyName()));
        if (kind.equals("fields")) {
            return JobFactory.withConditions(
                            new FieldsStepReader(jobProblems, templateRenderer).read(node.get(kind)), settings)
                    .named(claimStepName(node, kind));
        }
        if (kind.equals("script") != node.get(kind).isNull()) {
            jobProblems.add(
                    node.line(),
                    kind.equals("script")
                            ? "script takes no value. Its keys, such as sql, go on the lines below, under the s of script."
                            : kind + (kind.equals("select") ? " needs a statement." : " needs a routine."));
            return null;
        }
        String operand = kind.equals("execute") || kind.equals("select")
                ? templateRenderer.renderSql(node.get(kind), kind, syntax)
                : templateRenderer.renderText(node.get(kind), kind);
        usedStepKeys.add(kind);
        Step spec = jobProblems.list().size() > faults
                ? null
                : jobProblems.runOrRecord(node.line(), () -> switch (kind) {
                    case "call" -> JobFactory.callStep(requireNonNullElse(operand, ""), settings);
                    case "select" -> JobFactory.selectStep(requireNonNullElse(operand, ""), settings);
                    case "script" -> JobFactory.scriptStep(settings, scriptFolder());
                    default -> Step.execute(requireNonNullElse(operand, ""));
                });
        String name = claimStepName(
                node,
                operand == null || kind.equals("select")
                        ? kind
                        : operand.replaceFirst("(?s)\\(.*", "").strip());
        return spec == null ? null : JobFactory.withConditions(spec, settings).named(name);
    }

    /**
     * Returns a unique name for the step. An explicit name must be unique, while a repeated default name gets a number.
     */
    private String claimStepName(YamlNode step, String otherwise) {
        String given = templateRenderer.renderText(step.get("name"), "name");
        if (given != null && lineByStepName.containsKey(given)) {
            jobProblems.add(
                    step.get("name").line(),
                    "The step on line " + lineByStepName.get(given) + " is named " + given + " already.");
        }
        String name = Field.claim(requireNonNullElse(given, otherwise), new HashSet<>(lineByStepName.keySet()));
        lineByStepName.put(name, step.line());
        return name;
    }

    private Path scriptFolder() {
        return InputFiles.hasFileInput(jobSettings)
                ? new InputFiles(jobSettings).commonFolder()
                : text.baseFolder().toAbsolutePath();
    }
}
