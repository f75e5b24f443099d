package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.step.Input;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes the next batch from the feed. Where each row has its own SQL, it ends before one that must go alone. */
final class Batcher {
    private final Parts parts;
    private final Pacer pacer;
    private final Feed feed;

    /** How many rows the last batch of scripts could have had, so that few are read only to be given back. */
    private int reach = Integer.MAX_VALUE;

    /** The signs of the last row, if it could share a batch. The next row nearly always has the same. */
    private @Nullable Signs lastBatched;

    Batcher(Parts parts, Pacer pacer, Feed feed) {
        this.parts = parts;
        this.pacer = pacer;
        this.feed = feed;
    }

    Batch from(Input first, long rowsInTransaction) throws Halt {
        int size = pacer.size(first.number(), rowsInTransaction);
        if (pacer.needsAutoCommit(first)) {
            return new Batch(List.of(first), Pace.AUTO_COMMIT, signs(first));
        } else if (!parts.step().variesByRow()) {
            return new Batch(
                    feed.batchFrom(first, size, pacer.lastAllowed(first.number())),
                    pacer.pace(),
                    parts.step().signs());
        }
        Signs signs = signs(first);
        Pace pace;
        try {
            pace = pacer.pace() == Pace.AUTO_COMMIT ? Pace.AUTO_COMMIT : pace(signs);
        } catch (Problem e) {
            throw Halt.unkeepable(first.number(), e.getMessage());
        }
        List<Input> rows = feed.batchFrom(
                first, pace == Pace.BATCHED ? Math.min(size, reach) : 1, pacer.lastAllowed(first.number()));
        int together = 1;
        while (together < rows.size() && batches(rows.get(together))) {
            together++;
        }
        reach = pace != Pace.BATCHED ? reach : (int) Math.min(Integer.MAX_VALUE, 4L * together);
        feed.giveBack(rows.subList(together, rows.size()));
        return new Batch(rows.subList(0, together), pace, signs);
    }

    private boolean batches(Input row) throws Halt {
        Signs signs = signs(row);
        if (!signs.equals(lastBatched)) {
            lastBatched = signs.keepsWork() == null && pace(signs) == Pace.BATCHED ? signs : null;
        }
        return lastBatched != null;
    }

    private Pace pace(Signs signs) {
        return Pace.choose(
                        parts.policy(),
                        parts.needsRollback(),
                        signs,
                        parts.step().batching(),
                        parts.rules().innerCommitNeedsAutoCommit())
                .pace();
    }

    private Signs signs(Input row) throws Halt {
        try {
            return parts.step().signs(row);
        } catch (SQLException e) {
            throw parts.broken(parts.rules().failure(e), "before row " + row.number());
        }
    }
}
