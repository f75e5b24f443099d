package io.github.callpipe.internal.progress.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Delivers the rows of an earlier run's journal to the outputs. Rows that no unfinished row precedes are written at the
 * start. The other rows pass through the run loop at their position in the input, without being called.
 */
public final class Recovered implements AutoCloseable {
    private final UnitOfWork first;
    private final KnownOutcomes inPlace;
    private final RowProgram program;
    private final List<String> inputNames;
    private final Worker worker;
    private final List<Input> rowsInPlace = new ArrayList<>();

    public Recovered(
            UnitOfWork.Form form, KnownOutcomes inPlace, RowProgram program, List<String> inputNames, Worker worker) {
        this.first = new UnitOfWork(form);
        this.inPlace = inPlace;
        this.program = program;
        this.inputNames = inputNames;
        this.worker = worker;
    }

    /** Returns the rows to be written at the start. */
    public UnitOfWork first() {
        return first;
    }

    /** Adds a row of this run's input to the rows that are written at the start. No earlier row may be left to run. */
    public KnownOutcomes.Outcome writeFirst(JournalEntry entry, Input row) throws SQLException {
        return restore(entry, row, Text.rows(row.number(), row.last()), null);
    }

    private KnownOutcomes.Outcome restore(JournalEntry entry, Input row, Object name, @Nullable String file)
            throws SQLException {
        KnownOutcomes.Outcome outcome = outcome(entry, row, name);
        first.restore(row, outcome, file);
        entry.followers().close();
        return outcome;
    }

    public void keepInPlace(JournalEntry entry, Input row) throws SQLException {
        inPlace.put(row, outcome(entry, row, Text.rows(row.number(), row.last())));
        rowsInPlace.add(row);
    }

    /** Rejects a row again without calling it, because its earlier failure left part of its work in the database. */
    public void rejectInPlace(Input row, Failure failure) {
        inPlace.put(row, noted(new KnownOutcomes.Rejected(failure), Text.rows(row.number(), row.last())));
    }

    /** Returns the last row that needs the earlier journal until it has reached the outputs, or 0. */
    public long lastInPlace() {
        return rowsInPlace.isEmpty()
                ? 0
                : rowsInPlace.get(rowsInPlace.size() - 1).number();
    }

    /**
     * Adds to the unit the recovered rows that should have passed through the run loop, but that the run did not reach.
     */
    public void restoreUnreached(UnitOfWork unit, RunTotals totals) {
        for (Input row : rowsInPlace) {
            if (row.number() > totals.committedThrough && !totals.later.contains(row.number())) {
                unit.restore(row, requireNonNull(inPlace.of(row)), null);
            }
        }
    }

    /** Returns null if the row succeeded. */
    public @Nullable Failure failureOf(JournalEntry entry, Input row) throws SQLException {
        return entry.outcome(row, program) instanceof KnownOutcomes.Rejected rejected ? rejected.failure() : null;
    }

    /**
     * Returns whether the row certainly failed. The row may have different values now, which could make a report of
     * success look like a failure.
     */
    public boolean isSureReject(JournalEntry entry, Input row) throws SQLException {
        if (entry.isReject() || program.hasParts()) {
            return entry.isReject();
        }
        Failure failure = failureOf(entry, row);
        return failure != null && failure.undone() && !failure.ofValue();
    }

    /**
     * Adds a row that this run's input lacks, or has under a different number, to the rows that are written at the
     * start.
     */
    public KnownOutcomes.Outcome writeWithoutInput(JournalEntry entry) throws SQLException {
        RowMark mark = entry.mark();
        Input row = mark.asInput(entry.inputNames(), inputNames);
        String name = Words.rows(row.number(), row.last())
                + (mark.file().isEmpty() ? " of the last run" : " of " + mark.file());
        return restore(entry, row, name, mark.file().isEmpty() ? null : mark.file());
    }

    private KnownOutcomes.Outcome outcome(JournalEntry entry, Input row, Object name) throws SQLException {
        return noted(entry.outcome(row, program), name);
    }

    private KnownOutcomes.Outcome noted(KnownOutcomes.Outcome outcome, Object name) {
        if (outcome instanceof KnownOutcomes.Rejected rejected
                && !rejected.failure().undone()) {
            worker.note(
                    "Not running ",
                    name,
                    " again, which counts as rejected: " + rejected.failure().message() + ".");
        }
        return outcome;
    }

    @Override
    public void close() {
        first.close();
    }
}
