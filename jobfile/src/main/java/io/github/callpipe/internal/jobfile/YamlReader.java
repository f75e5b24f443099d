package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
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
final class YamlReader {
    private static final int MAX_BYTES = 16 << 20;
    private static final int MAX_DEPTH = 100;

    /** An alias counts toward this limit with all the values that it expands to. */
    private static final long MAX_VALUES = 2_000_000;

    private record AnchoredNode(YamlNode node, long size) {}

    private final Iterator<Event> events;
    private final JobProblems jobProblems;
    private final Map<Anchor, AnchoredNode> anchors = new HashMap<>();
    private long size;

    private YamlReader(String text, JobProblems jobProblems) {
        this.events = new Parse(LoadSettings.builder()
                        .setCodePointLimit(MAX_BYTES)
                        .setBufferSize(1 << 16)
                        .build())
                .parseString(text)
                .iterator();
        this.jobProblems = jobProblems;
    }

    /** Refuses a file that cannot be read as YAML at all. */
    static YamlNode read(Path file, JobProblems jobProblems) {
        try {
            if (Files.size(file) > MAX_BYTES) {
                throw jobProblems.toRefusal(
                        0,
                        "The file is larger than " + (MAX_BYTES >> 20) + " MiB. Rows can go in a file of their own.");
            }
            return parse(Files.readString(file), jobProblems);
        } catch (CharacterCodingException e) {
            throw jobProblems.toRefusal(0, "The file is not UTF-8 text.");
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read " + file + ": " + Words.messageOf(e) + ".");
        }
    }

    static YamlNode parse(String text, JobProblems jobProblems) {
        try {
            return new YamlReader(text.replaceFirst("^\uFEFF", ""), jobProblems).document();
        } catch (MarkedYamlEngineException e) {
            // The parser's full message is not used, because it quotes the line, which may contain a password.
            throw jobProblems.toRefusal(
                    line(e.getProblemMark().or(e::getContextMark)),
                    "This is not YAML: " + e.getProblem()
                            + ". Text that holds ': ', or ${…} inside braces or brackets, needs quotes around it.");
        } catch (YamlEngineException e) {
            throw jobProblems.toRefusal(0, "This is not YAML: " + e.getMessage() + ".");
        }
    }

    private static int line(Optional<Mark> mark) {
        return mark.map(place -> place.getLine() + 1).orElse(0);
    }

    private YamlNode document() {
        YamlNode root = null;
        while (events.hasNext()) {
            Event event = events.next();
            if (event instanceof NodeEvent start) {
                if (root != null) {
                    throw jobProblems.toRefusal(
                            line(start.getStartMark()), "A second document starts here. A file holds one.");
                }
                root = node(start, 1);
            }
        }
        return requireNonNullElse(root, YamlNode.ABSENT);
    }

    private YamlNode node(NodeEvent start, int depth) {
        int line = line(start.getStartMark());
        long before = size++;
        if (depth > MAX_DEPTH || size > MAX_VALUES) {
            throw jobProblems.toRefusal(
                    line,
                    "The file nests deeper than " + MAX_DEPTH + " levels, or has more than "
                            + Words.count(MAX_VALUES, "value") + ".");
        }
        if (start instanceof AliasEvent alias) {
            AnchoredNode target = anchors.get(alias.getAlias());
            size += target == null ? 0 : target.size();
            if (target == null || size > MAX_VALUES) {
                throw jobProblems.toRefusal(
                        line,
                        "This alias has no anchor before it, or makes the file more than "
                                + Words.count(MAX_VALUES, "value") + ".");
            }
            return target.node();
        }
        YamlNode node = start instanceof ScalarEvent scalar
                ? new YamlNode(
                        scalar.isPlain() && scalar.getValue().matches("|~|null") ? null : scalar.getValue(),
                        scalar.isPlain() && scalar.getTag().isEmpty(),
                        line)
                : new YamlNode(
                        start.getEventId() == Event.ID.SequenceStart ? items(depth) : members(depth), false, line);
        start.getAnchor().ifPresent(anchor -> anchors.put(anchor, new AnchoredNode(node, size - before)));
        return node;
    }

    private List<YamlNode> items(int depth) {
        List<YamlNode> items = new ArrayList<>();
        while (events.next() instanceof NodeEvent start) {
            items.add(node(start, depth + 1));
        }
        return items;
    }

    private Map<String, YamlNode> members(int depth) {
        Map<String, YamlNode> members = new LinkedHashMap<>();
        Set<String> written = new HashSet<>();
        while (events.next() instanceof NodeEvent start) {
            YamlNode key = node(start, depth + 1);
            YamlNode value = node((NodeEvent) events.next(), depth + 1);
            // The key's raw text is used, so that the job key "null" is read as a word rather than as a null value.
            String name = start instanceof ScalarEvent scalar ? scalar.getValue() : null;
            if (name == null) {
                jobProblems.add(
                        key.line(),
                        "A key must be text. A {field} at the start of a value needs quotes around the value.");
            } else if (name.equals("<<")) {
                value.items().forEach(merged -> merged.members().forEach(members::putIfAbsent));
            } else if (!written.add(name)) {
                jobProblems.add(key.line(), "The key " + name + " is given twice.");
            } else {
                members.put(name, new YamlNode(value.value(), value.plain(), key.line()));
            }
        }
        return members;
    }
}
