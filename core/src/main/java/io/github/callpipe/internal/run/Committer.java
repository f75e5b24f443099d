package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.step.Failed;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commits a unit together with its participants. */
final class Committer {
    private final Parts parts;
    private final List<? extends Participant> participants;

    private final boolean needsPulse;
    private boolean notedTables;

    Committer(Parts parts, List<? extends Participant> participants) {
        this.parts = parts;
        this.participants = participants;
        this.needsPulse = participants.stream().anyMatch(Participant::needsPulse);
    }

    /** @return null once committed, with the unit emptied; else why the database refused, with the work undone */
    @Nullable
    Failure commit(Unit unit, boolean autoCommit) throws Halt {
        try {
            catchUp();
        } catch (Halt halt) {
            throw unit.irrevocable ? halt.unknown(unit.firstRow(), unit.lastRow()) : halt;
        }
        boolean underWay = false;
        try {
            parts.transaction().begin(autoCommit || (unit.last && parts.hooks().needsAutoCommit(Hook.AFTER_LOOP)));
            parts.hooks().run(!unit.isEmpty() ? Hook.BEFORE_COMMIT : unit.last ? Hook.AFTER_LOOP : null);
            for (Participant participant : participants) {
                participant.prepare(unit);
            }
            if (parts.stop().isRequested() && !unit.irrevocable) {
                throw undo(Halt.stop());
            }
            underWay = !unit.isEmpty() && !autoCommit;
            parts.transaction().commit();
        } catch (IOException | UncheckedIOException e) {
            Halt halt = undo(Halt.of("Cannot write the output of " + unit.range() + ": " + Words.cause(e) + ".", null));
            throw unit.irrevocable ? halt.unknown(unit.firstRow(), unit.lastRow()) : halt;
        } catch (SQLException e) {
            return refused(parts.rules().failure(e), unit, underWay);
        } catch (VirtualMachineError e) {
            throw underWay || unit.irrevocable ? Halt.of(e).unknown(unit.firstRow(), unit.lastRow()) : undo(Halt.of(e));
        } catch (Failed e) {
            if (parts.rules().fault(e.failure()) == Transactions.Fault.OF_TIMING) {
                return refused(e.failure(), unit, false);
            }
            Halt halt = parts.hookFailed(e);
            throw unit.irrevocable ? halt.unknown(unit.firstRow(), unit.lastRow()) : halt;
        }
        if (parts.transaction().droppedTables() && !notedTables) {
            notedTables = true;
            parts.observer().note("Behind a pooler, temporary tables are dropped at each commit.");
        }
        boolean hadRows = !unit.isEmpty();
        publish(unit);
        if (hadRows && parts.hooks().has(Hook.AFTER_COMMIT)) {
            catchUp();
            afterCommit();
        }
        return null;
    }

    boolean needsPulse() {
        return needsPulse;
    }

    /** Waits until the output of the last commit is written. */
    void catchUp() throws Halt {
        tellAll(participants, Participant::catchUp);
    }

    interface Message {
        void to(Participant participant) throws Halt;
    }

    /** One that fails keeps nothing from the others. */
    static void tellAll(List<? extends Participant> participants, Message message) throws Halt {
        Halt halt = null;
        for (Participant participant : participants) {
            try {
                message.to(participant);
            } catch (Halt e) {
                halt = halt == null ? e : halt.and(e);
            }
        }
        if (halt != null) {
            throw halt;
        }
    }

    private void afterCommit() throws Halt {
        try {
            parts.hooks().runAndCommit(Hook.AFTER_COMMIT);
        } catch (SQLException e) {
            throw parts.broken(parts.rules().failure(e), "in hook after-commit");
        } catch (Failed e) {
            throw parts.hookFailed(e);
        }
    }

    private Failure refused(Failure failure, Unit unit, boolean underWay) throws Halt {
        Failure lost = failure;
        try {
            if (!parts.link().isBroken(failure)) {
                parts.transaction().rollback();
                tellUndone();
                return failure;
            }
        } catch (SQLException e) {
            lost = parts.rules().failure(e);
        } catch (IOException e) {
            throw cannotCutBack(Halt.of("The commit of " + unit.range() + " failed", failure), e);
        }
        Halt halt = parts.broken(lost, underWay ? "during a commit" : "before a commit");
        // What was prepared stays: under a checkpoint, the next run needs it if the commit went through.
        if ((underWay && !parts.transaction().isNested()) || unit.irrevocable) {
            throw (unit.irrevocable ? halt : halt.ofOwnCommit()).unknown(unit.firstRow(), unit.lastRow());
        }
        throw unit.isEmpty() ? halt : undo(halt);
    }

    private Halt undo(Halt halt) {
        try {
            tellUndone();
            return halt;
        } catch (IOException e) {
            return cannotCutBack(halt, e);
        }
    }

    private static Halt cannotCutBack(Halt halt, IOException error) {
        return halt.but("The output holds rows that are not committed, and could not be cut back (" + Words.cause(error)
                + "); the next run will do that.");
    }

    private void tellUndone() throws IOException {
        for (Participant participant : participants) {
            participant.undone();
        }
    }

    private void publish(Unit unit) throws Halt {
        Tally tally = parts.tally();

        if (!unit.isEmpty()) {
            tally.committedThrough = unit.lastRow();
            tally.commits += parts.transaction().isNested() ? 0 : 1;
        }
        tally.counts = tally.counts.plus(unit.counts);
        tally.rowsWritten += unit.output.size();
        tally.rowsRead += unit.rows();

        tally.rowsRejected += unit.rejects.size();
        tally.iterations += unit.rows() - unit.rejects.size();
        try (unit) {
            tellAll(participants, Participant::committed);
        }
    }
}
