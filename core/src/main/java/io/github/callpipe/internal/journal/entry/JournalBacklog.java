package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Returns the rows that a journal holds, in input order and each only once. The rows are stored in spools, so there may
 * be any number of them.
 */
public final class JournalBacklog implements AutoCloseable {
    private final Comparator<RowFingerprint> order;
    private final List<Spool> sortedRuns = new ArrayList<>();
    private final Set<String> files = new HashSet<>();
    private final PriorityQueue<EntryCursor> cursors;
    private Predicate<RowFingerprint> isWritten = mark -> false;
    private @Nullable JournalEntry next;

    private JournalBacklog(Comparator<RowFingerprint> order) {
        this.order = order;
        // If a row has two entries, the entry with its outcome sorts before the entry for its start.
        this.cursors = new PriorityQueue<>(Comparator.<EntryCursor, RowFingerprint>comparing(
                        entryCursor -> entryCursor.entry().mark(), order)
                .thenComparing(entryCursor -> entryCursor.entry().isStartOnly()));
    }

    public static JournalBacklog empty() {
        return new JournalBacklog(RowFingerprint.BY_NUMBER);
    }

    /** Passes the content of one writer's entries to a reader, in order. */
    public interface WriterEntrySource {
        void readTo(Consumer<String> reader) throws SQLException;
    }

    public static JournalBacklog read(List<WriterEntrySource> writers, Comparator<RowFingerprint> order)
            throws SQLException {
        JournalBacklog journalBacklog = new JournalBacklog(order);
        for (WriterEntrySource writer : writers) {
            try (JournalFormat.RecordUnpacker entries =
                    new JournalFormat.RecordUnpacker(journalBacklog.new SortedRunSplitter())) {
                writer.readTo(entries);
            }
        }
        journalBacklog.sortedRuns.forEach(spool -> journalBacklog.advance(new EntryCursor(spool.iterator())));
        return journalBacklog;
    }

    /**
     * Splits one writer's records into spools that are each in ascending row order. A single spool nearly always takes
     * them all.
     */
    private final class SortedRunSplitter implements Consumer<@Nullable Object[]> {
        private @Nullable Object[] names = JournalFormat.fieldNamesRecord(List.of(), List.of());
        private Spool spool = new Spool();
        private @Nullable RowFingerprint last;
        private long followers;

        @Override
        public void accept(@Nullable Object[] record) {
            if (followers > 0) {
                followers--;
            } else if (record[0] instanceof String head) {
                RowFingerprint mark = RowFingerprint.parse(head);
                if (last == null || order.compare(mark, last) < 0) {
                    spool = new Spool();
                    spool.add(names);
                    sortedRuns.add(spool);
                }
                last = mark;
                files.add(mark.file());
                followers = JournalFormat.payloadRecordCount(record);
            } else {
                names = record;
            }
            spool.add(record);
        }
    }

    private static final class EntryCursor {
        private final Iterator<@Nullable Object[]> records;
        private List<String> outputNames = List.of();
        private List<String> inputNames = List.of();
        private @Nullable JournalEntry entry;

        EntryCursor(Iterator<@Nullable Object[]> records) {
            this.records = records;
        }

        JournalEntry entry() {
            return requireNonNull(entry);
        }

        boolean advance() {
            while (records.hasNext()) {
                @Nullable Object[] record = records.next();
                if (record[0] instanceof String head) {
                    Spool followers = new Spool();
                    LongStream.range(0, JournalFormat.payloadRecordCount(record))
                            .forEach(i -> followers.add(records.next()));
                    entry = new JournalEntry(RowFingerprint.parse(head), outputNames, inputNames, record, followers);
                    return true;
                }
                outputNames = texts(record[1]);
                inputNames = texts(record[2]);
            }
            return false;
        }

        private static List<String> texts(@Nullable Object list) {
            return ((List<?>) requireNonNull(list))
                    .stream().map(String::valueOf).toList();
        }
    }

    private void advance(EntryCursor entryCursor) {
        if (entryCursor.advance()) {
            cursors.add(entryCursor);
        }
    }

    /** Returns whether the journal has any row, even a row that the outputs already have. */
    public boolean hasRows() {
        return !sortedRuns.isEmpty();
    }

    /** Returns the files that the journal's rows come from. */
    public Set<String> files() {
        return files;
    }

    /** Skips the rows that the outputs already have. Call this before looking at the first row. */
    public void skip(Predicate<RowFingerprint> written) {
        isWritten = written;
    }

    /** Returns the next row without consuming it, or null at the end. */
    public @Nullable JournalEntry peek() {
        while (next == null && !cursors.isEmpty()) {
            JournalEntry found = cursors.element().entry();
            while (!cursors.isEmpty() && order.compare(cursors.element().entry().mark(), found.mark()) == 0) {
                EntryCursor entryCursor = cursors.remove();
                found = found.isStartOnly() ? entryCursor.entry() : found;
                advance(entryCursor);
            }
            next = isWritten.test(found.mark()) ? null : found;
        }
        return next;
    }

    public JournalEntry take() {
        JournalEntry taken = requireNonNull(peek());
        next = null;
        return taken;
    }

    @Override
    public void close() {
        sortedRuns.forEach(Spool::close);
    }
}
