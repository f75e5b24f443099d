package io.github.callpipe.internal.progress.marks;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the new files of a folder completely before any row runs, and refuses files that are unreadable or were
 * delivered before.
 */
public final class NewFiles {
    /** Identifies the first rows of a file by their count and the sum of their checksums. */
    record Beginning(long rows, long sum) {}

    private record Read(String file, long rows) {}

    private final SeveralSources folder;
    private final StopRequest stop;
    private final boolean refusesDuplicates;

    /**
     * Creates the check.
     *
     * @param hasKeys whether rows are identified by their keys, so that no row can run twice anyway
     */
    public NewFiles(SeveralSources folder, StopRequest stop, boolean hasKeys) {
        this.folder = folder;
        this.stop = stop;
        this.refusesDuplicates = !hasKeys && !folder.owner().allowsDuplicates();
    }

    /** Checks all files, for a checkpoint that does not track files. */
    public void checkAll() {
        check(folder.names(), Set.of(), Map.of());
    }

    /**
     * Checks the given files.
     *
     * @param begun the files that so far appear only in the journal; they are not refused, but their copies are
     * @param known the names of the files that are completely or partly done
     */
    void check(Collection<String> files, Set<String> begun, Map<Beginning, String> known) {
        long longest = refusesDuplicates
                ? known.keySet().stream().mapToLong(Beginning::rows).max().orElse(0)
                : 0;
        Map<Long, List<Read>> byFirstRow = new LinkedHashMap<>();
        for (String file : files) {
            Comparison rows = new Comparison(begun.contains(file) ? Map.of() : known, Math.max(1, longest));
            if (FileChecksums.read(folder, file, stop, rows)
                    && refusesDuplicates
                    && !rows.isBlamed(file)
                    && rows.count > 0) {
                byFirstRow.computeIfAbsent(rows.first, any -> new ArrayList<>()).add(new Read(file, rows.count));
            }
        }
        byFirstRow.values().stream().filter(alike -> alike.size() > 1).forEach(alike -> compare(alike, begun));
        folder.refuseIfFaulty();
    }

    /** If two files have the same rows, the file with the longer name, such as "mon (1).csv", counts as the copy. */
    private void compare(List<Read> alike, Set<String> begun) {
        Map<Beginning, String> originals = new HashMap<>();
        alike.stream()
                .sorted(Comparator.<Read, Boolean>comparing(read -> !begun.contains(read.file()))
                        .thenComparingLong(Read::rows)
                        .thenComparingInt(read -> read.file().length()))
                .forEach(read -> {
                    Comparison rows = new Comparison(begun.contains(read.file()) ? Map.of() : originals, read.rows());
                    if (FileChecksums.read(folder, read.file(), stop, rows) && !rows.isBlamed(read.file())) {
                        originals.put(new Beginning(rows.count, rows.sum), read.file());
                    }
                });
    }

    /** Checks whether one file begins with the rows of a known file. */
    private final class Comparison implements FileChecksums.Visitor {
        private final Map<Beginning, String> known;
        private final long longest;
        private long count;
        private long first;
        private long sum;
        private @Nullable Beginning repeated;

        Comparison(Map<Beginning, String> known, long longest) {
            this.known = known;
            this.longest = longest;
        }

        @Override
        public void row(long number, LongSupplier checksum) {
            count = number;
            if (number <= longest) {
                sum += checksum.getAsLong();
                first = number == 1 ? sum : first;
                Beginning beginning = new Beginning(number, sum);
                repeated = known.containsKey(beginning) ? beginning : repeated;
            }
        }

        boolean isBlamed(String file) {
            if (repeated != null) {
                folder.blame(
                        file,
                        CheckpointName.refusal(
                                file
                                        + (repeated.rows() == count
                                                ? " has the same " + Words.count(count, "row") + " as "
                                                : " begins with the " + Words.count(repeated.rows(), "row") + " of ")
                                        + known.get(repeated)
                                        + ", which would run twice. Move it away, or take those rows out of it.",
                                Setting.ALLOW_DUPLICATES.set("run it all the same")));
            }
            return repeated != null;
        }
    }
}
