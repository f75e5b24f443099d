package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.progress.entry.JournalFormat;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.row.Input;
import java.io.IOException;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** One run's use of its checkpoint's journal, which all its connections share. */
final class Journal {
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Entries that are needless once the outputs have this row. */
    record Prunable(long row, JournalTable.Span span) {}

    private final JournalTable table;
    private final String name;
    private final Marks marks;
    private final boolean keepsOutput;
    private final KnownOutcomes known = new KnownOutcomes();
    private final Queue<Prunable> prunable = new ConcurrentLinkedQueue<>();
    private List<String> inputNames = List.of();
    private volatile boolean open;

    /** @param keepsOutput false if the run has no output that could lack a row */
    Journal(JournalTable table, String name, Marks marks, boolean keepsOutput) {
        this.table = table;
        this.name = name;
        this.marks = marks;
        this.keepsOutput = keepsOutput;
    }

    static long newWriter() {
        return RANDOM.nextLong(Long.MAX_VALUE);
    }

    JournalTable table() {
        return table;
    }

    KnownOutcomes known() {
        return known;
    }

    boolean keepsOutput() {
        return keepsOutput;
    }

    List<String> inputNames() {
        return inputNames;
    }

    void setInputNames(List<String> names) {
        inputNames = names;
    }

    /** Whether the run's writers are committed to be there: its start is recorded, and its end is not. */
    boolean isOpen() {
        return open;
    }

    void setOpen(boolean isOpen) {
        open = isOpen;
    }

    /** @param withValues whether the row's values are needed to make its output, or its reject */
    RowMark mark(Input row, boolean withValues) {
        return marks.mark(row, withValues);
    }

    /** Adds a writer, in the open transaction. */
    void admit(Link link, long writer, long signature) throws SQLException {
        table.insert(link, writer, 0, Long.toString(signature));
        table.insert(
                link,
                writer,
                JournalTable.NAMES_ENTRY,
                JournalFormat.encode(JournalFormat.names(List.of(), inputNames)));
    }

    /** Once this returns, no earlier run can commit another row. For use outside any transaction. */
    void shutOutEarlierRuns(JobConnection connection) throws SQLException {
        if (table.shutOutWriters(connection.link())) {
            awaitLoops(connection);
        }
    }

    /** A loop in the server signs only as it begins, and goes on without its client. One that was shut out since then ends within its lease. */
    void awaitLoops(JobConnection connection) throws SQLException {
        Transactions rules = connection.dialect().transactions();
        connection.transaction().alone(true, () -> rules.awaitLoops(connection.link(), table.journal()));
    }

    IOException takenOver() {
        return new IOException("another run has taken over checkpoint " + name);
    }

    void pruneAfter(long row, JournalTable.Span span) {
        prunable.add(new Prunable(row, span));
    }

    /** What can be deleted once the outputs are on record up to this row. */
    List<Prunable> passed(long row) {
        return prunable.stream().filter(entries -> entries.row() <= row).toList();
    }

    void wasPruned(List<Prunable> entries) {
        prunable.removeAll(new HashSet<>(entries));
    }
}
