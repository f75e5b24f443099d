package io.github.callpipe.internal.progress.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.shared.JsonText;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint in its stored form.
 *
 * @param steps a digest of what is done to each row
 * @param lastRow the last input row that the outputs have; in a series, the number of rows that all runs have done
 * @param rows checksums of the input rows that are done; in a series, the kind of its marks
 * @param outputs JSON that holds the output's fields, where each file ends, the series, and the details named by
 *     this type's constants
 * @param hasParts whether the entry has format version 2 and has rows in the table of parts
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

    /** This detail holds a digest of the before-loop hook, once the hook's work is committed. */
    public static final String HOOK = "before-loop";

    /** This detail holds the last row that had an outcome before a retry began. */
    public static final String THROUGH = "through";

    /** This detail holds the lists of {@link KeptRows}. */
    public static final String KEPT = "kept";

    /** This detail holds the rows that may have done work which is not recorded. */
    public static final String IN_DOUBT = "in-doubt";

    /** This detail holds the first row of a later run with which the user continued manually. */
    public static final String CONTINUED = "continued";

    /** This detail is present once the continuing run has reached the end of its input. */
    public static final String CONTINUED_TO_END = "continued-to-end";

    /** This detail is present if no output file has data beyond its recorded end. */
    public static final String CUT_BACK = "cut-back";

    /** This detail is present if the run recorded only that it had begun to write. */
    public static final String UNRECORDED = "unrecorded";

    public Map<?, ?> parsedOutputs() {
        return (Map<?, ?>) requireNonNull(JsonText.parse(outputs));
    }

    @Nullable
    public Object detail(String key) {
        return parsedOutputs().get(key);
    }

    /**
     * Returns a copy with the detail set.
     *
     * @param value the new value, or null to remove the detail
     */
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
