package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** Reads a YAML file into nodes that know their lines. */
final class Yaml {
    private static final int MAX_BYTES = 16 << 20;
    private static final int MAX_DEPTH = 100;

    /** An alias counts toward this limit with all the values that it expands to. */
    private static final long MAX_VALUES = 2_000_000;

    private record Anchored(Node node, long size) {}

    private final Iterator<Event> events;
    private final Findings findings;
    private final Map<Anchor, Anchored> anchors = new HashMap<>();
    private long size;

    private Yaml(String text, Findings findings) {
        this.events = new Parse(LoadSettings.builder()
                        .setCodePointLimit(MAX_BYTES)
                        .setBufferSize(1 << 16)
                        .build())
                .parseString(text)
                .iterator();
        this.findings = findings;
    }

    /** Refuses a file that cannot be read as YAML at all. */
    static Node read(Path file, Findings findings) {
        try {
            if (Files.size(file) > MAX_BYTES) {
                throw findings.refusal(
                        0,
                        "The file is larger than " + (MAX_BYTES >> 20) + " MiB. Rows can go in a file of their own.");
            }
            return parse(Files.readString(file), findings);
        } catch (CharacterCodingException e) {
            throw findings.refusal(0, "The file is not UTF-8 text.");
        } catch (IOException e) {
            throw Problem.refused("Cannot read " + file + ": " + Words.cause(e) + ".");
        }
    }

    static Node parse(String text, Findings findings) {
        try {
            return new Yaml(text.replaceFirst("^\uFEFF", ""), findings).document();
        } catch (MarkedYamlEngineException e) {
            // The parser's full message is not used, because it quotes the line, which may contain a password.
            throw findings.refusal(
                    line(e.getProblemMark().or(e::getContextMark)),
                    "This is not YAML: " + e.getProblem()
                            + ". Text that holds ': ', or ${…} inside braces or brackets, needs quotes around it.");
        } catch (YamlEngineException e) {
            throw findings.refusal(0, "This is not YAML: " + e.getMessage() + ".");
        }
    }

    private static int line(Optional<Mark> mark) {
        return mark.map(place -> place.getLine() + 1).orElse(0);
    }

    private Node document() {
        Node root = null;
        while (events.hasNext()) {
            Event event = events.next();
            if (event instanceof NodeEvent start) {
                if (root != null) {
                    throw findings.refusal(
                            line(start.getStartMark()), "A second document starts here. A file holds one.");
                }
                root = node(start, 1);
            }
        }
        return requireNonNullElse(root, Node.NOTHING);
    }

    private Node node(NodeEvent start, int depth) {
        int line = line(start.getStartMark());
        long before = size++;
        if (depth > MAX_DEPTH || size > MAX_VALUES) {
            throw findings.refusal(
                    line,
                    "The file nests deeper than " + MAX_DEPTH + " levels, or has more than "
                            + Words.count(MAX_VALUES, "value") + ".");
        }
        if (start instanceof AliasEvent alias) {
            Anchored target = anchors.get(alias.getAlias());
            size += target == null ? 0 : target.size();
            if (target == null || size > MAX_VALUES) {
                throw findings.refusal(
                        line,
                        "This alias has no anchor before it, or makes the file more than "
                                + Words.count(MAX_VALUES, "value") + ".");
            }
            return target.node();
        }
        Node node = start instanceof ScalarEvent scalar
                ? new Node(
                        scalar.isPlain() && scalar.getValue().matches("|~|null") ? null : scalar.getValue(),
                        scalar.isPlain() && scalar.getTag().isEmpty(),
                        line)
                : new Node(start.getEventId() == Event.ID.SequenceStart ? items(depth) : members(depth), false, line);
        start.getAnchor().ifPresent(anchor -> anchors.put(anchor, new Anchored(node, size - before)));
        return node;
    }

    private List<Node> items(int depth) {
        List<Node> items = new ArrayList<>();
        while (events.next() instanceof NodeEvent start) {
            items.add(node(start, depth + 1));
        }
        return items;
    }

    private Map<String, Node> members(int depth) {
        Map<String, Node> members = new LinkedHashMap<>();
        Set<String> written = new HashSet<>();
        while (events.next() instanceof NodeEvent start) {
            Node key = node(start, depth + 1);
            Node value = node((NodeEvent) events.next(), depth + 1);
            // The key's raw text is used, so that the job key "null" is read as a word rather than as a null value.
            String name = start instanceof ScalarEvent scalar ? scalar.getValue() : null;
            if (name == null) {
                findings.add(
                        key.line(),
                        "A key must be text. A {field} at the start of a value needs quotes around the value.");
            } else if (name.equals("<<")) {
                value.items().forEach(merged -> merged.members().forEach(members::putIfAbsent));
            } else if (!written.add(name)) {
                findings.add(key.line(), "The key " + name + " is given twice.");
            } else {
                members.put(name, new Node(value.value(), value.plain(), key.line()));
            }
        }
        return members;
    }
}
