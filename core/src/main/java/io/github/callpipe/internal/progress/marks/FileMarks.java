package io.github.callpipe.internal.progress.marks;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.keys.MarkTable;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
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
public final class FileMarks implements Marks {
    static final String KIND = "files";

    private final CheckpointName name;
    private final MarkTable table;
    private final SeveralSources folder;
    private final Worker worker;
    private final boolean retries;
    private final Map<String, FileProgress> stored = new ConcurrentHashMap<>();
    private boolean retriesAll;

    private final ArchivedFiles archived;

    /**
     * Holds the marks of archived files whose names have been reused, until they are stored under other ids. These
     * marks are still needed to recognise copies.
     */
    private final Map<String, String> displaced = new ConcurrentHashMap<>();

    private FileChecksums checksums = new FileChecksums(List.of(), null);

    public FileMarks(CheckpointName name, MarkTable table, SeveralSources folder, Worker worker, boolean retries) {
        this.name = name;
        this.table = table;
        this.folder = folder;
        this.worker = worker;
        this.retries = retries;
        this.archived = new ArchivedFiles(folder);
    }

    private final class Files implements Tally {
        /** Holds the progress that may differ from what the table has. */
        private final Map<String, FileProgress> recent;

        Files(Map<String, FileProgress> recent) {
            this.recent = recent;
        }

        FileProgress of(String file) {
            return recent.getOrDefault(file, stored.getOrDefault(file, FileProgress.NOTHING));
        }

        @Override
        public Tally plus(Stream<Input> rows, RejectedRows rejects) {
            Map<String, FileProgress.Builder> more = new HashMap<>();
            rows.flatMap(row -> row.lines().stream()).forEach(line -> {
                Places.Place place = placeOf(line);
                long number = line.number() - place.before();
                more.computeIfAbsent(place.name(), any -> new FileProgress.Builder())
                        .add(number, number, checksum(line, place), rejects.mayRetry(line.number()));
            });
            return plus(more);
        }

        Files plus(Map<String, FileProgress.Builder> more) {
            Map<String, FileProgress> next = unstored();
            more.forEach((file, rows) -> next.put(file, of(file).plus(rows.build())));
            return new Files(next);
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
        public void store(Link link) throws SQLException {
            Map<String, String> contents = new TreeMap<>(displaced);
            unstored().forEach((file, done) -> contents.put(idOf(file), done.asContent(file, List.of())));
            table.replace(link, contents);
        }

        @Override
        public void stored() {
            stored.putAll(recent);
            displaced.clear();
        }
    }

    private static String idOf(String file) {
        return "/" + Digest.of(file);
    }

    private Places.Place placeOf(Input row) {
        return requireNonNull(folder.places().of(row.number()));
    }

    private long checksum(Input line, Places.Place place) {
        long checksum = checksums.of(line, line.number() - place.before());
        archived.saw(place.name(), line.number() - place.before(), checksum);
        return checksum;
    }

    @Override
    public RowMark mark(Input row, boolean withValues) {
        Places.Place place = placeOf(row);
        long sum = row.lines().stream().mapToLong(line -> checksum(line, place)).sum();
        return RowMark.selfContained(row, sum, folder.places(), withValues);
    }

