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

/** The memory and the journal of a writing procedure under default options, as the input grows. The memory is read from Linux's /proc. */
final class Growth {
    private Growth() {}

    static void print(WholeCommand callpipe) throws Exception {
        Workload workload = Workloads.of(Engine.POSTGRESQL, Workload.Form.WRITES);
        Database database = workload.database();
        Figures.printHead("rows", "peak resident memory, MiB", "most entries in the journal");
        for (int millions : List.of(1, 10)) {
            int rows = (int) (millions * 1e6 * Bench.SCALE);
            AtomicLong peak = new AtomicLong();
            AtomicLong entries = new AtomicLong();
            // A first run makes the tables.
            workload.checked(
                    database, callpipe.name(), () -> callpipe.run(workload, database, 1, List.of(), process -> {}));
            workload.checked(
                    database,
                    callpipe.name(),
                    () -> callpipe.run(workload, database, rows, List.of(), process -> {
                        while (!process.waitFor(1, TimeUnit.SECONDS)) {
                            peak.accumulateAndGet(kibibytes(process), Math::max);
                            entries.accumulateAndGet(
                                    Long.parseLong(database.value("SELECT count(*) FROM callpipe_journal")), Math::max);
                        }
                    }));
            Figures.printRow(
                    List.of(String.format(Locale.ROOT, "%,d | %d | %,d", rows, peak.get() >> 10, entries.get())));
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
