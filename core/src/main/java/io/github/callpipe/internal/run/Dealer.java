package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.plan.NameMatch;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the connection for each row. */
final class Dealer {
    private static final int MOST = 1000;

    private final int lanes;
    private final int key;
    private long dealt;
    private int turn;

    Dealer(Policy policy, List<Field> fields) {
        this.lanes = policy.lanes();
        this.key = policy.key() == null || fields.isEmpty()
                ? -1
                : NameMatch.field("--key " + policy.key(), policy.key(), fields);
    }

    /** Stretches grow with the rows seen, so that a short input is spread evenly and a long one fills batches. */
    int chunkSize() {
        return (int) Math.max(1, Math.min(MOST, dealt / (8L * lanes)));
    }

    int[] lanes(List<Input> chunk) {
        dealt += chunk.size();
        turn = (turn + 1) % lanes;
        return chunk.stream()
                .mapToInt(row -> key < 0 ? turn : laneOf(row.values()[key]))
                .toArray();
    }

    /** What a database may take for one key, such as 7 and 07.0, or 'a' and 'A ', stays together. */
    private int laneOf(@Nullable Object value) {
        String text = value == null ? "" : Words.lower(ValueText.of(value).strip());
        Number number = Numbers.parse(text);
        // Adding zero turns a negative zero into the other.
        long hash = number == null ? text.hashCode() : Double.hashCode(number.doubleValue() + 0.0);
        // Multiplying by the golden ratio spreads keys that come in steps.
        long spread = (hash * 0x9E3779B97F4A7C15L) >>> 32;
        return (int) ((spread * lanes) >>> 32);
    }
}
