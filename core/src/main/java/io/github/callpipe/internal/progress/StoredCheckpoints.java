package io.github.callpipe.internal.progress;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.JournalEntry;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.keys.MarkTable;
import io.github.callpipe.internal.progress.marks.KeyMarks;
import io.github.callpipe.internal.progress.tables.CheckpointLock;
import io.github.callpipe.internal.progress.tables.CheckpointTable;
import io.github.callpipe.internal.progress.tables.OwnTable;
import io.github.callpipe.internal.progress.tables.OwnTables;
import io.github.callpipe.internal.progress.tables.TableSetup;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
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

/** Reports on checkpoints and deletes them, from outside any run. */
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

    private OwnTables tables() throws SQLException {
        return new OwnTables(connection);
    }

    private Set<String> names() throws SQLException {
        Set<String> names = new TreeSet<>();
        for (OwnTable.Kind kind : List.of(OwnTable.Kind.CHECKPOINT, OwnTable.Kind.RUN)) {
            OwnTable table = tables().find(kind);
            if (table != null) {
                table.names(connection
                                .link()
                                .query("SELECT DISTINCT name FROM " + table.fullName(), row -> row.getString(1)))
                        .forEach(names::add);
            }
        }
        return names;
    }

    private CheckpointTable open(String name) throws SQLException {
        return new CheckpointTable(
                connection.link(), tables().ensure(OwnTable.Kind.CHECKPOINT, Setting.CHECKPOINT), name);
    }

    private MarkTable marks(String name) throws SQLException {
        return MarkTable.of(tables().ensure(OwnTable.Kind.MARK, Setting.CHECKPOINT), connection, name);
    }

    private CheckpointLock lock(CheckpointTable table) {
        return new CheckpointLock(connection, table, CheckpointName.given(table.name()));
    }

    @Override
    public List<String> sqlToCreateTables(@Nullable String schema, List<String> roles) {
        return ask("look for Callpipe's tables", () -> new TableSetup(connection, schema).statements(roles));
    }

    @Override
    public void createTables(@Nullable String schema, List<String> roles) {
        List<String> statements = sqlToCreateTables(schema, roles);
        ask("make Callpipe's tables", () -> {
            connection
                    .transaction()
                    .alone(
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

    private CheckpointTable table(String name) throws SQLException {
        Set<String> names = names();
        Problem.require(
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
        return ask("read the checkpoint", () -> read(table(name).name()));
    }

    private Status read(String name) throws SQLException {
        CheckpointTable table = open(name);
        boolean held = lock(table).isHeld();
        CheckpointEntry entry = table.glance();
        Counts counts = entry == null ? new Counts(0, 0) : count(name, entry);
        OwnTable log = tables().find(OwnTable.Kind.RUN);
        List<PastRun> runs = log == null ? List.of() : RunLog.read(connection.link(), log, name);
        return new Status(
                name,
                held ? State.RUNNING : state(entry, runs.isEmpty() ? null : runs.get(0)),
                counts.rows(),
                counts.rejected(),
                runs);
    }

    private record Counts(long rows, long rejected) {}

    /**
     * The counts include the rows that are only in the journal so far. In a checkpoint by position, those rows count
     * only up to the first row that is not done.
     */
    private Counts count(String name, CheckpointEntry entry) throws SQLException {
        OwnTable table = tables().find(OwnTable.Kind.JOURNAL);
        JournalTable journal = table == null ? null : JournalTable.of(table, name);
        Link link = connection.link();
        long rows = entry.lastRow();
        long rejected = entry.rejected();
        Series series = entry.series();
        try (EarlierRun run = journal == null
                ? EarlierRun.none()
                : journal.earlierRun(link, entry, journal.spans(link), RowMark.BY_NUMBER)) {
            Backlog backlog = run.backlog();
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
            return hasKeys(entry)
                    ? new Counts(rows - rejected, KeyMarks.countRejects(entry, run.kept(), marks(name), link))
                    : new Counts(rows, rejected);
        }
    }

    private static boolean hasKeys(CheckpointEntry entry) {
        return entry.rows().startsWith(KeyMarks.KIND);
    }

    private static State state(@Nullable CheckpointEntry entry, @Nullable PastRun last) {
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
            CheckpointEntry entry = series(table(name));
            long count = marks(name).count(connection.link(), time.toEpochMilli());
            return hasKeys(entry) ? new Checkpoints.Marks(count, 0) : new Checkpoints.Marks(0, count);
        });
    }

    private static CheckpointEntry series(CheckpointTable table) throws SQLException {
        CheckpointEntry entry = table.glance();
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
            MarkTable marks = marks(name);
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
            OwnTable marks = tables().find(OwnTable.Kind.MARK);
            OwnTable journal = tables().find(OwnTable.Kind.JOURNAL);
            List<OwnTable> others = Stream.of(tables().find(PartMigration.NAME), tables().find(OwnTable.Kind.RUN))
                    .filter(Objects::nonNull)
                    .toList();
            return () -> {
                table.forget();
                for (OwnTable other : others) {
                    connection.link().update("DELETE FROM " + other.fullName() + " WHERE name = ?", other.stored(name));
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

    /** Inspects the tables outside any transaction, and returns the work to do inside a transaction. */
    private interface Change {
        Link.Work of(CheckpointTable table) throws SQLException;
    }

    private void change(String name, Change change) {
        ask("forget checkpoint " + name, () -> {
            CheckpointTable table = table(name);
            lock(table).take();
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
