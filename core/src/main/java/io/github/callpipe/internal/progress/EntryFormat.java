package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.shared.JsonText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Builds the checkpoint entries that describe a run's progress. */
final class EntryFormat {
    private final Marks marks;
    private final String steps;
    private final List<String> input;

    /**
     * Holds a digest of the before-loop hook, whose work is committed with the run's start, or null if there is no such
     * hook.
     */
    private final @Nullable String hook;

    /** This random id makes the run's entries differ from those of any other run. */
    private final long run = Journal.newWriter();

    /**
     * Creates the factory for one run.
     *
     * @param input the names of the input's fields
     */
    EntryFormat(Marks marks, String steps, List<String> input, @Nullable String hook) {
        this.marks = marks;
        this.steps = steps;
        this.input = input;
        this.hook = hook;
    }

    boolean hasHook() {
        return hook != null;
    }

    List<String> inputNames() {
        return input;
    }

    CheckpointEntry entry(OutputTracker.Place place, Series.Phase phase) {
        Marks.Reach to = place.reach();
        Series series = marks.neverFinishes() ? new Series(phase, false, to.lastRow(), input, marks.folder()) : null;
        Map<String, Object> outputs = new LinkedHashMap<>();
        outputs.put("run", Long.toHexString(run));
        Optional.ofNullable(hook).ifPresent(digest -> outputs.put(CheckpointEntry.HOOK, digest));
        outputs.putAll(place.outputs());
        outputs.put(CheckpointEntry.KEPT, KeptRows.asJson(place.kept()));
        outputs.putAll(to.tally().details());
        if (series != null) {
            outputs.put("series", series.asJson());
        }
        return new CheckpointEntry(
                steps,
                series != null ? to.rows() : to.lastRow(),
                to.tally().summary(),
                to.rejected(),
                series == null && phase == Series.Phase.ENDED,
                JsonText.of(outputs),
                false,
                series);
    }
}
