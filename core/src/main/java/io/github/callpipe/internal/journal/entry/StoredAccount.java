package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.engine.account.TallySnapshot;
import io.github.callpipe.internal.value.AccountJson;
import io.github.callpipe.internal.value.JsonText;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The job's account and runs, as a checkpoint's entry stores them. The JSON is Base64-encoded, because a message may
 * hold characters that the database's encoding lacks.
 *
 * @param runs the runs of the job, oldest first
 */
public record StoredAccount(TallySnapshot tally, List<Checkpoints.PastRun> runs) {
    public static final String DETAIL = "account";

    /** The entry is written twice a second, so it has these limits. The first run is always kept. */
    private static final int MAX_RUNS = 20;

    private static final int MAX_INPUTS_PER_RUN = 100;

    /** Returns null if there is no entry, or if it is from an earlier release. */
    public static @Nullable StoredAccount of(@Nullable CheckpointEntry entry) {
        if (entry == null || !(entry.detail(DETAIL) instanceof String encoded)) {
            return null;
        }
        Map<?, ?> json = (Map<?, ?>)
                requireNonNull(JsonText.parse(new String(Base64.getDecoder().decode(encoded), StandardCharsets.UTF_8)));
        List<String> patterns = ((List<?>) requireNonNull(json.get("patterns")))
                .stream().map(String::valueOf).toList();
        return new StoredAccount(new TallySnapshot(AccountJson.toAccount(json), patterns), AccountJson.toRuns(json));
    }

    public String encode() {
        Map<String, @Nullable Object> json = AccountJson.of(tally.counts());
        json.put("patterns", tally.patterns());
        json.put(
                "runs",
                IntStream.range(0, runs.size())
                        .filter(i -> i == 0 || i > runs.size() - MAX_RUNS)
                        .mapToObj(i -> toJson(runs.get(i)))
                        .toList());
        return Base64.getEncoder().encodeToString(JsonText.of(json).getBytes(StandardCharsets.UTF_8));
    }

    /** A run's error is left out, since it may quote a row, whose values must not outlast the job. */
    private static Map<String, @Nullable Object> toJson(Checkpoints.PastRun run) {
        Map<String, @Nullable Object> json = AccountJson.of(run);
        json.remove("error");
        if (json.get("inputs") instanceof List<?> inputs) {
            json.put("inputs", inputs.stream().limit(MAX_INPUTS_PER_RUN).toList());
        }
        return json;
    }
}
