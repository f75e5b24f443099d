package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.value.JsonText;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint in its stored form.
 *
 * @param stepsDigest a digest of what is done to each row
 * @param lastRow the last input row that the outputs have; in a series, the number of rows that all runs have done
 * @param rowSummary checksums of the input rows that are done; in a series, the kind of its marks
 * @param outputsJson JSON that holds the output's fields, where each file ends, the series, and the details named by
 *     this type's constants
 * @param hasParts whether the entry has format version 2 and has rows in the table of parts
 */
public record CheckpointEntry(
        String stepsDigest,
        long lastRow,
        String rowSummary,
        long rejected,
        boolean finished,
        String outputsJson,
        boolean hasParts,
        @Nullable SeriesState series) {

    /** This detail holds a digest of the before-loop hook, once the hook's work is committed. */
    public static final String BEFORE_LOOP_DIGEST = "before-loop";

    /** This detail holds the last row that had an outcome before a retry began. */
    public static final String LAST_ROW_BEFORE_RETRY = "through";

    /** This detail holds the lists of {@link CheckpointRowLists}. */
    public static final String KEPT_LISTS = "kept";

    /** This detail holds the rows that may have done work which is not recorded. */
    public static final String IN_DOUBT = "in-doubt";

    /** This detail holds the first row of a later run with which the user continued manually. */
    public static final String CONTINUED_FROM_ROW = "continued";

    /** This detail is present once the continuing run has reached the end of its input. */
    public static final String CONTINUED_TO_END = "continued-to-end";

    /** This detail is present if no output file has data beyond its recorded end. */
    public static final String FILE_ENDS_CLEAN = "cut-back";

    /** This detail says that the rows which waited for the output's columns were written when the run ended early. */
    public static final String WAITING_ROWS_WRITTEN = "waiting-rows-written";

    /** This detail is present if the run recorded only that it had begun to write. */
    public static final String UNRECORDED_WRITES = "unrecorded";

    public Map<?, ?> parsedOutputs() {
        return (Map<?, ?>) requireNonNull(JsonText.parse(outputsJson));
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
    public CheckpointEntry withDetail(String key, @Nullable Object value) {
        Map<Object, @Nullable Object> changed = new LinkedHashMap<>(parsedOutputs());
        changed.compute(key, (same, old) -> value);
        return new CheckpointEntry(
                stepsDigest, lastRow, rowSummary, rejected, finished, JsonText.of(changed), hasParts, series);
    }

    public RowNumberSet inDoubt() {
        return detail(IN_DOUBT) instanceof String rowsInDoubt ? RowNumberSet.parse(rowsInDoubt) : RowNumberSet.NONE;
    }

    public SeriesState.@Nullable SeriesPhase phase() {
        return series == null ? null : series.phase();
    }
}
