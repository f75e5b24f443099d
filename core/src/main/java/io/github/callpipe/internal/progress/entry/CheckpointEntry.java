package io.github.callpipe.internal.progress.entry;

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
 * @param hasParts whether it is of format version 2, and has rows in the table of parts
 */
public record CheckpointEntry(
        String steps,
        long lastRow,
        String rows,
        long rejected,
        boolean finished,
        String outputs,
        boolean hasParts,
        @Nullable Series series) {

    /** A digest of hook before-loop, once its work is committed. */
    public static final String HOOK = "before-loop";

    /** The last row that had an outcome before a retry began. */
    public static final String THROUGH = "through";

    /** The lists of {@link KeptRows}. */
    public static final String KEPT = "kept";

    /** Rows that may have done work of which there is no record. */
    public static final String IN_DOUBT = "in-doubt";

    /** The first row of a later run, with which the user went on by hand. */
    public static final String CONTINUED = "continued";

    /** Present once that later run has come to the end of its input. */
    public static final String CONTINUED_TO_END = "continued-to-end";

    /** Present if no output file has anything past its recorded end. */
    public static final String CUT_BACK = "cut-back";

    /** Present if the run recorded nothing but that it had begun to write. */
    public static final String UNRECORDED = "unrecorded";

    public Map<?, ?> parsedOutputs() {
        return (Map<?, ?>) requireNonNull(JsonText.parse(outputs));
    }

    @Nullable
    public Object detail(String key) {
        return parsedOutputs().get(key);
    }

    /** @param value null to remove the detail */
    public CheckpointEntry with(String key, @Nullable Object value) {
        Map<Object, @Nullable Object> changed = new LinkedHashMap<>(parsedOutputs());
        changed.compute(key, (same, old) -> value);
        return new CheckpointEntry(steps, lastRow, rows, rejected, finished, JsonText.of(changed), hasParts, series);
    }

    public RowSet inDoubt() {
        return detail(IN_DOUBT) instanceof String rowsInDoubt ? RowSet.parse(rowsInDoubt) : RowSet.NONE;
    }

    public Series.@Nullable Phase phase() {
        return series == null ? null : series.phase();
    }
}
