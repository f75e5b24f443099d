package io.github.callpipe.internal.pipeline;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Translates each transform according to its type, and collects everything that a job could not do in the same way. */
final class Transforms {
    private enum Role {
        SOURCE,
        /** The transform can be skipped for some rows. */
        STEP,
        /** The transform changes the fields of every row. */
        RESHAPING,
        /** The transform changes nothing in a row. */
        PASSIVE,
        SINK
    }

    private record Reader(Role role, BiConsumer<Xml, Draft> read) {}

    private static final Map<String, Reader> READERS = Map.ofEntries(
            Map.entry("datagrid", new Reader(Role.SOURCE, SourceTransforms::dataGrid)),
            Map.entry("csvinput", new Reader(Role.SOURCE, SourceTransforms::csv)),
            Map.entry("tableinput", new Reader(Role.SOURCE, SourceTransforms::table)),
            Map.entry("rowgenerator", new Reader(Role.SOURCE, SourceTransforms::generator)),
            Map.entry("dbproc", new Reader(Role.STEP, DatabaseTransforms::procedure)),
            Map.entry("execsqlrow", new Reader(Role.STEP, DatabaseTransforms::script)),
            Map.entry("constant", new Reader(Role.STEP, SourceTransforms::constants)),
            Map.entry("getvariable", new Reader(Role.STEP, SourceTransforms::variables)),
            Map.entry("filterrows", new Reader(Role.STEP, Transforms::readCondition)),
            Map.entry("selectvalues", new Reader(Role.RESHAPING, FieldTransforms::select)),
            Map.entry("stringoperations", new Reader(Role.RESHAPING, FieldTransforms::strings)),
            Map.entry("ifnull", new Reader(Role.RESHAPING, FieldTransforms::ifNull)),
            Map.entry("dummy", new Reader(Role.PASSIVE, (transform, draft) -> {})),
            Map.entry("writetolog", new Reader(Role.PASSIVE, LogTransforms::log)),
            Map.entry("abort", new Reader(Role.PASSIVE, LogTransforms::abortAll)),
            Map.entry("textfileoutput", new Reader(Role.SINK, SinkTransforms::file)),
            Map.entry("tableoutput", new Reader(Role.SINK, SinkTransforms::table)));

    final Set<String> faults = new LinkedHashSet<>();
    private final Set<Xml> seen = new HashSet<>();
    private final Draft draft;
    private @Nullable Xml sink;

    Transforms(Draft draft) {
        this.draft = draft;
    }

    private static @Nullable Reader reader(Xml transform) {
        return READERS.get(Words.lower(transform.text("type")));
    }

    private static boolean has(Xml transform, Role role) {
        Reader reader = reader(transform);
        return reader != null && reader.role() == role;
    }

    static boolean isSink(Xml transform) {
        return has(transform, Role.SINK);
    }

    static boolean isPassive(Xml transform) {
        return has(transform, Role.PASSIVE);
    }

    static String label(Xml transform) {
        return "Transform " + Words.quoted(transform.text("name")) + " (" + transform.text("type") + ")";
    }

    void fault(Xml transform, String reason) {
        faults.add(label(transform) + ": " + reason + ".");
    }

    /** Translates a transform as the next one on the job's path, after checking that it may appear there. */
    void read(Xml transform, boolean isFirst) {
        if (has(transform, Role.SOURCE) && !isFirst) {
            faults.add(label(transform) + " is not supported with a hop into it.");
        } else if (!draft.guard.isAlways() && (has(transform, Role.RESHAPING) || isSink(transform))) {
            faults.add(label(transform) + " is not supported in one of two branches that both do work.");
        }
        if (!transform.isA("dummy")) {
            checkIsBeforeSink(transform);
        }
        readAlone(transform);
        sink = isSink(transform) ? transform : sink;
    }

    /**
     * Checks that the first transform gets a row. Apart from the sources, only GetVariable and DBProc produce a row
     * without any input.
     */
    void checkStart(Xml first, boolean isCutOff) {
        if (reader(first) == null || has(first, Role.SOURCE) || first.isA("getvariable") || first.isA("dbproc")) {
            return;
        }
        if (isCutOff) {
            faults.add(label(first) + " has only a disabled hop into it, so no row would come to it.");
        } else {
            draft.note(label(first) + " has no hop into it. It gets one row here, and none in Hop or Kettle.");
        }
    }

    private void checkIsBeforeSink(Xml transform) {
        if (sink != null && reader(transform) != null) {
            faults.add(label(transform) + " is not supported after the output, " + sink.text("name") + ".");
        }
    }

    /** Reads the transforms that the job's path has not reached, only to find their problems. */
    void readRest(List<Xml> transforms) {
        transforms.stream().filter(transform -> !seen.contains(transform)).forEach(this::readAlone);
    }

    private void readAlone(Xml transform) {
        Reader reader = reader(transform);
        if (reader == null) {
            seen.add(transform);
            faults.add(label(transform) + " is of a type that Callpipe does not run.");
        } else {
            read(transform, reader.read());
        }
    }

    Truth condition(Xml filter) {
        checkIsBeforeSink(filter);
        Truth[] found = {Truth.ALWAYS};
        read(filter, (transform, job) -> found[0] = readCondition(transform, job));
        return found[0];
    }

    private static Truth readCondition(Xml filter, Draft draft) {
        filter.ignore("send_true_to", "send_false_to");
        draft.takesEmptyForNull();
        return filter.all("compare/condition").stream()
                .findFirst()
                .map(new Conditions(draft)::of)
                .orElseGet(() -> draft.unsupported("it has no condition", Truth.ALWAYS));
    }

    /**
     * Translates a branch that aborts.
     *
     * @param branch passive transforms, one of which is an Abort
     */
    void abort(List<Xml> branch, Truth taken) {
        List<String> words = new ArrayList<>();
        branch.forEach(transform -> read(transform, (one, job) -> words.add(LogTransforms.words(one, job))));
        LogTransforms.abort(taken, words, draft);
    }

    void read(Xml transform, BiConsumer<Xml, Draft> reader) {
        seen.add(transform);
        transform.ignore(
                "name",
                "description",
                "distribute",
                "custom_distribution",
                "GUI",
                "attributes",
                "remotesteps",
                "partitioning/schema_name");
        try {
            if (draft.number(transform.text("copies"), "copies") > 1) {
                draft.unsupported("several copies are not supported. --parallel N runs a job on several connections");
            }
            reader.accept(transform, draft);
            transform.unread().forEach(option -> draft.unsupported("the option " + option + " is not supported"));
        } catch (CallpipeException e) {
            draft.unsupported(Words.cause(e));
        }
        draft.takeFaults().forEach(reason -> fault(transform, reason));
    }
}
