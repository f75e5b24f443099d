package io.github.callpipe.internal.engine.account;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Account;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.policy.ErrorRules;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts the input's rows as they are read, and again as their outcomes are committed and put in order. Rows that
 * earlier runs have done are counted when this run finds them in its input. Any thread may use an instance.
 */
public final class RowTally {
    /** The values of at most this many neighbouring rejects are looked for in their common message. */
    private static final int MAX_LINES_FOR_PATTERN = 50;

    private final RejectCauses causes = new RejectCauses();
    private ControlTotals sums = ControlTotals.NONE;
    private RowLocations locations = RowLocations.NONE;

    /** Only the thread that reads the input uses this count, until it reaches the end. */
    private long rowsSeen;

    private @Nullable Long inputRows;
    private long done;
    private long rejected;
    private long skipped;
    private long fromEarlierRuns;
    private long inDoubt;
    private long keptFromStep;
    private long withoutOutput;

    /** Call this before the first row is read. */
    public void begin(ControlTotals totals, RowLocations ofInput) {
        sums = totals;
        locations = ofInput;
    }

    public boolean hasSums() {
        return !sums.isEmpty();
    }

    /** Counts a row of the input, whether or not the job selects it. */
    public void addInput(WorkRow row) {
        rowsSeen += row.size();
        sums.add(ControlTotals.Bucket.INPUT, row, 1);
    }

    public synchronized void endInput() {
        inputRows = rowsSeen;
    }

    /** Returns null until the input has been read to its end. */
    public synchronized @Nullable Long inputRows() {
        return inputRows;
    }

    /** Counts a row that an earlier run has done or rejected. */
    public synchronized void addEarlier(WorkRow row, boolean isReject) {
        markAsEarlier(row);
        done += isReject ? 0 : row.size();
        rejected += isReject ? row.size() : 0;
        sums.add(isReject ? ControlTotals.Bucket.REJECTED : ControlTotals.Bucket.DONE, row, 1);
    }

    /** Records that the row's outcome, which is counted separately, is not the work of this run. */
    public synchronized void markAsEarlier(WorkRow row) {
        fromEarlierRuns += row.size();
    }

    /** Counts this many earlier rows as rejected after all, for a checkpoint that did not record which they are. */
    public synchronized void addUnidentifiedRejects(long rows) {
        done -= rows;
        rejected += rows;
    }

    public synchronized long rowsFromEarlierRuns() {
        return fromEarlierRuns;
    }

    /** Adds counts of done rows that only the earlier runs could see. */
    public synchronized void resumeCounts(long earlierKeptFromStep, long earlierWithoutOutput) {
        keptFromStep += earlierKeptFromStep;
        withoutOutput += earlierWithoutOutput;
    }

    /** Takes over the causes of earlier rejects, which this run does not retry. */
    public synchronized void resumeCauses(TallySnapshot earlier) {
        causes.resume(earlier.causes());
    }

    /** @param rows the rows that are counted, which are looked at only for the control totals */
    public synchronized void addDone(DoneCounts counts, Supplier<Stream<WorkRow>> rows) {
        done += counts.rows();
        keptFromStep += counts.keptFromStep();
        withoutOutput += counts.withoutOutput();
        if (hasSums() && counts.rows() > 0) {
            rows.get().forEach(row -> sums.add(ControlTotals.Bucket.DONE, row, 1));
        }
    }

    public void addDone(WorkRow row, RowSuccess success) {
        addDone(DoneCounts.NONE.plus(row, success), () -> Stream.of(row));
    }

    /**
     * Counts rejects. The rows of a group share a message, which may mention a value of any of them.
     *
     * @param lines input rows that are not groups, each with its failure
     */
    public synchronized void addRejected(Iterator<WorkRow> lines) {
        List<WorkRow> alike = new ArrayList<>();
        long count = 0;
        while (lines.hasNext()) {
            WorkRow line = lines.next();
            if (count > 0
                    && !ErrorRules.isSameError(requireNonNull(alike.get(0).fault()), requireNonNull(line.fault()))) {
                addCause(alike, count);
                alike.clear();
                count = 0;
            }
            if (count++ < MAX_LINES_FOR_PATTERN) {
                alike.add(line);
            }
            sums.add(ControlTotals.Bucket.REJECTED, line, 1);
        }
        if (count > 0) {
            addCause(alike, count);
        }
    }

    private void addCause(List<WorkRow> lines, long count) {
        rejected += count;
        WorkRow first = lines.get(0);
        Failure failure = requireNonNull(first.fault());
        RowLocations.FileLocation file = locations.of(first.number());
        causes.add(
                new Account.RejectCause(
                        failure.sqlState(),
                        failure.message(),
                        count,
                        first.number() - (file == null ? 0 : file.rowsBefore()),
                        file == null ? null : file.name()),
                lines.stream()
                        .flatMap(line -> Arrays.stream(line.values()))
                        .filter(String.class::isInstance)
                        .map(String::valueOf));
    }

    /** @param sign 1 if the row is skipped, or -1 if it is no longer skipped */
    public synchronized void addSkipped(WorkRow row, int sign) {
        skipped += (long) sign * row.size();
        sums.add(ControlTotals.Bucket.SKIPPED, row, sign);
    }

    public synchronized void setInDoubt(long rows) {
        inDoubt = rows;
    }

    public synchronized TallySnapshot snapshot() {
        List<PatternCause> all = causes.all();
        return new TallySnapshot(
                new Account(
                        inputRows,
                        done,
                        rejected,
                        skipped,
                        inputRows == null ? inDoubt : Math.min(inDoubt, inputRows - done - rejected - skipped),
                        keptFromStep,
                        withoutOutput,
                        all.stream().map(PatternCause::cause).toList(),
                        sums.toSums(inputRows != null)),
                all.stream().map(PatternCause::pattern).toList());
    }
}
