package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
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
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** For each file of a folder: which of its rows are done, and a checksum that shows that they are still the same. */
final class FileMarks implements Marks {
    static final String KIND = "files";

    /** @param sum of a checksum of each row, so that rows can be added in any order */
    record Done(RowSet rows, long sum) {
        static final Done NOTHING = new Done(RowSet.NONE, 0);

        Done plus(Done more) {
            return new Done(rows.with(more.rows), sum + more.sum);
        }

        boolean has(long row) {
            return rows.firstOutside(row) != row;
        }
    }

    private final CheckpointTable checkpoint;
    private final MarkTable table;
    private final SeveralSources folder;

    private final Map<String, Done> stored = new ConcurrentHashMap<>();

    /** The places of the input's fields by their plainest names, so that neither order nor spelling changes a checksum. */
    private final Map<String, Integer> columns = new TreeMap<>();

    FileMarks(CheckpointTable checkpoint, MarkTable table, SeveralSources folder) {
        this.checkpoint = checkpoint;
        this.table = table;
        this.folder = folder;
    }

    private final class Files implements Tally {
        /** What may differ from the table. */
        private final Map<String, Done> recent;

        Files(Map<String, Done> recent) {
            this.recent = recent;
        }

        @Override
        public Tally plus(Stream<Input> rows) {
            Map<Places.Place, LongStream.Builder> numbers = new HashMap<>();
            Map<Places.Place, Long> sums = new HashMap<>();

            rows.flatMap(row -> row.lines().stream()).forEach(line -> {
                Places.Place place = placeOf(line);
                numbers.computeIfAbsent(place, any -> LongStream.builder()).add(line.number() - place.before());
                sums.merge(place, checksum(line, place), Long::sum);
            });
            Map<String, Done> more = new HashMap<>();
            numbers.forEach((place, own) ->
                    more.put(place.name(), new Done(RowSet.of(own.build()), requireNonNull(sums.get(place)))));
            return plus(more);
        }

        Files plus(Map<String, Done> more) {
            Map<String, Done> next = unstored();
            more.forEach((name, done) -> next.put(
                    name,
                    recent.getOrDefault(name, stored.getOrDefault(name, Done.NOTHING))
                            .plus(done)));
            return new Files(next);
        }

        private Map<String, Done> unstored() {
            Map<String, Done> changed = new HashMap<>(recent);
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
            unstored()
                    .forEach((name, done) -> contents.put(
                            idOf(name), JsonText.of(List.of(name, done.rows().toString(), Long.toString(done.sum())))));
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
        columns.forEach((name, column) -> {
            if (line.raw() == null && line.values()[column] != null) {
                content.add(name);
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
        table.forget(checkpoint.link(), Long.MAX_VALUE);
    }

    @Override
    public @Nullable Tally skipDone(
            RowQueue queue,
            List<Field> input,
            CheckpointTable.@Nullable Entry entry,
            Backlog backlog,
            Recovered recovered,
            Worker worker)
            throws SQLException {
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < input.size(); i++) {
            if (!input.get(i).name().equals(folder.places().nameField())) {
                columns.put(Field.claim(NameMatch.plainest(input.get(i).name()), taken), i);
            }
        }
        NavigableSet<String> known = new TreeSet<>(backlog.files());
        if (entry != null) {
            checkFolder(Path.of(requireNonNull(entry.series()).folder()));
            load(Stream.concat(folder.names().stream(), known.stream())
                    .distinct()
                    .toList());
        }
        known.addAll(stored.keySet());
        known.retainAll(folder.names());
        backlog.skip(mark -> stored.getOrDefault(mark.file(), Done.NOTHING).has(mark.rowInFile()));
        FindingRows recovery = new FindingRows(backlog, recovered, known);
        if (!known.isEmpty()) {
            readThrough(queue, known, recovery, worker.stop());
        }
        if (worker.stop().isRequested()) {
            return null;
        }
        recovery.passRowsBefore(null);
        return new Files(Map.of()).plus(recovery.writtenFirst());
    }

    /** Finds the journal's rows in their files again. */
    private final class FindingRows {
        private final Backlog backlog;
        private final Recovered recovered;
        private final Set<String> present;
        private final Map<String, LongStream.Builder> rows = new HashMap<>();
        private final Map<String, Long> sums = new HashMap<>();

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
                count(now);
                recovered.writeFirst(backlog.take(), row);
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
                count(entry.mark());
                recovered.writeWithoutInput(backlog.take());
            }
        }

        private void count(RowMark mark) {
            LongStream.rangeClosed(mark.rowInFile(), mark.rowInFile() + mark.span())
                    .forEach(rows.computeIfAbsent(mark.file(), any -> LongStream.builder()));
            sums.merge(mark.file(), mark.checksum(), Long::sum);
        }

        Map<String, Done> writtenFirst() {
            Map<String, Done> done = new HashMap<>();
            rows.forEach(
                    (file, own) -> done.put(file, new Done(RowSet.of(own.build()), requireNonNull(sums.get(file)))));
            return done;
        }
    }

    /** A folder may move as a whole, since its files keep their names. */
    private void checkFolder(Path earlier) {
        Path now = folder.folder();
        if (!now.equals(earlier) && (now.startsWith(earlier) || earlier.startsWith(now))) {
            throw checkpoint.mismatch("it knows files by their names below " + earlier + ", and below " + now
                    + " they would all count as new");
        }
    }

    private void load(List<String> files) throws SQLException {
        for (String content : table.find(
                        checkpoint.link(), files.stream().map(FileMarks::idOf).toList())
                .values()) {
            List<String> parts = ((List<?>) requireNonNull(JsonText.parse(content)))
                    .stream().map(String::valueOf).toList();
            stored.put(parts.get(0), new Done(RowSet.parse(parts.get(1)), Long.parseLong(parts.get(2))));
        }
    }

    /** Reads up to the end of the last known file, so that a change is found before any row runs, and gives back what is not done. */
    private void readThrough(RowQueue queue, NavigableSet<String> known, FindingRows recovery, StopRequest stop)
            throws SQLException {
        InputSpool left = new InputSpool();
        Map<String, Long> sums = new HashMap<>();
        try {
            for (Input row = next(queue); row != null; row = next(queue)) {
                Places.Place place = placeOf(row);
                Done done = stored.getOrDefault(place.name(), Done.NOTHING);
                if (!done.has(row.number() - place.before())) {
                    if (recovery.place(row, left.size() == 0)) {
                        left.add(row);
                    }
                } else if (done.has(row.last() - place.before())) {
                    row.lines().forEach(line -> sums.merge(place.name(), checksum(line, place), Long::sum));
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

        for (String file : known) {
            if (!stop.isRequested() && stored.getOrDefault(file, Done.NOTHING).sum() != sums.getOrDefault(file, 0L)) {
                throw changed(file);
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
        return Problem.of(
                CallpipeException.Code.PROGRESS_MISMATCH,
                "Cannot go on from checkpoint " + checkpoint.name() + ": " + what
                        + ". Put the file back as it was, or move it away and bring its new rows in another.");
    }
}
