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

/** Collects the problems of a job, so that they can all be reported at once. */
public final class Findings {
    /**
     * One problem and its location.
     *
     * @param file the file that has the problem, or null if the problem is in the flags
     */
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

    /** Returns a view of the same collection that attributes new problems to another file. */
    Findings in(Path other) {
        return new Findings(other, all, ofEnvironment);
    }

    /**
     * Records a problem. A setting is named as a job key if the problem is on a line of a file, and as a flag
     * otherwise.
     *
     * @param parts the parts of the message, as for {@link Text#of}
     */
    void add(int line, Object... parts) {
        all.put(finding(line, Text.of(parts)), Text.of(parts));
}

private Finding finding(int line, Text text) {
return new Finding(file, line, text.in(file == null || line == 0 ? FlagWording.FLAGS : FlagWording.KEYS));
}

boolean hasFaultOfJobItself() {
return !ofEnvironment.containsAll(all.keySet());
}

/**
 * Runs an action and returns its result. If the action throws a refusal, records that as a problem and returns null.
 */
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

    /**
     * Returns the members of a mapping that have an allowed key. Any other key is recorded as a problem, with the
     * closest allowed key as a suggestion.
     */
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

    /** Records a problem that prevents any further checking, and returns the exception that reports all problems. */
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
