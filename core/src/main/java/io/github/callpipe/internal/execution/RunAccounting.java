package io.github.callpipe.internal.execution;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.Effects;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.EffectCounter;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SourceReader;
import io.github.callpipe.internal.engine.account.ControlTotals;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.MaxRejects;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Does what a run's account needs before the first row and after the last. */
record RunAccounting(RunRequest request, JobSpec job, RunWorker worker) {
    /** Rows that a run leaves are counted for at most this long, unless they are needed for control totals. */
    private static final Duration MAX_COUNTING_TIME = Duration.ofSeconds(2);

    void start() {
        RunTotals totals = worker.totals();
        totals.isDryRun = job.policy().dryRun();
        totals.history.start(now(), requireNonNullElse(request.inputs(), List::of));
        // Some drivers ask the server, which would add a round trip to each small request.
        if (request.inputs() != null || job.policy().checkpoint() != null) {
            try {
                totals.history.setUser(
                        worker.connection().link().connection().getMetaData().getUserName());
            } catch (SQLException e) {
                // The record then names no user, and a broken connection is reported by the next statement.
            }
        }
    }

    private Instant now() {
        return Instant.ofEpochMilli(worker.clock().epochMillis());
    }

    /** Refuses a control total for a field that the input lacks. */
    void beginRows(Source source, List<Field> fields) {
        List<String> sums = source.isBlank() ? List.of() : job.sums();
        worker.totals().tally.begin(new ControlTotals(sums, fields, job.spelling()), request.rowLocations());
    }

    /** Returns how many rows the job takes from the source if its reject limit is a percentage, and otherwise 0. */
    long countForRejectLimit(Source source) {
        MaxRejects limit = job.policy().maxRejects();
        return limit != null && limit.isPercentage() ? job.range().countWithin(count(source)) : 0;
    }

    private long count(Source source) {
        if (source.rowCount() >= 0) {
            return source.rowCount();
        } else if (source instanceof MultiFileSource files) {
            long rows = 0;
            for (String name : files.fileNames()) {
                rows += readToEnd(files.open(name));
            }
            return rows;
        }
        Source again = source instanceof FileBackedSource file ? file.reopen() : null;
        if (again == null) {
            throw JobErrors.refused(
                    Setting.MAX_REJECTS,
                    " " + job.policy().maxRejects()
                            + " needs the number of rows, which a pipe or a stream does not tell in advance. Give a number of rejects instead.");
        }
        return readToEnd(again);
    }

    /** The run itself reports a row that cannot be read, once it has done the rows before it. */
    private long readToEnd(Source source) {
        long rows = 0;
        try (source) {
            while (!worker.stop().isRequested() && source.next() != null) {
                rows++;
            }
        } catch (IOException e) {
            return rows;
        }
        return rows;
    }

    /** Counts the rows that the run has not reached, or that its job leaves out. */
    void endRows(SourceReader reader, @Nullable RunAbortedException end) {
        RowTally tally = worker.totals().tally;
        long deadline = worker.clock().nanoTime() + MAX_COUNTING_TIME.toNanos();
        reader.countRemainingRows(() -> !worker.stop().isRequested()
                && (tally.hasSums() || worker.clock().nanoTime() - deadline < 0));
        tally.setInDoubt(end == null ? 0 : end.rowsInDoubt().size());
    }

    /**
     * Reads a dry run's changes just before they are rolled back, and returns what to run after the rollback. If a query
     * fails, the changes count as unknown. The run itself reports a lost transaction or connection.
     *
     * @param hints the hints of the steps and the hooks
     */
    Runnable readEffects(EffectCounter counter, RoutineHints hints) {
        try {
            TrackedConnection.SqlSupplier<Optional<Effects>> effects = counter.beforeRollback(hints);
            return () -> completeEffects(effects);
        } catch (SQLException e) {
            return () -> {};
        }
    }

    private void completeEffects(TrackedConnection.SqlSupplier<Optional<Effects>> effects) {
        try {
            worker.totals().effects = worker.connection()
                    .transaction()
                    .runShieldingCallerTransaction(effects)
                    .orElse(null);
        } catch (SQLException e) {
            worker.totals().effects = null;
        }
    }

    Checkpoints.End end(int exitCode, @Nullable String error) {
        RunTotals totals = worker.totals();
        Checkpoints.End end = new Checkpoints.End(
                now(), totals.rowsRead, totals.rowsWritten, totals.rowsRejected, totals.rowsSkipped, exitCode, error);
        totals.history.end(end);
        return end;
    }
}
