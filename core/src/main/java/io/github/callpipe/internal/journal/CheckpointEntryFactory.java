package io.github.callpipe.internal.journal;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.entry.StoredAccount;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.value.JsonText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Builds the checkpoint entries that describe a run's progress. */
final class CheckpointEntryFactory {
    private final ProgressMarks progressMarks;
    private final String steps;
    private final List<String> input;
    private final List<Checkpoints.PastRun> runs;

    /**
     * Holds a digest of the before-loop hook, whose work is committed with the run's start, or null if there is no such
     * hook.
     */
    private final @Nullable String beforeLoopDigest;

    /** This random id makes the run's entries differ from those of any other run. */
    private final long runId = Journal.newWriterId();

    /**
     * Creates the factory for one run.
     *
     * @param input the names of the input's fields
     * @param runs the runs of the job, ending with this run
     */
    CheckpointEntryFactory(
            ProgressMarks progressMarks,
            String steps,
            List<String> input,
            @Nullable String beforeLoopDigest,
            List<Checkpoints.PastRun> runs) {
        this.runs = runs;
        this.progressMarks = progressMarks;
        this.steps = steps;
        this.input = input;
        this.beforeLoopDigest = beforeLoopDigest;
    }

    boolean hasBeforeLoopHook() {
        return beforeLoopDigest != null;
    }

    List<String> inputNames() {
        return input;
    }

    CheckpointEntry createEntry(OutputTracker.OutputPosition place, SeriesState.SeriesPhase seriesPhase) {
        ProgressMarks.WrittenProgress to = place.reach();
        SeriesState seriesState = progressMarks.isSeries()
                ? new SeriesState(seriesPhase, false, to.lastRow(), input, progressMarks.folder())
                : null;
        Map<String, Object> outputs = new LinkedHashMap<>();
        outputs.put("run", Long.toHexString(runId));
        Optional.ofNullable(beforeLoopDigest)
                .ifPresent(digest -> outputs.put(CheckpointEntry.BEFORE_LOOP_DIGEST, digest));
        outputs.putAll(place.outputs());
        outputs.put(CheckpointEntry.KEPT_LISTS, CheckpointRowLists.asJson(place.kept()));
        outputs.putAll(to.tally().details());
        outputs.put(StoredAccount.DETAIL, new StoredAccount(place.account(), runs).encode());
        if (seriesState != null) {
            outputs.put("series", seriesState.asJson());
        }
        return new CheckpointEntry(
                steps,
                seriesState != null ? to.rows() : to.lastRow(),
                to.tally().summary(),
                to.rejected(),
                seriesState == null && seriesPhase == SeriesState.SeriesPhase.ENDED,
                JsonText.of(outputs),
                false,
                seriesState);
    }
}
