package io.github.callpipe.internal.pipeline;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.shared.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's transforms, in the order of its hops.
 *
 * @param errors for each transform whose failing rows go elsewhere, the block that says so
 * @param rejects the transform that takes them
 */
record Line(
        List<Xml> transforms, List<Xml> errors, @Nullable Xml rejects) {
    /** Refuses any shape but one straight line, with error hops into one transform. */
    static Line of(Xml root) {
        Map<String, Xml> byName = new LinkedHashMap<>();
        for (Xml transform : root.all("transform|step")) {
            if (byName.put(transform.text("name"), transform) != null) {
                throw Problem.refused("Two transforms are named " + transform.text("name") + ".");
            }
        }
        Map<String, Xml> blocks = new HashMap<>();
        root.all("transform_error_handling|step_error_handling/error").stream()
                .filter(error -> error.isOn("is_enabled"))
                .forEach(error -> blocks.put(error.text("source_transform|source_step"), error));
        Map<String, String> next = new HashMap<>();
        Set<String> hopped = new HashSet<>();
        Set<String> inUse = new HashSet<>();
        List<Xml> errors = new ArrayList<>();
        Set<String> rejects = new HashSet<>();
        for (Xml hop : root.all("order/hop")) {
            String from = hop.text("from");
            String to = hop.text("to");
            hopped.addAll(List.of(from, to));
            if (hop.has("enabled") && !hop.isOn("enabled")) {
                continue;
            } else if (!byName.containsKey(from) || !byName.containsKey(to)) {
                throw Problem.refused("The hop from " + from + " to " + to + " names a transform that is not there.");
            }
            inUse.addAll(List.of(from, to));
            Xml block = blocks.get(from);
            if (block != null && block.text("target_transform|target_step").equals(to)) {
                errors.add(block);
                rejects.add(to);
            } else if (next.containsValue(to) || next.putIfAbsent(from, to) != null) {
                throw notStraight(
                        next.containsKey(from)
                                ? from + " has several hops out of it"
                                : to + " has several hops into it");
            }
        }
        // A transform whose hops are all disabled does not run. One that has none does.
        byName.keySet().removeIf(name -> hopped.contains(name) && !inUse.contains(name));
        List<String> starts = byName.keySet().stream()
                .filter(name -> !next.containsValue(name) && !rejects.contains(name))
                .toList();
        if (rejects.size() > 1
                || rejects.stream().anyMatch(name -> next.containsKey(name) || next.containsValue(name))) {
            throw notStraight("the error hops lead to " + String.join(" and ", new TreeSet<>(rejects))
                    + ", and must all end in one file of their own");
        }
        List<Xml> line = new ArrayList<>();
        for (String name = starts.size() == 1 ? starts.get(0) : null; name != null; name = next.get(name)) {
            line.add(byName.get(name));
        }
        if (line.isEmpty() || line.size() + rejects.size() < byName.size()) {
            throw notStraight(
                    byName.isEmpty()
                            ? "it has no transform that would run"
                            : starts.size() > 1
                                    ? "it starts at each of " + String.join(", ", starts)
                                    : "its hops form a circle");
        }
        return new Line(
                line, errors, rejects.stream().findFirst().map(byName::get).orElse(null));
    }

    private static CallpipeException notStraight(String why) {
        return Problem.refused("The pipeline is not one straight line of transforms: " + why + ".");
    }
}