    @Override
    public Comparator<RowMark> order() {
        return RowMark.BY_FILE;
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
    public List<Object> identity(List<Field> input) {
        return List.of();
    }

    @Override
    public void forget() throws SQLException {
        table.forget(worker.connection().link(), Long.MAX_VALUE);
    }

    /** The rejects of files that are gone must stay in the rejects output. */
    @Override
    public boolean replacesRejects() {
        return retriesAll;
    }

    @Override
    public @Nullable Reach skipDone(RowQueue queue, PlannedInput input, EarlierRun earlier, Recovered recovered)
            throws SQLException {
        checksums = new FileChecksums(input.fields(), folder.places().nameField());
        Backlog backlog = earlier.backlog();
        NavigableSet<String> known = new TreeSet<>(backlog.files());
        CheckpointEntry entry = earlier.entry();
        if (entry != null) {
            checkFolder(Path.of(requireNonNull(entry.series()).folder()));
            load(Stream.concat(folder.names().stream(), known.stream())
                    .distinct()
                    .toList());
        }
        Map<String, FileProgress> changed = new HashMap<>();
        for (String file : archived.namesakes(worker.stop())) {
            FileProgress old = requireNonNull(stored.get(file));
            displaced.put(idOf(file + "/" + old.sum()), old.asContent(file, List.of()));
            changed.put(file, FileProgress.NOTHING);
        }
        folder.refuseIfFaulty();
        Set<String> journaled = Set.copyOf(known);
        known.addAll(stored.keySet());
        known.retainAll(folder.names());
        Files done = new Files(changed);
        backlog.skip(mark -> done.of(mark.file()).rows().contains(mark.rowInFile()));
        long retried = retries ? countRejects(backlog, done) : 0;
        retriesAll = entry != null && retried > 0 && retried == entry.rejected();
        if (retries) {
            stored.keySet().forEach(file -> changed.put(file, done.of(file).withoutRejects()));
        }
        FindingRows recovery = new FindingRows(backlog, recovered, known);
        if (!known.isEmpty()) {
            readThrough(queue, known, done, recovery);
        }
        if (worker.stop().isRequested()) {
            return null;
        }
        recovery.passRowsBefore(null);
        Files all = done.plus(recovery.writtenFirst);
        checkNewFiles(done, all, journaled, entry != null);
        // No run has finished with these rows yet, so their rejects count towards this run's exit code.
        worker.totals().rowsRead += recovered.first().rows();
        worker.totals().rowsRejected += recovered.first().rejects.size();
        Reach reach = Reach.ofSeries(earlier, recovered.first(), all);
        return new Reach(0, reach.rows() - retried, reach.rejected() - retried, reach.tally());
    }

    /**
     * Refuses new files that are unreadable or duplicates.
     *
     * @param marked the progress according to the marks
     * @param all the same progress plus the rows in the journal
     */
    private void checkNewFiles(Files marked, Files all, Set<String> journaled, boolean hasMarks) throws SQLException {
        List<String> fresh = folder.names().stream()
                .filter(file -> marked.of(file).rows().isEmpty())
                .toList();
        Map<NewFiles.Beginning, String> beginnings = new HashMap<>();
        BiConsumer<String, FileProgress> know = (file, done) ->
                Optional.ofNullable(done.beginning()).ifPresent(beginning -> beginnings.put(beginning, file));
        if (hasMarks && !fresh.isEmpty()) {
            table.contents(worker.connection().link()).stream()
                    .map(FileMarks::parts)
                    .forEach(parts -> know.accept(parts.get(0), FileProgress.of(parts)));
        }
        all.recent.forEach(know);
        new NewFiles(folder, worker.stop(), false).check(fresh, journaled, beginnings);
    }

    /** A file's mark is set to archived before the file is moved, so that a crash in between does no harm. */
    @Override
    public Collection<String> filesToArchive(SeveralSources files, boolean isComplete) throws SQLException {
        List<String> done = files.names().stream()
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
                        idOf(file), requireNonNull(stored.get(file)).asContent(file, archived.firstRows(file))));
        worker.connection()
                .transaction()
                .alone(false, () -> table.replace(worker.connection().link(), contents));
        worker.connection().tidy();
        return done;
    }

    private long countRejects(Backlog backlog, Files done) {
        if (backlog.peek() != null) {
            throw CheckpointName.refusal(
                    name.subject() + " has rows that its outputs lack.",
                    Setting.RETRY_REJECTS.remove("complete those first"));
        }
        long rejects = stored.keySet().stream()
                .mapToLong(file -> done.of(file).rejects().size())
                .sum();
        if (rejects == 0) {
            throw CheckpointName.refusal("There is nothing to retry. " + name.subject()
                    + " knows of no reject in the files that are there.");
        }
        return rejects;
    }

    /** Matches the journal's rows to the rows in their files. */
    private final class FindingRows {
        private final Backlog backlog;
        private final Recovered recovered;
        private final Set<String> present;
        private final Map<String, FileProgress.Builder> writtenFirst = new HashMap<>();

        FindingRows(Backlog backlog, Recovered recovered, Set<String> present) {
            this.backlog = backlog;
            this.recovered = recovered;
            this.present = present;
        }

        /**
         * Matches an input row against the journal.
         *
         * @return whether the row must pass through the run loop
         */
        boolean place(Input row, boolean nothingIsLeft) throws SQLException {
            if (backlog.peek() == null) {
                return true;
            }
            RowMark now = mark(row, false);
            passRowsBefore(now);
            JournalEntry entry = backlog.peek();
            if (entry == null || RowMark.BY_FILE.compare(entry.mark(), now) != 0) {
                return true;
            } else if (entry.mark().checksum() != now.checksum() || entry.mark().span() != now.span()) {
                throw blameChange(now.file());
            } else if (nothingIsLeft) {
                count(now, recovered.writeFirst(backlog.take(), row));
            } else {
                recovered.keepInPlace(backlog.take(), row);
            }
            return !nothingIsLeft;
        }

