package io.github.callpipe.internal.engine.parallel;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the connection for each row. */
final class RowDistributor {
    private static final int MAX_CHUNK_ROWS = 1000;

    private final int workers;
    private final int keyFieldIndex;
    private long assignedCount;
    private int roundRobinWorker;

    RowDistributor(CommitAndFailureSettings commitAndFailureSettings, List<Field> fields) {
        this.workers = commitAndFailureSettings.workers();
        this.keyFieldIndex = commitAndFailureSettings.key() == null || fields.isEmpty()
                ? -1
                : NameMatch.requireFieldIndex(
                        MessageText.of(Setting.KEY, " " + commitAndFailureSettings.key()),
                        commitAndFailureSettings.key(),
                        fields);
    }

    /**
     * Chunks grow with the number of rows seen, so that a short input is spread evenly and a long input fills batches.
     */
    int chunkSize() {
        return (int) Math.max(1, Math.min(MAX_CHUNK_ROWS, assignedCount / (8L * workers)));
    }

    int[] chooseWorkers(List<WorkRow> chunk) {
        assignedCount += chunk.size();
        roundRobinWorker = (roundRobinWorker + 1) % workers;
        return chunk.stream()
                .mapToInt(row -> keyFieldIndex < 0 ? roundRobinWorker : workerOf(row.values()[keyFieldIndex]))
                .toArray();
    }

    /**
     * Values that a database may treat as the same key, such as 7 and 07.0, or 'a' and 'A ', go to the same connection.
     */
    private int workerOf(@Nullable Object value) {
        String text = value == null ? "" : Words.lower(ValueText.of(value).strip());
        Number number = Numbers.parse(text);
        // Adding zero turns negative zero into positive zero.
        long hash = number == null ? text.hashCode() : Double.hashCode(number.doubleValue() + 0.0);
        // Multiplying by the golden ratio spreads keys that increase in regular steps.
        long spread = (hash * 0x9E3779B97F4A7C15L) >>> 32;
        return (int) ((spread * workers) >>> 32);
    }
}
