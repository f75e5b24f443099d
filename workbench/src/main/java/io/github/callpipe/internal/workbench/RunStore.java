package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.ServedCatalog;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * Owns the folders of all runs on one database. Several servers may share the folders, so all state is read from disk.
 */
final class RunStore {
    private static final Duration RETENTION = Duration.ofDays(30);

    /** A folder that has had no state for this long was left by a killed server, and may hold an upload. */
    private static final Duration CREATION_TIME = Duration.ofMinutes(10);

    private static final String DEMO_FOLDER_PREFIX = "demo-";

    /**
     * A run's folder with its state.
     *
     * @param state the state, whose last outcome is null only while the run is active
     */
    record StoredWorkbenchRun(RunFolder folder, RunState state) {}

    interface StartDecision {
        @Nullable
        AttemptOutcome decide() throws IOException;
    }

    private final Path root;
    private final boolean isDemo;

    /** This map holds the locks of the runs that are active in this server. */
    private final Map<String, FileChannel> locksByRunId = new HashMap<>();

    RunStore(ServedCatalog servedCatalog) {
        String database = servedCatalog.databaseId();
        this.isDemo = database == null;
        this.root = servedCatalog
                .stateFolder()
                .resolve("workbench")
                .resolve(
                        database == null
                                ? DEMO_FOLDER_PREFIX + ProcessHandle.current().pid()
                                : database.substring(0, 16));
    }

    RunFolder folder(String id) {
        if (!id.matches("[\\w-]{16,64}")) {
            throw new HttpProblem(400, "A run's id has 16 to 64 letters, digits or dashes.");
        }
        return new RunFolder(root.resolve(id));
    }

    /** Creates a run's folder, accessible only to its owner, because results are as confidential as the token. */
    RunFolder create(String id) throws IOException {
        RunFolder folder = folder(id);
        if (root.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.createDirectories(
                    folder.path(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } else {
            Files.createDirectories(folder.path());
        }
        return folder;
    }

    /** Makes the decision under a lock, so that no other thread or server admits a run at the same time. */
    synchronized @Nullable AttemptOutcome decideExclusively(StartDecision startDecision) throws IOException {
        try (FileChannel lock =
                FileChannel.open(root.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            lock.lock();
            return startDecision.decide();
        }
    }

    /** Locks a run. Returns false if the run is active in this server or another. */
    synchronized boolean tryLock(RunFolder folder) throws IOException {
        FileChannel lock = locksByRunId.containsKey(folder.id()) ? null : folder.tryLock();
        if (lock != null) {
            locksByRunId.put(folder.id(), lock);
        }
        return lock != null;
    }

    synchronized void unlock(RunFolder folder) {
        IOUtils.closeQuietly(locksByRunId.remove(folder.id()));
    }

    /** Loads a run. If its server was killed during an attempt, this detects that and records the run as stopped. */
    synchronized StoredWorkbenchRun get(RunFolder folder) throws IOException {
        if (!folder.exists()) {
            throw new HttpProblem(
                    404,
                    "The server does not know this run. It never began, has been forgotten, or is more than "
                            + RETENTION.toDays() + " days old.");
        }
        RunState state = folder.state();
        if (state.lastOutcome != null || !tryLock(folder)) {
            return new StoredWorkbenchRun(folder, state);
        }
        try {
            state = folder.state();
            if (state.lastOutcome == null) {
                state.resultCount = folder.rows("results").recount();
                state.rejectCount = folder.rows("rejects").recount();
                state.lastOutcome = AttemptOutcomes.afterServerKill(state);
                folder.save(state);
            }
            return new StoredWorkbenchRun(folder, state);
        } finally {
            unlock(folder);
        }
    }

    /** Returns the most recent runs, newest first. */
    synchronized List<StoredWorkbenchRun> recent(int most) throws IOException {
        List<StoredWorkbenchRun> entries = new ArrayList<>();
        for (RunFolder folder : folders().stream()
                .filter(RunFolder::exists)
                .sorted(Comparator.comparingLong(RunFolder::lastChanged).reversed())
                .limit(most)
                .toList()) {
            entries.add(get(folder));
        }
        entries.sort(Comparator.comparingLong(storedWorkbenchRun -> -storedWorkbenchRun.state().createdAtMillis));
        return entries;
    }

    /** Returns the runs that may have called the routine. */
    List<StoredWorkbenchRun> runsOfRoutine(String routine) throws IOException {
        return routine.isEmpty()
                ? List.of()
                : recent(Integer.MAX_VALUE).stream()
                        .filter(storedWorkbenchRun -> storedWorkbenchRun.state().hasBegun
                                && routine.equals(storedWorkbenchRun.state().targetId))
                        .toList();
    }

    private List<RunFolder> folders() throws IOException {
        return children(root).stream().map(RunFolder::new).toList();
    }

    private static List<Path> children(Path folder) throws IOException {
        try (Stream<Path> paths = Files.isDirectory(folder) ? Files.list(folder) : Stream.empty()) {
            return paths.filter(Files::isDirectory).toList();
        }
    }

    List<RunFolder> expired() throws IOException {
        long now = System.currentTimeMillis();
        return folders().stream()
                .filter(folder -> now - folder.lastChanged() > (folder.exists() ? RETENTION : CREATION_TIME).toMillis())
                .toList();
    }

    /** Removes the runs of demo databases that no longer exist. A demo database disappears with its process. */
    void removeRunsOfDemos() {
        try {
            for (Path folder : children(requireNonNull(root.getParent()))) {
                String name = String.valueOf(folder.getFileName());
                if ((isDemo && folder.equals(root))
                        || (name.matches(DEMO_FOLDER_PREFIX + "\\d{1,18}")
                                && ProcessHandle.of(Long.parseLong(name.substring(DEMO_FOLDER_PREFIX.length())))
                                        .isEmpty())) {
                    PathUtils.deleteDirectory(folder);
                }
            }
        } catch (IOException e) {
            // The next server to start tries again.
        }
    }
}
