package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint that several connections keep. They commit in no order, so each stores what its transaction gave as a
 * part. The checkpoint follows at a distance: to the last row that the sinks have, in a transaction of its own.
 */
final class SharedCheckpoint implements SharedRecord {
    /** Shorter than the pulse by which a run behind a pooler shows that it lives. */
    private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(150);

    private final Checkpoint checkpoint;
    private final Marks marks;
    private final PartTable table;
    private final String run = UUID.randomUUID().toString();
    private final Queue<PartTable.Part> parts;
    private final AtomicLong turns = new AtomicLong();
    private final ReentrantLock following = new ReentrantLock();
    private long followedAt = System.nanoTime();
    private volatile Checkpoint.@Nullable Place reached;

    /** @param earlier the parts of earlier runs */
    SharedCheckpoint(Checkpoint checkpoint, Marks marks, PartTable table, List<PartTable.Part> earlier) {
        this.marks = marks;
        this.checkpoint = checkpoint;
        this.table = table;
        this.parts = new ConcurrentLinkedQueue<>(earlier);
    }

    /** In the open transaction. */
    void admit(Link link, int connections) throws SQLException, IOException {
        for (int i = 0; i < connections; i++) {
            table.admit(link, run, i);
        }
        reached = checkpoint.place();
    }

    @Override
    public RowProgram around(RowProgram program) {
        return checkpoint.around(program);
    }

    @Override
    public void written(List<Input> rows, long rejects) throws IOException {
        checkpoint.pass(rows, rejects);
        reached = checkpoint.place();
    }

    @Override
    public List<Participant> of(int index, Worker worker) {
        return List.of(new Share(index, worker));
    }

    private final class Share implements Participant {
        private final int index;
        private final Worker worker;
        private final Link link;
        private final Participant ownMarks;
        private PartTable.@Nullable Part prepared;
        private long turn;

        Share(int index, Worker worker) {
            this.index = index;
            this.worker = worker;
            this.link = worker.connection().link();
            this.ownMarks = marks.on(link);
        }

        @Override
        public boolean needsPulse() {
            return checkpoint.needsPulse();
        }

        @Override
        public void prepare(UnitOfWork unit) throws IOException, SQLException {
            prepared = null;
            if (unit.isEmpty()) {
                return;
            }
            try (Spool rows = checkpoint.part(unit)) {
                turn = turns.incrementAndGet();
                table.sign(link, run, index, turn);
                ownMarks.prepare(unit);
                String id = run + " " + turn;
                prepared = new PartTable.Part(id, table.store(link, id, rows), unit.lastRow());
            } catch (SQLException e) {
                if (isConflict(e)) {
                    throw e;
                }
                // No row is to blame, so the calls must not be made again to find one.
                throw new IOException("what they gave cannot be recorded: " + Words.cause(e), e);
            }
        }

        private boolean isConflict(SQLException error) {
            return worker.connection().dialect().transactions().fault(worker.failure(error))
                    == Transactions.Fault.OF_TIMING;
        }

        @Override
        public void committed() throws EarlyEnd {
            if (prepared != null) {
                parts.add(prepared);
                prepared = null;
                ownMarks.committed();
            }
            if (following.tryLock()) {
                try {
                    if (System.nanoTime() - followedAt > INTERVAL) {
                        follow();
                    }
                } catch (IOException e) {
                    throw EarlyEnd.ofOutput("Cannot move the checkpoint on", e);
                } catch (SQLException e) {
                    throw EarlyEnd.of("Cannot move the checkpoint on", worker.failure(e));
                } finally {
                    following.unlock();
                }
            }
        }

        private void follow() throws SQLException, IOException {
            Checkpoint.Place place = requireNonNull(reached);
            List<PartTable.Part> passed = parts.stream()
                    .filter(part -> part.lastRow() <= place.reach().lastRow())
                    .toList();
            try {
                checkpoint.moveTo(place, worker.connection(), () -> {
                    table.sign(link, run, index, turns.incrementAndGet());
                    table.delete(link, passed);
                });
                parts.removeAll(new HashSet<>(passed));
            } catch (SQLException e) {
                if (!isConflict(e)) {
                    throw e;
                }
                worker.connection().transaction().rollback();
            }
            followedAt = System.nanoTime();
        }

        @Override
        public void undone() throws IOException {
            prepared = null;
            ownMarks.undone();
        }

        @Override
        public boolean keepsRecord() {
            return true;
        }

        @Override
        public boolean rejoin() throws IOException, SQLException {
            checkpoint.lockAgain(worker.connection());
            long[] last = {0};
            worker.connection().transaction().alone(false, () -> last[0] = table.lastTurn(link, run, index));
            return prepared != null && last[0] == turn;
        }
    }
}
