package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.JournalEntry;
import io.github.callpipe.internal.journal.entry.JournalFormat;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.LongFunction;

/** Writes the journal for one connection, so that each transaction's outcomes commit together with its work. */
final class JournalWriter implements CommitParticipant {
    private static final long SPAN = RowCommits.LoopJournalSql.BATCH_ENTRY_MASK;

    private final Journal journal;
    private final JournalTable table;
    private final RunWorker runWorker;
    private final TrackedConnection link;
    private final RowProgram program;
    private long id;

    /**
     * The writer switches to this id when its connection is lost, so that nothing still in flight on the old connection
     * can commit.
     */
    private long nextId = Journal.newWriterId();

    /**
     * Holds the first entry number of the last transaction or batch. Each transaction or batch gets its own range of
     * numbers.
     */
    private long lastRangeStart;

    /** Holds the signature of the last commit that the server has acknowledged. */
    private long acknowledgedSignature;

    /** Holds the rows whose entries may have been committed without the run knowing. */
    private List<WorkRow> inFlightRows = List.of();

    private long inFlightFirstEntry;

    /** Holds the signature that the next commit stores or that the server's loop has stored, and otherwise 0. */
    private long preparedSignature;

    private boolean hasUnjournaledRejects;

    JournalWriter(Journal journal, long id, RunWorker runWorker, RowProgram program) {
        this.journal = journal;
        this.table = journal.table();
        this.id = id;
        this.runWorker = runWorker;
        this.link = runWorker.connection().link();
        this.program = program;
    }

    private long allocateEntryRange() {
        lastRangeStart += SPAN + 1;
        return lastRangeStart;
    }

    private long updateSignature() throws SQLException, IOException {
        long entry = allocateEntryRange();
        if (!table.updateSignature(link, id, entry)) {
            throw journal.takenOverError();
        }
        return entry;
    }

    @Override
    public void addServerSideRecording(List<WorkRow> batch, RowCommits commits) {
        inFlightRows = batch;
        inFlightFirstEntry = allocateEntryRange();
        JournalTable.EntryRange entryRange =
                new JournalTable.EntryRange(id, inFlightFirstEntry, inFlightFirstEntry | SPAN);
        journal.pruneAfter(batch.get(batch.size() - 1).lastRowNumber(), entryRange);
        commits.recordIn(new ServerJournal(journal, entryRange, WorkRow.indexByNumber(batch)));
    }

    @Override
    public void recordCallStart(WorkRow row) throws IOException, SQLException {
        inFlightRows = List.of(row);
        inFlightFirstEntry = updateSignature();
        journal.pruneAfter(
                row.lastRowNumber(), new JournalTable.EntryRange(id, inFlightFirstEntry, inFlightFirstEntry));
        table.insert(
                link,
                id,
                inFlightFirstEntry,
                JournalFormat.startEntry(journal.records().markWithValues(row)));
    }

    @Override
    public void retractCallStart(WorkRow row) throws SQLException {
        table.deleteEntry(link, id, inFlightFirstEntry);
    }

    @Override
    public void prepare(UnitOfWork unit) throws IOException, SQLException {
        hasUnjournaledRejects = unit.isCommitted() && unit.rejects.size() > 0;
        if (unit.isEmpty() || unit.isCommitted()) {
            preparedSignature = unit.isEmpty() || inFlightRows.isEmpty() ? 0 : inFlightFirstEntry | SPAN;
            return;
        }
        try {
            preparedSignature = updateSignature();
            long[] next = {preparedSignature};
            journal.records().write(unit, program.outputFields(), unit::isCommitted, content -> {
                journal.pruneAfter(unit.lastRow(), new JournalTable.EntryRange(id, next[0], next[0]));
                table.insert(link, id, next[0]++, content);
            });
        } catch (SQLException e) {
            if (maySucceedIfRetried(e)) {
                throw e;
            }
            // No row caused this failure, so the calls must not be repeated to look for a faulty row.
            throw new IOException("their outcomes cannot be recorded: " + Words.messageOf(e), e);
        }
    }

