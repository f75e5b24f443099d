package io.github.callpipe.internal.progress.entry;

import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.List;

/**
 * Takes the rows of an earlier run's journal to the outputs. Those that nothing has to come before are written at the start.
 * The others go through the run loop in their place, without being called.
 */
public final class Recovered implements AutoCloseable {
    private final UnitOfWork first;
    private final KnownOutcomes inPlace;
    private final RowProgram program;
    private final List<String> inputNames;
    private final Worker worker;

    public Recovered(
            UnitOfWork.Form form, KnownOutcomes inPlace, RowProgram program, List<String> inputNames, Worker worker) {
        this.first = new UnitOfWork(form);
        this.inPlace = inPlace;
        this.program = program;
        this.inputNames = inputNames;
        this.worker = worker;
    }

    /** What is to be written at the start. */
    public UnitOfWork first() {
        return first;
    }

    /** For a row of this run's input before which no row is left to run. */
    public void writeFirst(JournalEntry entry, Input row) throws SQLException {
        first.restore(row, outcome(entry, row, Text.rows(row.number(), row.last())), null);
        entry.followers().close();
    }

    public void keepInPlace(JournalEntry entry, Input row) throws SQLException {
        inPlace.put(row, outcome(entry, row, Text.rows(row.number(), row.last())));
    }

    /** For a row that this run's input does not have, or not under the same number. */
    public void writeWithoutInput(JournalEntry entry) throws SQLException {
        RowMark mark = entry.mark();
        Input row = mark.asInput(entry.inputNames(), inputNames);
        String name = Words.rows(row.number(), row.last())
                + (mark.file().isEmpty() ? " of the last run" : " of " + mark.file());
        first.restore(row, outcome(entry, row, name), mark.file().isEmpty() ? null : mark.file());
        entry.followers().close();
    }

    private KnownOutcomes.Outcome outcome(JournalEntry entry, Input row, Object name) throws SQLException {
        KnownOutcomes.Outcome outcome = entry.outcome(row, program);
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
