package io.github.callpipe.internal.progress.marks;

import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Text;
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
    private final RowSums found = new RowSums();

    /** Is null for a checkpoint of format version 1 or 2, which is compared through {@link #digest}. */
    private final @Nullable RowSums stored;

    private final Digest digest = new Digest();
    private final Map<Long, Long> sampledAt = new HashMap<>();
    private final Set<Long> unseen = new HashSet<>();

    public InputComparison(CheckpointEntry entry, RejectedRows rejects) {
        this.entry = entry;
        this.rejects = rejects;
        this.stored = RowSums.of(entry);
        if (stored != null) {
            stored.sample().forEach(row -> sampledAt.put(row.number(), row.checksum()));
            unseen.addAll(sampledAt.values());
        }
    }

    /** Returns the last row that has an outcome, or had an outcome before a retry began. */
    long through() {
        return stored == null ? entry.lastRow() : stored.through();
    }

    /** Adds a row of the input. Rows after {@link #through} affect only {@link #hasOnlyMoved}. */
    public void see(Input row) {
        if (row.number() <= through() && stored == null) {
            RowSums.addTo(digest, row);
        }
        for (Input line : row.lines()) {
            long checksum = RowSums.checksum(line);
            unseen.remove(checksum);
            sampledAt.remove(line.number(), checksum);
            if (line.number() <= through()) {
                found.add(line.number(), checksum, rejects);
            }
        }
    }

    public boolean hasSameSuccesses() {
        return stored == null ? digest.hex().equals(entry.rows()) : stored.hasSameSuccesses(found);
    }

    public boolean hasSameRejects() {
        return stored == null || stored.hasSameRejects(found);
    }

    /**
     * Returns whether all rows that succeeded seem to be present, but not all at their original positions. Removing a
     * rejected row from the input has this effect.
     */
    public boolean hasOnlyMoved() {
        return unseen.isEmpty() && !sampledAt.isEmpty();
    }

    /** Returns a message that rows have changed, which names a changed row if possible. */
    Text change() {
        Text all = Text.of("the input's rows up to ", Text.row(through()), ", which are done, have changed");
        if (stored == null || sampledAt.isEmpty()) {
            return all;
        }
        return Text.of(
                all,
                stored.isSampledInFull() ? ", beginning with " : ", among them ",
                Text.row(Collections.min(sampledAt.keySet())));
    }

    /** Returns the sums from which to resume, once the rows are known to be unchanged. */
    public RowSums sums() {
        return stored == null ? found : stored;
    }
}
