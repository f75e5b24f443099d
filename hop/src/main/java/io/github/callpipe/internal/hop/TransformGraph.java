package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.Words;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The transforms of a pipeline that would run, and the hops between them. */
final class TransformGraph {
    private static final int MAX_TRANSFORMS = 2000;

    /** These are the problems with the graph's shape. A job must be a single path that branches only at filters. */
    final List<String> faults = new ArrayList<>();

    /** This list has the error-handling element of each transform that sends its failing rows elsewhere. */
    final List<PipelineElement> errorHandlers = new ArrayList<>();

    /** These transforms receive the failing rows. */
    final Set<PipelineElement> errorTargets = new LinkedHashSet<>();

    final Set<PipelineElement> disabledHopTargets = new HashSet<>();

    private final Map<String, PipelineElement> byName = new LinkedHashMap<>();
    private final Map<PipelineElement, Set<PipelineElement>> next = new HashMap<>();
    private final Set<PipelineElement> activeTransforms = new LinkedHashSet<>();

    TransformGraph(PipelineElement root) {
        for (PipelineElement transform : root.findAll("transform|step")) {
            if (byName.put(transform.rawText("name"), transform) != null) {
                faults.add("Two transforms are named " + transform.text("name") + ".");
            }
        }
        readHops(root);
        if (activeTransforms.size() > MAX_TRANSFORMS) {
            faults.add("The pipeline has more than " + Words.count(MAX_TRANSFORMS, "transform") + ".");
        } else {
            checkShape();
        }
    }

    /**
     * Finds a transform by name, or returns null. An exact match comes first, because two names may differ only in
     * their surrounding spaces.
     */
    @Nullable
    PipelineElement findByName(String name) {
        return byName.containsKey(name)
                ? byName.get(name)
                : byName.values().stream()
                        .filter(transform -> transform.text("name").equals(name.strip()))
                        .findFirst()
                        .orElse(null);
    }

    private void readHops(PipelineElement root) {
        Map<PipelineElement, PipelineElement> blocks = new HashMap<>();
        root.findAll("transform_error_handling|step_error_handling/error").stream()
                .filter(error -> error.isOn("is_enabled"))
                .forEach(error -> Stream.ofNullable(findByName(error.rawText("source_transform|source_step")))
                        .forEach(source -> blocks.put(source, error)));
        Set<PipelineElement> hopped = new HashSet<>();
        Set<PipelineElement> inUse = new HashSet<>();
        for (PipelineElement hop : root.findAll("order/hop")) {
            PipelineElement from = findByName(hop.rawText("from"));
            PipelineElement to = findByName(hop.rawText("to"));
            Stream.of(from, to).flatMap(Stream::ofNullable).forEach(hopped::add);
            if (hop.has("enabled") && !hop.isOn("enabled")) {
                Stream.ofNullable(to).forEach(disabledHopTargets::add);
                continue;
            } else if (from == null || to == null) {
                faults.add("The hop from " + hop.text("from") + " to " + hop.text("to")
                        + " names a transform that is not there.");
                continue;
            }
            inUse.addAll(List.of(from, to));
            PipelineElement block = blocks.get(from);
            if (block != null && to.equals(findByName(block.rawText("target_transform|target_step")))) {
                errorHandlers.add(block);
                errorTargets.add(to);
            } else {
                next.computeIfAbsent(from, first -> new LinkedHashSet<>()).add(to);
            }
        }
        // A transform whose hops are all disabled does not run, but a transform with no hops at all does.
        byName.values().stream()
                .filter(transform -> inUse.contains(transform)
                        || (!hopped.contains(transform)
                                && (byName.size() == 1 || !transform.isTransformOfType("dummy"))))
                .forEach(activeTransforms::add);
    }

    private void checkShape() {
        activeTransforms.stream()
                .filter(transform -> next(transform).size() > 1 && !transform.isTransformOfType("filterrows"))
                .forEach(transform -> reportNotLinear(transform.text("name") + " has several hops out of it"));
        if (errorTargets.size() > 1
                || errorTargets.stream().anyMatch(target -> next.containsKey(target) || hasHopInto(target))) {
            reportNotLinear("the error hops lead to " + names(errorTargets, " and ")
                    + ", and must all end in one file of their own");
        }
        if (activeTransforms.isEmpty()) {
            reportNotLinear("it has no transform that would run");
        } else if (starts().size() > 1) {
            reportNotLinear("it starts at each of " + names(starts(), ", "));
        }
        if (activeTransforms.stream()
                .anyMatch(one -> next(one).stream()
                        .anyMatch(after -> reachableFrom(after, null).contains(one)))) {
            reportNotLinear("its hops form a circle");
        }
    }

    private static String names(Collection<PipelineElement> transforms, String between) {
        return String.join(
                between, transforms.stream().map(one -> one.text("name")).toList());
    }

    private void reportNotLinear(String why) {
        faults.add("The pipeline is not one straight line of transforms: " + why + ".");
    }

    private boolean hasHopInto(PipelineElement transform) {
        return next.values().stream().anyMatch(targets -> targets.contains(transform));
    }

    List<PipelineElement> starts() {
        return activeTransforms.stream()
                .filter(transform -> !hasHopInto(transform) && !errorTargets.contains(transform))
                .toList();
    }

    /** Returns the transforms that would run, in file order, without the targets of error hops. */
    List<PipelineElement> transforms() {
        return activeTransforms.stream()
                .filter(transform -> !errorTargets.contains(transform))
                .toList();
    }

    List<PipelineElement> next(PipelineElement transform) {
        return List.copyOf(next.getOrDefault(transform, Set.of()));
    }

    /**
     * Returns all transforms that a row can reach from the first, nearest first.
     *
     * @param last a transform at which the search stops, or null
     */
    Set<PipelineElement> reachableFrom(@Nullable PipelineElement first, @Nullable PipelineElement last) {
        Set<PipelineElement> found = new LinkedHashSet<>();
        Deque<PipelineElement> open = new ArrayDeque<>(Stream.ofNullable(first).toList());
        for (PipelineElement one = open.poll(); one != null; one = open.poll()) {
            if (found.add(one) && !one.equals(last)) {
                open.addAll(next(one));
            }
        }
        return found;
    }
}
