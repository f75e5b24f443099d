package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.JournalEntry;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;

/**
 * Tracks the unfinished runs of the same command that this run continues, because the user has given a later first row.
 * This run appends to their outputs, and they can no longer be resumed.
 */
final class ContinuedRuns {
    private final InputRange inputRange;
    private final Map<String, CheckpointEntry> entries = new TreeMap<>();

    ContinuedRuns(InputRange inputRange) {
        this.inputRange = inputRange;
    }

    /**
     * Finds the runs that this run continues.
     *
     * @param canResume false if the outputs would prevent resuming a run after a crash
     */
    void find(CheckpointStore store, boolean canResume) throws SQLException {
        collect(store, (entry, run) -> {
            if (entry.finished() || entry.detail(CheckpointEntry.CONTINUED_FROM_ROW) != null) {
                return isAlreadyContinued(entry);
            }
            refuseIfResumeIsNeeded(entry, run, canResume);
            return true;
        });
    }

    /**
     * Finds the runs that an unfinished run from the same first row has continued. Starting that run over must keep
     * their results, since their rows do not run again.
     */
    void findAlreadyContinued(CheckpointStore store) throws SQLException {
        collect(store, (entry, run) -> isAlreadyContinued(entry));
    }

    private void collect(CheckpointStore store, BiPredicate<CheckpointEntry, EarlierRun> isContinued)
            throws SQLException {
        store.readContinuedRuns().forEach((name, run) -> {
            try (run) {
                CheckpointEntry entry = requireNonNull(run.entry());
                if (isContinued.test(entry, run)) {
                    entries.put(name, entry);
                }
            }
        });
    }

    private boolean isAlreadyContinued(CheckpointEntry entry) {
        return firstRow().equals(entry.detail(CheckpointEntry.CONTINUED_FROM_ROW))
                && entry.detail(CheckpointEntry.CONTINUED_TO_END) == null;
    }

    /**
     * The journal may contain rows that the user does not know about: rows that other connections committed, or that
     * did not reach the output because the process was killed.
     */
    private void refuseIfResumeIsNeeded(CheckpointEntry entry, EarlierRun run, boolean canResume) {
        JournalBacklog journalBacklog = run.backlog();
        journalBacklog.skip(mark -> mark.number() <= entry.lastRow());
        while (inputRange.from() > entry.lastRow() && run.inDoubt().isEmpty() && journalBacklog.peek() != null) {
            JournalEntry done = journalBacklog.take();
            long row = done.mark().number();
            if (!done.isReject()
                    && (inputRange.includes(row)
                            || (canResume && inputRange.skipped().isEmpty()))) {
                throw mustResume(row);
            }
        }
        if (inputRange.from() > entry.lastRow()
                && run.inDoubt().isEmpty()
                && canResume
                && CheckpointOutputs.hasWaitingRows(entry)
                && entry.detail(CheckpointEntry.WAITING_ROWS_WRITTEN) == null) {
            throw mustResume(entry.lastRow());
        }
    }

    private CallpipeException mustResume(long committedRow) {
        return CheckpointName.refusal(
                "The last run of this command has also committed ",
                MessageText.row(committedRow),
                inputRange.includes(committedRow) ? ", which would run again." : ", whose result the output may lack.",
                " Resume that run instead: remove ",
                Setting.FROM_ROW,
                ", and pass ",
                Setting.RESUME,
                ".");
    }

    private String firstRow() {
        return Long.toString(inputRange.from());
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Returns the entries as they must be stored from this run's start on. */
    Map<String, CheckpointEntry> markedAsContinued() {
        return mapEntries(entry -> entry.withDetail(CheckpointEntry.CONTINUED_FROM_ROW, firstRow()));
    }

    Map<String, CheckpointEntry> markedAsContinuedToEnd() {
        return mapEntries(entry -> entry.withDetail(CheckpointEntry.CONTINUED_FROM_ROW, firstRow())
                .withDetail(CheckpointEntry.CONTINUED_TO_END, true));
    }

    /** Returns the entries to store if this run has committed nothing. */
    Map<String, CheckpointEntry> withoutContinuedMark() {
        return mapEntries(entry -> entry.withDetail(CheckpointEntry.CONTINUED_FROM_ROW, null));
    }

    private Map<String, CheckpointEntry> mapEntries(UnaryOperator<CheckpointEntry> change) {
        Map<String, CheckpointEntry> changed = new TreeMap<>(entries);
        changed.replaceAll((name, entry) -> change.apply(entry));
        return changed;
    }
}
