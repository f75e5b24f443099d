package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Resources;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip, each in its own transaction. It is used for a procedure that may end
 * transactions, or whose source is hidden.
 */
final class MariaCommittingLoop {
    /** The block ends with this error code if another run has taken over its journal. */
    private static final int TAKEN_OVER = 31_266;

    private static final String COMMIT = "COMMIT AND NO CHAIN NO RELEASE; ";

    private final Link link;
    private final MariaCall call;
    private final Hints hints;
    private final ResultSets sets;

    /**
     * Numbers the calls across all batches, so that a value that an earlier block left in a variable is not mistaken
     * for the current block's.
     */
    private static final AtomicLong CALLS = new AtomicLong();

    MariaCommittingLoop(Link link, Invocation invocation) {
        this.link = link;
        this.call = new MariaCall(invocation.routine());
        this.hints = invocation.hints();
        this.sets = MariaValues.resultSets(link);
    }

    void replay(Boundary.Replay replay, Results results) {
        replay.report().forEach(new MariaOutcomes(call, null, false, results)::read);
    }

    /**
     * Runs a batch of calls.
     *
     * @param calls the arguments of all calls, as JSON from {@link MariaArguments}
     */
    void run(String calls, int count, BatchLimits limits, RowCommits commits, Results results) throws SQLException {
        RowCommits.Journal journal = commits.journal();
        RowCommits.Keys keys = commits.keys();
        MariaOutcomes outcomes = new MariaOutcomes(call, null, false, results);
        long callsBefore = CALLS.getAndAdd(count + 1L);
        Failure[] refused = new Failure[1];
        Failure failure;
        try (PreparedStatement statement = link.connection().prepareStatement(sql(commits))) {
            // With a larger fetch size the driver reads ahead past a report, and a later error makes it discard what it
            // has read.
            statement.setFetchSize(1);
            statement.setLong(1, limits.millis() * 1000);
            statement.setLong(2, callsBefore);
            statement.setLong(3, journal == null ? 0 : journal.firstEntry());
            statement.setString(4, link.sessionId());
            statement.setString(5, calls);
            statement.setString(6, journal == null ? null : texts(count, limits, journal::head));
            statement.setString(7, keys == null ? null : texts(count, limits, keys::key));
            commits.setBegun(true);
            sets.readAll(statement, link.execute(statement), rows -> read(rows, outcomes, refused, results));
            failure = refused[0];
        } catch (SQLException e) {
            failure = new MariaTransactions().failure(e);
            if (link.isBroken(failure) || failure.vendorCode() == TAKEN_OVER) {
                throw e;
            }
        }
        if (failure != null) {
            recover(failure, callsBefore, count, outcomes.reported(), limits, commits, results);
        } else if (outcomes.isLeftOpen()) {
            commits.leaveOpen();
        }
        if (hints.has(Hint.SENDS_ROWS)) {
            MariaValues.checkResultsWereUtf8(link);
        }
    }

    private static String texts(int count, BatchLimits limits, LongFunction<String> ofRow) {
        return JsonText.of(IntStream.range(0, count)
                .mapToLong(limits.rowOfCall())
                .mapToObj(ofRow)
                .toList());
    }

    /** If Callpipe refuses a call's result set, that call is the block's last, and its transaction is still open. */
    private void read(ResultSet rows, MariaOutcomes outcomes, @Nullable Failure[] refused, Results results)
            throws SQLException {
        if (refused[0] != null) {
            return;
        } else if (MariaOutcomes.isReport(rows)) {
            outcomes.read(MariaOutcomes.text(link, rows));
            return;
        }
        try {
            sets.report(rows, results);
        } catch (BadValue e) {
            refused[0] = Failure.of(e);
        }
    }

