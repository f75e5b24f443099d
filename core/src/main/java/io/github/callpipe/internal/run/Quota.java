package io.github.callpipe.internal.run;

import io.github.callpipe.internal.step.Input;
import java.util.HashSet;
import java.util.Set;

/** What the connections of one run have used of --max-rejects. */
final class Quota {
    /** For a run that has no bound, or one connection, which then knows by itself what is left. */
    static final Quota UNSHARED = new Quota(-1);

    private final long most;
    private final Set<Long> rows = new HashSet<>();

    Quota(long most) {
        this.most = most;
    }

    /** How many failures a batch may pass over without asking. */
    long inBatch(long left) {
        return most < 0 ? left : 0;
    }

    /** Whether the row may become a reject. A row that is replayed keeps its place. */
    synchronized boolean claim(Input row) {
        return most < 0 || rows.contains(row.number()) || (rows.size() < most && rows.add(row.number()));
    }
}
