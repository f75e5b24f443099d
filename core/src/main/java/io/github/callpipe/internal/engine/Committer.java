package io.github.callpipe.internal.engine;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commits a unit of work together with its participants. */
public final class Committer {
    private final Worker worker;
    private final List<? extends Participant> participants;

    private boolean notedTables;

    /** Is true if the last commit was sent to the database and its outcome is not yet known. */
    private boolean cutOff;

    private boolean owesHook;

    /**
     * Without a journal, only a commit receipt can prove that the server behind a new connection has the earlier
     * commits.
     */
    private final boolean takesReceipts;

    private @Nullable String receipt;
    private boolean owesReceipt;

    Committer(Worker worker, List<? extends Participant> participants, boolean mayReconnect) {
        this.takesReceipts = mayReconnect && participants.stream().noneMatch(Participant::keepsRecord);
        this.worker = worker;
        this.participants = participants;
    }

    /**
     * Commits the unit of work.
     *
     * @return null if the unit was committed and emptied; otherwise the reason why the database refused, after the
     *     work has been rolled back
     */
    @Nullable
    Failure commit(UnitOfWork unit, boolean ranOutsideTransaction) throws EarlyEnd {
        if (unit.isCommitted()) {
            passOn(unit);
            return null;
        }
        // A journal record must be written atomically, even if the call ran outside a transaction.
        boolean autoCommit = ranOutsideTransaction && !keepsRecord();
        try {
            catchUp();
        } catch (EarlyEnd earlyEnd) {
            throw unit.irrevocable ? earlyEnd.unknown(unit.firstRow(), unit.lastRow()) : earlyEnd;
        }
        boolean underWay = false;
        try {
            worker.transaction()
                    .begin(autoCommit || (unit.last && worker.hooks().needsAutoCommit(Hook.AFTER_LOOP)));
            worker.hooks().run(!unit.isEmpty() ? Hook.BEFORE_COMMIT : unit.last ? Hook.AFTER_LOOP : null);
            participants.forEach(participant -> participant.expect(unit));
            for (Participant participant : participants) {
                participant.prepare(unit);
            }
            if (worker.stop().isRequested() && !unit.irrevocable) {
                throw undo(EarlyEnd.stop());
            }
            underWay = !unit.isEmpty() && !autoCommit;
            cutOff = true;
            worker.transaction().commit();
            cutOff = false;
        } catch (IOException | UncheckedIOException e) {
            if (e.getCause() instanceof SQLException cause && worker.link().isBroken(worker.failure(cause))) {
                return refused(worker.failure(cause), unit, false);
            }
            EarlyEnd earlyEnd = undo(EarlyEnd.ofOutput(Text.of("Cannot write the output of ", unit.range()), e));
            throw unit.irrevocable ? earlyEnd.unknown(unit.firstRow(), unit.lastRow()) : earlyEnd;
        } catch (SQLException e) {
            return refused(worker.failure(e), unit, underWay);
        } catch (VirtualMachineError e) {
            throw underWay || unit.irrevocable
                    ? EarlyEnd.of(e).unknown(unit.firstRow(), unit.lastRow())
                    : undo(EarlyEnd.of(e));
        } catch (StepFailure e) {
            if (worker.connection().dialect().transactions().fault(e.failure()) == Transactions.Fault.OF_TIMING) {
                return refused(e.failure(), unit, false);
            }
            EarlyEnd earlyEnd = worker.hookFailed(e);
            throw unit.irrevocable ? earlyEnd.unknown(unit.firstRow(), unit.lastRow()) : earlyEnd;
        }
        followCommit(unit);
        if (takesReceipts && !unit.last) {
            takeReceipt();
        }
        return null;
    }

    private void takeReceipt() throws EarlyEnd {
        Transactions rules = worker.connection().dialect().transactions();
        owesReceipt = true;
        try {
            worker.transaction().alone(true, () -> receipt = rules.commitReceipt(worker.link()));
        } catch (SQLException e) {
            throw worker.broken(worker.failure(e), "after a commit");
        }
        owesReceipt = false;
    }

    /**
     * Returns whether the server behind a new connection may lack commits that were acknowledged on the previous
     * connection.
     */
    boolean missesCommits() throws SQLException {
        return receipt != null && !worker.connection().dialect().transactions().holdsCommit(worker.link(), receipt);
    }