    /**
     * Finds out whether the failed call has left work that cannot be rolled back, rolls back the rest, and reports the
     * failure.
     */
    private void recover(
            Failure failure,
            long callsBefore,
            int count,
            int reported,
            BatchLimits limits,
            RowCommits commits,
            Results results)
            throws SQLException {
        List<String> state = link.query(
                        "SELECT COALESCE(@callpipe_call, 0), COALESCE(@callpipe_counters, '')" + MariaValues.ALL_ROWS,
                        row -> List.of(row.getString(1), row.getString(2)))
                .get(0);
        long begun = Long.parseLong(state.get(0)) - callsBefore;
        if (begun > reported + 1 && begun <= count) {
            throw failure.exception();
        }
        boolean wasCalling = begun == reported + 1;
        boolean kept = wasCalling
                && MariaGuard.undoCallOfLoop(link, hints, state.get(1), failure).mayKeepWork();
        MariaTransactions rules = new MariaTransactions();
        rules.rollBack(link);
        RowCommits.Journal journal = commits.journal();
        RowCommits.Keys keys = commits.keys();
        if (journal != null) {
            long row = limits.rowOfCall().applyAsLong(reported);
            if (!kept && reported < count && link.update(journal.deleteStarted(row)) > 0 && keys != null) {
                link.execute(keys.delete(row));
            }
            link.execute(journal.sign(Long.toString(journal.firstEntry() | RowCommits.Journal.SPAN)));
            rules.commit(link);
        }
        if (reported < count) {
            if (!wasCalling) {
                commits.breakOff();
            }
            results.failed(kept ? failure.notUndone() : failure);
        }
    }

    private String sql(RowCommits commits) {
        RowCommits.Journal journal = commits.journal();
        RowCommits.Keys keys = commits.keys();
        Routine routine = call.flat;
        String head = "JSON_VALUE(heads, CONCAT('$[', r.call_no - 1, ']'))";
        String key = keys == null
                ? ""
                : keys.insert("JSON_VALUE(row_keys, CONCAT('$[', r.call_no - 1, ']'))", "1000 * UNIX_TIMESTAMP()")
                        + "; ";
        String hold = """
                SELECT VARIABLE_VALUE INTO bytes_after FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'BYTES_SENT' LIMIT 1;
                IF bytes_after <> bytes_before THEN
                    SELECT CONCAT(report, item, '~') AS `callpipe:report`;
                    SET next_entry = NULL;
                    LEAVE each_call;
                END IF;""";
        return Resources.fill(
                MariaDbDialect.sql("committing.sql"),
                Map.of(
                        "columns",
                        MariaArguments.columns(routine),
                        "start",
                        journal == null
                                ? ""
                                : sign(journal, "next_entry")
                                        + record(journal, "CONCAT(" + head + ", '" + RowCommits.Journal.STARTED + "')")
                                        + key
                                        + COMMIT,
                        "variables",
                        routine.outValues().stream()
                                .map(out -> MariaLoop.declaration(out, MariaArguments::argument))
                                .collect(joining()),
                        "call",
                        call.statement(MariaLoop::argument, "item", false),
                        "values",
                        MariaLoop.quotedOutValues(routine),
                        "hold",
                        commits.holdsResultSets() && hints.has(Hint.SENDS_ROWS) ? hold : "",
                        "record",
                        journal == null
                                ? ""
                                : record(
                                        journal,
                                        "CONCAT(" + head + ", '" + RowCommits.Journal.REPORT
                                                + "', CONVERT(item USING utf8mb4))"),
                        "end",
                        journal == null
                                ? ""
                                : "IF next_entry IS NOT NULL THEN "
                                        + sign(journal, "next_entry | " + RowCommits.Journal.SPAN) + COMMIT
                                        + "END IF;"));
    }

    private static String sign(RowCommits.Journal journal, String entry) {
        return journal.sign(entry) + "; IF ROW_COUNT() = 0 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = " + TAKEN_OVER
                + ", MESSAGE_TEXT = 'another run has taken over the checkpoint'; END IF; ";
    }

    private static String record(RowCommits.Journal journal, String content) {
        return journal.insert("next_entry", content) + "; SET next_entry = next_entry + 1; ";
    }
}
