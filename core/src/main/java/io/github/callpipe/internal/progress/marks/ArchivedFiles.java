package io.github.callpipe.internal.progress.marks;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.input.SeveralSources;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lets a name come again once its file has been archived, as when a sender brings orders.csv each day. The mark of such a file
 * has the checksums of its first rows. A later file that shares none of them is another one; any other is the same, and must agree with it.
 */
final class ArchivedFiles {
    private static final int FIRST_ROWS = 3;

    private final SeveralSources folder;
    private final Map<String, Set<Long>> storedFirstRows = new HashMap<>();
    private final Map<String, Set<Long>> firstRows = new ConcurrentHashMap<>();

    ArchivedFiles(SeveralSources folder) {
        this.folder = folder;
    }

    void loaded(String file, Set<Long> checksums) {
        if (!checksums.isEmpty()) {
            storedFirstRows.put(file, checksums);
        }
    }

    void saw(String file, long rowInFile, long checksum) {
        if (rowInFile <= FIRST_ROWS && folder.owner().archives()) {
            firstRows
                    .computeIfAbsent(file, any -> ConcurrentHashMap.newKeySet())
                    .add(checksum);
        }
    }

    /** For the mark of a file that is about to be archived. */
    Set<Long> firstRows(String file) {
        return firstRows.getOrDefault(file, Set.of());
    }

    /** The files of the folder that only have the name of an archived one. */
    List<String> namesakes(StopRequest stop) {
        return storedFirstRows.keySet().stream()
                .filter(file -> folder.names().contains(file) && isAnother(file, stop))
                .toList();
    }

    private boolean isAnother(String file, StopRequest stop) {
        Set<Long> own = new HashSet<>();
        return FileChecksums.read(folder, file, stop, (number, checksum) -> {
                    if (number <= FIRST_ROWS) {
                        own.add(checksum.getAsLong());
                    }
                })
                && Collections.disjoint(own, requireNonNull(storedFirstRows.get(file)));
    }
}
