package io.github.callpipe.internal.journal.tables;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Accesses one checkpoint's row in the table {@code callpipe_checkpoint}, which has a row for each name. */
public record CheckpointTable(TrackedConnection link, CallpipeTable table, String name) {
    /** This value replaces the digest of the steps once the steps have been forgotten. */
    public static final String ANY_STEPS = "any";

    public CheckpointTable withConnection(TrackedConnection other) {
        return new CheckpointTable(other, table, name);
    }

    public CheckpointTable withName(String other) {
        return new CheckpointTable(link, table, other);
    }

    public List<String> names() throws SQLException {
        return table.namesInScope(link.query("SELECT name FROM " + table.fullName(), row -> row.getString(1)))
                .toList();
    }

    /** Checks only the format version, without parsing the row, which may be of any version. */
    public boolean mayHaveParts() throws SQLException {
        return link.queryString(
                        "SELECT name FROM " + table.fullName() + " WHERE name = ? AND format_version = "
                                + CallpipeTable.SECOND_VERSION,
                        storedName())
                != null;
    }

    private String storedName() {
        return table.toStoredName(name);
    }

    /** Returns a lock name that is the same for every run that would use this row. */
    String lockName() {
        return table.fullName() + "/" + storedName();
    }

    /** Reads the row, after waiting for any commit of an earlier run that is still in progress. */
    @Nullable
    public CheckpointEntry lockAndRead() throws SQLException {
        set("name = name");
        return readWithoutLock();
    }

    private void set(String assignment) throws SQLException {
        link.update("UPDATE " + table.fullName() + " SET " + assignment + " WHERE name = ?", storedName());
    }

    @Nullable
    public CheckpointEntry readWithoutLock() throws SQLException {
        List<CheckpointEntry> entries =
                link.query("SELECT * FROM " + table.fullName() + " WHERE name = ?", this::entry, storedName());
        return entries.isEmpty() ? null : entries.get(0);
    }

    private CheckpointEntry entry(ResultSet row) throws SQLException {
        int version = row.getInt("format_version");
        if (version < CallpipeTable.FORMAT_VERSION || version > CallpipeTable.THIRD_VERSION) {
            throw CheckpointName.refusal(
                    "Checkpoint " + name + " has format version " + version + ", and this Callpipe reads up to "
                            + CallpipeTable.THIRD_VERSION + ". Use the release that wrote it, or a newer one.");
        }
        String steps = row.getString("steps_digest");
        long lastRow = row.getLong("last_row");
        String rows = row.getString("rows_digest");
        long rejected = row.getLong("rejected");
        boolean finished = row.getInt("finished") != 0;
        String outputs = row.getString("outputs");
        SeriesState seriesState = SeriesState.of(((Map<?, ?>) requireNonNull(JsonText.parse(outputs))).get("series"));
        return new CheckpointEntry(
                steps,
                lastRow,
                rows,
                rejected,
                finished,
                outputs,
                version == CallpipeTable.SECOND_VERSION && (seriesState == null || seriesState.hasParts()),
                seriesState);
    }

    /** Checks for the row first, because InnoDB would lock the gap of a missing row against the rows of other runs. */
    public void delete() throws SQLException {
        String row = " FROM " + table.fullName() + " WHERE name = ?";
        if (link.queryString("SELECT name" + row, storedName()) != null) {
            link.update("DELETE" + row, storedName());
        }
    }

    /** Upgrades the row's format version, so that releases without a journal refuse it from now on. */
    public void raiseVersion() throws SQLException {
        set("format_version = " + CallpipeTable.THIRD_VERSION);
    }

    public void forgetSteps() throws SQLException {
        set("steps_digest = '" + ANY_STEPS + "'");
    }

    public void insert(CheckpointEntry entry) throws SQLException {
        link.update(
                "INSERT INTO " + table.fullName()
                        + " (name, format_version, steps_digest, last_row, rows_digest, rejected, finished, outputs) VALUES (?, ?, ?, ?, ?, 0, 0, ?)",
                storedName(),
                CallpipeTable.THIRD_VERSION,
                entry.stepsDigest(),
                entry.lastRow(),
                entry.rowSummary(),
                entry.outputsJson());
    }

    /**
     * Updates the row.
     *
     * @throws IOException if the row is no longer as this run left it
     */
    public void update(CheckpointEntry before, CheckpointEntry after) throws SQLException, IOException {
        if (!after.equals(before) && !replace(before.lastRow(), after)) {
            throw new IOException("something else has changed or removed checkpoint " + name);
        }
    }

    /** Changes the details of a row that no run has advanced since it was read. */
    public void replace(CheckpointEntry entry) throws SQLException {
        replace(entry.lastRow(), entry);
    }

    private boolean replace(long lastRow, CheckpointEntry after) throws SQLException {
        return link.update(
                        "UPDATE " + table.fullName() + " SET format_version = " + CallpipeTable.THIRD_VERSION
                                + ", steps_digest = ?, last_row = ?, rows_digest = ?, rejected = ?, finished = ?, outputs = ? WHERE name = ? AND last_row = ?",
                        after.stepsDigest(),
                        after.lastRow(),
                        after.rowSummary(),
                        after.rejected(),
                        after.finished() ? 1 : 0,
                        after.outputsJson(),
                        storedName(),
                        lastRow)
                == 1;
    }
}
