package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.JobErrors;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Flattens a pipeline's transforms into one sequence of steps. After a filter, a branch that ends in Abort becomes
 * {@code fail-if}, the steps of any other branch get {@code when}, and {@code keep-if} drops the rows that never reach
 * the output.
 */
final class BranchFlattener {
    /** This limits the total work, since a transform is read once for every path that leads to it. */
    private static final int MAX_TRANSFORM_READS = 5000;

    private final TransformGraph transformGraph;
    private final TransformTranslator transformTranslator;
    private final ImportedJobBuilder importedJobBuilder;
    private int readCount;

    private record Branch(@Nullable PipelineElement first, TwoValuedCondition taken) {}

    BranchFlattener(
            TransformGraph transformGraph,
            TransformTranslator transformTranslator,
            ImportedJobBuilder importedJobBuilder) {
        this.transformGraph = transformGraph;
        this.transformTranslator = transformTranslator;
        this.importedJobBuilder = importedJobBuilder;
    }

    void flatten() {
        PipelineElement first = transformGraph.starts().get(0);
        transformTranslator.checkStart(first, transformGraph.disabledHopTargets.contains(first));
        follow(first, null);
    }

    /**
     * Reads the transforms along a path.
     *
     * @param stop the transform where two branches rejoin, or null to read to the end
     */
    private void follow(@Nullable PipelineElement first, @Nullable PipelineElement stop) {
        PipelineElement transform = first;
        while (transform != null && !transform.equals(stop)) {
            JobErrors.require(++readCount <= MAX_TRANSFORM_READS, "The pipeline has too many ways through it.");
            if (transform.isTransformOfType("filterrows")) {
                transform = translateFilter(transform, stop);
            } else {
                transformTranslator.read(transform, readCount == 1);
                transform = transformGraph.next(transform).stream().findFirst().orElse(null);
            }
        }
    }

    /** Translates a filter and its branches, and returns the transform at which the main path continues. */
    private @Nullable PipelineElement translateFilter(PipelineElement filter, @Nullable PipelineElement stop) {
        TwoValuedCondition condition = transformTranslator.condition(filter);
        boolean namesTargets = !(filter.text("send_true_to") + filter.text("send_false_to")).isEmpty();
        List<PipelineElement> hops = transformGraph.next(filter);
        Branch yes = new Branch(
                namesTargets
                        ? target(filter, "send_true_to")
                        : hops.stream().findFirst().orElse(null),
                condition);
        Branch no = new Branch(target(filter, "send_false_to"), condition.not());
        if (hops.stream().anyMatch(hop -> !hop.equals(yes.first()) && !hop.equals(no.first()))) {
            transformTranslator.reportFault(filter, "one of its hops is neither for the true rows nor for the false");
        }
        for (Branch branch : List.of(no, yes)) {
            if (aborts(branch)) {
                transformTranslator.abort(
                        List.copyOf(transformGraph.reachableFrom(branch.first(), null)), branch.taken());
                return (branch.equals(no) ? yes : no).first();
            }
        }
        boolean yesLeads = reachesEnd(yes, stop);
        boolean noLeads = reachesEnd(no, stop);
        if (yesLeads && noLeads) {
            return readBranchesUntilJoin(filter, yes, no, stop);
        } else if (!yesLeads && !noLeads && hasActiveTransform(yes) && hasActiveTransform(no)) {
            importedJobBuilder.markBranchOnlyFields(readConditionalBranch(yes, stop));
            importedJobBuilder.markBranchOnlyFields(readConditionalBranch(no, stop));
            return null;
        }
        boolean dropsYes =
                noLeads || (!yesLeads && (hasActiveTransform(no) || (yes.first() == null && no.first() != null)));
        Branch dropped = dropsYes ? yes : no;
        List<String> added = readConditionalBranch(dropped, stop);
        importedJobBuilder.steps.keepIf(
                importedJobBuilder.branchCondition.and(dropped.taken()).not());
        importedJobBuilder.drop(added);
        return (dropsYes ? no : yes).first();
    }

    /** Returns the filter's target for one side, or null if there is none or the hop to it is disabled. */
    private @Nullable PipelineElement target(PipelineElement filter, String side) {
        PipelineElement target = filter.text(side).isEmpty() ? null : transformGraph.findByName(filter.rawText(side));
        return target != null && transformGraph.next(filter).contains(target) ? target : null;
    }

    /** Reads a branch under its condition, and returns the fields that the branch adds. */
    private List<String> readConditionalBranch(Branch branch, @Nullable PipelineElement stop) {
        return importedJobBuilder.readUnderCondition(branch.taken(), () -> follow(branch.first(), stop));
    }

    private @Nullable PipelineElement readBranchesUntilJoin(
            PipelineElement filter, Branch yes, Branch no, @Nullable PipelineElement stop) {
        PipelineElement meeting = transformGraph.reachableFrom(yes.first(), stop).stream()
                .filter(place -> Stream.of(yes, no)
                        .allMatch(branch -> transformGraph.reachableFrom(branch.first(), place).stream()
                                .noneMatch(other -> isEnd(other, stop) && !other.equals(place))))
                .findFirst()
                .orElse(null);
        if (Stream.of(readConditionalBranch(yes, meeting), readConditionalBranch(no, meeting))
                        .anyMatch(added -> !added.isEmpty())
                && meeting != null) {
            transformTranslator.reportFault(filter, "branches that add fields and then meet again are not supported");
        }
        return meeting;
    }

    private static boolean isEnd(PipelineElement transform, @Nullable PipelineElement stop) {
        return stop == null ? TransformTranslator.isSink(transform) : transform.equals(stop);
    }

    private boolean reachesEnd(Branch branch, @Nullable PipelineElement stop) {
        return transformGraph.reachableFrom(branch.first(), stop).stream()
                .anyMatch(transform -> isEnd(transform, stop));
    }

    private boolean hasActiveTransform(Branch branch) {
        return transformGraph.reachableFrom(branch.first(), null).stream()
                .anyMatch(transform -> !TransformTranslator.isPassive(transform));
    }

    private boolean aborts(Branch branch) {
        return !hasActiveTransform(branch)
                && transformGraph.reachableFrom(branch.first(), null).stream()
                        .anyMatch(transform -> transform.isTransformOfType("abort"));
    }
}
