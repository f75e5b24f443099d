package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How a checkpoint brings each output back in step. A text file is cut back to its recorded end. A sink that each run makes anew gets
 * its rows again, from a copy that the checkpoint keeps. Any other can only be added to, which is exact only after an orderly end.
 */
final class OutputFiles {
    private static final List<Setting> ROLES = List.of(Setting.OUT, Setting.REJECTS, Setting.NO_RESULT_OUT);
    private static final String FILE = "file";
    private static final String END = "end";
    private static final String START = "start";

    /** In place of the file, for an output of which there is a copy. It says whether the copy has the groups. */
    private static final String COPY = "copy";

    private final CheckpointName name;
    private final Map<Setting, Sink> sinks;

    /** Where this checkpoint's rejects begin in a file that other runs share. */
    private @Nullable String startOfRejects;

    OutputFiles(CheckpointName name, Map<Setting, Sink> sinks) {
        this.name = name;
        this.sinks = sinks;
        sinks.forEach((role, sink) -> {
            if (name.isGiven() && isOnlyAddedTo(sink)) {
                throw Problem.refused(
                        Setting.CHECKPOINT,
                        " cannot write each row exactly once to " + sink.name()
                                + ", which can neither be cut back nor written anew after a crash. Give ",
                        role,
                        " a file.");
            }
        });
    }

    static boolean isOnlyAddedTo(Sink sink) {
        return !sink.isRewritten() && !(sink instanceof Sink.Resumable);
    }

    boolean hasOutput() {
        return sinks.containsKey(Setting.OUT);
    }

    /** The output, if it can only be added to. */
    Optional<Sink> outputThatIsOnlyAddedTo() {
        return Optional.ofNullable(sinks.get(Setting.OUT)).filter(OutputFiles::isOnlyAddedTo);
    }

    /** The lists that a run with these sinks has to keep. */
    Set<KeptRows.Kind> copies() {
        Set<KeptRows.Kind> kinds = EnumSet.noneOf(KeptRows.Kind.class);
        sinks.forEach((role, sink) -> {
            if (sink.isRewritten()) {
                kinds.add(copyOf(role));
            }
            if (sink.isRewritten() && sink.wantsGroups()) {
                kinds.add(KeptRows.Kind.GROUPS);
            }
        });
        return kinds;
    }

    private static KeptRows.Kind copyOf(Setting role) {
        return role == Setting.OUT
                ? KeptRows.Kind.OUTPUT
                : role == Setting.REJECTS ? KeptRows.Kind.REJECTS : KeptRows.Kind.NO_RESULT;
    }

    /** Whether the entry has a copy of that output, with all that this sink needs. */
    static boolean hasCopy(CheckpointEntry entry, Setting role, Sink sink) {
        return entry.detail(role.key()) instanceof Map<?, ?> earlier
                && earlier.get(COPY) instanceof Boolean hasGroups
                && (hasGroups || !sink.wantsGroups());
    }

    /** The unit's rows that go into such a list. */
    static Spool rowsFor(KeptRows.Kind copy, UnitOfWork unit) {
        return switch (copy) {
            case OUTPUT -> unit.output;
            case GROUPS -> unit.groups;
            case REJECTS -> unit.rejects;
            default -> unit.noResult;
        };
    }

    /** @param addsToEarlier whether the outputs have the rows of another run, which are to stay */
    void begin(boolean addsToEarlier) throws IOException {
        for (Sink sink : sinks.values()) {
            if (addsToEarlier) {
                sink.resumeAtEnd();
            } else {
                beginAnew(sink);
            }
        }
    }

    private static void beginAnew(@Nullable Sink sink) throws IOException {
        if (sink instanceof Sink.Resumable file && !sink.isRewritten()) {
            file.resumeAt(null);
        }
    }

