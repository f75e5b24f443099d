package io.github.callpipe.internal.config;

import io.github.callpipe.internal.config.template.MissingFromEnvironment;
import java.util.HashSet;
import java.util.Set;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What is wrong with a job, gathered so that it can all be told at once. */
public final class Findings {
    /** @param file null for what flags gave */
    public record Finding(@Nullable Path file, int line, String message) {
        @Override
        public String toString() {
            return file == null ? message : file + (line == 0 ? "" : ", line " + line) + ": " + message;
        }
    }

    private final @Nullable Path file;
    
/** Each finding has its text, in which a front end can name the settings in its own way. */
private final Map<Finding, Text> all;

private final Set<Finding> ofEnvironment;

/** The cause of a refusal whose findings are recorded already. */
private static final class AlreadyRecorded extends Exception {
private static final long serialVersionUID = 1L;
}

Findings(@Nullable Path file) {
        this(file, new LinkedHashMap<>(), new HashSet<>());
    }

    private Findings(@Nullable Path file, Map<Finding, Text> all, Set<Finding> ofEnvironment) {
this.ofEnvironment = ofEnvironment;
        this.file = file;
        this.all = all;
    }

    /** The same findings, to which those of another file are added. */
    Findings in(Path other) {
        return new Findings(other, all, ofEnvironment);
    }

    /** @param parts as for {@link Text#of}. On a line of a file, a setting is a key, and elsewhere a flag */
    void add(int line, Object... parts) {
        all.put(finding(line, Text.of(parts)), Text.of(parts));
}

private Finding finding(int line, Text text) {
return new Finding(file, line, text.in(file == null || line == 0 ? FlagWording.FLAGS : FlagWording.KEYS));
}

boolean hasFaultOfJobItself() {
return !ofEnvironment.containsAll(all.keySet());
}

/** Runs something that may refuse, and notes its refusal. */
    <T> @Nullable T attempt(int line, Supplier<T> work) {
        try {
            return work.get();
        } catch (CallpipeException e) {
            if (!e.isRefused()) {
                throw e;
            }
            if (!(e.getCause() instanceof AlreadyRecorded)) {
add(line, e.message());
}
if (e.getCause() instanceof MissingFromEnvironment) {
ofEnvironment.add(finding(line, Text.of(e.message())));
}
return null;
        }
    }

    /** The members of a mapping that have one of the keys. Any other is noted, with the nearest key. */
    Map<String, Node> members(Node node, String what, Collection<String> keys) {
        Map<String, Node> members = mapping(node, what);
        members.forEach((key, value) -> {
            if (!keys.contains(key)) {
                List<String> near = Words.nearest(key.replace('_', '-'), keys, Function.identity());
                add(
                        value.line(),
                        "There is no key " + Words.quoted(key) + " in " + what + "."
                                + (!near.isEmpty()
                                        ? " Did you mean " + near.get(0) + "?"
                                        : keys.size() <= 12 ? " Its keys are " + String.join(", ", keys) + "." : ""));
            }
        });
        members.keySet().retainAll(keys);
        return members;
    }

    Map<String, Node> mapping(Node node, String what) {
        if (!node.isNull() && !(node.value() instanceof Map)) {
            add(node.line(), "Expected " + what + ", as lines of key: value.");
        }
        return node.members();
    }

    public List<Finding> list() {
        return all.keySet().stream()
                .sorted(Comparator.comparingInt(Finding::line))
                .toList();
    }

    /** Notes something after which nothing more can be found. */
    CallpipeException refusal(int line, String message) {
        add(line, message);
        return refusal();
    }

    CallpipeException refusal() {
        List<Text> lines = list().stream()
                .map(finding -> Text.of(
                        all.size() == 1 ? "" : "\n",
                        finding.file() == null ? requireNonNull(all.get(finding)) : finding))
                .toList();
        return new CallpipeException(CallpipeException.Code.INVALID_JOB, Text.of(all.size() == 1 ? "" : "The job has " + all.size() + " problems:", lines), new AlreadyRecorded());
    }
}
