package io.github.callpipe.internal.pipeline;

import io.github.callpipe.internal.shared.Words;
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
final class Flow {
    private static final int MOST = 2000;

    /** These are the problems with the graph's shape. A job must be a single path that branches only at filters. */
    final List<String> faults = new ArrayList<>();

    /** This list has the error-handling element of each transform that sends its failing rows elsewhere. */
    final List<Xml> errors = new ArrayList<>();

    /** These transforms receive the failing rows. */
    final Set<Xml> rejects = new LinkedHashSet<>();

    final Set<Xml> cutOff = new HashSet<>();

    private final Map<String, Xml> byName = new LinkedHashMap<>();
    private final Map<Xml, Set<Xml>> next = new HashMap<>();
    private final Set<Xml> running = new LinkedHashSet<>();

    Flow(Xml root) {
        for (Xml transform : root.all("transform|step")) {
            if (byName.put(transform.raw("name"), transform) != null) {
                faults.add("Two transforms are named " + transform.text("name") + ".");
            }
        }
        readHops(root);
        if (running.size() > MOST) {
            faults.add("The pipeline has more than " + Words.count(MOST, "transform") + ".");
        } else {
            checkShape();
        }
    }

    /**
     * Finds a transform by name, or returns null. An exact match comes first, because two names may differ only in
     * their surrounding spaces.
     */
    @Nullable
    Xml named(String name) {
        return byName.containsKey(name)
                ? byName.get(name)
                : byName.values().stream()
                        .filter(transform -> transform.text("name").equals(name.strip()))
                        .findFirst()
                        .orElse(null);
    }

    private void readHops(Xml root) {
        Map<Xml, Xml> blocks = new HashMap<>();
        root.all("transform_error_handling|step_error_handling/error").stream()
                .filter(error -> error.isOn("is_enabled"))
                .forEach(error -> Stream.ofNullable(named(error.raw("source_transform|source_step")))
                        .forEach(source -> blocks.put(source, error)));
        Set<Xml> hopped = new HashSet<>();
        Set<Xml> inUse = new HashSet<>();
        for (Xml hop : root.all("order/hop")) {
            Xml from = named(hop.raw("from"));
            Xml to = named(hop.raw("to"));
            Stream.of(from, to).flatMap(Stream::ofNullable).forEach(hopped::add);
            if (hop.has("enabled") && !hop.isOn("enabled")) {
                Stream.ofNullable(to).forEach(cutOff::add);
                continue;
            } else if (from == null || to == null) {
                faults.add("The hop from " + hop.text("from") + " to " + hop.text("to")
                        + " names a transform that is not there.");
                continue;
            }
            inUse.addAll(List.of(from, to));
            Xml block = blocks.get(from);
            if (block != null && to.equals(named(block.raw("target_transform|target_step")))) {
                errors.add(block);
                rejects.add(to);
            } else {
                next.computeIfAbsent(from, first -> new LinkedHashSet<>()).add(to);
            }
        }
        // A transform whose hops are all disabled does not run, but a transform with no hops at all does.
        byName.values().stream()
                .filter(transform -> inUse.contains(transform)
                        || (!hopped.contains(transform) && (byName.size() == 1 || !transform.isA("dummy"))))
                .forEach(running::add);
    }

    private void checkShape() {
        running.stream()
                .filter(transform -> next(transform).size() > 1 && !transform.isA("filterrows"))
                .forEach(transform -> notStraight(transform.text("name") + " has several hops out of it"));
        if (rejects.size() > 1 || rejects.stream().anyMatch(target -> next.containsKey(target) || hasHopInto(target))) {
            notStraight("the error hops lead to " + names(rejects, " and ")
                    + ", and must all end in one file of their own");
        }
        if (running.isEmpty()) {
            notStraight("it has no transform that would run");
        } else if (starts().size() > 1) {
            notStraight("it starts at each of " + names(starts(), ", "));
        }
        if (running.stream()
                .anyMatch(one ->
                        next(one).stream().anyMatch(after -> from(after, null).contains(one)))) {
            notStraight("its hops form a circle");
        }
    }

    private static String names(Collection<Xml> transforms, String between) {
        return String.join(
                between, transforms.stream().map(one -> one.text("name")).toList());
    }

    private void notStraight(String why) {
        faults.add("The pipeline is not one straight line of transforms: " + why + ".");
    }

    private boolean hasHopInto(Xml transform) {
        return next.values().stream().anyMatch(targets -> targets.contains(transform));
    }

    List<Xml> starts() {
        return running.stream()
                .filter(transform -> !hasHopInto(transform) && !rejects.contains(transform))
                .toList();
    }

    /** Returns the transforms that would run, in file order, without the targets of error hops. */
    List<Xml> transforms() {
        return running.stream()
                .filter(transform -> !rejects.contains(transform))
                .toList();
    }

    List<Xml> next(Xml transform) {
        return List.copyOf(next.getOrDefault(transform, Set.of()));
    }

    /**
     * Returns all transforms that a row can reach from the first, nearest first.
     *
     * @param last a transform at which the search stops, or null
     */
    Set<Xml> from(@Nullable Xml first, @Nullable Xml last) {
        Set<Xml> found = new LinkedHashSet<>();
        Deque<Xml> open = new ArrayDeque<>(Stream.ofNullable(first).toList());
        for (Xml one = open.poll(); one != null; one = open.poll()) {
            if (found.add(one) && !one.equals(last)) {
                open.addAll(next(one));
            }
        }
        return found;
    }
}
