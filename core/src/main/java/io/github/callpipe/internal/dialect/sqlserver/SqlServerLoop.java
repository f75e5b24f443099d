package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.value.Numbers;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip, with a loop in Transact-SQL. A failing call ends the batch.
 *
 * <p>Only TRY lets the server see that a call has failed, but TRY also leaves the procedure at its first uncaught error.
 * So a procedure that would do anything after such an error, which a rollback does not undo, is not batched.
 */
final class SqlServerLoop {
    /** Counts the calls of all batches, so that no two rows on a connection have the same mark. */
    private static final AtomicLong CALL_COUNTER = new AtomicLong(new Random().nextLong(Long.MAX_VALUE / 2));

    /** These are in the order of their numbers in the loop's SQL. */
    private static final List<String> VIOLATIONS = List.of(
            SqlServerTransactionGuard.DOOMED_VIOLATION,
            SqlServerTransactionGuard.UNFINISHED_VIOLATION,
            SqlServerTransactionGuard.ROLLED_BACK_VIOLATION);

    private final TrackedConnection link;
    private final SqlServerCallSql call;
    private final SqlServerValues values;
    private final SqlServerReport report;
    private final SqlServerStatements statements;

    SqlServerLoop(TrackedConnection link, SqlServerCallSql call, SqlServerValues values) {
        this.link = link;
        this.call = call;
        this.values = values;
        this.report = new SqlServerReport(call.routine());
        this.statements = new SqlServerStatements(link);
    }

    BatchSupport batching() {
        Routine routine = call.routine();
        String continues = call.shape().hints().firstEvidence(RoutineHint.CONTINUES_AFTER_ERROR);
        if (continues != null) {
            return BatchSupport.impossible(continues + ", which the loop in the server would skip after an error");
        } else if (routine.declared() || call.shape().sentParameters().size() > SqlServerLoopSql.MAX_PARAMETERS / 3) {
            return BatchSupport.NOT_APPLICABLE;
        }
        return Stream.concat(
                        routine.parameters().stream().filter(call.shape()::uses).map(Parameter::type),
                        Stream.ofNullable(routine.returnsValue() ? routine.returns() : null))
                .filter(type -> !SqlServerReport.supports(type))
                .findFirst()
                .map(type ->
                        BatchSupport.impossible("the loop in the server cannot carry values of type " + type.name()))
                .orElse(BatchSupport.COMMITTING_EACH_ROW);
    }

    void run(List<@Nullable Object[]> calls, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        if (limits.boundary() instanceof RowBoundary.JournalReplay replay) {
            replay.report().forEach(text -> report.read(text, callResultHandler));
            return;
        }
        RowCommits commits = limits.boundary() instanceof RowCommits asked ? asked : null;
        SqlServerLoopSql loop =
                new SqlServerLoopSql(call, SqlServerEngine.of(link), commits, limits.isolatesFailures());
        if (commits != null) {
            SqlServerTransactionGuard.of(link).handOverToLoop();
        }
        if (loop.keepsWork() && loop.journal() == null) {
            createReportsTable();
        }
        long markBefore = -CALL_COUNTER.getAndAdd(calls.size() + 1L) - 1;
        PreparedStatement statement = prepare(loop, calls, limits, markBefore);
        Response response = new Response(statement, callResultHandler);
        Failure failure = response.read(loop);
        if (failure == null) {
            if (commits != null) {
                SqlServerTransactionGuard.of(link).onTransactionEnded(true);
            }
        } else if (commits == null) {
            rollBackRow(limits);
            callResultHandler.failed(failure);
        } else {
            new SqlServerInterruptedBatch(
                            link, loop, markBefore, response.reported, limits.rowOfCall(), response.wasOpenAfterCall)
                    .report(
                            failure,
                            response.wasCalling,
                            Math.min(calls.size(), loop.capacity(calls.size())),
                            callResultHandler);
        }
    }

    private void createReportsTable() throws SQLException {
        record Created() {}
        link.cachedServerFact(Created.class, () -> {
            new SqlServerTransactions()
                    .createTemporaryTable(link, SqlServerLoopSql.REPORTS_TABLE, "mark BIGINT, report NVARCHAR(MAX)");
            return new Created();
        });
    }

