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

/** Holds the work of the open transaction: its input rows, which a replay needs, and their results. */
public final class UnitOfWork implements AutoCloseable {
    /**
     * Says what a unit of work keeps about its rows.
     *
     * @param width the number of input fields
     * @param isShare whether other connections process the rows in between
     * @param wording the wording for the advice in a reject's message
     * @param sieve the filter that is told each row's outcome
     */
    public record Form(
            int width,
            boolean wantsNoResult,
            boolean wantsGroups,
            boolean isShare,
            ErrorRules errors,
            Wording wording,
            @Nullable Sieve sieve) {

        /** Returns the options for one of several connections, whose output is put in order afterwards. */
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

    /**
     * Restored rows are flushed to the spool at this interval, because a journal may have more rows than fit in memory.
     */
    private static final int HELD_RESTORED = 1000;

    public final Spool output = new Spool();
    public final Spool rejects = new Spool();
    public final Spool noResult = new Spool();

    /**
     * Holds, for each successful row, the number of its output rows and whether the row is in {@link #noResult}. It is
     * filled only if the options ask for it.
     */
    public final Spool groups = new Spool();

    ScriptCounts counts = ScriptCounts.NONE;

    private final Form form;
    private InputSpool inputs = new InputSpool();
    /** Counts the input rows in the unit, including every row of a group. */
    private long lines;

    private long rejected;
    private long firstRow;
    private long lastRow;

    /** Is true if the database has already made this work permanent, so that it cannot be rolled back. */
    boolean irrevocable;

    /** The rows up to this row number are committed, each with its journal entry. */
    private long committedThrough;

    private boolean keysAreRecorded;

    /** Is true if the input ends with this unit. */
    public boolean last;

    /**
     * Holds the rejects that may be part of a failure streak. One of several connections records them at once, because
     * it does not see the neighbouring input rows.
     */
    public final Set<Long> suspects = new HashSet<>();

    /**
     * Holds the most recent rows if they all failed with the same error, which may yet prove to be the job's fault.
     * They did no work, so they can wait outside any transaction, and they join the unit when a different outcome
     * follows.
     */
    private List<Input> held = List.of();

    /** Counts the deferred rejects that were waiting when the transaction began. */
    private long heldBefore;

    private long released;

    public UnitOfWork(Form form) {
        this.form = form;
    }

    /** Returns how many input rows have run since the transaction began. */
    long taken() {
        return lines + heldLines() - heldBefore;
    }

    private long heldLines() {
        return held.isEmpty() ? 0 : held.stream().mapToLong(Input::size).sum();
    }

    /**
     * Returns how many of the unit's entries come from calls in this transaction, not counting rejects that were
     * deferred as part of a streak.
     */
    long calls() {
        return entries() - released;
    }

    long rejectedCalls() {
        return rejected - released;
    }

    /** Returns the number of the last row that has run, including deferred rejects. */
    long lastTaken() {
        return held.isEmpty() ? lastRow : held.get(held.size() - 1).last();
    }

    long allRejects() {
        return rejects.size() + heldLines();
    }

    /** Returns the deferred rejects if they failed with the same error, and otherwise an empty list. */
    List<Input> streak(Failure failure) {
        return !held.isEmpty() && ErrorRules.isSame(requireNonNull(held.get(0).fault()), failure) ? held : List.of();
    }

    boolean endsStreak(Failure failure) {
        return streak(failure).size() + 1 >= ErrorRules.STREAK;
    }

    boolean holdsRows() {
        return !held.isEmpty();
    }

    /** Rejects a row, either at once or as soon as the row is known not to be part of a failure streak. */
    void setAside(Input row, Failure failure) {
        // A row that left work in the database keeps its key as well, so that no duplicate of the row runs.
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

    /** Adds a successful row, whose output rows have already been added. */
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
     * Adds a row whose outcome is in the journal. The reject limit no longer applies to such a row.
     *
     * @param file the file that the row's number refers to, or null if the number is the row's number in this run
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

    /**
     * Records that the server has committed the unit's rows up to the given row, and has recorded the keys of all rows.
     */
    void wasCommittedByServer(long row) {
        if (!isEmpty()) {
            committedThrough = Math.min(row, lastRow);
            keysAreRecorded = true;
            irrevocable = true;
        }
    }

    /** Records that the start of the unit's only call was committed beforehand, together with the row's key. */
    void wasStarted() {
        keysAreRecorded = true;
    }

    /** Returns whether the server has committed all the unit's rows, so that they only need to reach the outputs. */
    public boolean isCommitted() {
        return !isEmpty() && lastRow <= committedThrough;
    }

    public boolean isCommitted(Input row) {
        return row.number() <= committedThrough;
    }

    /** Turns the deferred rejects into actual rejects of this unit. */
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

    /** Works like {@link #rows}, but counts a group once. */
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

    /** Sets the range of rows explicitly, for a unit that holds only results and no input rows. */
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

    /** Passes the row number and the failure of each reject to the reader. */
    public void forEachReject(BiConsumer<Long, Failure> reader) {
        rejects.forEach(
                row -> reader.accept((Long) requireNonNull(row[form.width()]), Rejects.failure(row, form.width())));
    }

    public Stream<Input> inputs() {
        return inputs.stream();
    }

    /** Receives the outcome of each row. */
    public interface Reader {
        void failed(Input row, Failure failure) throws SQLException;

        void succeeded(Input row, long outputRows, boolean gaveNone) throws SQLException;
    }

    /** Reports the outcome of each row in order. The unit must keep its {@link #groups}. */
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

    /** Returns whether the keys of the unit's rows have already been committed. */
    public boolean hasRecordedKeys() {
        return keysAreRecorded;
    }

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

    /** Empties the unit and returns its input rows. Closing the stream frees them. */
    Stream<Input> surrender() {

        release();
        inputs.storeHeld();
        Stream<Input> rows = inputs().onClose(inputs::close);
        inputs = new InputSpool();
        close();
        return rows;
    }

    /** Captures the unit's state at the start of a batch, for {@link #cutTo}. */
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

    /** Empties the unit for the next transaction. Deferred rejects are kept. */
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
