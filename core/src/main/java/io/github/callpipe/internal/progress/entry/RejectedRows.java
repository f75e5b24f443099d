package io.github.callpipe.internal.progress.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.shared.Spool;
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
            if (!failure.undone()) {
                withKeptWork.put(number, failure);
            }
        });
        return new RejectedRows(numbers.build(), withKeptWork);
    }

    /**
     * Returns the rows that a checkpoint by position has rejected, including those that its retry has not reached yet.
     */
    public static RejectedRows of(CheckpointEntry entry, KeptRows kept) throws SQLException {
        LongStream.Builder numbers = LongStream.builder();
        Map<Long, Failure> withKeptWork = new HashMap<>();
        for (KeptRows.Kind kind : List.of(KeptRows.Kind.REJECTED_ROWS, KeptRows.Kind.ROWS_TO_RETRY)) {
            long after = kind == KeptRows.Kind.ROWS_TO_RETRY ? entry.lastRow() : 0;
            kept.read(kind, record -> {
                long number = (Long) requireNonNull(record[0]);
                if (number > after) {
                    numbers.add(number);
                    if (record.length > 1) {
                        withKeptWork.put(
                                number,
                                new Failure(String.valueOf(record[1]), 0, String.valueOf(record[2])).notUndone());
                    }
                }
            });
        }
        return new RejectedRows(numbers.build(), withKeptWork);
    }

    /** Returns the record that represents a row in a list of {@link KeptRows}. */
    public static @Nullable Object[] record(long number, @Nullable Failure keptWork) {
        return keptWork == null
                ? new Object[] {number}
                : new Object[] {number, keptWork.sqlState(), keptWork.message()};
    }

    public Spool records() {
        Spool records = new Spool();
        LongStream.of(numbers).forEach(number -> records.add(record(number, keptWork(number))));
        return records;
    }

    public boolean has(long number) {
        return Arrays.binarySearch(numbers, number) >= 0;
    }

    public boolean mayRetry(long number) {
        return has(number) && keptWork(number) == null;
    }

    /** Returns the row's failure if the row was not completely rolled back, and otherwise null. */
    @Nullable
    public Failure keptWork(long number) {
        return withKeptWork.get(number);
    }

    public int size() {
        return numbers.length;
    }
}
