package io.github.callpipe.internal.journal.marks;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.JournalEntry;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.entry.StoredAccount;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.journal.keys.ProcessedMarkTable;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records for each file of a folder which of its rows are done, with a checksum that shows whether those rows are
 * unchanged.
 */
public final class FileMarks implements ProgressMarks {
    static final String KIND = "files";

    private final CheckpointName name;
    private final ProcessedMarkTable table;
    private final MultiFileSource folder;
    private final RunWorker runWorker;
    private final boolean retriesRejects;
    private final Map<String, FileProgress> stored = new ConcurrentHashMap<>();
    private boolean retriesAllRejects;

    private final ArchivedFiles archived;

    /**
     * Holds the marks of archived files whose names have been reused, until they are stored under other ids. These
     * marks are still needed to recognise copies.
     */
    private final Map<String, String> displacedMarks = new ConcurrentHashMap<>();

    private FileChecksums checksums = new FileChecksums(List.of(), null);

    public FileMarks(
            CheckpointName name,
            ProcessedMarkTable table,
            MultiFileSource folder,
            RunWorker runWorker,
            boolean retriesRejects) {
        this.name = name;
        this.table = table;
        this.folder = folder;
        this.runWorker = runWorker;
        this.retriesRejects = retriesRejects;
        this.archived = new ArchivedFiles(folder);
    }

    private final class PerFileTally implements ProgressTally {
        /** Holds the progress that may differ from what the table has. */
        private final Map<String, FileProgress> recent;

        PerFileTally(Map<String, FileProgress> recent) {
            this.recent = recent;
        }

        FileProgress of(String file) {
            return recent.getOrDefault(file, stored.getOrDefault(file, FileProgress.NOTHING));
        }

        @Override
        public ProgressTally plus(Stream<WorkRow> rows, RejectedRows rejects, Iterator<RowSuccess> successes) {
            Map<String, FileProgress.Builder> more = new HashMap<>();
            rows.forEachOrdered(row -> {
                RowLocations.FileLocation place = fileOf(row);
                FileProgress.Builder file = more.computeIfAbsent(place.name(), any -> new FileProgress.Builder());
                long first = row.number() - place.rowsBefore();
                long last = row.lastRowNumber() - place.rowsBefore();
                if (rejects.contains(row.number())) {
                    file.addRejected(first, last, checksumOfGroup(row, place), rejects.mayRetry(row.number()));
                } else {
                    file.addDone(first, last, checksumOfGroup(row, place), successes.next());
                }
            });
            return plus(more);
        }

        PerFileTally plus(Map<String, FileProgress.Builder> more) {
            Map<String, FileProgress> next = unstored();
            more.forEach((file, rows) -> next.put(file, of(file).plus(rows.build())));
            return new PerFileTally(next);
        }

        private Map<String, FileProgress> unstored() {
            Map<String, FileProgress> changed = new HashMap<>(recent);
            changed.entrySet().removeIf(file -> file.getValue().equals(stored.get(file.getKey())));
            return changed;
        }

        @Override
        public String summary() {
            return KIND;
        }

        @Override
        public void store(TrackedConnection link) throws SQLException {
            Map<String, String> contents = new TreeMap<>(displacedMarks);
            unstored().forEach((file, done) -> contents.put(idOf(file), done.toMarkContent(file, List.of())));
            table.replace(link, contents);
        }

        @Override
        public void afterStoreCommitted() {
            stored.putAll(recent);
            displacedMarks.clear();
        }
    }

    private static String idOf(String file) {
        return "/" + RowDigest.sha256Hex(file);
    }

    private RowLocations.FileLocation fileOf(WorkRow row) {
        return requireNonNull(folder.places().of(row.number()));
    }

    private long checksum(WorkRow line, RowLocations.FileLocation place) {
        long checksum = checksums.checksumOf(line, line.number() - place.rowsBefore());
        archived.observeRow(place.name(), line.number() - place.rowsBefore(), checksum);
        return checksum;
    }

    private long checksumOfGroup(WorkRow row, RowLocations.FileLocation place) {
        return row.memberRows().stream()
                .mapToLong(line -> checksum(line, place))
                .sum();
    }

    @Override
    public RowFingerprint markOf(WorkRow row, boolean withValues) {
        return RowFingerprint.selfContained(row, checksumOfGroup(row, fileOf(row)), folder.places(), withValues);
    }

