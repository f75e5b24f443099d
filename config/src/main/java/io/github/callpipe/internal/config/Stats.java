package io.github.callpipe.internal.config;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Tally;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a run's figures. */
public final class Stats {
    private Stats() {}

    public static void write(Report report, Path file) throws IOException {
        Tally tally = report.tally();
        Failure failure = report.halt() == null ? null : report.halt().failure();
        Map<String, @Nullable Object> stats = new LinkedHashMap<>();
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
