package io.github.callpipe.internal.journal;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.parallel.ParallelProgress;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.local.LocalCheckpointFolder;
import io.github.callpipe.internal.journal.local.LocalCheckpointRoot;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.step.RowProgram;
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
final class UnexpectedWriteRecorder implements ProgressRecorder {
    private final Path localFolder;
    private final CheckpointName name;
    private final RunWorker runWorker;

    /** Holds the marker that the database reports for a transaction that has not written. */
    private final String noWriteMarker;

    private volatile @Nullable LocalCheckpointFolder folder;

    UnexpectedWriteRecorder(Path localFolder, CheckpointName name, RunWorker runWorker, String noWriteMarker) {
        this.localFolder = localFolder;
        this.name = name;
        this.runWorker = runWorker;
        this.noWriteMarker = noWriteMarker;
    }

    @Override
    public List<CommitParticipant> begin(List<SinkWriter> writers, RowProgram program) {
        return List.of(participantFor(runWorker.connection()));
    }

    @Override
    public ParallelProgress shareAmongConnections(int connections) {
        return new ParallelProgress() {
            @Override
            public List<CommitParticipant> participantsFor(int index, RunWorker share, RowProgram program) {
                return List.of(participantFor(share.connection()));
            }
        };
    }

    private CommitParticipant participantFor(JobConnection connection) {
        return new CommitParticipant() {
            @Override
            public void prepare(UnitOfWork unit) throws IOException, SQLException {
                if (folder == null
                        && !unit.isEmpty()
                        && !unit.isCommitted()
                        && !noWriteMarker.equals(
                                connection.dialect().transactions().writeMarker(connection.link()))) {
                    leaveRecord(connection);
                }
            }
        };
    }

    private synchronized void leaveRecord(JobConnection connection) throws SQLException, IOException {
        LocalCheckpointFolder own = new LocalCheckpointRoot(localFolder, connection).folder(name.text());
        own.replace(
                new CheckpointEntry("", 0, "", 0, false, "{}", false, null)
                        .withDetail(CheckpointEntry.UNRECORDED_WRITES, true),
                line -> false,
                List.of());
        folder = own;
    }

    @Override
    public void afterRunEnded(RunTotals totals, Checkpoints.End end) {
        if (end.exitCode() != ExitCodes.DONE) {
            return;
        }
        try {
            LocalCheckpointRoot records = new LocalCheckpointRoot(localFolder, runWorker.connection());
            for (String other : name.mayBeContinuation() ? records.names() : List.<String>of()) {
                CheckpointEntry entry =
                        name.isContinuationOf(other) ? records.folder(other).readEntry() : null;
                if (entry != null && entry.detail(CheckpointEntry.UNRECORDED_WRITES) != null) {
                    records.folder(other).remove();
                }
            }
            LocalCheckpointFolder own = folder;
            if (own != null) {
                own.remove();
            }
        } catch (IOException | SQLException e) {
            runWorker.note(
                    "Cannot remove the record of this run from " + localFolder + ": ", MessageText.ofException(e), ".");
        }
    }
}
