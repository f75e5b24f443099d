package io.github.callpipe.internal.journal.marks;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.input.MultiFileSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Allows a file name to be reused once its file has been archived, for example when a sender delivers orders.csv every
 * day. The mark of an archived file holds the checksums of its first rows. A later file that shares none of those
 * checksums is a new file. Otherwise it counts as the same file, and must match the mark.
 */
final class ArchivedFiles {
    private static final int FINGERPRINT_ROWS = 3;

    private final MultiFileSource folder;
    private final Map<String, Set<Long>> storedFirstRows = new HashMap<>();
    private final Map<String, Set<Long>> firstRowChecksums = new ConcurrentHashMap<>();

    ArchivedFiles(MultiFileSource folder) {
        this.folder = folder;
    }

    void addStoredChecksums(String file, Set<Long> checksums) {
        if (!checksums.isEmpty()) {
            storedFirstRows.put(file, checksums);
        }
    }

    void observeRow(String file, long rowInFile, long checksum) {
        if (rowInFile <= FINGERPRINT_ROWS && folder.owner().archives()) {
            firstRowChecksums
                    .computeIfAbsent(file, any -> ConcurrentHashMap.newKeySet())
                    .add(checksum);
        }
    }

    /** Returns the checksums to store in the mark of a file that is about to be archived. */
    Set<Long> firstRowChecksums(String file) {
        return firstRowChecksums.getOrDefault(file, Set.of());
    }

    /** Returns the files in the folder that are new but reuse the name of an archived file. */
    List<String> newFilesWithArchivedNames(StopRequest stop) {
        return storedFirstRows.keySet().stream()
                .filter(file -> folder.fileNames().contains(file) && isDifferentFile(file, stop))
                .toList();
    }

    private boolean isDifferentFile(String file, StopRequest stop) {
        Set<Long> own = new HashSet<>();
        return FileChecksums.read(folder, file, stop, (number, checksum) -> {
                    if (number <= FINGERPRINT_ROWS) {
                        own.add(checksum.getAsLong());
                    }
                })
                && Collections.disjoint(own, requireNonNull(storedFirstRows.get(file)));
    }
}
