package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.JournalFormat;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.LongFunction;

/** Writes the journal for one connection, so that each transaction's outcomes commit together with its work. */
final class JournalWriter implements Participant {
    private static final long SPAN = RowCommits.Journal.SPAN;

    private final Journal journal;
    private final JournalTable table;
    private final Worker worker;
    private final Link link;
    private final RowProgram program;
    private long id;

    /**
     * The writer switches to this id when its connection is lost, so that nothing still in flight on the old connection
     * can commit.
     */
    private long nextId = Journal.newWriter();

    /**
     * Holds the first entry number of the last transaction or batch. Each transaction or batch gets its own range of
     * numbers.
     */
    private long lastSpan;

    /** Holds the signature of the last commit that the server has acknowledged. */
    private long acknowledged;

    /** Holds the rows whose entries may have been committed without the run knowing. */
    private List<Input> underWay = List.of();

    private long underWayFrom;

    /** Holds the signature that the next commit stores or that the server's loop has stored, and otherwise 0. */
    private long prepared;

    private boolean omitsRejects;

    JournalWriter(Journal journal, long id, Worker worker, RowProgram program) {
        this.journal = journal;
        this.table = journal.table();
        this.id = id;
        this.worker = worker;
        this.link = worker.connection().link();
        this.program = program;
    }

    private long nextSpan() {
        lastSpan += SPAN + 1;
        return lastSpan;
    }

    private long sign() throws SQLException, IOException {
        long entry = nextSpan();
        if (!table.sign(link, id, entry)) {
            throw journal.takenOver();
        }
        return entry;
    }

    @Override
    public void recordInServer(List<Input> batch, RowCommits commits) {
        underWay = batch;
        underWayFrom = nextSpan();
        JournalTable.Span span = new JournalTable.Span(id, underWayFrom, underWayFrom | SPAN);
        journal.pruneAfter(batch.get(batch.size() - 1).last(), span);
        commits.recordIn(new ServerJournal(journal, span, Input.byNumber(batch)));
    }

    @Override
    public void recordStart(Input row) throws IOException, SQLException {
        underWay = List.of(row);
        underWayFrom = sign();
        journal.pruneAfter(row.last(), new JournalTable.Span(id, underWayFrom, underWayFrom));
        table.insert(
                link, id, underWayFrom, JournalFormat.started(journal.records().markWithValues(row)));
    }

    @Override
    public void retractStart(Input row) throws SQLException {
        table.delete(link, List.of(new JournalTable.Span(id, underWayFrom, underWayFrom)));
    }

    @Override
    public void prepare(UnitOfWork unit) throws IOException, SQLException {
        omitsRejects = unit.isCommitted() && unit.rejects.size() > 0;
        if (unit.isEmpty() || unit.isCommitted()) {
            prepared = unit.isEmpty() || underWay.isEmpty() ? 0 : underWayFrom | SPAN;
            return;
        }
        try {
            prepared = sign();
            long[] next = {prepared};
            journal.records().write(unit, program.shape(), unit::isCommitted, content -> {
                journal.pruneAfter(unit.lastRow(), new JournalTable.Span(id, next[0], next[0]));
                table.insert(link, id, next[0]++, content);
            });
        } catch (SQLException e) {
            if (isConflict(e)) {
                throw e;
            }
            // No row caused this failure, so the calls must not be repeated to look for a faulty row.
            throw new IOException("their outcomes cannot be recorded: " + Words.cause(e), e);
        }
    }

    private boolean isConflict(SQLException error) {
        return worker.connection().dialect().transactions().fault(worker.failure(error))
                == Transactions.Fault.OF_TIMING;
    }

    @Override
    public void committed() {
        if (prepared > 0) {
            acknowledged = Math.max(acknowledged, prepared);
            underWay = List.of();
        }
        prepared = 0;
    }

    @Override
    public void undone() {
        prepared = 0;
    }

    /**
     * Returns whether the last unit had rejects that may be missing from the journal. A loop in the server knows
     * nothing about the rows that Callpipe did not send to it.
     */
    boolean omitsRejects() {
        return omitsRejects;
    }

    /** Advances the checkpoint to the outputs' position, in a transaction on this connection. */
    void move(CheckpointFollower follower) throws EarlyEnd {
        if (link.isTorn()) {
            return;
        }
        try {
            long[] signed = {acknowledged};
            follower.move(worker.connection(), () -> signed[0] = sign());
            acknowledged = signed[0];
        } catch (IOException e) {
            throw EarlyEnd.ofOutput("Cannot advance the checkpoint", e);
        } catch (SQLException e) {
            if (!isConflict(e)) {
                throw EarlyEnd.of("Cannot advance the checkpoint", worker.failure(e));
            }
            rollBack();
        }
    }

    private void rollBack() throws EarlyEnd {
        try {
            worker.connection().transaction().rollback();
        } catch (SQLException e) {
            throw EarlyEnd.of("Cannot advance the checkpoint", worker.failure(e));
        }
    }

    @Override
    public boolean needsPulse() {
        return link.pooler() != null;
    }

    @Override
    public boolean keepsRecord() {
        return true;
    }

    /**
     * Fences off whatever the lost connection may still be doing, and reads from the journal what that connection has
     * committed.
     */
    @Override
    public boolean rejoin() throws IOException, SQLException {
        if (!journal.isOpen()) {
            return false;
        }
        Transaction transaction = worker.connection().transaction();
        long[] found = {0};
        transaction.alone(false, () -> found[0] = passSignatureOn());
        if (!underWay.isEmpty()) {
            Journal.awaitLoops(worker.connection(), table);
            transaction.alone(false, this::learnOutcomes);
        }
        id = nextId;
        nextId = Journal.newWriter();
        underWay = List.of();
        acknowledged = found[0];
        return prepared > 0 && found[0] == prepared;
    }

    /**
     * Moves the signature to the next writer id. An earlier attempt may have done so already, and then lost its
     * connection too.
     */
    private long passSignatureOn() throws SQLException, IOException {
        Long own = table.signature(link, id);
        Long signature = own != null ? own : table.signature(link, nextId);
        if (signature == null || signature < acknowledged) {
            throw new Participant.RecordIsBehind(
                    signature == null ? "another run has taken over the checkpoint, or " : "");
        } else if (own != null) {
            table.delete(link, List.of(new JournalTable.Span(id, 0, 0)));
            journal.admit(link, nextId, signature);
        }
        return signature;
    }

    private void learnOutcomes() throws SQLException {
        LongFunction<Input> rows = Input.byNumber(underWay);
        List<JournalTable.Span> spans = List.of(new JournalTable.Span(id, underWayFrom, underWayFrom | SPAN));
        try (Backlog entries = table.backlog(link, spans, RowMark.BY_NUMBER)) {
            while (entries.peek() != null) {
                JournalEntry entry = entries.take();
                Input row = rows.apply(entry.mark().number());
                journal.known().put(row, entry.outcome(row, program));
            }
        }
    }
}
