package io.github.callpipe.internal.progress;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells of checkpoints, and forgets them, from outside any run. */
public record StoredCheckpoints(JobConnection connection) implements Checkpoints {
    @Override
    public List<Status> all() {
        return startingWith("");
    }

    @Override
    public List<Status> startingWith(String prefix) {
        return ask("read the checkpoints", () -> {
            List<Status> all = new ArrayList<>();
            for (String name : names()) {
                if (name.startsWith(prefix)) {
                    all.add(read(name));
                }
            }
            return all;
        });
    }

    private Set<String> names() throws SQLException {
        Set<String> names = new TreeSet<>();
        for (String own : List.of(CheckpointTable.NAME, RunLog.NAME)) {
            String table = OwnTable.find(connection, own);
            if (table != null) {
                names.addAll(connection.link().query("SELECT DISTINCT name FROM " + table, row -> row.getString(1)));
            }
        }
        return names;
    }

    private CheckpointTable table(String name) throws SQLException {
        Set<String> names = names();
        Problem.require(
                names.contains(name),
                "There is no checkpoint " + Words.quoted(name) + " in this schema.",
                Words.nearest(name, List.copyOf(names), Function.identity()).stream()
                        .limit(1)
                        .map(near -> " Did you mean " + near + "?")
                        .toList());
        return CheckpointTable.open(connection, name);
    }

    @Override
    public Status status(String name) {
        return ask("read the checkpoint", () -> read(table(name).name()));
    }

    private Status read(String name) throws SQLException {
        CheckpointTable table = CheckpointTable.open(connection, name);
        boolean held = new CheckpointLock(connection, table).isHeld();
        CheckpointTable.Entry entry = table.glance();
        Counts counts = entry == null ? new Counts(0, 0) : count(name, entry);
        String log = OwnTable.find(connection, RunLog.NAME);
        List<PastRun> runs = log == null ? List.of() : RunLog.read(connection.link(), log, name);
        return new Status(
                name,
                held ? State.RUNNING : state(entry, runs.isEmpty() ? null : runs.get(0)),
                counts.rows() - (entry != null && hasKeys(entry) ? counts.rejected() : 0),
                counts.rejected(),
                runs);
    }

    private record Counts(long rows, long rejected) {}

    /** With the rows that only the journal has so far. By position, those count up to the first row that is not done. */
    private Counts count(String name, CheckpointTable.Entry entry) throws SQLException {
        String table = OwnTable.find(connection, JournalTable.NAME);
        long rows = entry.lastRow();
        long rejected = entry.rejected();
        if (table == null) {
            return new Counts(rows, rejected);
        }
        JournalTable journal = JournalTable.of(table, name);
        Series series = entry.series();
        try (Backlog backlog =
                journal.backlog(connection.link(), journal.spans(connection.link()), RowMark.BY_NUMBER)) {
            backlog.skip(mark -> mark.number() <= (series == null ? entry.lastRow() : series.through()));
            while (backlog.peek() != null) {
                JournalEntry next = backlog.take();
                if (series == null && rows > 0 && next.mark().number() != rows + 1) {
                    break;
                }
                rows = (series == null ? next.mark().number() : rows + 1)
                        + next.mark().span();
                rejected += next.isReject() ? next.mark().span() + 1 : 0;
            }
        }
        return new Counts(rows, rejected);
    }

    private static boolean hasKeys(CheckpointTable.Entry entry) {
        return entry.rows().startsWith(KeyMarks.KIND);
    }

    private static State state(CheckpointTable.@Nullable Entry entry, @Nullable PastRun last) {
        if (entry != null && entry.finished()) {
            return State.FINISHED;
        } else if (last == null) {
            return entry != null && entry.series() != null && entry.series().phase() == Series.Phase.ENDED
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
        return ask("read the checkpoint", () -> {
            CheckpointTable.Entry entry = series(table(name));
            long count = MarkTable.open(connection, name).count(connection.link(), time.toEpochMilli());
            return hasKeys(entry) ? new Checkpoints.Marks(count, 0) : new Checkpoints.Marks(0, count);
        });
    }

    private static CheckpointTable.Entry series(CheckpointTable table) throws SQLException {
        CheckpointTable.Entry entry = table.glance();
        if (entry == null || entry.series() == null) {
            throw Problem.refused("Checkpoint " + table.name()
                    + " records neither keys nor files, so it can only be forgotten as a whole.");
        }
        return entry;
    }

    @Override
    public void forgetBefore(String name, Instant time) {
        change(name, table -> {
            series(table);
            MarkTable marks = MarkTable.open(connection, name);
            return () -> marks.forget(connection.link(), time.toEpochMilli());
        });
    }

    @Override
    public void forgetSteps(String name) {
        change(name, table -> {
            series(table);
            return table::forgetSteps;
        });
    }

    @Override
    public void forget(String name) {
        change(name, table -> {
            String marks = OwnTable.find(connection, MarkTable.NAME);
            String journal = OwnTable.find(connection, JournalTable.NAME);
            List<String> others = Stream.of(
                            OwnTable.find(connection, PartMigration.NAME), OwnTable.find(connection, RunLog.NAME))
                    .filter(Objects::nonNull)
                    .toList();
            return () -> {
                table.forget();
                for (String other : others) {
                    connection.link().update("DELETE FROM " + other + " WHERE name = ?", name);
                }
                if (journal != null) {
                    JournalTable.of(journal, name).deleteAll(connection.link());
                }
                if (marks != null) {
                    MarkTable.of(marks, connection, name).forget(connection.link(), Long.MAX_VALUE);
                }
            };
        });
    }

    /** It looks at the tables outside any transaction, and gives the work for one. */
    private interface Change {
        Link.Work of(CheckpointTable table) throws SQLException;
    }

    private void change(String name, Change change) {
        ask("forget checkpoint " + name, () -> {
            CheckpointTable table = table(name);
            new CheckpointLock(connection, table).take();
            connection.transaction().alone(false, change.of(table)::run);
            return true;
        });
    }

    private <T> T ask(String doing, Link.Exchange<T> work) {
        Problem.require(!connection.isCallers(), "Checkpoints cannot be looked at inside the caller's transaction.");
        try {
            return connection.ask(doing, work);
        } finally {
            connection.tidy();
            connection.unlock();
        }
    }
}