    /**
     * Delivers rows that the server has already committed to the participants. No failure here can roll those rows
     * back.
     */
    private void passOn(UnitOfWork unit) throws EarlyEnd {
        try {
            // This commit releases the connection that a pooler has lent.
            worker.transaction().commit();
        } catch (SQLException e) {
            throw passOnBefore(worker.broken(worker.failure(e), "after a commit"), unit);
        }
        giveOut(unit);
    }

    /**
     * Works like {@link #passOn}, but after the connection has been lost. Returns the exception to throw, which
     * includes any failure to deliver the rows.
     */
    EarlyEnd passOnBefore(EarlyEnd loss, UnitOfWork unit) {
        worker.link().tear();
        try {
            if (!unit.isEmpty()) {
                giveOut(unit);
            }
            return loss;
        } catch (EarlyEnd e) {
            return e.and(loss);
        }
    }

    private void giveOut(UnitOfWork unit) throws EarlyEnd {
        participants.forEach(participant -> participant.expect(unit));
        try {
            tellAll(participants, participant -> prepareCommitted(participant, unit));
        } catch (EarlyEnd missing) {
            try {
                followCommit(unit);
            } catch (EarlyEnd e) {
                missing.and(e);
            }
            throw missing;
        }
        followCommit(unit);
    }

    /**
     * Prepares a participant with rows that are already committed, so a failure means that a sink is missing those
     * rows.
     */
    public static void prepareCommitted(Participant participant, UnitOfWork unit) throws EarlyEnd {
        try {
            participant.prepare(unit);
        } catch (IOException | SQLException | RuntimeException | VirtualMachineError e) {
            throw participant instanceof SinkWriter writer ? writer.missing(e) : EarlyEnd.of(e);
        }
    }

    void aboutToSend(long first, long last, boolean mayCommit) throws EarlyEnd {
        try {
            for (Participant participant : participants) {
                participant.aboutToSend(first, last, mayCommit);
            }
        } catch (IOException e) {
            throw EarlyEnd.ofOutput(Text.of("Cannot record the start of ", Text.rows(first, last)), e);
        }
    }

    void recordInServer(List<Input> batch, RowCommits commits) {
        participants.forEach(participant -> participant.recordInServer(batch, commits));
    }

    /**
     * Commits a record that this row's call is about to start, so that no later run repeats work that the call may
     * commit by itself.
     */
    void recordStart(Input row) throws EarlyEnd {
        record(row, () -> {
            for (Participant participant : participants) {
                participant.recordStart(row);
            }
        });
    }

    void retractStart(Input row) throws EarlyEnd {
        record(row, () -> {
            for (Participant participant : participants) {
                participant.retractStart(row);
            }
        });
    }

    private void record(Input row, Transaction.Work<IOException> work) throws EarlyEnd {
        try {
            worker.transaction().rollback();
            worker.transaction().alone(false, work);
        } catch (SQLException e) {
            throw worker.broken(worker.failure(e), Text.of("while ", Text.row(row.number()), " was recorded"));
        } catch (IOException e) {
            throw EarlyEnd.ofOutput(Text.of("Cannot record ", Text.row(row.number())), e);
        }
    }

    boolean keepsRecord() {
        return participants.stream().anyMatch(Participant::keepsRecord);
    }

    private void followCommit(UnitOfWork unit) throws EarlyEnd {
        if (worker.connection().droppedTables() && !notedTables) {
            notedTables = true;
            worker.note("Behind a pooler, temporary tables are dropped at each commit.");
        }
        owesHook = !unit.isEmpty() && worker.hooks().has(Hook.AFTER_COMMIT);
        publish(unit);
        if (owesHook) {
            catchUp();
            afterCommit();
            owesHook = false;
        }
    }

    /**
     * Returns whether a new connection could determine for certain what was committed before the connection was lost.
     */
    boolean canSettle(UnitOfWork unit) {
        boolean inHook = owesHook || (unit.last && worker.hooks().has(Hook.AFTER_LOOP));
        return !inHook && !owesReceipt && (!cutOff || unit.isEmpty() || keepsRecord());
    }

