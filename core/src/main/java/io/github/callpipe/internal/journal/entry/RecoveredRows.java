package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Delivers the rows of an earlier run's journal to the outputs. Rows that no unfinished row precedes are written at the
 * start. The other rows pass through the run loop at their position in the input, without being called.
 */
public final class RecoveredRows implements AutoCloseable {
    private final UnitOfWork leadingRows;
    private final KnownOutcomes knownOutcomes;
    private final RowProgram program;
    private final List<String> inputNames;
    private final RunWorker runWorker;
    private final List<WorkRow> passThroughRows = new ArrayList<>();

    public RecoveredRows(
            UnitOfWork.UnitOptions form,
            KnownOutcomes knownOutcomes,
            RowProgram program,
            List<String> inputNames,
            RunWorker runWorker) {
        this.leadingRows = new UnitOfWork(form);
        this.knownOutcomes = knownOutcomes;
        this.program = program;
        this.inputNames = inputNames;
        this.runWorker = runWorker;
    }

    /** Returns the rows to be written at the start. */
    public UnitOfWork leadingRows() {
        return leadingRows;
    }

    /** Adds a row of this run's input to the rows that are written at the start. No earlier row may be left to run. */
    public KnownOutcomes.KnownOutcome addLeadingRow(JournalEntry entry, WorkRow row) throws SQLException {
        KnownOutcomes.KnownOutcome outcome =
                restore(entry, row, MessageText.rows(row.number(), row.lastRowNumber()), null);
        RowTally tally = runWorker.totals().tally;
        tally.markAsEarlier(row);
        if (outcome instanceof KnownOutcomes.KnownSuccess known) {
            tally.addDone(row, known.success());
        } else {
            Failure failure = ((KnownOutcomes.KnownReject) outcome).failure();
            tally.addRejected(row.memberRows().stream()
                    .map(line -> line.withFault(failure))
                    .iterator());
        }
        return outcome;
    }

    private KnownOutcomes.KnownOutcome restore(JournalEntry entry, WorkRow row, Object name, @Nullable String file)
            throws SQLException {
        KnownOutcomes.KnownOutcome knownOutcome = outcome(entry, row, name);
        leadingRows.restore(row, knownOutcome, file);
        entry.payloadRecords().close();
        return knownOutcome;
    }

    public void addPassThroughRow(JournalEntry entry, WorkRow row) throws SQLException {
        knownOutcomes.put(row, outcome(entry, row, MessageText.rows(row.number(), row.lastRowNumber())));
        passThroughRows.add(row);
    }

    /** Rejects a row again without calling it, because its earlier failure left part of its work in the database. */
    public void addPassThroughReject(WorkRow row, Failure failure) {
        knownOutcomes.put(
                row,
                warnIfNotRolledBack(
                        new KnownOutcomes.KnownReject(failure), MessageText.rows(row.number(), row.lastRowNumber())));
    }

    /** Returns the last row that needs the earlier journal until it has reached the outputs, or 0. */
    public long lastPassThroughRow() {
        return passThroughRows.isEmpty()
                ? 0
                : passThroughRows.get(passThroughRows.size() - 1).number();
    }

    /**
     * Adds to the unit the recovered rows that should have passed through the run loop, but that the run did not reach.
     */
    public void restoreUnreached(UnitOfWork unit, RunTotals totals) {
        for (WorkRow row : passThroughRows) {
            if (row.number() > totals.committedThrough && !totals.laterCommittedRows.contains(row.number())) {
                unit.restore(row, requireNonNull(knownOutcomes.get(row)), null);
            }
        }
    }

    /** Returns null if the row succeeded. */
    public @Nullable Failure failureOf(JournalEntry entry, WorkRow row) throws SQLException {
        return entry.outcome(row, program) instanceof KnownOutcomes.KnownReject knownReject
                ? knownReject.failure()
                : null;
    }

    /**
     * Returns whether the row certainly failed. The row may have different values now, which could make a report of
     * success look like a failure.
     */
    public boolean isCertainReject(JournalEntry entry, WorkRow row) throws SQLException {
        if (entry.isReject() || program.hasMultipleStatements()) {
            return entry.isReject();
        }
        Failure failure = failureOf(entry, row);
        return failure != null && failure.rolledBack() && !failure.causedByBadValue();
    }

    /**
     * Adds a row that this run's input lacks, or has under a different number, to the rows that are written at the
     * start.
     */
    public KnownOutcomes.KnownOutcome addRowMissingFromInput(JournalEntry entry) throws SQLException {
        RowFingerprint mark = entry.mark();
        WorkRow row = mark.asInput(entry.inputNames(), inputNames);
        String name = Words.rows(row.number(), row.lastRowNumber())
                + (mark.file().isEmpty() ? " of the last run" : " of " + mark.file());
        return restore(entry, row, name, mark.file().isEmpty() ? null : mark.file());
    }

    private KnownOutcomes.KnownOutcome outcome(JournalEntry entry, WorkRow row, Object name) throws SQLException {
        return warnIfNotRolledBack(entry.outcome(row, program), name);
    }

    private KnownOutcomes.KnownOutcome warnIfNotRolledBack(KnownOutcomes.KnownOutcome knownOutcome, Object name) {
        if (knownOutcome instanceof KnownOutcomes.KnownReject knownReject
                && !knownReject.failure().rolledBack()) {
            runWorker.note(
                    "Not running ",
                    name,
                    " again, which counts as rejected: " + knownReject.failure().message() + ".");
        }
        return knownOutcome;
    }

    @Override
    public void close() {
        leadingRows.close();
    }
}
