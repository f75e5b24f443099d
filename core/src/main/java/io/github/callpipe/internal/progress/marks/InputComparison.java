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

/** Compares the rows of an input with those that a checkpoint by position has done. */
public final class InputComparison {
    private final CheckpointEntry entry;
    private final RejectedRows rejects;
    private final RowSums found = new RowSums();

    /** Null for a checkpoint of format version 1 or 2, for which there is {@link #digest}. */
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

    /** The last row that has an outcome, or had one before a retry began. */
    long through() {
        return stored == null ? entry.lastRow() : stored.through();
    }

    /** Takes a row of the input. Those after {@link #through} count only for {@link #hasOnlyMoved}. */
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

    /** Whether the rows that succeeded seem all to be there, but not all in their places. Taking out a reject does that. */
    public boolean hasOnlyMoved() {
        return unseen.isEmpty() && !sampledAt.isEmpty();
    }

    /** Says that rows have changed, and names one where it can. */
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

    /** The sums to go on from, once the rows are known to be the same. */
    public RowSums sums() {
        return stored == null ? found : stored;
    }
}