    /** Returns whether the statement might succeed in another transaction, or in a smaller one. */
    private boolean maySucceedIfRetried(SQLException error) {
        TransactionSupport.FailureCause cause =
                runWorker.connection().dialect().transactions().classify(runWorker.toFailure(error));
        return cause == TransactionSupport.FailureCause.CAUSED_BY_CONTENTION
                || cause == TransactionSupport.FailureCause.CAUSED_BY_BATCHING;
    }

    @Override
    public void afterCommit() {
        if (preparedSignature > 0) {
            acknowledgedSignature = Math.max(acknowledgedSignature, preparedSignature);
            inFlightRows = List.of();
        }
        preparedSignature = 0;
    }

    @Override
    public void afterRollback() {
        preparedSignature = 0;
    }

    /**
     * Returns whether the last unit had rejects that may be missing from the journal. A loop in the server knows
     * nothing about the rows that Callpipe did not send to it.
     */
    boolean hasUnjournaledRejects() {
        return hasUnjournaledRejects;
    }

    /** Advances the checkpoint to the outputs' position, in a transaction on this connection. */
    void advanceCheckpoint(CheckpointAdvancer follower) throws RunAbortedException {
        if (link.isUnusable()) {
            return;
        }
        try {
            long[] signed = {acknowledgedSignature};
            follower.advance(runWorker.connection(), () -> signed[0] = updateSignature());
            acknowledgedSignature = signed[0];
        } catch (IOException e) {
            throw RunAbortedException.outputFailed("Cannot advance the checkpoint", e);
        } catch (SQLException e) {
            if (!maySucceedIfRetried(e)) {
                throw runWorker.transactionLost(runWorker.toFailure(e), "while the checkpoint was advanced");
            }
            rollBack();
        }
    }

    private void rollBack() throws RunAbortedException {
        try {
            runWorker.connection().transaction().rollback();
        } catch (SQLException e) {
            throw runWorker.transactionLost(runWorker.toFailure(e), "while the checkpoint was advanced");
        }
    }

    @Override
    public boolean needsKeepAliveCommit() {
        return link.pooler() != null;
    }

    @Override
    public boolean hasCommitRecord() {
        return true;
    }

    /**
     * Fences off whatever the lost connection may still be doing, and reads from the journal what that connection has
     * committed.
     */
    @Override
    public boolean recoverAfterReconnect() throws IOException, SQLException {
        if (!journal.isOpen()) {
            return false;
        }
        TransactionController transactionController = runWorker.connection().transaction();
        long[] found = {0};
        transactionController.runInOwnTransaction(false, () -> found[0] = transferSignature());
        if (!inFlightRows.isEmpty()) {
            Journal.awaitServerLoops(runWorker.connection(), table);
            transactionController.runInOwnTransaction(false, this::readInFlightOutcomes);
        }
        id = nextId;
        nextId = Journal.newWriterId();
        inFlightRows = List.of();
        acknowledgedSignature = found[0];
        return preparedSignature > 0 && found[0] == preparedSignature;
    }

    /**
     * Moves the signature to the next writer id. An earlier attempt may have done so already, and then lost its
     * connection too.
     */
    private long transferSignature() throws SQLException, IOException {
        Long own = table.lockAndReadSignature(link, id);
        Long signature = own != null ? own : table.lockAndReadSignature(link, nextId);
        if (signature == null || signature < acknowledgedSignature) {
            throw new CommitParticipant.LostCommitsException(
                    signature == null ? "another run has taken over the checkpoint, or " : "");
        } else if (own != null) {
            table.deleteEntry(link, id, 0);
            journal.registerWriter(link, nextId, signature);
        }
        return signature;
    }

    private void readInFlightOutcomes() throws SQLException {
        LongFunction<WorkRow> rows = WorkRow.indexByNumber(inFlightRows);
        List<JournalTable.EntryRange> spans =
                List.of(new JournalTable.EntryRange(id, inFlightFirstEntry, inFlightFirstEntry | SPAN));
        try (JournalBacklog entries = table.readBacklog(link, spans, RowFingerprint.BY_NUMBER)) {
            while (entries.peek() != null) {
                JournalEntry entry = entries.take();
                WorkRow row = rows.apply(entry.mark().number());
                journal.knownOutcomes().put(row, entry.outcome(row, program));
            }
        }
    }
}
