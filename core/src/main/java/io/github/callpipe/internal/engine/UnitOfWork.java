package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Wording;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.policy.ErrorRules;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.ScriptCounts;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The work of the open transaction: its input rows, for a replay, and what they gave. */
public final class UnitOfWork implements AutoCloseable {
    /**
     * What a run keeps of its rows.
     *
     * @param width how many fields the input has
     * @param isShare whether other connections do the rows in between
     * @param wording for the advice in a reject's message
     * @param sieve is told each row's outcome
     */
    public record Form(
            int width,
            boolean wantsNoResult,
            boolean wantsGroups,
            boolean isShare,
            ErrorRules errors,
            Wording wording,
            @Nullable Sieve sieve) {

        /** For one of several connections, whose output is put in order afterwards. */
        public Form forShare() {
            return new Form(width, wantsNoResult, true, true, errors, wording, sieve);
        }
    }

    record Mark(
            long inputs,
            long lines,
            long rejected,
            long output,
            long rejects,
            long noResult,
            long groups,
            ScriptCounts counts,
            long lastRow,
            List<Input> held,
            long released) {}

    /** A journal may have more rows than fit in memory. */
    private static final int HELD_RESTORED = 1000;

    public final Spool output = new Spool();
    public final Spool rejects = new Spool();
    public final Spool noResult = new Spool();

    /** For each row that was done: how many output rows it gave, and whether it is in {@link #noResult}. Kept only if wanted. */
    public final Spool groups = new Spool();

    ScriptCounts counts = ScriptCounts.NONE;

    private final Form form;
    private InputSpool inputs = new InputSpool();
    /** How many rows of the input it holds, and how many of its entries are rejects. */
    private long lines;

    private long rejected;
    private long firstRow;
    private long lastRow;

    /** Whether the database has kept this work already, so that there is no way back. */
    boolean irrevocable;

    /** The rows up to this one are committed, each with its journal entry. */
    private long committedThrough;

    private boolean keysAreRecorded;

    /** Whether the input ends with this unit. */
    public boolean last;

    /** Rejects that a connection among several has recorded, and whose neighbours in the input it does not know. */
    public final Set<Long> suspects = new HashSet<>();

    /**
     * The last rows, if all failed with one error that may yet prove the job's. They did no work, so they can wait outside
     * any transaction: they join the unit once another outcome follows.
     */
    private List<Input> held = List.of();

    /** How many rows were held when the transaction began, and how many have joined it since. */
    private long heldBefore;

    private long released;

    public UnitOfWork(Form form) {
        this.form = form;
    }

    /** How many rows have been run since the transaction began. */
    long taken() {
        return lines + heldLines() - heldBefore;
    }

    private long heldLines() {
        return held.isEmpty() ? 0 : held.stream().mapToLong(Input::size).sum();
    }

    /** How many of its rows are there because of a call in this transaction that did not fail like its neighbours. */
    long calls() {
        return entries() - released;
    }

    long rejectedCalls() {
        return rejected - released;
    }

    /** The last row that has been run. */
    long lastTaken() {
        return held.isEmpty() ? lastRow : held.get(held.size() - 1).last();
    }

    long allRejects() {
        return rejects.size() + heldLines();
    }

    /** The held rows, if they failed as this one did; else none. */
    List<Input> streak(Failure failure) {
        return !held.isEmpty() && ErrorRules.isSame(requireNonNull(held.get(0).fault()), failure) ? held : List.of();
    }

    boolean endsStreak(Failure failure) {
        return streak(failure).size() + 1 >= ErrorRules.STREAK;
    }

    boolean holdsRows() {
        return !held.isEmpty();
    }

    /** Makes a row a reject, at once or when it is known not to be one of a streak. */
    void setAside(Input row, Failure failure) {
        // A row that has kept work keeps its key too, so that no repeat of it runs.
        tell(row, !failure.undone());
        if (!form.errors().isSuspect(failure)) {
            reject(row, failure);
        } else if (form.isShare()) {
            reject(row, failure);
            suspects.add(row.number());
        } else {
            if (streak(failure).isEmpty()) {
                release();
            }
            held = Stream.concat(held.stream(), Stream.of(row.failing(failure))).toList();
        }
    }

    /** The row has succeeded, and its output has been added. */
    void done(Input row, long outputRows, boolean gaveResult) {
        tell(row, true);
        add(row);
        boolean gaveNone = !gaveResult && form.wantsNoResult();
        if (form.wantsGroups()) {
            groups.add(new Object[] {outputRows, gaveNone});
        }
        if (gaveNone) {
            row.lines().forEach(line -> noResult.add(line.values()));
        }
    }

    private void tell(Input row, boolean succeeded) {
        if (form.sieve() != null) {
            form.sieve().ran(row, succeeded);
        }
    }

    /**
     * Adds a row whose outcome the journal has. No limit of rejects applies to it any more.
     *
     * @param file where the row stood, under the number that it has; null if that is its number in this run
     */
    public void restore(Input row, KnownOutcomes.Outcome outcome, @Nullable String file) {
        if (outcome instanceof KnownOutcomes.Done done) {
            long before = output.size();
            done.output().forEach(output::add);
            done(row, output.size() - before, done.gaveResult());
        } else {
            Failure failure = ((KnownOutcomes.Rejected) outcome).failure();
            tell(row, !failure.undone());
            reject(row, failure, file);
        }
        if (inputs.size() % HELD_RESTORED == 0) {
            inputs.storeHeld();
        }
    }

