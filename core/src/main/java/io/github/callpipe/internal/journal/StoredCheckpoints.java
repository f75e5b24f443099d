package io.github.callpipe.internal.journal;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.JournalEntry;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.entry.StoredAccount;
import io.github.callpipe.internal.journal.keys.ProcessedMarkTable;
import io.github.callpipe.internal.journal.marks.KeyMarks;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.journal.tables.CheckpointLock;
import io.github.callpipe.internal.journal.tables.CheckpointTable;
import io.github.callpipe.internal.journal.tables.TableSetup;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reports on checkpoints and deletes them, from outside any run. */
public record StoredCheckpoints(JobConnection connection) implements Checkpoints {
    @Override
    public List<Status> all() {
        return startingWith("");
    }

    @Override
    public List<Status> startingWith(String prefix) {
        return runOutsideTransaction("read the checkpoints", () -> {
            List<Status> all = new ArrayList<>();
            for (String name : names()) {
                if (name.startsWith(prefix)) {
                    all.add(read(name));
                }
            }
            return all;
        });
    }

    private CallpipeTables tables() throws SQLException {
        return new CallpipeTables(connection);
    }

    private Set<String> names() throws SQLException {
        Set<String> names = new TreeSet<>();
        for (CallpipeTable.CallpipeTableKind callpipeTableKind :
                List.of(CallpipeTable.CallpipeTableKind.CHECKPOINT, CallpipeTable.CallpipeTableKind.RUN)) {
            CallpipeTable table = tables().find(callpipeTableKind);
            if (table != null) {
                table.namesInScope(connection
                                .link()
                                .query("SELECT DISTINCT name FROM " + table.fullName(), row -> row.getString(1)))
                        .forEach(names::add);
            }
        }
        return names;
    }

    private CheckpointTable open(String name) throws SQLException {
        return new CheckpointTable(
                connection.link(),
                tables().findOrCreate(CallpipeTable.CallpipeTableKind.CHECKPOINT, Setting.CHECKPOINT),
                name);
    }

    private ProcessedMarkTable marks(String name) throws SQLException {
        return ProcessedMarkTable.of(
                tables().findOrCreate(CallpipeTable.CallpipeTableKind.MARK, Setting.CHECKPOINT), connection, name);
    }

    private CheckpointLock lock(CheckpointTable table) {
        return new CheckpointLock(connection, table, CheckpointName.userSupplied(table.name()));
    }

    @Override
    public List<String> sqlToCreateTables(@Nullable String schema, List<String> roles) {
        return runOutsideTransaction(
                "look for Callpipe's tables", () -> new TableSetup(connection, schema).statements(roles));
    }

    @Override
    public void createTables(@Nullable String schema, List<String> roles) {
        List<String> statements = sqlToCreateTables(schema, roles);
        runOutsideTransaction("make Callpipe's tables", () -> {
            connection
                    .transaction()
                    .runInOwnTransaction(
                            connection.link().connection().getMetaData().dataDefinitionCausesTransactionCommit()
                                    || !tables().hasSchemas(),
                            () -> {
                                for (String statement : statements) {
                                    connection.link().execute(statement);
                                }
                            });
            return true;
        });
    }

    private CheckpointTable requireCheckpoint(String name) throws SQLException {
        Set<String> names = names();
        JobErrors.require(
                names.contains(name),
                "There is no checkpoint " + Words.quoted(name) + " in this schema.",
                Words.nearest(name, List.copyOf(names), Function.identity()).stream()
                        .limit(1)
                        .map(near -> " Did you mean " + near + "?")
                        .toList());
        return open(name);
    }

    @Override
    public Status status(String name) {
        return runOutsideTransaction(
                "read the checkpoint", () -> read(requireCheckpoint(name).name()));
    }

    private Status read(String name) throws SQLException {
        CheckpointTable table = open(name);
        boolean held = lock(table).isHeld();
        CheckpointEntry entry = table.readWithoutLock();
        CheckpointRowCounts checkpointRowCounts = entry == null ? new CheckpointRowCounts(0, 0) : count(name, entry);
        CallpipeTable log = tables().find(CallpipeTable.CallpipeTableKind.RUN);
        List<PastRun> runs = log == null ? List.of() : RunLog.read(connection.link(), log, name);
        StoredAccount stored = StoredAccount.of(entry);
        // A checkpoint without a name has no log, and knows only the runs of its unfinished job.
        if (runs.isEmpty() && stored != null) {
            runs = new ArrayList<>(stored.runs());
            Collections.reverse(runs);
        }
        return new Status(
                name,
                held ? State.RUNNING : state(entry, runs.isEmpty() ? null : runs.get(0)),
                checkpointRowCounts.rows(),
                checkpointRowCounts.rejected(),
                runs,
                stored == null ? null : stored.tally().toAccount());
    }

    private record CheckpointRowCounts(long rows, long rejected) {}

