package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Time and memory as the input grows. The memory is read from Linux's /proc. */
final class Growth {
    private Growth() {}

    static void print(WholeCommand callpipe) throws Exception {
        Workload workload = Workload.of(Engine.POSTGRESQL, Workload.Form.SCALAR);
        Database database = workload.database();
        Figures.printHead("rows", "seconds", "µs per row", "peak resident memory, MiB");
        for (int millions : List.of(1, 3, 10)) {
            int rows = (int) (millions * 1e6 * Bench.SCALE);
            AtomicLong peak = new AtomicLong();
            Contender.Lap lap = workload.checked(
                    database,
                    callpipe.name(),
                    () -> callpipe.run(workload, database, rows, List.of(), notingPeak(peak)));
            Figures.printRow(List.of(String.format(
                    Locale.ROOT,
                    "%,d | %.1f | %.2f | %d",
                    rows,
                    lap.nanos() / 1e9,
                    1e6 / lap.rate(),
                    peak.get() >> 10)));
        }
    }

    /** @param peak of the resident memory, in KiB */
    static WholeCommand.Onlooker notingPeak(AtomicLong peak) {
        return process -> {
            while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
                peak.accumulateAndGet(kibibytes(process), Math::max);
            }
        };
    }

    private static long kibibytes(Process process) {
        try (Stream<String> status = Files.lines(Path.of("/proc", Long.toString(process.pid()), "status"))) {
            return status.filter(line -> line.startsWith("VmHWM"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException | UncheckedIOException e) {
            // The process has just ended.
            return 0;
        }
    }
}
