package io.github.callpipe.internal.engine;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commits a unit of work together with its participants. */
public final class Committer {
    private final RunWorker runWorker;
    private final List<? extends CommitParticipant> participants;

    private boolean hasReportedDroppedTables;

    /** Is true if the last commit was sent to the database and its outcome is not yet known. */
    private boolean isCommitInFlight;

    private boolean isAfterCommitHookPending;

    /**
     * Without a journal, only a commit receipt can prove that the server behind a new connection has the earlier
     * commits.
     */
    private final boolean usesReceipts;

    private @Nullable String receipt;
    private boolean isReceiptPending;

    /** Holds the number of the row whose start is recorded because its call may commit work by itself. */
    private long startRecordedRow;

    Committer(RunWorker runWorker, List<? extends CommitParticipant> participants, boolean mayReconnect) {
        this.usesReceipts = mayReconnect && participants.stream().noneMatch(CommitParticipant::hasCommitRecord);
        this.runWorker = runWorker;
        this.participants = participants;
    }

    /**
     * Commits the unit of work.
     *
     * @return null if the unit was committed and emptied; otherwise the reason why the database refused, after the
     *     work has been rolled back
     */
    @Nullable
    Failure commit(UnitOfWork unit, boolean ranOutsideTransaction) throws RunAbortedException {
        if (unit.isCommitted()) {
            deliverServerCommittedRows(unit);
            return null;
        }
        // A journal record must be written atomically, even if the call ran outside a transaction.
        boolean autoCommit = ranOutsideTransaction && !hasCommitRecord();
        try {
            awaitPendingWrites();
        } catch (RunAbortedException runAbortedException) {
            throw inDoubtIfIrrevocable(runAbortedException, unit);
        }
        boolean underWay = false;
        try {
            runWorker
                    .transaction()
                    .begin(autoCommit || (unit.isFinal && runWorker.hooks().needsAutoCommit(Hook.AFTER_LOOP)));
            runWorker.hooks().run(!unit.isEmpty() ? Hook.BEFORE_COMMIT : unit.isFinal ? Hook.AFTER_LOOP : null);
            participants.forEach(participant -> participant.beforePrepare(unit));
            prepareParticipants(unit);
            if (runWorker.stop().isRequested() && !unit.irrevocable) {
                throw discardPreparedOutput(RunAbortedException.stopRequested());
            }
            underWay = !unit.isEmpty() && !autoCommit;
            isCommitInFlight = true;
            runWorker.transaction().commit();
            isCommitInFlight = false;
        } catch (IOException | UncheckedIOException e) {
            if (e.getCause() instanceof SQLException cause && runWorker.link().isBroken(runWorker.toFailure(cause))) {
                return handleFailedCommit(runWorker.toFailure(cause), unit, false);
            }
            RunAbortedException runAbortedException = discardPreparedOutput(
                    RunAbortedException.outputFailed(MessageText.of("Cannot write the output of ", unit.range()), e));
            throw inDoubtIfIrrevocable(runAbortedException, unit);
        } catch (SQLException e) {
            return handleFailedCommit(runWorker.toFailure(e), unit, underWay);
        } catch (VirtualMachineError e) {
            throw underWay || unit.irrevocable
                    ? RunAbortedException.of(e).markOutcomeUnknown(unit.firstRow(), unit.lastRow())
                    : discardPreparedOutput(RunAbortedException.of(e));
        } catch (StepFailure e) {
            if (runWorker.connection().dialect().transactions().classify(e.failure())
                    == TransactionSupport.FailureCause.CAUSED_BY_CONTENTION) {
                return handleFailedCommit(e.failure(), unit, false);
            }
            RunAbortedException runAbortedException = runWorker.hookFailed(e);
            throw inDoubtIfIrrevocable(runAbortedException, unit);
        }
        completeCommit(unit);
        if (usesReceipts && !unit.isFinal) {
            fetchCommitReceipt();
        }
        return null;
    }

