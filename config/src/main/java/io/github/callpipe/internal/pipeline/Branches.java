package io.github.callpipe.internal.pipeline;

import io.github.callpipe.internal.shared.Problem;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Flattens a pipeline's transforms into one sequence of steps. After a filter, a branch that ends in Abort becomes
 * {@code fail-if}, the steps of any other branch get {@code when}, and {@code keep-if} drops the rows that never reach
 * the output.
 */
final class Branches {
    /** This limits the total work, since a transform is read once for every path that leads to it. */
    private static final int MOST_READ = 5000;

    private final Flow flow;
    private final Transforms transforms;
    private final Draft draft;
    private int read;

    private record Branch(@Nullable Xml first, Truth taken) {}

    Branches(Flow flow, Transforms transforms, Draft draft) {
        this.flow = flow;
        this.transforms = transforms;
        this.draft = draft;
    }

    void layOut() {
        Xml first = flow.starts().get(0);
        transforms.checkStart(first, flow.cutOff.contains(first));
        follow(first, null);
    }

    /**
     * Reads the transforms along a path.
     *
     * @param stop the transform where two branches rejoin, or null to read to the end
     */
    private void follow(@Nullable Xml first, @Nullable Xml stop) {
        Xml transform = first;
        while (transform != null && !transform.equals(stop)) {
            Problem.require(++read <= MOST_READ, "The pipeline has too many ways through it.");
            if (transform.isA("filterrows")) {
                transform = filter(transform, stop);
            } else {
                transforms.read(transform, read == 1);
                transform = flow.next(transform).stream().findFirst().orElse(null);
            }
        }
    }

    /** Translates a filter and its branches, and returns the transform at which the main path continues. */
    private @Nullable Xml filter(Xml filter, @Nullable Xml stop) {
        Truth condition = transforms.condition(filter);
        boolean namesTargets = !(filter.text("send_true_to") + filter.text("send_false_to")).isEmpty();
        List<Xml> hops = flow.next(filter);
        Branch yes = new Branch(
                namesTargets
                        ? target(filter, "send_true_to")
                        : hops.stream().findFirst().orElse(null),
                condition);
        Branch no = new Branch(target(filter, "send_false_to"), condition.not());
        if (hops.stream().anyMatch(hop -> !hop.equals(yes.first()) && !hop.equals(no.first()))) {
            transforms.fault(filter, "one of its hops is neither for the true rows nor for the false");
        }
        for (Branch branch : List.of(no, yes)) {
            if (aborts(branch)) {
                transforms.abort(List.copyOf(flow.from(branch.first(), null)), branch.taken());
                return (branch.equals(no) ? yes : no).first();
            }
        }
        boolean yesLeads = leads(yes, stop);
        boolean noLeads = leads(no, stop);
        if (yesLeads && noLeads) {
            return meet(filter, yes, no, stop);
        } else if (!yesLeads && !noLeads && works(yes) && works(no)) {
            draft.setApart(aside(yes, stop));
            draft.setApart(aside(no, stop));
            return null;
        }
        boolean dropsYes = noLeads || (!yesLeads && (works(no) || (yes.first() == null && no.first() != null)));
        Branch dropped = dropsYes ? yes : no;
        List<String> added = aside(dropped, stop);
        draft.steps.keepIf(draft.guard.and(dropped.taken()).not());
        draft.drop(added);
        return (dropsYes ? no : yes).first();
    }

    /** Returns the filter's target for one side, or null if there is none or the hop to it is disabled. */
    private @Nullable Xml target(Xml filter, String side) {
        Xml target = filter.text(side).isEmpty() ? null : flow.named(filter.raw(side));
        return target != null && flow.next(filter).contains(target) ? target : null;
    }

    /** Reads a branch under its condition, and returns the fields that the branch adds. */
    private List<String> aside(Branch branch, @Nullable Xml stop) {
        return draft.under(branch.taken(), () -> follow(branch.first(), stop));
    }

    private @Nullable Xml meet(Xml filter, Branch yes, Branch no, @Nullable Xml stop) {
        Xml meeting = flow.from(yes.first(), stop).stream()
                .filter(place -> Stream.of(yes, no)
                        .allMatch(branch -> flow.from(branch.first(), place).stream()
                                .noneMatch(other -> isEnd(other, stop) && !other.equals(place))))
                .findFirst()
                .orElse(null);
        if (Stream.of(aside(yes, meeting), aside(no, meeting)).anyMatch(added -> !added.isEmpty()) && meeting != null) {
            transforms.fault(filter, "branches that add fields and then meet again are not supported");
        }
        return meeting;
    }

    private static boolean isEnd(Xml transform, @Nullable Xml stop) {
        return stop == null ? Transforms.isSink(transform) : transform.equals(stop);
    }

    private boolean leads(Branch branch, @Nullable Xml stop) {
        return flow.from(branch.first(), stop).stream().anyMatch(transform -> isEnd(transform, stop));
    }

    private boolean works(Branch branch) {
        return flow.from(branch.first(), null).stream().anyMatch(transform -> !Transforms.isPassive(transform));
    }

    private boolean aborts(Branch branch) {
        return !works(branch) && flow.from(branch.first(), null).stream().anyMatch(transform -> transform.isA("abort"));
    }
}
