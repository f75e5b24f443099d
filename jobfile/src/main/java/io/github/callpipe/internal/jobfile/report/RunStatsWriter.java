package io.github.callpipe.internal.jobfile.report;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Effects;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.value.AccountJson;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a run's statistics to a JSON file. */
public final class RunStatsWriter {
    private static final int HEAD_BYTES = 4096;
    private static final Pattern START_OF_LONG_STATS =
            Pattern.compile("(?s)\\{\\n  \"status\": \"\\w+\",\\n  \"rows_read\".*");
    private static final Pattern EARLIER_STATS_OR_BLANK = Pattern.compile("(?s)\\s*(\\{.*\"(rows_read|status)\".*)?");

    private RunStatsWriter() {}

    /** Removes the statistics of an earlier run, so that they are not mistaken for this run's if it is killed. */
    public static void discardEarlierStats(Path file) throws IOException {
        if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                && !FileSinks.isStream(file)
                && Files.isWritable(requireNonNull(file.toAbsolutePath().getParent()))) {
            Files.delete(file);
        } else if (Files.isRegularFile(file) && !FileSinks.isStream(file)) {
            Files.writeString(file, "");
        }
    }

    /**
     * Returns whether the file can be overwritten before the job is known: it is absent, blank or holds earlier
     * statistics. A refused job must not overwrite what may be its input.
     */
    public static boolean isSafeToOverwrite(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            return true;
        }
        try (InputStream in = Files.newInputStream(file)) {
            String head = new String(in.readNBytes(HEAD_BYTES), StandardCharsets.ISO_8859_1);
            return (head.length() < HEAD_BYTES ? EARLIER_STATS_OR_BLANK : START_OF_LONG_STATS)
                    .matcher(head)
                    .matches();
        }
    }

    /**
     * Writes the statistics file.
     *
     * @param error the reason why the run ended early, or null
     */
    public static void write(Summary run, int filesQuarantined, @Nullable CallpipeException error, Path file)
            throws IOException {
        Files.writeString(file, JsonText.pretty(statsOf(run, filesQuarantined, error)) + "\n");
    }

    public static Map<String, @Nullable Object> statsOf(
            Summary run, int filesQuarantined, @Nullable CallpipeException error) {
        Map<String, @Nullable Object> stats = new LinkedHashMap<>();
        stats.put(
                "status",
                error == null
                        ? run.rowsRejected() + run.rowsRejectedEarlier() + filesQuarantined > 0 ? "rejects" : "done"
                        : error.isRefused() ? "refused" : error.isStopped() ? "stopped" : "failed");
        stats.put("rows_read", run.rowsRead());
        stats.put("rows_written", run.rowsWritten());
        stats.put("rows_rejected", run.rowsRejected());
        stats.put("rows_skipped", run.rowsSkipped());
        stats.put("iterations", run.rowsRead() - run.rowsRejected());
        stats.put("rows_processed", run.lastUpdateCount());
        stats.put("round_trips", run.roundTrips());
        stats.put("commits", run.commits());
        stats.put("error_code", error == null ? null : error.sqlState());
        stats.put("vendor_code", error == null || error.sqlState() == null ? null : (Object) (long) error.vendorCode());
        stats.put("write_duration", run.durationOfCalls().toNanos());
        stats.put(
                "convert_duration", run.duration().minus(run.durationOfCalls()).toNanos());
        stats.put("module_duration", run.duration().toNanos());
        stats.put("script_read", run.scriptRowsRead());
        stats.put("script_inserted", run.scriptRowsInserted());
        stats.put("script_changed", run.scriptRowsChanged());
        stats.putAll(AccountJson.of(run.account()));
        stats.put(
                "effects",
                run.effects()
                        .map(effects ->
                                effects.tables().stream().map(AccountJson::of).toList())
                        .orElse(null));
        stats.put(
                "effects_are_upper_bounds",
                run.effects().map(Effects::areUpperBounds).orElse(null));
        stats.put(
                "effects_uncounted_tables",
                run.effects().map(Effects::uncountedTables).orElse(null));
        stats.put("runs", run.runs().stream().map(AccountJson::of).toList());
        return stats;
    }
}