    private void prepareParticipants(UnitOfWork unit) throws IOException, SQLException, RunAbortedException {
        try {
            for (CommitParticipant commitParticipant : participants) {
                commitParticipant.prepare(unit);
            }
        } catch (RunAbortedException e) {
            throw inDoubtIfIrrevocable(discardPreparedOutput(e), unit);
        }
    }

    private static RunAbortedException inDoubtIfIrrevocable(RunAbortedException end, UnitOfWork unit) {
        return unit.irrevocable ? end.markOutcomeUnknown(unit.firstRow(), unit.lastRow()) : end;
    }

    private void fetchCommitReceipt() throws RunAbortedException {
        TransactionSupport rules = runWorker.connection().dialect().transactions();
        isReceiptPending = true;
        try {
            runWorker.transaction().runInOwnTransaction(true, () -> receipt = rules.commitReceipt(runWorker.link()));
        } catch (SQLException e) {
            throw runWorker.transactionLost(runWorker.toFailure(e), "after a commit");
        }
        isReceiptPending = false;
    }

    /**
     * Returns whether the server behind a new connection may lack commits that were acknowledged on the previous
     * connection.
     */
    boolean mayServerLackCommits() throws SQLException {
        return receipt != null
                && !runWorker.connection().dialect().transactions().hasCommit(runWorker.link(), receipt);
    }

    /**
     * Delivers rows that the server has already committed to the participants. No failure here can roll those rows
     * back.
     */
    private void deliverServerCommittedRows(UnitOfWork unit) throws RunAbortedException {
        try {
            // This commit releases the connection that a pooler has lent.
            runWorker.transaction().commit();
        } catch (SQLException e) {
            throw deliverAfterConnectionLoss(runWorker.transactionLost(runWorker.toFailure(e), "after a commit"), unit);
        }
        deliverToParticipants(unit);
    }

    /**
     * Works like {@link #deliverServerCommittedRows}, but after the connection has been lost. Returns the exception to throw, which
     * includes any failure to deliver the rows.
     */
    RunAbortedException deliverAfterConnectionLoss(RunAbortedException loss, UnitOfWork unit) {
        runWorker.link().markUnusable();
        try {
            if (!unit.isEmpty()) {
                deliverToParticipants(unit);
            }
            return loss;
        } catch (RunAbortedException e) {
            return e.merge(loss);
        }
    }

    private void deliverToParticipants(UnitOfWork unit) throws RunAbortedException {
        participants.forEach(participant -> participant.beforePrepare(unit));
        try {
            forEachParticipant(participants, commitParticipant -> prepareCommitted(commitParticipant, unit));
        } catch (RunAbortedException missing) {
            try {
                completeCommit(unit);
            } catch (RunAbortedException e) {
                missing.merge(e);
            }
            throw missing;
        }
        completeCommit(unit);
    }

    /**
     * Prepares a participant with rows that are already committed, so a failure means that a sink is missing those
     * rows.
     */
    public static void prepareCommitted(CommitParticipant commitParticipant, UnitOfWork unit)
            throws RunAbortedException {
        try {
            commitParticipant.prepare(unit);
        } catch (IOException | SQLException | RuntimeException | VirtualMachineError e) {
            throw commitParticipant instanceof SinkWriter writer
                    ? writer.reportMissingRows(e)
                    : RunAbortedException.of(e);
        }
    }

    void beforeSend(long first, long last, boolean mayCommit) throws RunAbortedException {
        try {
            for (CommitParticipant commitParticipant : participants) {
                commitParticipant.beforeSend(first, last, mayCommit);
            }
        } catch (IOException e) {
            throw RunAbortedException.outputFailed(
                    MessageText.of("Cannot record the start of ", MessageText.rows(first, last)), e);
        }
    }

    void addServerSideRecording(List<WorkRow> batch, RowCommits commits) {
        participants.forEach(participant -> participant.addServerSideRecording(batch, commits));
    }

    /**
     * Commits a record that this row's call is about to start, so that no later run repeats work that the call may
     * commit by itself.
     */
    void recordCallStart(WorkRow row) throws RunAbortedException {
        if (startRecordedRow != row.number()) {
            recordInOwnTransaction(row, () -> writeCallStart(row));
            markStartRecorded(row);
        }
    }