    private PreparedStatement prepare(
            SqlServerLoopSql loop, List<@Nullable Object[]> calls, BatchLimits limits, long markBefore)
            throws SQLException {
        RowCommits.LoopJournalSql journal = loop.journal();
        RowCommits.LoopKeySql keys = loop.keys();
        List<Parameter> sent = call.shape().sentParameters();
        int capacity = loop.capacity(calls.size());
        PreparedStatement statement = statements.prepare(loop.sql(capacity));
        int index = 0;
        statement.setInt(++index, Math.min(capacity, calls.size()));
        statement.setInt(++index, Math.toIntExact(limits.maxMillis()));
        statement.setLong(++index, markBefore);
        statement.setLong(++index, journal == null ? 0 : journal.firstEntry());
        statement.setNString(++index, SqlServerReport.newSeparator());
        for (int turn = 0; turn < capacity; turn++) {
            // The spare rows repeat the last call, because the driver prepares the statement again if a type changes.
            int source = Math.min(turn, calls.size() - 1);
            for (int i = 0; i < sent.size(); i++) {
                Object argument = calls.get(source)[i];
                if (SqlServerLoopSql.isSentAsText(sent.get(i).type())) {
                    statement.setNString(
                            ++index,
                            argument instanceof Number number
                                    ? Numbers.toDecimal(number)
                                            .stripTrailingZeros()
                                            .toPlainString()
                                    : null);
                } else {
                    values.bind(statement, ++index, argument, sent.get(i).type());
                }
            }
            if (journal != null) {
                statement.setNString(
                        ++index, journal.rowHeader(limits.rowOfCall().applyAsLong(source)));
            }
            if (keys != null) {
                statement.setNString(++index, keys.key(limits.rowOfCall().applyAsLong(source)));
            }
        }
        return statement;
    }

    /** If the call has ended the shared transaction, its savepoint is gone, and the guard finds out what happened. */
    private void rollBackRow(BatchLimits limits) throws SQLException {
        if (limits.isolatesFailures()) {
            SqlServerTransactionGuard.of(link).rollBackToSavepointIfIntact(SqlServerLoopSql.SAVEPOINT);
        }
    }

    /** Reads the response to one batch, and reports each call as soon as its results are complete. */
    private final class Response {
        private final PreparedStatement statement;
        private final SqlServerResponseReader reader;
        private final CallResultHandler callResultHandler;
        private int reported;
        private @Nullable SQLException violation;
        private boolean hasStarted;
        private boolean hasReachedHandler;
        private boolean wasCalling = true;
        private boolean wasOpenAfterCall;

        Response(PreparedStatement statement, CallResultHandler callResultHandler) throws SQLException {
            this.statement = statement;
            this.reader = new SqlServerResponseReader(link, statement);
            this.callResultHandler = callResultHandler;
        }

        /**
         * Returns the failure that ended the loop, or null.
         *
         * @throws SQLException if the batch as a whole has to be rolled back, or its outcome is unknown
         */
        @Nullable
        Failure read(SqlServerLoopSql loop) throws SQLException {
            if (loop.keepsWork()) {
                requireNonNull(loop.commits()).setMayHaveCommitted(true);
            }
            try {
                reader.read(() -> link.execute(statement), this::readResultSet, count -> {});
            } catch (SQLException e) {
                Failure failure = new SqlServerTransactions().toFailure(e);
                if (!link.isBroken(failure)) {
                    // The loop went on past a result that could not be taken, so this error may be a later call's.
                    reader.rethrowReaderFailure();
                }
                // After a cancel, whose code is 0, the driver discards reports that were already sent.
                boolean isKnownCall = hasReachedHandler ? wasCalling : hasStarted && e.getErrorCode() != 0;
                if (link.isBroken(failure)
                        || e.getErrorCode() == SqlServerLoopSql.TAKEN_OVER_ERROR_CODE
                        || !(isKnownCall || loop.keepsWork())) {
                    throw e;
                }
                // Without the handler's word, only a cancel is blamed on the call rather than on its commit.
                wasCalling = hasReachedHandler ? wasCalling : e.getErrorCode() == 0;
                reportMessages();
                return failure;
            }
            return violation == null ? null : new SqlServerTransactions().toFailure(violation);
        }

        private List<String> reportMessages() throws SQLException {
            List<String> messages = reader.takeMessages();
            messages.forEach(text -> callResultHandler.notice(reported, text));
            return messages;
        }

        private void readResultSet(ResultSet rows) throws SQLException {
            String label = rows.getMetaData().getColumnLabel(1);
            if (label.equals("callpipe_start")) {
                hasStarted = true;
                return;
            } else if (!label.matches("callpipe_(report|failure|violation)")) {
                new JdbcResultReader(link, values).reportResultSet(rows, callResultHandler);
                return;
            }
            List<String> printed = reportMessages();
            link.next(rows);
            if (label.equals("callpipe_report")) {
                report.read(rows.getString(1), callResultHandler);
                reported++;
                return;
            }
            wasOpenAfterCall = rows.getInt(2) > 0;
            if (label.equals("callpipe_failure")) {
                hasReachedHandler = true;
                wasCalling = rows.getInt(1) == 1;
            } else {
                violation = SqlServerResponseReader.violationError(
                        call.routine().qualifiedName() + " " + VIOLATIONS.get(rows.getInt(1) - 1) + ", and returned "
                                + rows.getString(3),
                        printed);
            }
        }
    }
}
