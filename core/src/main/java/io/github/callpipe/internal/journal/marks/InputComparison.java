package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.RowDigest;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares the rows of an input with the rows that a checkpoint by position has processed. */
public final class InputComparison {
    private final CheckpointEntry entry;
    private final RejectedRows rejects;
    private final RowChecksums found = new RowChecksums();

    /** Is null for a checkpoint of format version 1 or 2, which is compared through {@link #rowDigest}. */
    private final @Nullable RowChecksums stored;

    private final RowDigest rowDigest = new RowDigest();
    private final Map<Long, Long> unmatchedSamples = new HashMap<>();
    private final Set<Long> unseenSampleChecksums = new HashSet<>();

    public InputComparison(CheckpointEntry entry, RejectedRows rejects) {
        this.entry = entry;
        this.rejects = rejects;
        this.stored = RowChecksums.of(entry);
        if (stored != null) {
            stored.sample().forEach(row -> unmatchedSamples.put(row.number(), row.checksum()));
            unseenSampleChecksums.addAll(unmatchedSamples.values());
        }
    }

    /** Returns the last row that has an outcome, or had an outcome before a retry began. */
    long lastComparedRow() {
        return stored == null ? entry.lastRow() : stored.lastRowWithOutcome();
    }

    /** Adds a row of the input. Rows after {@link #lastComparedRow} affect only {@link #haveRowsOnlyMoved}. */
    public void addRow(WorkRow row) {
        if (row.number() <= lastComparedRow() && stored == null) {
            RowChecksums.addTo(rowDigest, row);
        }
        for (WorkRow line : row.memberRows()) {
            long checksum = RowChecksums.checksum(line);
            unseenSampleChecksums.remove(checksum);
            unmatchedSamples.remove(line.number(), checksum);
            if (line.number() <= lastComparedRow()) {
                found.add(line.number(), checksum, rejects);
            }
        }
    }

    public boolean hasSameSuccesses() {
        return stored == null ? rowDigest.hex().equals(entry.rowSummary()) : stored.hasSameSuccesses(found);
    }

    public boolean hasSameRejects() {
        return stored == null || stored.hasSameRejects(found);
    }

    /**
     * Returns whether all rows that succeeded seem to be present, but not all at their original positions. Removing a
     * rejected row from the input has this effect.
     */
    public boolean haveRowsOnlyMoved() {
        return unseenSampleChecksums.isEmpty() && !unmatchedSamples.isEmpty();
    }

    /** Returns a message that rows have changed, which names a changed row if possible. */
    MessageText describeChange() {
        MessageText all = MessageText.of(
                "the input's rows up to ", MessageText.row(lastComparedRow()), ", which are done, have changed");
        if (stored == null || unmatchedSamples.isEmpty()) {
            return all;
        }
        return MessageText.of(
                all,
                stored.isSampledInFull() ? ", beginning with " : ", among them ",
                MessageText.row(Collections.min(unmatchedSamples.keySet())));
    }

    /** Returns the sums from which to resume, once the rows are known to be unchanged. */
    public RowChecksums sums() {
        return stored == null ? found : stored;
    }
}
