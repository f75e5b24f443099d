package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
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
public final class NewFileCheck {
    /** Identifies the first rows of a file by their count and the sum of their checksums. */
    record FilePrefix(long rows, long sum) {}

    private record ScannedFile(String file, long rows) {}

    private final MultiFileSource folder;
    private final StopRequest stop;
    private final boolean refusesDuplicates;

    /**
     * Creates the check.
     *
     * @param hasKeys whether rows are identified by their keys, so that no row can run twice anyway
     */
    public NewFileCheck(MultiFileSource folder, StopRequest stop, boolean hasKeys) {
        this.folder = folder;
        this.stop = stop;
        this.refusesDuplicates = !hasKeys && !folder.owner().allowsDuplicates();
    }

    /** Checks all files, for a checkpoint that does not track files. */
    public void checkAll() {
        check(folder.fileNames(), Set.of(), Map.of());
    }

    /**
     * Checks the given files.
     *
     * @param begun the files that so far appear only in the journal; they are not refused, but their copies are
     * @param known the names of the files that are completely or partly done
     */
    void check(Collection<String> files, Set<String> begun, Map<FilePrefix, String> known) {
        long longest = refusesDuplicates
                ? known.keySet().stream().mapToLong(FilePrefix::rows).max().orElse(0)
                : 0;
        Map<Long, List<ScannedFile>> byFirstRow = new LinkedHashMap<>();
        for (String file : files) {
            PrefixMatcher rows = new PrefixMatcher(begun.contains(file) ? Map.of() : known, Math.max(1, longest));
            if (FileChecksums.read(folder, file, stop, rows)
                    && refusesDuplicates
                    && !rows.refuseIfDuplicate(file)
                    && rows.count > 0) {
                byFirstRow.computeIfAbsent(rows.first, any -> new ArrayList<>()).add(new ScannedFile(file, rows.count));
            }
        }
        byFirstRow.values().stream()
                .filter(alike -> alike.size() > 1)
                .forEach(alike -> refuseCopiesAmong(alike, begun));
        folder.throwIfAnyFileRefused();
    }

    /** If two files have the same rows, the file with the longer name, such as "mon (1).csv", counts as the copy. */
    private void refuseCopiesAmong(List<ScannedFile> alike, Set<String> begun) {
        Map<FilePrefix, String> originals = new HashMap<>();
        alike.stream()
                .sorted(Comparator.<ScannedFile, Boolean>comparing(scannedFile -> !begun.contains(scannedFile.file()))
                        .thenComparingLong(ScannedFile::rows)
                        .thenComparingInt(scannedFile -> scannedFile.file().length()))
                .forEach(scannedFile -> {
                    PrefixMatcher rows = new PrefixMatcher(
                            begun.contains(scannedFile.file()) ? Map.of() : originals, scannedFile.rows());
                    if (FileChecksums.read(folder, scannedFile.file(), stop, rows)
                            && !rows.refuseIfDuplicate(scannedFile.file())) {
                        originals.put(new FilePrefix(rows.count, rows.sum), scannedFile.file());
                    }
                });
    }

    /** Checks whether one file begins with the rows of a known file. */
    private final class PrefixMatcher implements FileChecksums.RowChecksumVisitor {
        private final Map<FilePrefix, String> known;
        private final long longest;
        private long count;
        private long first;
        private long sum;
        private @Nullable FilePrefix matchedPrefix;

        PrefixMatcher(Map<FilePrefix, String> known, long longest) {
            this.known = known;
            this.longest = longest;
        }

        @Override
        public void visitRow(long number, LongSupplier checksum) {
            count = number;
            if (number <= longest) {
                sum += checksum.getAsLong();
                first = number == 1 ? sum : first;
                FilePrefix filePrefix = new FilePrefix(number, sum);
                matchedPrefix = known.containsKey(filePrefix) ? filePrefix : matchedPrefix;
            }
        }

        boolean refuseIfDuplicate(String file) {
            if (matchedPrefix != null) {
                folder.recordRefusal(
                        file,
                        CheckpointName.refusal(
                                file
                                        + (matchedPrefix.rows() == count
                                                ? " has the same " + Words.count(count, "row") + " as "
                                                : " begins with the " + Words.count(matchedPrefix.rows(), "row")
                                                        + " of ")
                                        + known.get(matchedPrefix)
                                        + ", which would run twice. Move it away, or take those rows out of it.",
                                Setting.ALLOW_DUPLICATES.set("run it all the same")));
            }
            return matchedPrefix != null;
        }
    }
}