    /**
     * Lets the participants continue on a new connection.
     *
     * @return whether the interrupted commit took effect
     */
    boolean rejoin() throws IOException, SQLException {
        boolean committed = false;
        for (Participant participant : participants) {
            committed |= participant.rejoin();
        }
        return committed && cutOff;
    }

    /** Tells the participants whether {@link #rejoin} found the interrupted commit to have taken effect. */
    void settle(UnitOfWork unit, boolean committed) throws EarlyEnd {
        cutOff = false;
        if (committed) {
            followCommit(unit);
            return;
        }
        try {
            tellUndone();
        } catch (IOException e) {
            throw cannotCutBack(EarlyEnd.ofOutput("Cannot continue", e), e);
        }
    }

    /**
     * Returns whether a participant wants empty commits. An empty commit is not allowed while the transaction holds
     * setup work that must commit with the first rows.
     */
    boolean needsPulse() {
        return participants.stream().anyMatch(Participant::needsPulse)
                && !worker.transaction().hasOpenPreparation();
    }

    void catchUp() throws EarlyEnd {
        tellAll(participants, Participant::catchUp);
    }

    public interface Telling {
        void to(Participant participant) throws EarlyEnd;
    }

    /** Applies the callback to every participant, even if it fails for some, and then throws the combined failures. */
    public static void tellAll(List<? extends Participant> participants, Telling telling) throws EarlyEnd {
        EarlyEnd earlyEnd = null;
        for (Participant participant : participants) {
            try {
                telling.to(participant);
            } catch (EarlyEnd e) {
                earlyEnd = earlyEnd == null ? e : earlyEnd.and(e);
            }
        }
        if (earlyEnd != null) {
            throw earlyEnd;
        }
    }

    private void afterCommit() throws EarlyEnd {
        try {
            worker.hooks().runAndCommit(Hook.AFTER_COMMIT);
        } catch (SQLException e) {
            throw worker.broken(worker.failure(e), "in hook after-commit");
        } catch (StepFailure e) {
            throw worker.hookFailed(e);
        }
    }

    private Failure refused(Failure failure, UnitOfWork unit, boolean underWay) throws EarlyEnd {
        Failure lost = failure;
        try {
            if (!worker.link().isBroken(failure)) {
                cutOff = false;
                worker.transaction().rollback();
                tellUndone();
                return failure;
            }
        } catch (SQLException e) {
            lost = worker.failure(e);
        } catch (IOException e) {
            throw cannotCutBack(EarlyEnd.of(Text.of("The commit of ", unit.range(), " failed"), failure), e);
        }
        EarlyEnd earlyEnd = worker.broken(lost, underWay ? "during a commit" : "before a commit");
        // The prepared output is kept, in case a new connection finds that the commit succeeded.
        if ((underWay && !worker.transaction().isNested()) || unit.irrevocable) {
            throw (unit.irrevocable ? earlyEnd : earlyEnd.ofOwnCommit()).unknown(unit.firstRow(), unit.lastRow());
        }
        throw unit.isEmpty() ? earlyEnd : undo(earlyEnd);
    }

    private EarlyEnd undo(EarlyEnd earlyEnd) {
        try {
            tellUndone();
            return earlyEnd;
        } catch (IOException e) {
            return cannotCutBack(earlyEnd, e);
        }
    }

    private static EarlyEnd cannotCutBack(EarlyEnd earlyEnd, IOException error) {
        return earlyEnd.but("The output holds rows that are not committed, and could not be cut back ("
                + Words.cause(error) + "); the next run will do that.");
    }

    private void tellUndone() throws IOException {
        for (Participant participant : participants) {
            participant.undone();
        }
    }

    private void publish(UnitOfWork unit) throws EarlyEnd {
        RunTotals totals = worker.totals();

        if (!unit.isEmpty()) {
            totals.committedThrough = unit.lastRow();
            totals.commits +=
                    worker.transaction().isNested() ? 0 : unit.isCommitted() ? unit.calls() - unit.rejectedCalls() : 1;
        }
        totals.counts = totals.counts.plus(unit.counts);
        totals.rowsWritten += unit.output.size();
        totals.rowsRead += unit.rows();

        totals.rowsRejected += unit.rejects.size();
        try (unit) {
            tellAll(participants, Participant::committed);
        }
    }
}
