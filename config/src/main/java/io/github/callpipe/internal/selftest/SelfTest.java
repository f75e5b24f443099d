package io.github.callpipe.internal.selftest;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Callpipe;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.selftest.Capabilities.Capability;
import io.github.callpipe.internal.selftest.Finding.Verdict;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** Creates routines under a unique prefix, runs each check against them, and drops them again. */
public final class SelfTest {
    /**
     * The outcome of a whole self-test.
     *
     * @param left the objects that could not be dropped
     */
    public record Result(List<Finding> findings, boolean stopped, List<String> left) {
        public long count(Verdict verdict) {
            return findings.stream().filter(one -> one.verdict() == verdict).count();
        }
    }

    private final Kit kit;
    private final Workspace space;

    public SelfTest(Callpipe callpipe, Kit kit) {
        this.kit = kit;
        this.space = new Workspace(callpipe, kit);
    }

    /** Describes what the test will create, for the user to confirm. */
    public String plan() {
        String objects = kit.objects().keySet().stream()
                .map(kit::sort)
                .collect(groupingBy(Words::lower, LinkedHashMap::new, counting()))
                .entrySet()
                .stream()
                .map(sort -> Words.count(sort.getValue(), sort.getKey()))
                .collect(joining(", "));
        return "The self-test creates these in the current schema, with names that begin " + space.prefix + ": "
                + objects
                + ".\nIt records a checkpoint of that name, for which it may create "
                + String.join(", ", Workspace.CALLPIPES_TABLES)
                + ".\nIt drops all that it created, and touches nothing else. It needs " + kit.rights() + ".";
    }

    /** Returns the server's version, or a phrase that says it cannot be read. */
    public String version() {
        try {
            return space.ask(kit.version()).lines().findFirst().orElse("");
        } catch (CallpipeException e) {
            return "of a version that this user cannot read";
        }
    }

    public Result run(Consumer<Finding> each) {
        List<Finding> findings = new ArrayList<>();
        boolean stopped = false;
        List<String> left;
        try {
            space.create();
            for (Capability capability : new Capabilities(space).all(kit)) {
                Finding finding = attempt(capability);
                // The outcome of a cancelled run proves nothing, so it is not recorded.
                space.requireGoingOn();
                findings.add(finding);
                each.accept(finding);
            }
        } catch (CancellationException e) {
            stopped = true;
        } finally {
            left = space.clear();
        }
        return new Result(findings, stopped, left);
    }

    /** Stops the test from another thread. The objects that were created are still dropped. */
    public void stop() {
        space.stop();
    }

    private Finding attempt(Capability capability) {
        String title = capability.title();
        if (kit.lacks().contains(title) || !kit.objects().keySet().containsAll(capability.needs())) {
            return new Finding(title, Verdict.SKIPPED, "not on this database");
        }
        for (String object : capability.needs()) {
            CallpipeException refusal = space.refusal(object);
            if (refusal != null) {
                return refused(title, "CREATE " + kit.sort(object), refusal);
            }
        }
        try {
            capability.check().run();
            return new Finding(title, Verdict.PASSED, "");
        } catch (CallpipeException e) {
            return refused(title, "the run", e);
        } catch (Capabilities.Mismatch e) {
            return new Finding(title, Verdict.FAILED, Words.cause(e));
        } catch (RuntimeException e) {
            return new Finding(title, Verdict.FAILED, e.toString());
        }
    }

    private Finding refused(String title, String what, CallpipeException error) {
        boolean denied = kit.denied().contains(String.valueOf(error.sqlState()))
                || kit.denied().contains(Integer.toString(error.vendorCode()));
        // The objects are created through a hook, which is a detail that the reader does not need.
        String words = Words.cause(error).replaceFirst("^A hook failed: [^:]*: ", "");
        return denied
                ? new Finding(title, Verdict.DENIED, "the user lacks a privilege for " + what + ": " + words)
                : new Finding(title, Verdict.FAILED, what + " failed: " + words);
    }
}
