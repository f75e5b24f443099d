package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.postgresql.effects.PgEffectCounter;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs many rows in one round trip, with a DO block. A call, a script and a whole job differ only in the SQL that runs
 * for each row.
 */
final class PgLoop {
    /**
     * The SQL that the loop runs for each row instead of the routine's call.
     *
     * @param sql reports items through {@link PgBatchBlock#appendSql}, and leaves the last item in the variable
     *     {@code item}
     * @param rowReader reads each item except the row's last
     */
    record PgPerRowSql(String sql, Function<PgLiteralScanner, @Nullable Object[]> rowReader) {}

    private static final int LARGE_BATCH_CALLS = 1000;

    private final TrackedConnection link;
    private final @Nullable PgPerRowSql perRowSql;
    private final PgCallSql call;
    private final PgSelectBatch query;

    /**
     * The next batch may run as a single query for this long. The value is 0 unless the last batch was quick, and had
     * no notice, error or write.
     */
    private long nextQueryLimitMillis;

    /**
     * The least time per call that the query has taken, or the largest long. A full batch takes the loop too long to
     * qualify for the query, so without this value one slow moment would end the use of the query for the whole run.
     */
    private long queryNanosPerCall = Long.MAX_VALUE;

    private boolean hasSeenNotices;

    /**
     * Creates a loop.
     *
     * @param perRowSql the SQL to run for each row, or null to call the routine
     */
    PgLoop(TrackedConnection link, PgCallSql call, @Nullable PgPerRowSql perRowSql) {
        this.perRowSql = perRowSql;
        this.link = link;
        this.call = call;
        this.query = new PgSelectBatch(link, call);
    }

    static BatchSupport batching(TrackedConnection link) throws SQLException {
        String sql =
                "SELECT pg_catalog.has_language_privilege(oid, 'USAGE') FROM pg_catalog.pg_language WHERE lanname = 'plpgsql'";
        return link.cachedForJob(sql, () -> "t".equals(link.queryString(sql)))
                ? BatchSupport.COMMITTING_EACH_ROW
                : BatchSupport.impossible("the loop in the server needs the privilege to use plpgsql");
    }

    void run(List<@Nullable Object[]> calls, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        PgReportReader report = new PgReportReader(call, perRowSql, callResultHandler);
        if (limits.boundary() instanceof RowBoundary.JournalReplay journalReplay) {
            journalReplay.report().forEach(report::read);
            return;
        }
        long millis = nextQueryLimitMillis;
        nextQueryLimitMillis = 0;
        long start = link.clock().nanoTime();
        boolean asQuery = millis > 0 && query.canRunAsQuery(limits.boundary());
        long best = queryNanosPerCall;
        // A query that fails or overruns its time leaves no record of its speed.
        queryNanosPerCall = asQuery ? Long.MAX_VALUE : best;
        boolean smooth = asQuery
                ? query.run(calls, millis, report, callResultHandler)
                : runBlock(calls, limits, report, callResultHandler);
        long nanosPerCall = Math.min(best, (link.clock().nanoTime() - start) / calls.size());
        queryNanosPerCall = asQuery ? nanosPerCall : best;
        // A query cannot stop early, so it is used only for calls that take far less than a batch's time limit.
        nextQueryLimitMillis =
                smooth && nanosPerCall * calls.size() < TimeUnit.MILLISECONDS.toNanos(limits.maxMillis()) / 3
                        ? limits.maxMillis()
                        : 0;
    }

    /** Runs the block, and returns whether all calls were made without any known error, notice or write. */
    private boolean runBlock(
            List<@Nullable Object[]> calls,
            BatchLimits limits,
            PgReportReader report,
            CallResultHandler callResultHandler)
            throws SQLException {
        RowCommits commits = limits.boundary() instanceof RowCommits asked ? asked : null;
        if (commits != null && link.pooler() instanceof PgPooler pooler) {
            PgRowCommits rowEnd = new PgRowCommits(link, commits);
            return pooler.aroundCommittingLoop(() -> sendBlock(calls, limits, rowEnd, report, callResultHandler));
        }
        PgBatchBlock.RowBoundarySql boundary = rowBoundarySqlFor(limits.boundary());
        if (link.effectCounter() instanceof PgEffectCounter counter && limits.isolatesFailures()) {
            boundary = withEffectCounting(boundary, counter.loopSqlFor(calls.size()));
        }
        return sendBlock(calls, limits, boundary, report, callResultHandler);
    }

    private PgBatchBlock.@Nullable RowBoundarySql rowBoundarySqlFor(RowBoundary rowBoundary) throws SQLException {
        if (rowBoundary instanceof RowCommits commits) {
            return new PgRowCommits(link, commits);
        } else if (rowBoundary == RowBoundary.SharedTransaction.CHECKED) {
            String checks = PgTransactions.deferredChecksSql(link) + "; ";
            return () -> checks;
        }
        return rowBoundary == RowBoundary.SharedTransaction.REHEARSED ? PgCommitSimulator.rowBoundarySql(link) : null;
    }

