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

    /** Of a row that has {@link PartTable parts}. A release that does not know of those would run their rows again. */
    static final int VERSION_WITH_PARTS = 2;

    /**
     * @param steps a digest of what is done to each row
     * @param lastRow the last input row that is done
     * @param rows a digest of the input rows that are done
     * @param outputs JSON: the output's fields, and where each file ends
     * @param hasParts whether several connections may have committed rows past the last
     */
    record Entry(
            String steps,
            long lastRow,
            String rows,
            long rejected,
            boolean finished,
            String outputs,
            boolean hasParts) {}

    private final Link link;
    private final String table;
    private final String name;

    /** Makes the table if it is missing.  */
    CheckpointTable(JobConnection connection, String name) throws SQLException {
        this.link = connection.link();
        this.name = name;
        this.table = OwnTable.ensure(connection, NAME, "checkpoint.sql", Setting.CHECKPOINT);
    }

    private CheckpointTable(Link link, String table, String name) {
        this.link = link;
        this.table = table;
        this.name = name;
    }

    CheckpointTable on(Link other) {
        return new CheckpointTable(other, table, name);
    }

    /** Without reading the row, which may be of any version. */
    boolean hasParts() throws SQLException {
        return link.text(
                        "SELECT name FROM " + table + " WHERE name = ? AND format_version = " + VERSION_WITH_PARTS,
                        name)
                != null;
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
        if (version != OwnTable.FORMAT_VERSION && version != VERSION_WITH_PARTS) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_MISMATCH,
                    "Checkpoint " + name + " has format version " + version + ", and this Callpipe reads up to "
                            + VERSION_WITH_PARTS + ". Use the release that wrote it, or a newer one.");
        }
        return new Entry(
                row.getString("steps_digest"),
                row.getLong("last_row"),
                row.getString("rows_digest"),
                row.getLong("rejected"),
                row.getInt("finished") != 0,
                row.getString("outputs"),
                version == VERSION_WITH_PARTS);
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
                                        + " SET format_version = "
                                        + (after.hasParts() ? VERSION_WITH_PARTS : OwnTable.FORMAT_VERSION)
                                        + ", steps_digest = ?, last_row = ?, rows_digest = ?, rejected = ?,"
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
