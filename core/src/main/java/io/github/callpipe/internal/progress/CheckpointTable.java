package io.github.callpipe.internal.progress;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Table {@code callpipe_checkpoint}: a row for each name. */
final class CheckpointTable {

    private static final String NAME = "callpipe_checkpoint";

    /**
     * @param steps a digest of what is done to each row
     * @param lastRow the last input row that is done
     * @param rows a digest of the input rows that are done
     * @param outputs JSON: the output's fields, and where each file ends
     */
    record Entry(String steps, long lastRow, String rows, long rejected, boolean finished, String outputs) {}

    private final Link link;
    private final String table;
    private final String name;

    /** Makes the table if it is missing.  */
    CheckpointTable(JobConnection connection, String name) throws SQLException {
        this.link = connection.link();
        this.name = name;
        this.table = OwnTable.ensure(connection, NAME, "checkpoint.sql", Setting.CHECKPOINT);
    }

    /** The same for every run that would use this row. */
    String identity() {
        return table + "/" + name;
    }

    @Nullable
    Entry read() throws SQLException {
        // Waits for an earlier run's commit, should that still be under way.
        link.update("UPDATE " + table + " SET name = name WHERE name = ?", name);
        List<Entry> entries = link.query("SELECT * FROM " + table + " WHERE name = ?", this::entry, name);
        return entries.isEmpty() ? null : entries.get(0);
    }

    private Entry entry(ResultSet row) throws SQLException {
        int version = row.getInt("format_version");
        if (version != OwnTable.FORMAT_VERSION) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_MISMATCH,
                    "Checkpoint " + name + " has format version " + version + ", and this Callpipe reads "
                            + OwnTable.FORMAT_VERSION + ". Use the release that wrote it, or a newer one.");
        }
        return new Entry(
                row.getString("steps_digest"),
                row.getLong("last_row"),
                row.getString("rows_digest"),
                row.getLong("rejected"),
                row.getInt("finished") != 0,
                row.getString("outputs"));
    }

    void forget() throws SQLException {
        link.update("DELETE FROM " + table + " WHERE name = ?", name);
    }

    void insert(Entry entry) throws SQLException {
        link.update(
                "INSERT INTO " + table
                        + " (name, format_version, steps_digest, last_row, rows_digest, rejected, finished,"
                        + " outputs) VALUES (?, ?, ?, ?, ?, 0, 0, ?)",
                name,
                OwnTable.FORMAT_VERSION,
                entry.steps(),
                entry.lastRow(),
                entry.rows(),
                entry.outputs());
    }

    /** @return false if the row is no longer as this run left it */
    boolean update(Entry before, Entry after) throws SQLException {
        return after.equals(before)
                || link.update(
                                "UPDATE " + table
                                        + " SET steps_digest = ?, last_row = ?, rows_digest = ?, rejected = ?,"
                                        + " finished = ?, outputs = ? WHERE name = ? AND last_row = ?",
                                after.steps(),
                                after.lastRow(),
                                after.rows(),
                                after.rejected(),
                                after.finished() ? 1 : 0,
                                after.outputs(),
                                name,
                                before.lastRow())
                        == 1;
    }
}
