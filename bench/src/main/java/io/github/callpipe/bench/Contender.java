package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import org.jspecify.annotations.Nullable;

/** One way of making a workload's calls. */
interface Contender {
    /** @param total what the calls gave in all; null where that is only in the database */
    record Lap(long calls, long nanos, @Nullable Long total) {
        double rate() {
            return calls * 1e9 / nanos;
        }
    }

    String name();

    /** Whether it can do the job at all. */
    default boolean suits(Workload workload) {
        return true;
    }

    Lap run(Workload workload, Database database) throws Exception;
}
