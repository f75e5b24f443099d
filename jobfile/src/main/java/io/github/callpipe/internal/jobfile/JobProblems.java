package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.jobfile.settings.FlagWording;
import io.github.callpipe.internal.jobfile.template.MissingFromEnvironment;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects the problems of a job, so that they can all be reported at once. */
public final class JobProblems {
    /**
     * One problem and its location.
     *
     * @param file the file that has the problem, or null if the problem is in the flags
     */
    public record JobProblem(@Nullable Path file, int line, String message) {
        @Override
        public String toString() {
            return file == null ? message : file + (line == 0 ? "" : ", line " + line) + ": " + message;
        }
    }

    private final @Nullable Path file;

    /** Each finding has its text, in which a front end can name the settings in its own way. */
    private final Map<JobProblem, MessageText> textByProblem;

    private final Set<JobProblem> ofEnvironment;

    /** The cause of a refusal whose findings are recorded already. */
    private static final class AlreadyRecorded extends Exception {
        private static final long serialVersionUID = 1L;
    }

    JobProblems(@Nullable Path file) {
        this(file, new LinkedHashMap<>(), new HashSet<>());
    }

    private JobProblems(
            @Nullable Path file, Map<JobProblem, MessageText> textByProblem, Set<JobProblem> ofEnvironment) {
        this.ofEnvironment = ofEnvironment;
        this.file = file;
        this.textByProblem = textByProblem;
    }

    /** Returns a view of the same collection that attributes new problems to another file. */
    JobProblems forFile(Path other) {
        return new JobProblems(other, textByProblem, ofEnvironment);
    }

    /**
     * Records a problem. A setting is named as a job key if the problem is on a line of a file, and as a flag
     * otherwise.
     *
     * @param parts the parts of the message, as for {@link MessageText#of}
     */
    void add(int line, Object... parts) {
        textByProblem.put(finding(line, MessageText.of(parts)), MessageText.of(parts));
    }

    private JobProblem finding(int line, MessageText text) {
        return new JobProblem(file, line, text.in(file == null || line == 0 ? FlagWording.FLAGS : FlagWording.KEYS));
    }

    boolean hasFaultOfJobItself() {
        return !ofEnvironment.containsAll(textByProblem.keySet());
    }

    /**
     * Runs an action and returns its result. If the action throws a refusal, records that as a problem and returns null.
     */
    <T> @Nullable T runOrRecord(int line, Supplier<T> work) {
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
                ofEnvironment.add(finding(line, MessageText.of(e.message())));
            }
            return null;
        }
    }

    /**
     * Returns the members of a mapping that have an allowed key. Any other key is recorded as a problem, with the
     * closest allowed key as a suggestion.
     */
    Map<String, YamlNode> allowedMembers(YamlNode node, String what, Collection<String> keys) {
        Map<String, YamlNode> members = expectMapping(node, what);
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

    Map<String, YamlNode> expectMapping(YamlNode node, String what) {
        if (!node.isNull() && !(node.value() instanceof Map)) {
            add(node.line(), "Expected " + what + ", as lines of key: value.");
        }
        return node.members();
    }

    public List<JobProblem> list() {
        return textByProblem.keySet().stream()
                .sorted(Comparator.comparingInt(JobProblem::line))
                .toList();
    }

    /** Records a problem that prevents any further checking, and returns the exception that reports all problems. */
    CallpipeException toRefusal(int line, String message) {
        add(line, message);
        return toRefusal();
    }

    CallpipeException toRefusal() {
        List<MessageText> lines = list().stream()
                .map(jobProblem -> MessageText.of(
                        textByProblem.size() == 1 ? "" : "\n",
                        jobProblem.file() == null ? requireNonNull(textByProblem.get(jobProblem)) : jobProblem))
                .toList();
        return new CallpipeException(
                CallpipeException.Code.INVALID_JOB,
                MessageText.of(
                        textByProblem.size() == 1 ? "" : "The job has " + textByProblem.size() + " problems:", lines),
                new AlreadyRecorded());
    }
}
