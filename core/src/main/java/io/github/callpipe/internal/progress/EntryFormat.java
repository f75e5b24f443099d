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

/** Describes a run's progress as its checkpoint stores it. */
final class EntryFormat {
    private final Marks marks;
    private final String steps;
    private final List<String> input;

    /** A digest of hook before-loop, whose work is committed with the run's start; null without that hook. */
    private final @Nullable String hook;

    /** Makes this run's entries differ from those of any other. */
    private final long run = Journal.newWriter();

    /** @param input the names of the input's fields */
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
