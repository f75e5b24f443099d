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
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** For each file of a folder: which of its rows are done, and a checksum that shows that they are still the same. */
public final class FileMarks implements Marks {
    static final String KIND = "files";

    private final CheckpointName name;
    private final MarkTable table;
    private final SeveralSources folder;
    private final Worker worker;
    private final boolean retries;
    private final Map<String, FileProgress> stored = new ConcurrentHashMap<>();
    private boolean retriesAll;

    /** The places of the input's fields by their plainest names, so that neither order nor spelling changes a checksum. */
    private final Map<String, Integer> columns = new TreeMap<>();

    public FileMarks(CheckpointName name, MarkTable table, SeveralSources folder, Worker worker, boolean retries) {
        this.name = name;
        this.table = table;
        this.folder = folder;
        this.worker = worker;
        this.retries = retries;
    }

    private final class Files implements Tally {
        /** What may differ from the table. */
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
            Map<String, String> contents = new TreeMap<>();
            unstored().forEach((file, done) -> contents.put(idOf(file), done.asContent(file)));
            table.replace(link, contents);
        }

        @Override
        public void stored() {
            stored.putAll(recent);
        }
    }

    private static String idOf(String file) {
        return "/" + Digest.of(file);
    }

    private Places.Place placeOf(Input row) {
        return requireNonNull(folder.places().of(row.number()));
    }

    private long checksum(Input line, Places.Place place) {
        List<@Nullable Object> content = new ArrayList<>();
        content.add(line.number() - place.before());
        if (line.raw() != null) {
            content.add(line.raw());
        }
        columns.forEach((field, column) -> {
            if (line.raw() == null && line.values()[column] != null) {
                content.add(field);
                content.add(line.values()[column]);
            }
        });
        return Digest.checksum(content.toArray());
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

    /** The rejects of files that have gone must stay where they are. */
    @Override
    public boolean replacesRejects() {
        return retriesAll;
    }

    @Override
    public @Nullable Reach skipDone(RowQueue queue, PlannedInput input, EarlierRun earlier, Recovered recovered)
            throws SQLException {
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < input.fields().size(); i++) {
            String field = input.fields().get(i).name();
            if (!field.equals(folder.places().nameField())) {
                columns.put(Field.claim(NameMatch.plainest(field), taken), i);
            }
        }
        Backlog backlog = earlier.backlog();
        NavigableSet<String> known = new TreeSet<>(backlog.files());
        CheckpointEntry entry = earlier.entry();
        if (entry != null) {
            checkFolder(Path.of(requireNonNull(entry.series()).folder()));
            load(Stream.concat(folder.names().stream(), known.stream())
                    .distinct()
                    .toList());
        }
        known.addAll(stored.keySet());
        known.retainAll(folder.names());
        backlog.skip(mark ->
                stored.getOrDefault(mark.file(), FileProgress.NOTHING).rows().contains(mark.rowInFile()));
        long retried = retries ? countRejects(backlog) : 0;
        retriesAll = entry != null && retried > 0 && retried == entry.rejected();
        Map<String, FileProgress> withoutRejects = new HashMap<>();
        if (retries) {
            stored.forEach((file, done) -> withoutRejects.put(file, done.withoutRejects()));
        }
        Files done = new Files(withoutRejects);
        FindingRows recovery = new FindingRows(backlog, recovered, known);
        if (!known.isEmpty()) {
            readThrough(queue, known, done, recovery);
        }
        if (worker.stop().isRequested()) {
            return null;
        }
        recovery.passRowsBefore(null);
        // No run has ended with these rows yet, so their rejects count for this one's exit code.
        worker.totals().rowsRead += recovered.first().rows();
        worker.totals().rowsRejected += recovered.first().rejects.size();
        Reach reach = Reach.ofSeries(earlier, recovered.first(), done.plus(recovery.writtenFirst));
        return new Reach(0, reach.rows() - retried, reach.rejected() - retried, reach.tally());
    }

    private long countRejects(Backlog backlog) {
        if (backlog.peek() != null) {
            throw CheckpointName.refusal(
                    name.subject() + " has rows that its outputs lack.",
                    Setting.RETRY_REJECTS.remove("complete those first"));
        }
        long rejects = stored.values().stream()
                .mapToLong(done -> done.rejects().size())
                .sum();
        if (rejects == 0) {
            throw CheckpointName.refusal("There is nothing to retry. " + name.subject()
                    + " knows of no reject in the files that are there.");
        }
        return rejects;
    }

    /** Finds the journal's rows in their files again. */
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

        /** @return whether the row is to go through the run loop */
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
                throw changed(now.file());
            } else if (nothingIsLeft) {
                count(now, recovered.writeFirst(backlog.take(), row));
            } else {
                recovered.keepInPlace(backlog.take(), row);
            }
            return !nothingIsLeft;
        }

        /** Rows that the input has not had by now must be of files that are gone. With null, that goes for all. */
        void passRowsBefore(@Nullable RowMark now) throws SQLException {
            for (JournalEntry entry = backlog.peek();
                    entry != null && (now == null || RowMark.BY_FILE.compare(entry.mark(), now) < 0);
                    entry = backlog.peek()) {
                if (present.contains(entry.mark().file())) {
                    throw changed(entry.mark().file());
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

    /** A folder may move as a whole, since its files keep their names. */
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
            List<String> parts = ((List<?>) requireNonNull(JsonText.parse(content)))
                    .stream().map(String::valueOf).toList();
            stored.put(parts.get(0), FileProgress.of(parts));
        }
    }

    /** Reads up to the end of the last known file, so that a change is found before any row runs, and gives back what is not done. */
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
                    throw refusal("the group of " + folder.places().name(row.number()) + ", which is done, has grown");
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
                throw changed(file);
            } else if (done.of(file).sumOfRejects() != sumsOfRejects.getOrDefault(file, 0L)) {
                throw CheckpointName.refusal(
                        "Cannot go on from checkpoint " + name.text() + ": rows of " + file
                                + " that were rejected have changed.",
                        Setting.RETRY_REJECTS.set("run them as they are now"));
            }
        }
    }

    private @Nullable Input next(RowQueue queue) {
        try {
            return queue.next();
        } catch (IOException e) {
            throw Problem.refused("Cannot read " + folder.lastOpened() + ": ", Text.cause(e), ".");
        }
    }

    private CallpipeException changed(String file) {
        return refusal("rows of " + file + " that are done have changed");
    }

    private CallpipeException refusal(String what) {
        return CheckpointName.refusal("Cannot go on from checkpoint " + name.text() + ": " + what
                + ". Put the file back as it was, or move it away and bring its new rows in another.");
    }
}
