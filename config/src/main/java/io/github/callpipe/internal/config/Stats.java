package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.formats.Sinks;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Tally;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a run's figures. */
public final class Stats {
    private static final int MOST_BYTES = 4096;
    private static final Pattern EARLIER = Pattern.compile("(?s)\\s*(\\{.*\"(rows_read|status)\".*)?");

    private Stats() {}

    /** Removes the figures of an earlier run, so that they are not taken for this one's should it be killed. */
    public static void forget(Path file) throws IOException {
        if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                && !Sinks.isStream(file)
                && Files.isWritable(requireNonNull(file.toAbsolutePath().getParent()))) {
            Files.delete(file);
        } else if (Files.isRegularFile(file) && !Sinks.isStream(file)) {
            Files.writeString(file, "");
        }
    }

    /** Whether the file can be written without knowing the job: a refusal must not overwrite what may be its input. */
    public static boolean isExpendable(Path file) throws IOException {
        return !Files.isRegularFile(file)
                || (Files.size(file) < MOST_BYTES
                        && EARLIER.matcher(Files.readString(file, StandardCharsets.ISO_8859_1))
                                .matches());
    }

    /** @param refused whether the run was turned down before any step ran */
    public static void write(Report report, boolean refused, Path file) throws IOException {
        Tally tally = report.tally();
        Halt halt = report.halt();
        Failure failure = halt == null ? null : halt.failure();
        Map<String, @Nullable Object> stats = new LinkedHashMap<>();
        stats.put(
                "status",
                refused
                        ? "refused"
                        : halt != null
                                ? halt.isStop() ? "stopped" : "failed"
                                : tally.allRejected() > 0 ? "rejects" : "done");
        stats.put("rows_read", tally.rowsRead());
        stats.put("rows_written", tally.rowsWritten());
        stats.put("rows_rejected", tally.rowsRejected());
        stats.put("iterations", tally.iterations());
        stats.put("rows_processed", tally.lastUpdateCount());
        stats.put("round_trips", tally.roundTrips());
        stats.put("commits", tally.commits());
        stats.put("error_code", failure == null ? null : failure.sqlState());
        stats.put("vendor_code", failure == null ? null : (Object) (long) failure.vendorCode());
        stats.put("write_duration", tally.nanosInCalls());
        stats.put("convert_duration", tally.nanos() - tally.nanosInCalls());
        stats.put("module_duration", tally.nanos());
        stats.put("script_read", tally.counts().read());
        stats.put("script_inserted", tally.counts().inserted());
        stats.put("script_changed", tally.counts().updated() + tally.counts().deleted());
        Files.writeString(file, JsonText.pretty(stats) + "\n");
    }
}
