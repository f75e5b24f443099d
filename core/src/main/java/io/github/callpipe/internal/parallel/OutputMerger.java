package io.github.callpipe.internal.parallel;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.engine.Committer;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.Rejects;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.policy.ErrorRules;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the rows that several connections have committed back into input order, and writes them. It also limits how far
 * the connections can drift apart.
 */
final class OutputMerger implements AutoCloseable {
    /** This many rows per connection may be assigned and not yet written. */
    private static final int WINDOW_ROWS = 4000;

    private static final long WINDOW_BYTES = 8 << 20;

    /** When this much output is waiting for an earlier row, the other connections pause. */
    private static final long HELD_BYTES = 8 << 20;

    private record Dealt(Input input, int worker, long bytes) {}

    private final List<SinkWriter> writers;
    private final Worker main;
    private final int width;
    private final SharedRecord record;

    /** Holds the rows that have been put in order but not yet reported to the progress record. */
    private final Deque<Input> unrecorded = new ArrayDeque<>();

    private final Deque<Dealt> dealt = new ArrayDeque<>();
    private final List<Deque<Done>> done = new ArrayList<>();
    private final UnitOfWork merged;
    private long dealtBytes;
    private long dealtRows;
    private long heldBytes;
    private long rows;
    private boolean sawOutput;
    private boolean released;
    private double progress = -1;
    private @Nullable EarlyEnd unwritten;

    /**
     * Holds the most recent rows if they are all rejects with the same error, which may yet prove to be the job's
     * fault.
     */
    private final List<@Nullable Object[]> streak = new ArrayList<>();

    /** Holds the number of the last row before the failure streak. */
    private long settled;

    /** Counts the calls in the failure streak. */
    private int streakCalls;

    private @Nullable EarlyEnd ofStreak;
    private long dropped;
    private boolean ended;

    OutputMerger(int workers, List<SinkWriter> writers, Worker main, UnitOfWork.Form form, SharedRecord record) {
        this.record = record;
        this.writers = writers;
        this.main = main;
        this.width = form.width();
        this.merged = new UnitOfWork(form);
        this.settled = main.totals().committedThrough;
        Stream.generate(ArrayDeque<Done>::new).limit(workers).forEach(done::add);
    }

    /** Records which connection gets each row. This must happen before the rows are sent to the connections. */
    synchronized void deal(List<Input> chunk, int[] workers, double share) {
        for (int i = 0; i < workers.length; i++) {
            Input input = chunk.get(i);
            Dealt row = new Dealt(input, workers[i], input.weight());
            dealt.add(row);
            dealtBytes += row.bytes();
            dealtRows += row.input().size();
        }
        progress = share < 0 ? -1 : share / dealtRows;
    }

    /** Waits until more rows may be assigned. One row per connection is always allowed, however large. */
    synchronized void awaitRoom() throws InterruptedException {
        while (!released
                && dealt.size() >= done.size()
                && (dealt.size() > WINDOW_ROWS * done.size() || dealtBytes > WINDOW_BYTES)) {
            wait();
        }
    }

    /**
     * Waits until every assigned row has been written.
     *
     * @return whether there has been any output so far
     */
    synchronized boolean awaitAll() throws InterruptedException {
        while (!released && !dealt.isEmpty()) {
            wait();
        }
        return sawOutput;
    }

    /** Ends all waiting, because a connection has given up and its rows will never arrive. */
    synchronized void release() {
        released = true;
        notifyAll();
    }

    /** Returns the first row that was assigned to the connection and is not committed, or 0. */
    synchronized long firstOpen(int worker) {
        long committed = done.get(worker).stream().mapToLong(unit -> unit.left).sum();
        return dealt.stream()
                .filter(row -> row.worker() == worker)
                .skip(committed)
                .mapToLong(row -> row.input().number())
                .findFirst()
                .orElse(0);
    }

    /** Returns the participant that receives the committed units of a connection. */
    Participant of(int worker) {
        return new Participant() {
            private @Nullable UnitOfWork prepared;

            @Override
            public void prepare(UnitOfWork unit) {
                prepared = unit;
            }

            @Override
            public void committed() throws EarlyEnd {
                if (!requireNonNull(prepared).isEmpty()) {
                    take(worker, new Done(prepared));
                }
            }
        };
    }

