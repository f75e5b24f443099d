package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Holds the numbers of rejected rows. A row that left part of its work in the database is stored with its failure,
 * since it must not run again.
 */
public final class RejectedRows {
    private final long[] numbers;
    private final Map<Long, Failure> withKeptWork;

    private RejectedRows(LongStream numbers, Map<Long, Failure> withKeptWork) {
        this.numbers = numbers.sorted().toArray();
        this.withKeptWork = withKeptWork;
    }

    public static RejectedRows of(UnitOfWork unit) {
        LongStream.Builder numbers = LongStream.builder();
        Map<Long, Failure> withKeptWork = new HashMap<>();
        unit.forEachReject((number, failure) -> {
            numbers.add(number);
            if (!failure.rolledBack()) {
                withKeptWork.put(number, failure);
            }
        });
        return new RejectedRows(numbers.build(), withKeptWork);
    }

    /**
     * Returns the rows that a checkpoint by position has rejected, including those that its retry has not reached yet.
     */
    public static RejectedRows of(CheckpointEntry entry, CheckpointRowLists kept) throws SQLException {
        LongStream.Builder numbers = LongStream.builder();
        Map<Long, Failure> withKeptWork = new HashMap<>();
        for (CheckpointRowLists.RowListKind rowListKind :
                List.of(CheckpointRowLists.RowListKind.REJECTED_ROWS, CheckpointRowLists.RowListKind.ROWS_TO_RETRY)) {
            long after = rowListKind == CheckpointRowLists.RowListKind.ROWS_TO_RETRY ? entry.lastRow() : 0;
            kept.read(rowListKind, record -> {
                long number = (Long) requireNonNull(record[0]);
                if (number > after) {
                    numbers.add(number);
                    if (record.length > 1) {
                        withKeptWork.put(
                                number,
                                new Failure(String.valueOf(record[1]), 0, String.valueOf(record[2])).asNotRolledBack());
                    }
                }
            });
        }
        return new RejectedRows(numbers.build(), withKeptWork);
    }

    /** Returns the record that represents a row in a list of {@link CheckpointRowLists}. */
    public static @Nullable Object[] toRecord(long number, @Nullable Failure keptWork) {
        return keptWork == null
                ? new Object[] {number}
                : new Object[] {number, keptWork.sqlState(), keptWork.message()};
    }

    public Spool toRecords() {
        Spool records = new Spool();
        LongStream.of(numbers).forEach(number -> records.add(toRecord(number, failureIfNotRolledBack(number))));
        return records;
    }

    public boolean contains(long number) {
        return Arrays.binarySearch(numbers, number) >= 0;
    }

    public boolean mayRetry(long number) {
        return contains(number) && failureIfNotRolledBack(number) == null;
    }

    /** Returns the row's failure if the row was not completely rolled back, and otherwise null. */
    @Nullable
    public Failure failureIfNotRolledBack(long number) {
        return withKeptWork.get(number);
    }

    public int size() {
        return numbers.length;
    }
}
