package io.github.callpipe.internal.hop;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Translates each transform according to its type, and collects everything that a job could not do in the same way. */
final class TransformTranslator {
    private enum TransformRole {
        SOURCE,
        /** The transform can be skipped for some rows. */
        STEP,
        /** The transform changes the fields of every row. */
        RESHAPING,
        /** The transform changes nothing in a row. */
        PASSIVE,
        SINK
    }

    private record TransformHandler(TransformRole role, BiConsumer<PipelineElement, ImportedJobBuilder> read) {}

    private static final Map<String, TransformHandler> READERS = Map.ofEntries(
            Map.entry("datagrid", new TransformHandler(TransformRole.SOURCE, SourceTransforms::dataGrid)),
            Map.entry("csvinput", new TransformHandler(TransformRole.SOURCE, SourceTransforms::csv)),
            Map.entry("tableinput", new TransformHandler(TransformRole.SOURCE, SourceTransforms::table)),
            Map.entry("rowgenerator", new TransformHandler(TransformRole.SOURCE, SourceTransforms::generator)),
            Map.entry("dbproc", new TransformHandler(TransformRole.STEP, DatabaseTransforms::procedure)),
            Map.entry("execsqlrow", new TransformHandler(TransformRole.STEP, DatabaseTransforms::script)),
            Map.entry("constant", new TransformHandler(TransformRole.STEP, SourceTransforms::constants)),
            Map.entry("getvariable", new TransformHandler(TransformRole.STEP, SourceTransforms::variables)),
            Map.entry("filterrows", new TransformHandler(TransformRole.STEP, TransformTranslator::readCondition)),
            Map.entry("selectvalues", new TransformHandler(TransformRole.RESHAPING, FieldTransforms::selectValues)),
            Map.entry(
                    "stringoperations",
                    new TransformHandler(TransformRole.RESHAPING, FieldTransforms::stringOperations)),
            Map.entry("ifnull", new TransformHandler(TransformRole.RESHAPING, FieldTransforms::ifNull)),
            Map.entry("dummy", new TransformHandler(TransformRole.PASSIVE, (transform, importedJobBuilder) -> {})),
            Map.entry("writetolog", new TransformHandler(TransformRole.PASSIVE, LogTransforms::log)),
            Map.entry("abort", new TransformHandler(TransformRole.PASSIVE, LogTransforms::abortAll)),
            Map.entry("textfileoutput", new TransformHandler(TransformRole.SINK, SinkTransforms::file)),
            Map.entry("tableoutput", new TransformHandler(TransformRole.SINK, SinkTransforms::table)));

    final Set<String> faults = new LinkedHashSet<>();
    private final Set<PipelineElement> seen = new HashSet<>();
    private final ImportedJobBuilder importedJobBuilder;
    private @Nullable PipelineElement sink;

    TransformTranslator(ImportedJobBuilder importedJobBuilder) {
        this.importedJobBuilder = importedJobBuilder;
    }

    private static @Nullable TransformHandler reader(PipelineElement transform) {
        return READERS.get(Words.lower(transform.text("type")));
    }

    private static boolean hasRole(PipelineElement transform, TransformRole transformRole) {
        TransformHandler transformHandler = reader(transform);
        return transformHandler != null && transformHandler.role() == transformRole;
    }

    static boolean isSink(PipelineElement transform) {
        return hasRole(transform, TransformRole.SINK);
    }

    static boolean isPassive(PipelineElement transform) {
        return hasRole(transform, TransformRole.PASSIVE);
    }

    static String label(PipelineElement transform) {
        return "Transform " + Words.quoted(transform.text("name")) + " (" + transform.text("type") + ")";
    }

    void reportFault(PipelineElement transform, String reason) {
        faults.add(label(transform) + ": " + reason + ".");
    }

