package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.spool.Spool;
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
 * Brings each output back in line with a checkpoint. A text file is truncated to its recorded end. A sink that each run
 * rewrites gets its rows again, from a copy that the checkpoint stores. Any other sink is append-only, which is exact
 * only after an orderly end.
 */
final class CheckpointOutputs {
    private static final List<Setting> OUTPUT_SETTINGS = List.of(Setting.OUT, Setting.REJECTS, Setting.NO_RESULT_OUT);
    private static final String FILE = "file";
    private static final String END = "end";
    private static final String START = "start";

    /**
     * This key replaces the file key for an output that has a stored copy. Its value says whether the copy includes the
     * groups.
     */
    private static final String COPY = "copy";

    private final CheckpointName name;
    private final Map<Setting, Sink> sinks;

    /** Holds the offset at which this checkpoint's rejects begin in a file that is shared with other runs. */
    private @Nullable String startOfRejects;

    CheckpointOutputs(CheckpointName name, Map<Setting, Sink> sinks) {
        this.name = name;
        this.sinks = sinks;
        sinks.forEach((role, sink) -> {
            if (name.isUserSupplied() && isAppendOnly(sink)) {
                throw JobErrors.refused(
                        Setting.CHECKPOINT,
                        " cannot write each row exactly once to " + sink.name()
                                + ", which can neither be cut back nor written anew after a crash. Give ",
                        role,
                        " a file.");
            }
        });
    }

    static boolean isAppendOnly(Sink sink) {
        return !sink.isRewritten() && !(sink instanceof Sink.Resumable);
    }

    boolean hasOutput() {
        return sinks.containsKey(Setting.OUT);
    }

    Optional<Sink> appendOnlyOutput() {
        return Optional.ofNullable(sinks.get(Setting.OUT)).filter(CheckpointOutputs::isAppendOnly);
    }

    /** Returns the kinds of copy that a run with these sinks has to store. */
    Set<CheckpointRowLists.RowListKind> requiredCopies() {
        Set<CheckpointRowLists.RowListKind> kinds = EnumSet.noneOf(CheckpointRowLists.RowListKind.class);
        sinks.forEach((role, sink) -> {
            if (sink.isRewritten()) {
                kinds.add(copyKindFor(role));
            }
            if (sink.isRewritten() && sink.wantsGroups()) {
                kinds.add(CheckpointRowLists.RowListKind.GROUPS);
            }
        });
        return kinds;
    }

    private static CheckpointRowLists.RowListKind copyKindFor(Setting role) {
        return role == Setting.OUT
                ? CheckpointRowLists.RowListKind.OUTPUT
                : role == Setting.REJECTS
                        ? CheckpointRowLists.RowListKind.REJECTS
                        : CheckpointRowLists.RowListKind.NO_RESULT;
    }

    /** Returns whether the entry has a copy of the given output, with everything that this sink needs. */
    static boolean hasCopy(CheckpointEntry entry, Setting role, Sink sink) {
        return entry.detail(role.key()) instanceof Map<?, ?> earlier
                && earlier.get(COPY) instanceof Boolean hasGroups
                && (hasGroups || !sink.wantsGroups());
    }

    /**
     * Returns whether the entry holds rows that were waiting for their columns. For an output that is not rewritten, a
     * copy of rows can be nothing else.
     */
    static boolean hasWaitingRows(CheckpointEntry entry) {
        return CheckpointRowLists.extentsOf(entry).containsKey(CheckpointRowLists.RowListKind.OUTPUT)
                && entry.detail(Setting.OUT.key()) instanceof Map<?, ?> output
                && !output.containsKey(COPY);
    }

    /** Returns whether the output holds this checkpoint's rows alone, and a resumed run can take them back. */
    boolean canTakeOutputBack() {
        Sink output = sinks.get(Setting.OUT);
        return output != null && (output.isRewritten() || (output instanceof Sink.Resumable file && !file.isShared()));
    }

    /** Returns the unit's rows that belong in the given kind of copy. */
    static Spool rowsFor(CheckpointRowLists.RowListKind copy, UnitOfWork unit) {
        return switch (copy) {
            case OUTPUT -> unit.output;
            case GROUPS -> unit.outputCounts;
            case REJECTS -> unit.rejects;
            default -> unit.noResult;
        };
    }

