package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import org.jspecify.annotations.Nullable;

/** One way of making a workload's calls. */
interface Contender {
    /** @param total what the calls gave in all; null where that is only in the database, or was dropped there */
    record Lap(long calls, long nanos, @Nullable Long total) {}

    String name();

    Lap run(Workload workload, Database database) throws Exception;
}