    /** The server has committed its rows up to this one, and has recorded the keys of all. */
    void wasCommittedByServer(long row) {
        if (!isEmpty()) {
            committedThrough = Math.min(row, lastRow);
            keysAreRecorded = true;
            irrevocable = true;
        }
    }

    /** The start of its one call was committed beforehand, with the key. */
    void wasStarted() {
        keysAreRecorded = true;
    }

    /** Whether the server has committed all its rows, so that they only need to reach the outputs. */
    public boolean isCommitted() {
        return !isEmpty() && lastRow <= committedThrough;
    }

    public boolean isCommitted(Input row) {
        return row.number() <= committedThrough;
    }

    /** The held rows become rejects. */
    void release() {
        List<Input> rows = held;
        held = List.of();
        released += rows.size();
        for (Input row : rows) {
            reject(row, requireNonNull(row.fault()));
        }
    }

    public long rows() {
        return lines;
    }

    /** As {@link #rows}, with a group counted once. */
    public long entries() {
        return inputs.size();
    }

    public boolean isEmpty() {
        return rows() == 0;
    }

    public long firstRow() {
        return firstRow;
    }

    long firstRowOr(Input next) {
        return isEmpty() ? next.number() : firstRow;
    }

    public long lastRow() {
        return lastRow;
    }

    Text.Rows range() {
        return Text.rows(firstRow, lastRow);
    }

    /** For a unit that holds only what rows gave. */
    public void spans(long first, long last) {
        firstRow = first;
        lastRow = last;
    }

    private void add(Input row) {
        if (!held.isEmpty()) {
            release();
        }
        spans(isEmpty() ? row.number() : firstRow, row.last());
        inputs.hold(row);
        lines += row.size();
    }

    private void reject(Input row, Failure failure) {
        reject(row, failure, null);
    }

    private void reject(Input row, Failure failure, @Nullable String file) {
        add(row);
        rejected++;
        row.lines().forEach(line -> rejects.add(Rejects.row(line, failure, form.wording(), file)));
    }

    /** Tells of each row of the rejects its number and its failure. */
    public void forEachReject(BiConsumer<Long, Failure> reader) {
        rejects.forEach(
                row -> reader.accept((Long) requireNonNull(row[form.width()]), Rejects.failure(row, form.width())));
    }

    public Stream<Input> inputs() {
        return inputs.stream();
    }

    /** Takes the outcome of each row. */
    public interface Reader {
        void failed(Input row, Failure failure) throws SQLException;

        void succeeded(Input row, long outputRows, boolean gaveNone) throws SQLException;
    }

    /** Tells the outcome of each row in turn, for a unit that keeps its {@link #groups}. */
    public void outcomes(Reader reader) throws SQLException {
        Iterator<@Nullable Object[]> failures = rejects.iterator();
        Iterator<@Nullable Object[]> results = groups.iterator();
        @Nullable Object[] reject = failures.hasNext() ? failures.next() : null;
        for (Iterator<Input> rows = inputs().iterator(); rows.hasNext(); ) {
            Input row = rows.next();
            if (reject != null && Objects.equals(reject[form.width()], row.number())) {
                reader.failed(row, Rejects.failure(reject, form.width()));
                for (int i = 0; i < row.size(); i++) {
                    reject = failures.hasNext() ? failures.next() : null;
                }
            } else {
                @Nullable Object[] result = results.next();
                reader.succeeded(row, (Long) requireNonNull(result[0]), Objects.equals(result[1], true));
            }
        }
    }

    /** Whether the keys of its rows have been committed already. */
    public boolean hasRecordedKeys() {
        return keysAreRecorded;
    }

    /** The rows that are no rejects. */
    public Stream<Input> succeeded() {
        return inputs().filter(isReject().negate());
    }

    public Stream<Input> failed() {
        return rejected == 0 ? Stream.empty() : inputs().filter(isReject());
    }

    private Predicate<Input> isReject() {
        RowSet failed = RowSet.of(StreamSupport.stream(rejects.spliterator(), false)
                .mapToLong(row -> (Long) requireNonNull(row[form.width()])));
        return row -> failed.firstOutside(row.number()) != row.number();
    }

    /** Empties the unit and hands over its input rows. Closing the stream frees them. */
    Stream<Input> surrender() {

        release();
        inputs.storeHeld();
        Stream<Input> rows = inputs().onClose(inputs::close);
        inputs = new InputSpool();
        close();
        return rows;
    }

    /** For the start of a batch. */
    Mark mark() {
        inputs.storeHeld();
        return new Mark(
                inputs.size(),
                lines,
                rejected,
                output.size(),
                rejects.size(),
                noResult.size(),
                groups.size(),
                counts,
                lastRow,
                held,
                released);
    }

    void cutTo(Mark mark) {
        inputs.cutTo(mark.inputs());
        output.cutTo(mark.output());
        rejects.cutTo(mark.rejects());
        noResult.cutTo(mark.noResult());
        groups.cutTo(mark.groups());
        lines = mark.lines();
        rejected = mark.rejected();
        counts = mark.counts();
        lastRow = mark.lastRow();
        held = mark.held();
        released = mark.released();
    }

    /** Empties the unit, for the next transaction. Held rows stay. */
    @Override
    public void close() {
        cutTo(new Mark(0, 0, 0, 0, 0, 0, 0, ScriptCounts.NONE, lastRow, held, 0));
        heldBefore = heldLines();
        suspects.clear();
        irrevocable = false;
        committedThrough = 0;
        keysAreRecorded = false;
        last = false;
    }
}