    private synchronized void take(int worker, Done unit) throws EarlyEnd {
        done.get(worker).add(unit);
        heldBytes += unit.weight;
        long first = dealt.getFirst().input().number();
        long last = 0;
        while (ofStreak == null
                && !dealt.isEmpty()
                && !done.get(dealt.getFirst().worker()).isEmpty()) {
            unrecorded.add(dealt.getFirst().input());
            last = move(dealt.removeFirst());
            settled = streak.isEmpty() ? last : settled;
        }
        notifyAll();
        if (last > 0) {
            main.totals().committedThrough = settled;
            write(first, last);
            main.listener().progress(rows, progress < 0 ? -1 : progress * rows);
        }
        if (unwritten != null || ofStreak != null) {
            throw requireNonNullElse(unwritten, ofStreak);
        }
        try {
            while (!released && heldBytes > HELD_BYTES && !done.get(worker).isEmpty()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private long move(Dealt row) {
        Deque<Done> units = done.get(row.worker());
        units.getFirst().moveNext(row);
        if (units.getFirst().left == 0) {
            heldBytes -= units.getFirst().weight;
            units.removeFirst().close();
        }
        dealtBytes -= row.bytes();
        rows += row.input().size();
        return row.input().last();
    }

    private void write(long first, long last) {
        sawOutput |= merged.output.size() > 0;
        merged.spans(first, last);
        try (merged) {
            if (unwritten == null) {
                Committer.tellAll(writers, this::write);
                record();
            }
        } catch (EarlyEnd e) {
            unwritten = e.but("The results of any later row are missing too.");
        }
    }

    /**
     * Reports the ordered rows to the progress record. Rows after a row that will never be committed are left out,
     * because the record cannot describe a gap.
     */
    private void record() throws EarlyEnd {
        List<Input> rows = new ArrayList<>();
        while (!unrecorded.isEmpty() && unrecorded.getFirst().last() <= settled) {
            rows.add(unrecorded.removeFirst());
        }
        try {
            if (!rows.isEmpty() && !ended) {
                record.written(rows, merged);
            }
        } catch (IOException e) {
            throw EarlyEnd.ofOutput("Cannot tell where the output ends", e);
        }
    }

    private void write(Participant writer) throws EarlyEnd {
        Committer.prepareCommitted(writer, merged);
        writer.committed();
    }

    /**
     * Writes the rows that were committed after a row that never will be. Call this when all connections have ended.
     *
     * @return the reason why not all rows could be written, or null
     */
    synchronized @Nullable EarlyEnd finish() {
        if (ofStreak == null && !streak.isEmpty()) {
            long first = rowOf(streak.get(0));
            endStreak();
            main.totals().committedThrough = settled;
            write(first, settled);
        }
        LongStream.Builder later = LongStream.builder();
        long through = settled;
        ended = true;
        for (Dealt row : dealt) {
            long droppedBefore = dropped;
            if (!done.get(row.worker()).isEmpty() && move(row) > 0 && dropped == droppedBefore) {
                LongStream.rangeClosed(row.input().number(), row.input().last()).forEach(later);
            }
        }
        main.totals().later = RowSet.of(later.build());
        main.totals().forget(dropped + streak.size());
        if (!main.totals().later.isEmpty()) {
            write(through + 1, main.totals().later.last());
        }
        return unwritten;
    }

    /**
     * Adds a failed call to the rejects or to the failure streak.
     *
     * @param lines the reject rows of the call
     */
    private void reject(List<@Nullable Object[]> lines, boolean suspect) {
        @Nullable Object[] row = lines.get(lines.size() - 1);
        boolean alike = suspect
                && !streak.isEmpty()
                && ErrorRules.isSame(Rejects.failure(streak.get(0), width), Rejects.failure(row, width));
        if (ended && alike) {
            dropped += lines.size();
            return;
        } else if (!alike) {
            endStreak();
        }
        if (!suspect || ended) {
            lines.forEach(merged.rejects::add);
            return;
        }
        streakCalls = streak.isEmpty() ? 1 : streakCalls + 1;
        streak.addAll(lines);
        if (streakCalls == ErrorRules.STREAK) {
            ofStreak = EarlyEnd.ofStreak(rowOf(streak.get(0)), rowOf(row), Rejects.failure(row, width));
        }
    }

    /** A different outcome follows, so the rows of the streak are ordinary rejects after all. */
    private void endStreak() {
        if (ofStreak == null && !streak.isEmpty()) {
            streak.forEach(merged.rejects::add);
            settled = rowOf(streak.get(streak.size() - 1));
            streak.clear();
        }
    }

    private long rowOf(@Nullable Object[] reject) {
        return (Long) requireNonNull(reject[width]);
    }

    @Override
    public synchronized void close() {
        done.forEach(units -> units.forEach(Done::close));
    }

    /** Holds the results of a committed unit, which are merged one row at a time. */
    private final class Done {
        private final List<Spool> spools;
        private final long weight;
        private final Set<Long> suspects;
        private final Iterator<@Nullable Object[]> output;
        private final Iterator<@Nullable Object[]> rejects;
        private final Iterator<@Nullable Object[]> noResult;
        private final Iterator<@Nullable Object[]> groups;
        private @Nullable Object @Nullable [] reject;
        private long left;

        Done(UnitOfWork unit) {
            left = unit.entries();
            suspects = Set.copyOf(unit.suspects);
            spools = Stream.of(unit.output, unit.rejects, unit.noResult, unit.groups)
                    .map(Spool::take)
                    .toList();
            weight = spools.stream().mapToLong(Spool::weight).sum();
            output = spools.get(0).iterator();
            rejects = spools.get(1).iterator();
            noResult = spools.get(2).iterator();
            groups = spools.get(3).iterator();
        }

        void moveNext(Dealt row) {
            left--;
            reject = reject == null && rejects.hasNext() ? rejects.next() : reject;
            if (reject != null && Objects.equals(reject[width], row.input().number())) {
                List<@Nullable Object[]> lines = new ArrayList<>();
                lines.add(reject);
                while (lines.size() < row.input().size()) {
                    lines.add(rejects.next());
                }
                reject(lines, suspects.contains(row.input().number()));
                reject = null;
                return;
            }
            endStreak();
            @Nullable Object[] group = groups.next();
            for (long size = (Long) requireNonNull(group[0]); size > 0; size--) {
                merged.output.add(output.next());
            }
            for (int i = 0; i < row.input().size() && Objects.equals(group[1], true); i++) {
                merged.noResult.add(noResult.next());
            }
            merged.groups.add(group);
        }

        void close() {
            spools.forEach(Spool::close);
        }
    }
}
