package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.JournalFormat;
import java.io.IOException;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Holds one run's state of its checkpoint's journal, which all the run's connections share. */
final class Journal {
    private static final SecureRandom RANDOM = new SecureRandom();

    /** A range of journal entries that can be deleted once the outputs contain the given row. */
    record PrunableEntries(long row, JournalTable.EntryRange span) {}

    private final JournalTable table;
    private final CheckpointName name;
    private final OutcomeRecordEncoder records;
    private final KnownOutcomes knownOutcomes;
    private final Queue<PrunableEntries> prunable = new ConcurrentLinkedQueue<>();
    private volatile boolean open;

    Journal(JournalTable table, CheckpointName name, OutcomeRecordEncoder records, KnownOutcomes knownOutcomes) {
        this.table = table;
        this.name = name;
        this.records = records;
        this.knownOutcomes = knownOutcomes;
    }

    static long newWriterId() {
        return RANDOM.nextLong(Long.MAX_VALUE);
    }

    JournalTable table() {
        return table;
    }

    KnownOutcomes knownOutcomes() {
        return knownOutcomes;
    }

    OutcomeRecordEncoder records() {
        return records;
    }

    /**
     * Returns whether the run's writers are committed in the journal, which is the case after the run's start is
     * recorded and until its end is recorded.
     */
    boolean isOpen() {
        return open;
    }

    void setOpen(boolean isOpen) {
        open = isOpen;
    }

    /** Registers a writer, in the open transaction. */
    void registerWriter(TrackedConnection link, long writer, long signature) throws SQLException {
        table.insert(link, writer, 0, Long.toString(signature));
        table.insert(link, writer, JournalTable.NAMES_ENTRY, JournalFormat.encode(records.fieldNamesRecord(List.of())));
    }

    /**
     * A loop in the server checks its signature only when it starts, and keeps running without its client. A loop that
     * was fenced off after its start ends within its lease.
     */
    static void awaitServerLoops(JobConnection connection, JournalTable table) throws SQLException {
        TransactionSupport rules = connection.dialect().transactions();
        connection
                .transaction()
                .runInOwnTransaction(true, () -> rules.awaitLoops(connection.link(), table.journalId()));
    }

    IOException takenOverError() {
        return new IOException("another run has taken over checkpoint " + name.text());
    }

    void pruneAfter(long row, JournalTable.EntryRange entryRange) {
        prunable.add(new PrunableEntries(row, entryRange));
    }

    /** Returns the entries that can be deleted once the outputs are recorded up to this row. */
    List<PrunableEntries> prunableThrough(long row) {
        return prunable.stream().filter(entries -> entries.row() <= row).toList();
    }

    void markPruned(List<PrunableEntries> entries) {
        prunable.removeAll(new HashSet<>(entries));
    }
}
