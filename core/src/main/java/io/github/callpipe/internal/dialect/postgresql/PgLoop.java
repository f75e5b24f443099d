package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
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
     * @param sql appends report items to the array {@code parts}, and leaves the last item in the variable
     *     {@code item}
     * @param rows reads each item except the row's last
     */
    record Work(String sql, Function<PgScanner, @Nullable Object[]> rows) {}

    private static final int LARGE_BATCH = 1000;

    private final Link link;
    private final @Nullable Work work;
    private final PgCall call;
    private final PgQuery query;

    /**
     * The next batch may run as a single query for this long. The value is 0 unless the last batch was quick, and had
     * no notice, error or write.
     */
    private long queryMillis;

    private boolean hasSeenNotices;

    /**
     * Creates a loop.
     *
     * @param work the SQL to run for each row, or null to call the routine
     */
    PgLoop(Link link, PgCall call, @Nullable Work work) {
        this.work = work;
        this.link = link;
        this.call = call;
        this.query = new PgQuery(link, call);
    }

    static Batching batching(Link link) throws SQLException {
        String sql =
                "SELECT pg_catalog.has_language_privilege(oid, 'USAGE') FROM pg_catalog.pg_language WHERE lanname = 'plpgsql'";
        return link.remember(sql, () -> "t".equals(link.text(sql)))
                ? Batching.WITH_COMMITS
                : Batching.impossible("the loop in the server needs the privilege to use plpgsql");
    }

    void run(List<@Nullable Object[]> calls, BatchLimits limits, Results results) throws SQLException {
        PgReport report = new PgReport(call, work, results);
        if (limits.boundary() instanceof Boundary.Replay replay) {
            replay.report().forEach(report::read);
            return;
        }
        long millis = queryMillis;
        queryMillis = 0;
        long start = link.clock().nanoTime();
        boolean smooth;
        if (millis > 0 && query.suits(limits.boundary())) {
            smooth = query.run(calls, millis, report, results);
        } else {
            smooth = loop(calls, limits, report, results);
        }
        // A query cannot stop early, so it is used only for calls that take far less than a batch's time limit.
        queryMillis = smooth && link.clock().nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(limits.millis()) / 3
                ? limits.millis()
                : 0;
    }

    /** Runs the block, and returns whether all calls were made without any known error, notice or write. */
    private boolean loop(List<@Nullable Object[]> calls, BatchLimits limits, PgReport report, Results results)
            throws SQLException {
        RowCommits commits = limits.boundary() instanceof RowCommits asked ? asked : null;
        if (commits != null && link.pooler() instanceof PgPooler pooler) {
            PgRowCommits rowEnd = new PgRowCommits(link, commits);
            return pooler.aroundCommittingLoop(() -> send(calls, limits, rowEnd, report, results));
        }
        return send(calls, limits, rowEnd(limits.boundary()), report, results);
    }

    private PgBlock.@Nullable RowEnd rowEnd(Boundary boundary) throws SQLException {
        if (boundary instanceof RowCommits commits) {
            return new PgRowCommits(link, commits);
        } else if (boundary == Boundary.Shared.CHECKED) {
            String checks = PgTransactions.deferredChecks(link) + "; ";
            return () -> checks;
        }
        return boundary == Boundary.Shared.REHEARSED ? PgRehearsal.inLoop(link) : null;
    }

    private boolean send(
            List<@Nullable Object[]> calls,
            BatchLimits limits,
            PgBlock.@Nullable RowEnd rowEnd,
            PgReport report,
            Results results)
            throws SQLException {
        RowCommits commits = limits.boundary() instanceof RowCommits asked ? asked : null;
        boolean keepsWork = commits != null && commits.kind() != RowCommits.Kind.UNTIL_WRITE;
        PgStyles.Bracket bracket =
                PgStyles.of(link).bracket(commits != null && commits.kind() == RowCommits.Kind.BY_ROUTINE);
        PgBlock block = new PgBlock(
                call, work, limits, bracket, rowEnd, tellsRowsOfNotices(calls.size(), limits) ? calls.size() : 0);
        try (PreparedStatement statement = link.connection().prepareStatement(block.sql());
                PgNotices notices = new PgNotices(link, statement)) {
            int index = 1;
            for (String value : input(calls, limits, rowEnd)) {
                statement.setString(index++, value);
            }
            try {
                if (commits != null) {
                    commits.setBegun(keepsWork);
                }
                link.execute(statement);
            } catch (SQLException e) {
                Failure failure = new PgTransactions().failure(e);
                if (!keepsWork || failure.sqlState().equals(PgBlock.TAKEN_OVER)) {
                    throw e;
                }
                PgMessages seen = new PgMessages(notices, block, results);
                PgBrokenBatch broken = new PgBrokenBatch(
                        requireNonNull(commits), failure, seen, report, calls.size(), limits.rowOfCall());
                if (link.isBroken(failure)) {
                    try {
                        broken.reportAfterLossOf(link);
                    } catch (SQLException unsettled) {
                        e.addSuppressed(unsettled);
                    }
                    throw e;
                } else if (!seen.hasBegun()) {
                    commits.setBegun(false);
                    throw e;
                }
                broken.reportOn(link);
                return false;
            }
            PgMessages seen = new PgMessages(notices, block, results);
            hasSeenNotices |= seen.hasNotices();
            seen.readItems(report::read, true);
            if (commits != null && report.isLeftOpen()) {
                commits.leaveOpen();
            }
            return !seen.hasNotices() && !report.hasFailures() && !report.isLeftOpen() && report.rows() == calls.size();
        }
    }

    /**
     * Progress messages cost a large batch of quick calls in one transaction a sixth of its throughput, so such a batch
     * sends them only once there is a reason to expect notices. No call is repeated merely to attribute its notice.
     */
    private boolean tellsRowsOfNotices(int calls, BatchLimits limits) {
        return limits.boundary() != Boundary.Shared.PLAIN
                || calls < LARGE_BATCH
                || call.hints.has(Hint.PRINTS)
                || hasSeenNotices;
    }

    /** Returns the values of the settings that carry the block's input. */
    private List<String> input(List<@Nullable Object[]> calls, BatchLimits limits, PgBlock.@Nullable RowEnd rowEnd) {
        RowCommits.Journal journal = limits.boundary() instanceof RowCommits commits ? commits.journal() : null;
        List<String> values = new ArrayList<>(List.of(
                Integer.toString(calls.size()),
                Long.toString(limits.failures()),
                Long.toString(journal == null ? 0 : journal.firstEntry()),
                Math.min(limits.millis(), journal == null ? Long.MAX_VALUE : RowCommits.Journal.LEASE_MILLIS) + " ms"));
        for (int i = 0; i < call.sent.size(); i++) {
            values.add(call.column(calls, i));
        }
        if (rowEnd instanceof PgRowCommits commits) {
            values.addAll(commits.arrayValues(calls.size(), limits.rowOfCall()));
        }
        return values;
    }
}
