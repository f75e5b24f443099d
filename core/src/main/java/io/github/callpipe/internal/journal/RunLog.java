package io.github.callpipe.internal.journal;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.AccountJson;
import io.github.callpipe.internal.value.JsonText;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Logs the most recent runs of each checkpoint in the table {@code callpipe_run}. No guarantee depends on the log, so a
 * run continues if the log cannot be written.
 */
record RunLog(JobConnection connection, @Nullable String table, String name, long number) {

    private static final int MAX_RUNS_KEPT = 20;
    private static final int MAX_ERROR_LENGTH = 2000;
    private static final String ORIGIN = "origin_json";

    /** Logs the start of a run. The run that holds the checkpoint calls this outside any transaction. */
    static RunLog begin(JobConnection connection, CallpipeTables tables, String checkpoint, NoteListener noteListener)
            throws SQLException {
        TrackedConnection link = connection.link();
        try {
            CallpipeTable found = tables.findOrCreate(CallpipeTable.CallpipeTableKind.RUN, Setting.CHECKPOINT);
            String table = found.fullName();
            String name = found.toStoredName(checkpoint);
            long number = 1
                    + link.query(
                                    "SELECT MAX(run_number) FROM " + table + " WHERE name = ?",
                                    row -> row.getLong(1),
                                    name)
                            .get(0);
            link.update(
                    "INSERT INTO " + table + " (name, run_number, format_version, started) VALUES (?, ?, "
                            + CallpipeTable.SECOND_VERSION + ", ?)",
                    name,
                    number,
                    link.clock().epochMillis());
            if (number > MAX_RUNS_KEPT) {
                link.update(
                        "DELETE FROM " + table + " WHERE name = ? AND run_number <= ?", name, number - MAX_RUNS_KEPT);
            }
            return new RunLog(connection, table, name, number);
        } catch (SQLException | CallpipeException e) {
            if (link.connection().isClosed()) {
                throw e;
            }
            noteListener.accept("This run will not show in the checkpoint's status: table "
                    + CallpipeTable.CallpipeTableKind.RUN.tableName() + " cannot be made or written.");
            return none(connection);
        }
    }

    /** Returns a log that writes nothing. */
    static RunLog none(JobConnection connection) {
        return new RunLog(connection, null, "", 0);
    }

    /** A table from an earlier release lacks the column, which is then added. Call this outside any transaction. */
    void recordOrigin(Checkpoints.@Nullable Origin origin, NoteListener noteListener) {
        if (table == null) {
            return;
        }
        TrackedConnection link = connection.link();
        try {
            // Under auto-commit, a refusal leaves no failed transaction behind.
            connection.transaction().runInOwnTransaction(true, () -> {
                if (!hasOriginColumn(link, table)) {
                    link.execute("ALTER TABLE " + table + " ADD " + ORIGIN + " "
                            + connection.dialect().transactions().longTextType(link));
                }
                link.update(
                        "UPDATE " + table + " SET " + ORIGIN + " = ? WHERE name = ? AND run_number = ?",
                        JsonText.of(AccountJson.of(origin)),
                        name,
                        number);
            });
        } catch (SQLException e) {
            noteListener.add(
                    MessageText.of("The checkpoint's status will not show this run's input and user, because column "
                            + ORIGIN + " of table " + table + " cannot be added or written."));
        }
    }

    private static boolean hasOriginColumn(TrackedConnection link, String table) throws SQLException {
        try (Statement statement = link.createRawStatement()) {
            link.execute(statement, "SELECT * FROM " + table + " WHERE 1 = 0");
            ResultSetMetaData columns = statement.getResultSet().getMetaData();
            return columns.getColumnLabel(columns.getColumnCount()).equalsIgnoreCase(ORIGIN);
        }
    }

    void end(Checkpoints.End end) {
        String error = end.error();
        try {
            if (table != null) {
                connection
                        .link()
                        .update(
                                "UPDATE " + table
                                        + " SET ended = ?, rows_read = ?, rows_written = ?, rows_rejected = ?, rows_skipped = ?, exit_code = ?, error_message = ? WHERE name = ? AND run_number = ?",
                                end.time().toEpochMilli(),
                                end.rowsRead(),
                                end.rowsWritten(),
                                end.rowsRejected(),
                                end.rowsSkipped(),
                                end.exitCode(),
                                error == null ? null : sanitizeError(error),
                                name,
                                number);
            }
        } catch (SQLException e) {
            // Without a recorded end, the run is shown as interrupted, which is accurate.
        }
    }

    private static String sanitizeError(String error) {
        return error.codePoints()
                .limit(MAX_ERROR_LENGTH)
                .filter(letter -> letter != 0)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    /** Returns the logged runs, newest first. */
    static List<Checkpoints.PastRun> read(TrackedConnection link, CallpipeTable table, String name)
            throws SQLException {
        String origin = hasOriginColumn(link, table.fullName()) ? ORIGIN : "''";
        return link.query(
                "SELECT started, ended, rows_read, rows_written, rows_rejected, rows_skipped, exit_code, error_message, run_number, "
                        + origin + " FROM " + table.fullName() + " WHERE name = ? ORDER BY run_number DESC",
                row -> new Checkpoints.PastRun(
                        row.getLong(9),
                        Instant.ofEpochMilli(row.getLong(1)),
                        row.getLong(2) == 0
                                ? null
                                : new Checkpoints.End(
                                        Instant.ofEpochMilli(row.getLong(2)),
                                        row.getLong(3),
                                        row.getLong(4),
                                        row.getLong(5),
                                        row.getLong(6),
                                        row.getInt(7),
                                        row.getString(8)),
                        parseOrigin(row.getString(10))),
                table.toStoredName(name));
    }

    private static Checkpoints.@Nullable Origin parseOrigin(@Nullable String json) {
        return json != null && !json.isBlank() && JsonText.parse(json) instanceof Map<?, ?> members
                ? AccountJson.toOrigin(members)
                : null;
    }
}