    @Override
    public Comparator<RowFingerprint> order() {
        return RowFingerprint.BY_FILE;
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public String folder() {
        return folder.folder().toString();
    }

    @Override
    public List<Object> identityParts(List<Field> input) {
        return List.of();
    }

    @Override
    public void deleteStoredMarks() throws SQLException {
        table.deleteBefore(runWorker.connection().link(), Long.MAX_VALUE);
    }

    /** The rejects of files that are gone must stay in the rejects output. */
    @Override
    public boolean replacesRejects() {
        return retriesAllRejects;
    }

    @Override
    public @Nullable WrittenProgress skipCompletedRows(
            RowQueue queue, PlannedInput input, EarlierRun earlier, RecoveredRows recoveredRows) throws SQLException {
        checksums = new FileChecksums(input.fields(), folder.places().nameField());
        JournalBacklog journalBacklog = earlier.backlog();
        NavigableSet<String> known = new TreeSet<>(journalBacklog.files());
        CheckpointEntry entry = earlier.entry();
        if (entry != null) {
            checkFolder(Path.of(requireNonNull(entry.series()).folder()));
            load(Stream.concat(folder.fileNames().stream(), known.stream())
                    .distinct()
                    .toList());
        }
        Map<String, FileProgress> changed = new HashMap<>();
        for (String file : archived.newFilesWithArchivedNames(runWorker.stop())) {
            FileProgress old = requireNonNull(stored.get(file));
            displacedMarks.put(idOf(file + "/" + old.checksumSum()), old.toMarkContent(file, List.of()));
            changed.put(file, FileProgress.NOTHING);
        }
        folder.throwIfAnyFileRefused();
        Set<String> journaled = Set.copyOf(known);
        known.addAll(stored.keySet());
        known.retainAll(folder.fileNames());
        PerFileTally done = new PerFileTally(changed);
        journalBacklog.skip(mark -> done.of(mark.file()).rows().contains(mark.rowInFile()));
        resumeAccount(entry, known.stream().map(done::of).toList());
        long retried = retriesRejects ? countRejects(journalBacklog, done) : 0;
        retriesAllRejects = entry != null && retried > 0 && retried == entry.rejected();
        if (retriesRejects) {
            stored.keySet().forEach(file -> changed.put(file, done.of(file).withoutRejects()));
        }
        JournalRowMatcher recovery = new JournalRowMatcher(journalBacklog, recoveredRows, known);
        if (!known.isEmpty()) {
            verifyKnownFiles(queue, known, done, recovery);
        }
        if (runWorker.stop().isRequested()) {
            return null;
        }
        recovery.recoverRowsBefore(null);
        PerFileTally all = done.plus(recovery.writtenFirst);
        checkNewFiles(done, all, journaled, entry != null);
        // No run has finished with these rows yet, so their rejects count towards this run's exit code.
        runWorker.totals().rowsRead += recoveredRows.leadingRows().rowCount();
        runWorker.totals().rowsRejected += recoveredRows.leadingRows().rejects.size();
        WrittenProgress writtenProgress = WrittenProgress.ofSeries(earlier, recoveredRows.leadingRows(), all);
        return new WrittenProgress(
                0, writtenProgress.rows() - retried, writtenProgress.rejected() - retried, writtenProgress.tally());
    }

    /**
     * The stored causes are not divided by file, so they apply only while all their rejects are present. A run that
     * starts a new job leaves out the earlier causes, which would hide its own, and which quote rows.
     */
    private void resumeAccount(@Nullable CheckpointEntry entry, List<FileProgress> present) {
        RowTally tally = runWorker.totals().tally;
        present.forEach(file -> tally.resumeCounts(file.keptFromStep(), file.withoutOutput()));
        StoredAccount account = StoredAccount.of(entry);
        if (account != null
                && !retriesRejects
                && requireNonNull(entry).phase() != SeriesState.SeriesPhase.ENDED
                && account.tally().counts().rejected()
                        == present.stream().mapToLong(FileProgress::rejectCount).sum()) {
            tally.resumeCauses(account.tally());
        }
    }

    /**
     * Refuses new files that are unreadable or duplicates.
     *
     * @param marked the progress according to the marks
     * @param all the same progress plus the rows in the journal
     */
    private void checkNewFiles(PerFileTally marked, PerFileTally all, Set<String> journaled, boolean hasMarks)
            throws SQLException {
        List<String> fresh = folder.fileNames().stream()
                .filter(file -> marked.of(file).rows().isEmpty())
                .toList();
        Map<NewFileCheck.FilePrefix, String> beginnings = new HashMap<>();
        BiConsumer<String, FileProgress> know = (file, done) ->
                Optional.ofNullable(done.donePrefix()).ifPresent(filePrefix -> beginnings.put(filePrefix, file));
        if (hasMarks && !fresh.isEmpty()) {
            table.fileMarkContents(runWorker.connection().link()).stream()
                    .map(FileMarks::parseMarkContent)
                    .forEach(parts -> know.accept(parts.get(0), FileProgress.of(parts)));
        }
        all.recent.forEach(know);
        new NewFileCheck(folder, runWorker.stop(), false).check(fresh, journaled, beginnings);
    }

    /** A file's mark is set to archived before the file is moved, so that a crash in between does no harm. */
    @Override
    public Collection<String> filesToArchive(MultiFileSource files, boolean isComplete) throws SQLException {
        List<String> done = files.fileNames().stream()
                .filter(file -> isComplete
                        || Objects.equals(
                                files.rowCount(file),
                                stored.getOrDefault(file, FileProgress.NOTHING)
                                        .rows()
                                        .size()))
                .toList();
        Map<String, String> contents = new TreeMap<>();
        done.stream()
                .filter(stored::containsKey)
                .forEach(file -> contents.put(
                        idOf(file),
                        requireNonNull(stored.get(file)).toMarkContent(file, archived.firstRowChecksums(file))));
        runWorker
                .connection()
                .transaction()
                .runInOwnTransaction(
                        false, () -> table.replace(runWorker.connection().link(), contents));
        runWorker.connection().cleanUpAfterRun();
        return done;
    }

    private long countRejects(JournalBacklog journalBacklog, PerFileTally done) {
        if (journalBacklog.peek() != null) {
            throw CheckpointName.refusal(
                    name.sentenceSubject() + " has rows that its outputs lack.",
                    Setting.RETRY_REJECTS.remove("complete those first"));
        }
        long rejects = stored.keySet().stream()
                .mapToLong(file -> done.of(file).rejects().size())
                .sum();
        if (rejects == 0) {
            throw CheckpointName.refusal("There is nothing to retry. " + name.sentenceSubject()
                    + " knows of no reject in the files that are there.");
        }
        return rejects;
    }

    /** Matches the journal's rows to the rows in their files. */
    private final class JournalRowMatcher {
        private final JournalBacklog journalBacklog;
        private final RecoveredRows recoveredRows;
        private final Set<String> presentFiles;
        private final Map<String, FileProgress.Builder> writtenFirst = new HashMap<>();

        JournalRowMatcher(JournalBacklog journalBacklog, RecoveredRows recoveredRows, Set<String> presentFiles) {
            this.journalBacklog = journalBacklog;
            this.recoveredRows = recoveredRows;
            this.presentFiles = presentFiles;
        }

        /**
         * Matches an input row against the journal.
         *
         * @return whether the row must pass through the run loop
         */
        boolean matchRow(WorkRow row, boolean nothingIsLeft) throws SQLException {
            if (journalBacklog.peek() == null) {
                return true;
            }
            RowFingerprint now = markOf(row, false);
            recoverRowsBefore(now);
            JournalEntry entry = journalBacklog.peek();
            if (entry == null || RowFingerprint.BY_FILE.compare(entry.mark(), now) != 0) {
                return true;
            } else if (entry.mark().checksum() != now.checksum() || entry.mark().span() != now.span()) {
                throw refuseChangedFile(now.file());
            } else if (nothingIsLeft) {
                count(now, recoveredRows.addLeadingRow(journalBacklog.take(), row));
                return false;
            }
            recoveredRows.addPassThroughRow(journalBacklog.take(), row);
            return true;
        }

        /**
         * Recovers the journal's rows before the given mark, or all of them for null. The input has not supplied those
         * rows, so they must come from files that are gone.
         */
        void recoverRowsBefore(@Nullable RowFingerprint now) throws SQLException {
            for (JournalEntry entry = journalBacklog.peek();
                    entry != null && (now == null || RowFingerprint.BY_FILE.compare(entry.mark(), now) < 0);
                    entry = journalBacklog.peek()) {
                if (presentFiles.contains(entry.mark().file())) {
                    throw refuseChangedFile(entry.mark().file());
                }
                count(entry.mark(), recoveredRows.addRowMissingFromInput(journalBacklog.take()));
            }
        }

        private void count(RowFingerprint mark, KnownOutcomes.KnownOutcome knownOutcome) {
            FileProgress.Builder file = writtenFirst.computeIfAbsent(mark.file(), any -> new FileProgress.Builder());
            long last = mark.rowInFile() + mark.span();
            if (knownOutcome instanceof KnownOutcomes.KnownSuccess known) {
                file.addDone(mark.rowInFile(), last, mark.checksum(), known.success());
            } else if (knownOutcome instanceof KnownOutcomes.KnownReject known) {
                file.addRejected(
                        mark.rowInFile(), last, mark.checksum(), known.failure().rolledBack());
            }
        }
    }

    /** A folder may be moved as a whole, since its files keep their relative names. */
    private void checkFolder(Path earlier) {
        Path now = folder.folder();
        if (!now.equals(earlier) && (now.startsWith(earlier) || earlier.startsWith(now))) {
            throw name.mismatchError("it knows files by their names below " + earlier + ", and below " + now
                    + " they would all count as new");
        }
    }

    private void load(List<String> files) throws SQLException {
        for (String content : table.find(
                        runWorker.connection().link(),
                        files.stream().map(FileMarks::idOf).toList())
                .values()) {
            List<String> parts = parseMarkContent(content);
            stored.put(parts.get(0), FileProgress.of(parts));
            archived.addStoredChecksums(parts.get(0), FileProgress.parseFirstRowChecksums(parts));
        }
    }

    private static List<String> parseMarkContent(String content) {
        return ((List<?>) requireNonNull(JsonText.parse(content)))
                .stream().map(String::valueOf).toList();
    }

    /**
     * Reads up to the end of the last known file, so that any change is found before a row runs, and returns the rows
     * that are not done to the queue.
     */
    private void verifyKnownFiles(
            RowQueue queue, NavigableSet<String> known, PerFileTally done, JournalRowMatcher recovery)
            throws SQLException {
        InputSpool left = new InputSpool();
        Map<String, Long> sums = new HashMap<>();
        Map<String, Long> sumsOfRejects = new HashMap<>();
        try {
            for (WorkRow row = next(queue); row != null; row = next(queue)) {
                RowLocations.FileLocation place = fileOf(row);
                FileProgress file = done.of(place.name());
                if (!file.rows().contains(row.number() - place.rowsBefore())) {
                    if (recovery.matchRow(row, left.size() == 0)) {
                        left.add(row);
                    }
                } else if (file.rows().contains(row.lastRowNumber() - place.rowsBefore())) {
                    boolean mayRetry = file.rejects().contains(row.number() - place.rowsBefore());
                    Map<String, Long> own = mayRetry ? sumsOfRejects : sums;
                    runWorker
                            .totals()
                            .tally
                            .addEarlier(
                                    row, mayRetry || file.finalRejects().contains(row.number() - place.rowsBefore()));
                    row.memberRows().forEach(line -> own.merge(place.name(), checksum(line, place), Long::sum));
                } else {
                    throw refuseFile(
                            place.name(),
                            "the group of " + folder.places().describeRows(row.number())
                                    + ", which is done, has grown");
                }
                if (place.name().compareTo(known.last()) > 0) {
                    break;
                }
            }
        } finally {
            queue.pushBack(left.stream().onClose(left::close));
        }
        for (String file : runWorker.stop().isRequested() ? Set.<String>of() : known) {
            if (done.of(file).withoutRejects().checksumSum() != sums.getOrDefault(file, 0L)) {
                refuseChangedFile(file);
            } else if (done.of(file).rejectChecksumSum() != sumsOfRejects.getOrDefault(file, 0L)) {
                folder.recordRefusal(
                        file,
                        CheckpointName.refusal(
                                "Cannot resume from checkpoint " + name.text() + ": rows of " + file
                                        + " that were rejected have changed.",
                                Setting.RETRY_REJECTS.set("run them as they are now")));
            }
        }
        folder.throwIfAnyFileRefused();
    }

    private @Nullable WorkRow next(RowQueue queue) {
        try {
            return queue.next();
        } catch (IOException e) {
            throw folder.recordRefusal(
                    folder.lastOpened(),
                    JobErrors.refused("Cannot read " + folder.lastOpened() + ": ", MessageText.ofException(e), "."));
        }
    }

    private CallpipeException refuseChangedFile(String file) {
        return refuseFile(file, "rows of " + file + " that are done have changed");
    }

    private CallpipeException refuseFile(String file, String what) {
        return folder.recordRefusal(
                file,
                CheckpointName.refusal("Cannot resume from checkpoint " + name.text() + ": " + what
                        + ". Put the file back as it was, or move it away and bring its new rows in another."));
    }
}