    private boolean sendBlock(
            List<@Nullable Object[]> calls,
            BatchLimits limits,
            PgBatchBlock.@Nullable RowBoundarySql rowBoundarySql,
            PgReportReader report,
            CallResultHandler callResultHandler)
            throws SQLException {
        RowCommits commits = limits.boundary() instanceof RowCommits asked ? asked : null;
        boolean keepsWork = commits != null && commits.kind() != RowCommits.RowCommitMode.UNTIL_WRITE;
        PgFormatSettings.SettingsWrapper settingsWrapper = PgFormatSettings.of(link)
                .wrapper(commits != null && commits.kind() == RowCommits.RowCommitMode.BY_ROUTINE);
        PgBatchBlock block = new PgBatchBlock(
                call,
                perRowSql,
                limits,
                settingsWrapper,
                rowBoundarySql,
                shouldAttributeNoticesToRows(calls.size(), limits) ? calls.size() : 0);
        try (PreparedStatement statement = link.connection().prepareStatement(block.sql());
                PgNotices notices = new PgNotices(link, statement)) {
            int index = 1;
            for (String value : inputSettingValues(calls, limits, rowBoundarySql)) {
                statement.setString(index++, value);
            }
            try {
                if (commits != null) {
                    commits.setMayHaveCommitted(keepsWork);
                }
                link.execute(statement);
            } catch (SQLException e) {
                Failure failure = new PgTransactions().toFailure(e);
                if (!keepsWork || failure.sqlState().equals(PgBatchBlock.TAKEN_OVER_SQLSTATE)) {
                    throw e;
                }
                PgLoopMessages seen = new PgLoopMessages(notices, block, callResultHandler);
                PgInterruptedBatch broken = new PgInterruptedBatch(
                        requireNonNull(commits), failure, seen, report, calls.size(), limits.rowOfCall());
                if (link.isBroken(failure)) {
                    try {
                        broken.reportAfterConnectionLoss(link);
                    } catch (SQLException unsettled) {
                        e.addSuppressed(unsettled);
                    }
                    throw e;
                } else if (!seen.hasBegun()) {
                    commits.setMayHaveCommitted(false);
                    throw e;
                }
                broken.reportOutcomes(link);
                return false;
            }
            PgLoopMessages seen = new PgLoopMessages(notices, block, callResultHandler);
            hasSeenNotices |= seen.hasNotices();
            seen.readItems(report::read, true);
            if (commits != null && report.isLeftOpen()) {
                commits.markLeftOpen();
            }
            return !seen.hasNotices()
                    && !report.hasFailures()
                    && !report.isLeftOpen()
                    && report.reportedRows() == calls.size();
        }
    }

    /**
     * Progress messages cost a large batch of quick calls in one transaction a sixth of its throughput, so such a batch
     * sends them only once there is a reason to expect notices. No call is repeated merely to attribute its notice.
     */
    private boolean shouldAttributeNoticesToRows(int calls, BatchLimits limits) {
        return limits.boundary() != RowBoundary.SharedTransaction.PLAIN
                || calls < LARGE_BATCH_CALLS
                || call.hints.has(RoutineHint.PRINTS)
                || hasSeenNotices;
    }

    /** Returns the values of the settings that carry the block's input. */
    private List<String> inputSettingValues(
            List<@Nullable Object[]> calls, BatchLimits limits, PgBatchBlock.@Nullable RowBoundarySql rowBoundarySql) {
        RowCommits.LoopJournalSql loopJournalSql =
                limits.boundary() instanceof RowCommits commits ? commits.journal() : null;
        List<String> values = new ArrayList<>(List.of(
                Integer.toString(calls.size()),
                Long.toString(limits.maxFailures()),
                Long.toString(loopJournalSql == null ? 0 : loopJournalSql.firstEntry()),
                Math.min(
                                limits.maxMillis(),
                                loopJournalSql == null ? Long.MAX_VALUE : RowCommits.LoopJournalSql.LEASE_MILLIS)
                        + " ms"));
        for (int i = 0; i < call.sentParameters.size(); i++) {
            values.add(call.arrayLiteral(calls, i));
        }
        if (rowBoundarySql instanceof PgRowCommits commits) {
            values.addAll(commits.extraArrayLiterals(calls.size(), limits.rowOfCall()));
        }
        return values;
    }

    /** Adds the counting of a dry run's effects to a boundary that commits nothing. */
    private static PgBatchBlock.RowBoundarySql withEffectCounting(
            PgBatchBlock.@Nullable RowBoundarySql boundary, PgEffectCounter.LoopSql counting) {
        return new PgBatchBlock.RowBoundarySql() {
            @Override
            public String declarations() {
                return counting.declarations();
            }

            @Override
            public String beforeCall() {
                return counting.beforeCall();
            }

            @Override
            public String commitChecks() {
                return boundary == null ? "" : boundary.commitChecks();
            }

            @Override
            public String afterRows() {
                return counting.afterRows();
            }

            @Override
            public String watchedExpressions() {
                return boundary == null ? "" : boundary.watchedExpressions();
            }
        };
    }
}