    /** Translates a transform as the next one on the job's path, after checking that it may appear there. */
    void read(PipelineElement transform, boolean isFirst) {
        if (hasRole(transform, TransformRole.SOURCE) && !isFirst) {
            faults.add(label(transform) + " is not supported with a hop into it.");
        } else if (!importedJobBuilder.branchCondition.isAlways()
                && (hasRole(transform, TransformRole.RESHAPING) || isSink(transform))) {
            faults.add(label(transform) + " is not supported in one of two branches that both do work.");
        }
        if (!transform.isTransformOfType("dummy")) {
            checkIsBeforeSink(transform);
        }
        readAlone(transform);
        sink = isSink(transform) ? transform : sink;
    }

    /**
     * Checks that the first transform gets a row. Apart from the sources, only GetVariable and DBProc produce a row
     * without any input.
     */
    void checkStart(PipelineElement first, boolean isCutOff) {
        if (reader(first) == null
                || hasRole(first, TransformRole.SOURCE)
                || first.isTransformOfType("getvariable")
                || first.isTransformOfType("dbproc")) {
            return;
        }
        if (isCutOff) {
            faults.add(label(first) + " has only a disabled hop into it, so no row would come to it.");
        } else {
            importedJobBuilder.note(
                    label(first) + " has no hop into it. It gets one row here, and none in Hop or Kettle.");
        }
    }

    private void checkIsBeforeSink(PipelineElement transform) {
        if (sink != null && reader(transform) != null) {
            faults.add(label(transform) + " is not supported after the output, " + sink.text("name") + ".");
        }
    }

    /** Reads the transforms that the job's path has not reached, only to find their problems. */
    void readUnvisited(List<PipelineElement> transforms) {
        transforms.stream().filter(transform -> !seen.contains(transform)).forEach(this::readAlone);
    }

    private void readAlone(PipelineElement transform) {
        TransformHandler transformHandler = reader(transform);
        if (transformHandler == null) {
            seen.add(transform);
            faults.add(label(transform) + " is of a type that Callpipe does not run.");
        } else {
            read(transform, transformHandler.read());
        }
    }

    TwoValuedCondition condition(PipelineElement filter) {
        checkIsBeforeSink(filter);
        TwoValuedCondition[] found = {TwoValuedCondition.ALWAYS};
        read(filter, (transform, job) -> found[0] = readCondition(transform, job));
        return found[0];
    }

    private static TwoValuedCondition readCondition(PipelineElement filter, ImportedJobBuilder importedJobBuilder) {
        filter.ignore("send_true_to", "send_false_to");
        importedJobBuilder.requireEmptyStringIsNull();
        return filter.findAll("compare/condition").stream()
                .findFirst()
                .map(new FilterConditionTranslator(importedJobBuilder)::translate)
                .orElseGet(
                        () -> importedJobBuilder.reportUnsupported("it has no condition", TwoValuedCondition.ALWAYS));
    }

    /**
     * Translates a branch that aborts.
     *
     * @param branch passive transforms, one of which is an Abort
     */
    void abort(List<PipelineElement> branch, TwoValuedCondition taken) {
        List<String> words = new ArrayList<>();
        branch.forEach(transform -> read(transform, (one, job) -> words.add(LogTransforms.messageTemplate(one, job))));
        LogTransforms.abort(taken, words, importedJobBuilder);
    }

    void read(PipelineElement transform, BiConsumer<PipelineElement, ImportedJobBuilder> reader) {
        seen.add(transform);
        transform.ignore(
                "name",
                "description",
                "distribute",
                "custom_distribution",
                "GUI",
                "attributes",
                "remotesteps",
                "partitioning/schema_name");
        try {
            if (importedJobBuilder.number(transform.text("copies"), "copies") > 1) {
                importedJobBuilder.reportUnsupported(
                        "several copies are not supported. --parallel N runs a job on several connections");
            }
            reader.accept(transform, importedJobBuilder);
            transform
                    .unreadOptions()
                    .forEach(option ->
                            importedJobBuilder.reportUnsupported("the option " + option + " is not supported"));
        } catch (CallpipeException e) {
            importedJobBuilder.reportUnsupported(Words.messageOf(e));
        }
        importedJobBuilder.takeFaults().forEach(reason -> reportFault(transform, reason));
    }
}