        /**
         * Recovers the journal's rows before the given mark, or all of them for null. The input has not supplied those
         * rows, so they must come from files that are gone.
         */
        void passRowsBefore(@Nullable RowMark now) throws SQLException {
            for (JournalEntry entry = backlog.peek();
                    entry != null && (now == null || RowMark.BY_FILE.compare(entry.mark(), now) < 0);
                    entry = backlog.peek()) {
                if (present.contains(entry.mark().file())) {
                    throw blameChange(entry.mark().file());
                }
                count(entry.mark(), recovered.writeWithoutInput(backlog.take()));
            }
        }

        private void count(RowMark mark, KnownOutcomes.Outcome outcome) {
            boolean mayRetry = outcome instanceof KnownOutcomes.Rejected rejected
                    && rejected.failure().undone();
            writtenFirst
                    .computeIfAbsent(mark.file(), any -> new FileProgress.Builder())
                    .add(mark.rowInFile(), mark.rowInFile() + mark.span(), mark.checksum(), mayRetry);
        }
    }

    /** A folder may be moved as a whole, since its files keep their relative names. */
    private void checkFolder(Path earlier) {
        Path now = folder.folder();
        if (!now.equals(earlier) && (now.startsWith(earlier) || earlier.startsWith(now))) {
            throw name.mismatch("it knows files by their names below " + earlier + ", and below " + now
                    + " they would all count as new");
        }
    }

    private void load(List<String> files) throws SQLException {
        for (String content : table.find(
                        worker.connection().link(),
                        files.stream().map(FileMarks::idOf).toList())
                .values()) {
            List<String> parts = parts(content);
            stored.put(parts.get(0), FileProgress.of(parts));
            archived.loaded(parts.get(0), FileProgress.firstRowsOf(parts));
        }
    }

    private static List<String> parts(String content) {
        return ((List<?>) requireNonNull(JsonText.parse(content)))
                .stream().map(String::valueOf).toList();
    }

    /**
     * Reads up to the end of the last known file, so that any change is found before a row runs, and returns the rows
     * that are not done to the queue.
     */
    private void readThrough(RowQueue queue, NavigableSet<String> known, Files done, FindingRows recovery)
            throws SQLException {
        InputSpool left = new InputSpool();
        Map<String, Long> sums = new HashMap<>();
        Map<String, Long> sumsOfRejects = new HashMap<>();
        try {
            for (Input row = next(queue); row != null; row = next(queue)) {
                Places.Place place = placeOf(row);
                FileProgress file = done.of(place.name());
                if (!file.rows().contains(row.number() - place.before())) {
                    if (recovery.place(row, left.size() == 0)) {
                        left.add(row);
                    }
                } else if (file.rows().contains(row.last() - place.before())) {
                    Map<String, Long> own =
                            file.rejects().contains(row.number() - place.before()) ? sumsOfRejects : sums;
                    row.lines().forEach(line -> own.merge(place.name(), checksum(line, place), Long::sum));
                } else {
                    throw refusal(
                            place.name(),
                            "the group of " + folder.places().name(row.number()) + ", which is done, has grown");
                }
                if (place.name().compareTo(known.last()) > 0) {
                    break;
                }
            }
        } finally {
            queue.giveBack(left.stream().onClose(left::close));
        }
        for (String file : worker.stop().isRequested() ? Set.<String>of() : known) {
            if (done.of(file).withoutRejects().sum() != sums.getOrDefault(file, 0L)) {
                blameChange(file);
            } else if (done.of(file).sumOfRejects() != sumsOfRejects.getOrDefault(file, 0L)) {
                folder.blame(
                        file,
                        CheckpointName.refusal(
                                "Cannot resume from checkpoint " + name.text() + ": rows of " + file
                                        + " that were rejected have changed.",
                                Setting.RETRY_REJECTS.set("run them as they are now")));
            }
        }
        folder.refuseIfFaulty();
    }

    private @Nullable Input next(RowQueue queue) {
        try {
            return queue.next();
        } catch (IOException e) {
            throw folder.blame(
                    folder.lastOpened(),
                    Problem.refused("Cannot read " + folder.lastOpened() + ": ", Text.cause(e), "."));
        }
    }

    private CallpipeException blameChange(String file) {
        return refusal(file, "rows of " + file + " that are done have changed");
    }

    private CallpipeException refusal(String file, String what) {
        return folder.blame(
                file,
                CheckpointName.refusal("Cannot resume from checkpoint " + name.text() + ": " + what
                        + ". Put the file back as it was, or move it away and bring its new rows in another."));
    }
}
