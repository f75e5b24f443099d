package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.local.LocalRecords;
import io.github.callpipe.internal.progress.local.RecordFolder;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Watches steps that have no checkpoint because their source code shows no write. If the database reports a write after
 * all, this class leaves a record before the commit, so that the same command is refused later unless this run
 * completes all its rows.
 */
final class WriteWatch implements Progress {
    private final Path localFolder;
    private final CheckpointName name;
    private final Worker worker;

    /** Holds the marker that the database reports for a transaction that has not written. */
    private final String unwritten;

    private volatile @Nullable RecordFolder folder;

    WriteWatch(Path localFolder, CheckpointName name, Worker worker, String unwritten) {
        this.localFolder = localFolder;
        this.name = name;
        this.worker = worker;
        this.unwritten = unwritten;
    }

    @Override
    public List<Participant> begin(List<SinkWriter> writers, RowProgram program) {
        return List.of(on(worker.connection()));
    }

    @Override
    public SharedRecord share(int connections) {
        return new SharedRecord() {
            @Override
            public List<Participant> of(int index, Worker share, RowProgram program) {
                return List.of(on(share.connection()));
            }
        };
    }

    private Participant on(JobConnection connection) {
        return new Participant() {
            @Override
            public void prepare(UnitOfWork unit) throws IOException, SQLException {
                if (folder == null
                        && !unit.isEmpty()
                        && !unit.isCommitted()
                        && !unwritten.equals(connection.dialect().transactions().writeMark(connection.link()))) {
                    leaveRecord(connection);
                }
            }
        };
    }

    private synchronized void leaveRecord(JobConnection connection) throws SQLException, IOException {
        RecordFolder own = new LocalRecords(localFolder, connection).folder(name.text());
        own.replace(
                new CheckpointEntry("", 0, "", 0, false, "{}", false, null).with(CheckpointEntry.UNRECORDED, true),
                line -> false,
                List.of());
        folder = own;
    }

    @Override
    public void ended(RunTotals totals, int exitCode, @Nullable String error) {
        if (exitCode != ExitCodes.DONE) {
            return;
        }
        try {
            LocalRecords records = new LocalRecords(localFolder, worker.connection());
            for (String other : name.mayContinue() ? records.names() : List.<String>of()) {
                CheckpointEntry entry =
                        name.continues(other) ? records.folder(other).entry() : null;
                if (entry != null && entry.detail(CheckpointEntry.UNRECORDED) != null) {
                    records.folder(other).remove();
                }
            }
            RecordFolder own = folder;
            if (own != null) {
                own.remove();
            }
        } catch (IOException | SQLException e) {
            worker.note("Cannot remove the record of this run from " + localFolder + ": ", Text.cause(e), ".");
        }
    }
}
