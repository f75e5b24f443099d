package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Table {@code callpipe_checkpoint}: a row for each name. */
record CheckpointTable(Link link, String table, String name) {
    static final String NAME = "callpipe_checkpoint";

    /** In place of the digest of the steps, once they have been forgotten. */
    static final String ANY_STEPS = "any";

    /**
     * @param steps a digest of what is done to each row
     * @param lastRow the last input row that is done; in a series, how many all runs have done
     * @param rows a digest of the input rows that are done; in a series, the kind of its marks
     * @param outputs JSON: the output's fields, where each file ends, and the series
     * @param hasParts whether it is of format version 2, and has rows that {@link PartMigration} must move
     */
    record Entry(
            String steps,
            long lastRow,
            String rows,
            long rejected,
            boolean finished,
            String outputs,
            boolean hasParts,
            @Nullable Series series) {
        Map<?, ?> parsedOutputs() {
            return (Map<?, ?>) requireNonNull(JsonText.parse(outputs));
        }
    }

    /** Makes the table if it is missing. */
    static CheckpointTable open(JobConnection connection, String name) throws SQLException {
        return new CheckpointTable(
                connection.link(), OwnTable.ensure(connection, NAME, "checkpoint.sql", Setting.CHECKPOINT), name);
    }

    CheckpointTable on(Link other) {
        return new CheckpointTable(other, table, name);
    }

    /** Without reading the row, which may be of any version. */
    boolean mayHaveParts() throws SQLException {
        return link.text(
                        "SELECT name FROM " + table + " WHERE name = ? AND format_version = " + OwnTable.SECOND_VERSION,
                        name)
                != null;
    }

    /** The same for every run that would use this row. */
    String identity() {
        return table + "/" + name;
    }

    /** Waits for an earlier run's commit, should that still be under way. */
    @Nullable
    Entry read() throws SQLException {
        link.update("UPDATE " + table + " SET name = name WHERE name = ?", name);
        return glance();
    }

    @Nullable
    Entry glance() throws SQLException {
        List<Entry> entries = link.query("SELECT * FROM " + table + " WHERE name = ?", this::entry, name);
        return entries.isEmpty() ? null : entries.get(0);
    }

    private Entry entry(ResultSet row) throws SQLException {
        int version = row.getInt("format_version");
        if (version < OwnTable.FORMAT_VERSION || version > OwnTable.THIRD_VERSION) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_MISMATCH,
                    "Checkpoint " + name + " has format version " + version + ", and this Callpipe reads up to "
                            + OwnTable.THIRD_VERSION + ". Use the release that wrote it, or a newer one.");
        }
        String steps = row.getString("steps_digest");
        long lastRow = row.getLong("last_row");
        String rows = row.getString("rows_digest");
        long rejected = row.getLong("rejected");
        boolean finished = row.getInt("finished") != 0;
        String outputs = row.getString("outputs");
        Series series = Series.of(((Map<?, ?>) requireNonNull(JsonText.parse(outputs))).get("series"));
        return new Entry(
                steps,
                lastRow,
                rows,
                rejected,
                finished,
                outputs,
                version == OwnTable.SECOND_VERSION && (series == null || series.hasParts()),
                series);
    }

    void forget() throws SQLException {
        link.update("DELETE FROM " + table + " WHERE name = ?", name);
    }

    /** From now on, a release from before the journal refuses it. */
    void raiseVersion() throws SQLException {
        link.update("UPDATE " + table + " SET format_version = " + OwnTable.THIRD_VERSION + " WHERE name = ?", name);
    }

    void forgetSteps() throws SQLException {
        link.update("UPDATE " + table + " SET steps_digest = ? WHERE name = ?", ANY_STEPS, name);
    }

    void insert(Entry entry) throws SQLException {
        link.update(
                "INSERT INTO " + table
                        + " (name, format_version, steps_digest, last_row, rows_digest, rejected, finished,"
                        + " outputs) VALUES (?, ?, ?, ?, ?, 0, 0, ?)",
                name,
                OwnTable.THIRD_VERSION,
                entry.steps(),
                entry.lastRow(),
                entry.rows(),
                entry.outputs());
    }

    /** @throws IOException if the row is no longer as this run left it */
    void update(Entry before, Entry after) throws SQLException, IOException {
        if (!after.equals(before)
                && link.update(
                                "UPDATE " + table + " SET format_version = "
                                        + (after.finished() ? OwnTable.FORMAT_VERSION : OwnTable.THIRD_VERSION)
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
                        != 1) {
            throw changedByOther();
        }
    }

    IOException changedByOther() {
        return new IOException("something else has changed or removed checkpoint " + name);
    }

    CallpipeException mismatch(Object what, Remedy... milder) {
        return Problem.of(
                CallpipeException.Code.PROGRESS_MISMATCH,
                "Cannot go on from checkpoint " + name + ": ",
                what,
                ". Put that back.",
                List.of(milder),
                Setting.START_OVER.set("forget the checkpoint instead, and run every row again"));
    }
}