    /** Writes that record in the open transaction, which holds work that the row's failed call means to keep. */
    void recordCallStartWithItsWork(WorkRow row) throws SQLException {
        try {
            if (hasCommitRecord() && startRecordedRow != row.number()) {
                writeCallStart(row);
                markStartRecorded(row);
            }
        } catch (IOException e) {
            throw new SQLException(Words.messageOf(e), Failure.GENERAL_ERROR_STATE, e);
        }
    }

    private void writeCallStart(WorkRow row) throws IOException, SQLException {
        for (CommitParticipant commitParticipant : participants) {
            commitParticipant.recordCallStart(row);
        }
    }

    void markStartRecorded(WorkRow row) {
        startRecordedRow = row.number();
    }

    void retractCallStart(WorkRow row) throws RunAbortedException {
        recordInOwnTransaction(row, () -> {
            for (CommitParticipant commitParticipant : participants) {
                commitParticipant.retractCallStart(row);
            }
        });
        startRecordedRow = 0;
    }

    private void recordInOwnTransaction(
            WorkRow row, TransactionController.TransactionalWork<IOException> transactionalWork)
            throws RunAbortedException {
        try {
            runWorker.transaction().rollback();
            runWorker.transaction().runInOwnTransaction(false, transactionalWork);
        } catch (SQLException e) {
            throw runWorker.transactionLost(
                    runWorker.toFailure(e), MessageText.of("while ", MessageText.row(row.number()), " was recorded"));
        } catch (IOException e) {
            throw RunAbortedException.outputFailed(MessageText.of("Cannot record ", MessageText.row(row.number())), e);
        }
    }

    boolean hasCommitRecord() {
        return participants.stream().anyMatch(CommitParticipant::hasCommitRecord);
    }

    private void completeCommit(UnitOfWork unit) throws RunAbortedException {
        if (runWorker.connection().pollDroppedTempTables() && !hasReportedDroppedTables) {
            hasReportedDroppedTables = true;
            runWorker.note("Behind a pooler, temporary tables are dropped at each commit.");
        }
        isAfterCommitHookPending = !unit.isEmpty() && runWorker.hooks().has(Hook.AFTER_COMMIT);
        publish(unit);
        if (isAfterCommitHookPending) {
            awaitPendingWrites();
            runAfterCommitHook();
            isAfterCommitHookPending = false;
        }
    }

    /**
     * Returns whether a new connection could determine for certain what was committed before the connection was lost.
     */
    boolean canResolveAfterReconnect(UnitOfWork unit) {
        boolean inHook =
                isAfterCommitHookPending || (unit.isFinal && runWorker.hooks().has(Hook.AFTER_LOOP));
        return !inHook && !isReceiptPending && (!isCommitInFlight || unit.isEmpty() || hasCommitRecord());
    }

    /**
     * Lets the participants continue on a new connection.
     *
     * @return whether the interrupted commit took effect
     */
    boolean recoverAfterReconnect() throws IOException, SQLException {
        boolean committed = false;
        for (CommitParticipant commitParticipant : participants) {
            committed |= commitParticipant.recoverAfterReconnect();
        }
        return committed && isCommitInFlight;
    }

    /** Tells the participants whether {@link #recoverAfterReconnect} found the interrupted commit to have taken effect. */
    void resolveInterruptedCommit(UnitOfWork unit, boolean committed) throws RunAbortedException {
        isCommitInFlight = false;
        // A row whose start was committed has a known outcome by now, so it is not sent again.
        startRecordedRow = 0;
        if (committed) {
            completeCommit(unit);
            return;
        }
        try {
            notifyRolledBack();
        } catch (IOException e) {
            throw withTruncationFailure(RunAbortedException.outputFailed("Cannot continue", e), e);
        }
    }