    /**
     * @param begun whether the files hold rows that count
     * @param isAtRest whether there is nothing to cut back, so that the files may have been moved away
     * @param replacesRejects whether the earlier rejects are to go
     */
    void resume(CheckpointEntry entry, boolean begun, boolean isAtRest, boolean replacesRejects) throws IOException {
        Map<?, ?> recorded = entry.parsedOutputs();
        Set<KeptRows.Kind> copied = KeptRows.extentsOf(entry).keySet();
        for (Setting role : ROLES) {
            Sink sink = sinks.get(role);
            Map<?, ?> earlier = recorded.get(role.key()) instanceof Map<?, ?> found ? found : Map.of();
            boolean isOrderly = isAtRest || entry.detail(CheckpointEntry.CUT_BACK) != null;
            if (role == Setting.REJECTS && sink != null && identity(sink).equals(earlier.get(FILE))) {
                startOfRejects = (String) earlier.get(START);
            }
            if (role == Setting.REJECTS && replacesRejects) {
                removeRejects(sink, earlier, isOrderly);
            } else if (earlier.containsKey(COPY)
                    && (copied.contains(copyOf(role)) || entry.phase() != Series.Phase.ENDED)) {
                if (begun && (sink == null || isOnlyAddedTo(sink) || !hasCopy(entry, role, sink))) {
                    throw name.mismatch(Text.of("its ", role, " was of another kind"));
                }
                beginAnew(sink);
            } else if (sink != null && isAtRest) {
                sink.resumeAtEnd();
            } else if (!isAtRest) {
                cutBack(role, sink, earlier, begun, isOrderly);
            }
        }
    }

    /** In a shared file, they can go only while they are its last rows. */
    private void removeRejects(@Nullable Sink sink, Map<?, ?> earlier, boolean isOrderly) throws IOException {
        if (startOfRejects == null || !(sink instanceof Sink.Resumable file)) {
            beginAnew(sink);
        } else if (isOrderly && file.hasRowsAfter(String.valueOf(earlier.get(END)))) {
            throw CheckpointName.refusal(
                    "Another run has added to " + file.name()
                            + ", so the rejects that are to be tried again cannot be taken out of it.",
                    Setting.REJECTS.set("have those that still fail in another file"));
        } else if (file.hasRowsAfter(startOfRejects)) {
            file.resumeAt(startOfRejects);
        } else {
            startOfRejects = null;
            beginAnew(file);
        }
    }

    /** @param isOrderly whether the last run left nothing past its marks, so that any more rows are another run's */
    private void cutBack(Setting role, @Nullable Sink sink, Map<?, ?> earlier, boolean begun, boolean isOrderly)
            throws IOException {
        boolean same = sink != null && !sink.isRewritten() && identity(sink).equals(earlier.get(FILE));
        // Rejects may be added after a failure: no earlier row belongs in them.
        boolean mayDiffer = !begun || (earlier.isEmpty() && (sink == null || role == Setting.REJECTS));
        if (!same && !mayDiffer) {
            throw name.mismatch(Text.of("its ", role, " was " + requireNonNullElse(earlier.get(FILE), "not given")));
        } else if (!same) {
            beginAnew(sink);
        } else if (sink instanceof Sink.Resumable file) {
            String mark = String.valueOf(earlier.get(END));
            file.resumeAt(mark);
            if (isOrderly && file.hasRowsAfter(mark)) {
                file.resumeAtEnd();
                startOfRejects = role == Setting.REJECTS ? null : startOfRejects;
            }
        } else {
            requireNonNull(sink).resumeAtEnd();
        }
    }

    private static String identity(Sink sink) {
        return sink instanceof Sink.Resumable file ? file.identity() : sink.name();
    }

    /** Makes the files survive a crash, and tells where each ends. */
    Map<String, Object> ends() throws IOException {
        Map<String, Object> ends = new LinkedHashMap<>();
        for (Map.Entry<Setting, Sink> output : sinks.entrySet()) {
            Sink sink = output.getValue();
            Map<String, Object> end =
                    new TreeMap<>(sink.isRewritten() ? Map.of(COPY, sink.wantsGroups()) : Map.of(FILE, identity(sink)));
            if (sink instanceof Sink.Resumable file && !sink.isRewritten()) {
                String mark = file.mark();
                end.put(END, mark);
                if (output.getKey() == Setting.REJECTS && file.isShared()) {
                    startOfRejects = requireNonNullElse(startOfRejects, mark);
                    end.put(START, startOfRejects);
                }
            }
            ends.put(output.getKey().key(), end);
        }
        return ends;
    }
}