    /**
     * The counts include the rows that are only in the journal so far. In a checkpoint by position, those rows count
     * only up to the first row that is not done.
     */
    private CheckpointRowCounts count(String name, CheckpointEntry entry) throws SQLException {
        CallpipeTable table = tables().find(CallpipeTable.CallpipeTableKind.JOURNAL);
        JournalTable journal = table == null ? null : JournalTable.of(table, name);
        TrackedConnection link = connection.link();
        long rows = entry.lastRow();
        long rejected = entry.rejected();
        SeriesState seriesState = entry.series();
        try (EarlierRun run = journal == null
                ? EarlierRun.none()
                : journal.readEarlierRun(link, entry, journal.readEntryRanges(link), RowFingerprint.BY_NUMBER)) {
            JournalBacklog journalBacklog = run.backlog();
            journalBacklog.skip(
                    mark -> mark.number() <= (seriesState == null ? entry.lastRow() : seriesState.lastWrittenRow()));
            while (journalBacklog.peek() != null) {
                JournalEntry next = journalBacklog.take();
                if (seriesState == null && rows > 0 && next.mark().number() != rows + 1) {
                    break;
                }
                rows = (seriesState == null ? next.mark().number() : rows + 1)
                        + next.mark().span();
                rejected += next.isReject() ? next.mark().span() + 1 : 0;
            }
            return hasKeys(entry)
                    ? new CheckpointRowCounts(
                            rows - rejected, KeyMarks.countRejects(entry, run.kept(), marks(name), link))
                    : new CheckpointRowCounts(rows, rejected);
        }
    }

    private static boolean hasKeys(CheckpointEntry entry) {
        return entry.rowSummary().startsWith(KeyMarks.KIND);
    }

    private static State state(@Nullable CheckpointEntry entry, @Nullable PastRun last) {
        if (entry != null && entry.finished()) {
            return State.FINISHED;
        } else if (last == null) {
            return entry != null && entry.series() != null && entry.series().phase() == SeriesState.SeriesPhase.ENDED
                    ? State.OPEN
                    : State.INTERRUPTED;
        }
        int exitCode = last.end() == null ? ExitCodes.STOPPED : last.end().exitCode();
        return exitCode == ExitCodes.STOPPED
                ? State.INTERRUPTED
                : exitCode == ExitCodes.DONE || exitCode == ExitCodes.REJECTS ? State.OPEN : State.FAILED;
    }

    @Override
    public Checkpoints.Marks doneBefore(String name, Instant time) {
        return runOutsideTransaction("read the checkpoint", () -> {
            CheckpointEntry entry = requireSeries(requireCheckpoint(name));
            long count = marks(name).countBefore(connection.link(), time.toEpochMilli());
            return hasKeys(entry) ? new Checkpoints.Marks(count, 0) : new Checkpoints.Marks(0, count);
        });
    }

    private static CheckpointEntry requireSeries(CheckpointTable table) throws SQLException {
        CheckpointEntry entry = table.readWithoutLock();
        if (entry == null || entry.series() == null) {
            throw JobErrors.refused("Checkpoint " + table.name()
                    + " records neither keys nor files, so it can only be forgotten as a whole.");
        }
        return entry;
    }

    @Override
    public void forgetBefore(String name, Instant time) {
        change(name, table -> {
            requireSeries(table);
            ProcessedMarkTable marks = marks(name);
            return () -> marks.deleteBefore(connection.link(), time.toEpochMilli());
        });
    }

    @Override
    public void forgetSteps(String name) {
        change(name, table -> {
            requireSeries(table);
            return table::forgetSteps;
        });
    }

    @Override
    public void forget(String name) {
        change(name, table -> {
            CallpipeTable marks = tables().find(CallpipeTable.CallpipeTableKind.MARK);
            CallpipeTable journal = tables().find(CallpipeTable.CallpipeTableKind.JOURNAL);
            List<CallpipeTable> others = Stream.of(
                            tables().find(PartTableMigration.TABLE_NAME),
                            tables().find(CallpipeTable.CallpipeTableKind.RUN))
                    .filter(Objects::nonNull)
                    .toList();
            return () -> {
                table.delete();
                for (CallpipeTable other : others) {
                    connection
                            .link()
                            .update("DELETE FROM " + other.fullName() + " WHERE name = ?", other.toStoredName(name));
                }
                if (journal != null) {
                    JournalTable.of(journal, name).deleteAll(connection.link());
                }
                if (marks != null) {
                    ProcessedMarkTable.of(marks, connection, name).deleteBefore(connection.link(), Long.MAX_VALUE);
                }
            };
        });
    }

    /** Inspects the tables outside any transaction, and returns the work to do inside a transaction. */
    private interface CheckpointChange {
        TrackedConnection.SqlRunnable prepare(CheckpointTable table) throws SQLException;
    }

    private void change(String name, CheckpointChange checkpointChange) {
        runOutsideTransaction("forget checkpoint " + name, () -> {
            CheckpointTable table = requireCheckpoint(name);
            lock(table).acquire();
            connection.transaction().runInOwnTransaction(false, checkpointChange.prepare(table)::run);
            return true;
        });
    }

    private <T> T runOutsideTransaction(String doing, TrackedConnection.SqlSupplier<T> work) {
        JobErrors.require(
                !connection.isInCallerTransaction(),
                "Checkpoints cannot be looked at inside the caller's transaction.");
        try {
            return connection.runOrFail(doing, work);
        } finally {
            connection.cleanUpAfterRun();
            connection.unlock();
        }
    }
}