    /**
     * Positions the outputs for a new run.
     *
     * @param addsToEarlier whether the outputs contain rows of another run, which must be kept
     */
    void begin(boolean addsToEarlier) throws IOException {
        for (Sink sink : sinks.values()) {
            if (addsToEarlier) {
                sink.resumeAtEnd();
            } else {
                startFromScratch(sink);
            }
        }
    }

    private static void startFromScratch(@Nullable Sink sink) throws IOException {
        if (sink instanceof Sink.Resumable file && !sink.isRewritten()) {
            file.resumeAt(null);
        }
    }

    /**
     * Positions the outputs for a resumed run.
     *
     * @param begun whether the files contain rows that must be kept
     * @param isAtRest whether there is nothing to truncate, so that the files may have been moved away
     * @param replacesRejects whether the earlier rejects must be removed
     */
    void resume(CheckpointEntry entry, boolean begun, boolean isAtRest, boolean replacesRejects) throws IOException {
        Map<?, ?> recorded = entry.parsedOutputs();
        Set<CheckpointRowLists.RowListKind> copied =
                CheckpointRowLists.extentsOf(entry).keySet();
        for (Setting role : OUTPUT_SETTINGS) {
            Sink sink = sinks.get(role);
            Map<?, ?> earlier = recorded.get(role.key()) instanceof Map<?, ?> found ? found : Map.of();
            boolean isOrderly = isAtRest || entry.detail(CheckpointEntry.FILE_ENDS_CLEAN) != null;
            if (role == Setting.REJECTS && sink != null && identity(sink).equals(earlier.get(FILE))) {
                startOfRejects = (String) earlier.get(START);
            }
            if (role == Setting.REJECTS && replacesRejects) {
                removeRejects(sink, earlier, isOrderly);
            } else if (earlier.containsKey(COPY)
                    && (copied.contains(copyKindFor(role)) || entry.phase() != SeriesState.SeriesPhase.ENDED)) {
                if (begun && (sink == null || isAppendOnly(sink) || !hasCopy(entry, role, sink))) {
                    throw name.mismatchError(MessageText.of("its ", role, " was of another kind"));
                }
                startFromScratch(sink);
            } else if (sink != null && isAtRest) {
                sink.resumeAtEnd();
            } else if (!isAtRest) {
                truncateToRecordedEnd(role, sink, earlier, begun, isOrderly);
            }
        }
    }

    /** Rejects in a shared file can be removed only while they are the file's last rows. */
    private void removeRejects(@Nullable Sink sink, Map<?, ?> earlier, boolean isOrderly) throws IOException {
        if (startOfRejects == null || !(sink instanceof Sink.Resumable file)) {
            startFromScratch(sink);
        } else if (isOrderly && file.hasRowsAfter(String.valueOf(earlier.get(END)))) {
            throw CheckpointName.refusal(
                    "Another run has added to " + file.name()
                            + ", so the rejects that are to be tried again cannot be taken out of it.",
                    Setting.REJECTS.set("have those that still fail in another file"));
        } else if (file.hasRowsAfter(startOfRejects)) {
            file.resumeAt(startOfRejects);
        } else {
            startOfRejects = null;
            startFromScratch(file);
        }
    }

    /**
     * Truncates an output to its recorded end.
     *
     * @param isOrderly whether the last run left nothing beyond its recorded ends, so that any further rows belong
     *     to another run
     */
    private void truncateToRecordedEnd(
            Setting role, @Nullable Sink sink, Map<?, ?> earlier, boolean begun, boolean isOrderly) throws IOException {
        boolean same = sink != null && !sink.isRewritten() && identity(sink).equals(earlier.get(FILE));
        // A rejects output may be added after a failure, because no earlier row belongs in it.
        boolean mayDiffer = !begun || (earlier.isEmpty() && (sink == null || role == Setting.REJECTS));
        if (!same && !mayDiffer) {
            throw name.mismatchError(
                    MessageText.of("its ", role, " was " + requireNonNullElse(earlier.get(FILE), "not given")));
        } else if (!same) {
            startFromScratch(sink);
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

    /** Flushes the files to disk, and returns where each file ends. */
    Map<String, Object> flushAndDescribeEnds() throws IOException {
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