    /**
     * Returns whether a participant wants empty commits. An empty commit is not allowed while the transaction holds
     * setup work that must commit with the first rows.
     */
    boolean needsKeepAliveCommit() {
        return participants.stream().anyMatch(CommitParticipant::needsKeepAliveCommit)
                && !runWorker.transaction().hasUncommittedPreparation();
    }

    void awaitPendingWrites() throws RunAbortedException {
        forEachParticipant(participants, CommitParticipant::awaitPendingWrites);
    }

    public interface ParticipantCallback {
        void accept(CommitParticipant commitParticipant) throws RunAbortedException;
    }

    /** Applies the callback to every participant, even if it fails for some, and then throws the combined failures. */
    public static void forEachParticipant(
            List<? extends CommitParticipant> participants, ParticipantCallback participantCallback)
            throws RunAbortedException {
        RunAbortedException runAbortedException = null;
        for (CommitParticipant commitParticipant : participants) {
            try {
                participantCallback.accept(commitParticipant);
            } catch (RunAbortedException e) {
                runAbortedException = runAbortedException == null ? e : runAbortedException.merge(e);
            }
        }
        if (runAbortedException != null) {
            throw runAbortedException;
        }
    }

    private void runAfterCommitHook() throws RunAbortedException {
        try {
            runWorker.hooks().runAndCommit(Hook.AFTER_COMMIT);
        } catch (SQLException e) {
            throw runWorker.transactionLost(runWorker.toFailure(e), "in hook after-commit");
        } catch (StepFailure e) {
            throw runWorker.hookFailed(e);
        }
    }

    private Failure handleFailedCommit(Failure failure, UnitOfWork unit, boolean underWay) throws RunAbortedException {
        Failure lost = failure;
        try {
            if (!runWorker.link().isBroken(failure)) {
                isCommitInFlight = false;
                runWorker.transaction().rollback();
                notifyRolledBack();
                return failure;
            }
        } catch (SQLException e) {
            lost = runWorker.toFailure(e);
        } catch (IOException e) {
            throw withTruncationFailure(
                    RunAbortedException.of(MessageText.of("The commit of ", unit.range(), " failed"), failure), e);
        }
        RunAbortedException runAbortedException =
                runWorker.transactionLost(lost, underWay ? "during a commit" : "before a commit");
        // The prepared output is kept, in case a new connection finds that the commit succeeded.
        if ((underWay && !runWorker.transaction().isNested()) || unit.irrevocable) {
            throw (unit.irrevocable ? runAbortedException : runAbortedException.causedByOwnCommit())
                    .markOutcomeUnknown(unit.firstRow(), unit.lastRow());
        }
        throw unit.isEmpty() ? runAbortedException : discardPreparedOutput(runAbortedException);
    }

    private RunAbortedException discardPreparedOutput(RunAbortedException runAbortedException) {
        try {
            notifyRolledBack();
            return runAbortedException;
        } catch (IOException e) {
            return withTruncationFailure(runAbortedException, e);
        }
    }

    private static RunAbortedException withTruncationFailure(
            RunAbortedException runAbortedException, IOException error) {
        return runAbortedException.addCaveat("The output holds rows that are not committed, and could not be cut back ("
                + Words.messageOf(error) + "); the next run will do that.");
    }

    private void notifyRolledBack() throws IOException {
        for (CommitParticipant commitParticipant : participants) {
            commitParticipant.afterRollback();
        }
    }

    private void publish(UnitOfWork unit) throws RunAbortedException {
        RunTotals totals = runWorker.totals();

        if (!unit.isEmpty()) {
            totals.committedThrough = unit.lastRow();
            totals.commits += runWorker.transaction().isNested()
                    ? 0
                    : unit.isCommitted() ? unit.callCount() - unit.rejectedCallCount() : 1;
        }
        totals.counts = totals.counts.plus(unit.counts);
        totals.rowsWritten += unit.output.size();
        totals.rowsRead += unit.rowCount();

        totals.rowsRejected += unit.rejects.size();
        unit.addTo(totals.tally);
        try (unit) {
            forEachParticipant(participants, CommitParticipant::afterCommit);
        }
    }
}
