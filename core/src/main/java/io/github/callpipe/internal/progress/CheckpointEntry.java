package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.shared.JsonText;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint as it is stored.
 *
 * @param steps a digest of what is done to each row
 * @param lastRow the last input row that the outputs have; in a series, how many rows all runs have done
 * @param rows checksums of the input rows that are done; in a series, the kind of its marks
 * @param outputs JSON: the output's fields, where each file ends, the series, and the details named here
 * @param hasParts whether it is of format version 2, and has rows that {@link PartMigration} must move
 */
record CheckpointEntry(
        String steps,
        long lastRow,
        String rows,
        long rejected,
        boolean finished,
        String outputs,
        boolean hasParts,
        @Nullable Series series) {

    /** A digest of hook before-loop, once its work is committed. */
    static final String HOOK = "before-loop";

    /** The lists of {@link KeptRows}. */
    static final String KEPT = "kept";

    /** Rows that may have done work of which there is no record. */
    static final String IN_DOUBT = "in-doubt";

    /** The first row of a later run, with which the user went on by hand. */
    static final String CONTINUED = "continued";

    /** Present if no output file has anything past its recorded end. */
    static final String CUT_BACK = "cut-back";

    /** Present if the run recorded nothing but that it had begun to write. */
    static final String UNRECORDED = "unrecorded";

    Map<?, ?> parsedOutputs() {
        return (Map<?, ?>) requireNonNull(JsonText.parse(outputs));
    }

    @Nullable
    Object detail(String key) {
        return parsedOutputs().get(key);
    }

    /** @param value null to remove the detail */
    CheckpointEntry with(String key, @Nullable Object value) {
        Map<Object, @Nullable Object> changed = new LinkedHashMap<>(parsedOutputs());
        changed.compute(key, (same, old) -> value);
        return new CheckpointEntry(steps, lastRow, rows, rejected, finished, JsonText.of(changed), hasParts, series);
    }

    RowSet inDoubt() {
        return detail(IN_DOUBT) instanceof String rowsInDoubt ? RowSet.parse(rowsInDoubt) : RowSet.NONE;
    }

    Series.@Nullable Phase phase() {
        return series == null ? null : series.phase();
    }
}
