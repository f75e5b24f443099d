package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.program.ProgramWrapper;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a parallel run committed past its checkpoint, with what each gave. The next run takes them through its
 * loop like any others, so that they reach the output in order, but does not call them.
 *
 * <p>A part begins with the names of the output's fields. For each row follow its number and digest, with either its
 * error's SQLSTATE and message and whether it was undone, or how many output rows come next and whether it gave nothing.
 */
final class StoredRows implements AutoCloseable {
    private static final int DIGEST_LENGTH = 16;

    private record Outcome(String digest, @Nullable Failure failure, Spool output, boolean gaveResult) {}

    private final NavigableMap<Long, Outcome> rows = new TreeMap<>();
    private @Nullable List<String> fields;

    /** What the unit's part holds. A reject that may prove to be the job's fault is left out, and will run again. */
    static Spool of(UnitOfWork unit, List<String> fields, boolean withOutput) {
        Spool part = new Spool();
        part.add(fields.toArray());
        Iterator<@Nullable Object[]> output = unit.output.iterator();
        unit.outcomes(
                (row, failure) -> {
                    if (!unit.suspects.contains(row.number())) {
                        part.add(new Object[] {
                            row.number(), digest(row), failure.sqlState(), failure.message(), failure.undone()
                        });
                    }
                },
                (row, count, gaveNone) -> {
                    part.add(new Object[] {row.number(), digest(row), withOutput ? count : 0, gaveNone});
                    for (long i = 0; withOutput && i < count; i++) {
                        part.add(output.next());
                    }
                });
        return part;
    }

    private static String digest(Input row) {
        Digest digest = new Digest();
        PositionMarks.add(digest, row);
        return digest.hex().substring(0, DIGEST_LENGTH);
    }

    /**
     * Takes in the rows of a part that come after the checkpoint's last.
     *
     * @return the number of its last row
     */
    long read(Spool part, long after) {
        Iterator<@Nullable Object[]> next = part.iterator();
        List<String> names = Arrays.stream(next.next()).map(String::valueOf).toList();
        long number = 0;
        while (next.hasNext()) {
            @Nullable Object[] head = next.next();
            number = (Long) requireNonNull(head[0]);
            Spool output = new Spool();
            for (long i = 0; head[2] instanceof Long count && i < count; i++) {
                output.add(next.next());
                fields = names;
            }
            Failure failure = head[2] instanceof String state
                    ? failure(state, String.valueOf(head[3]), Boolean.TRUE.equals(head[4]))
                    : null;
            if (number <= after
                    || rows.putIfAbsent(
                                    number,
                                    new Outcome(
                                            String.valueOf(head[1]), failure, output, Boolean.FALSE.equals(head[3])))
                            != null) {
                output.close();
            }
        }
        return number;
    }

    /** As a refusal of Callpipe's own, the failure is a reject again whatever its SQLSTATE. */
    static Failure failure(String state, String message, boolean undone) {
        return new Failure(state, 0, message, undone, true, List.of(), null);
    }

    /** A row that succeeded, and is known to be as it was. */
    void add(long number, Spool output, boolean gaveResult) {
        rows.put(number, new Outcome("", null, output, gaveResult));
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    /** Those of the output, if any row has some. */
    @Nullable
    List<String> fields() {
        return fields;
    }

    /**
     * Reads the queue up to the last of these rows, and gives it all back, with each reject carrying its failure.
     *
     * @return the first of them that the input no longer has as it was; or 0
     */
    long check(RowQueue queue) throws IOException {
        InputSpool read = new InputSpool();
        long changed = 0;
        for (Map.Entry<Long, Outcome> stored : rows.entrySet()) {
            Input row = queue.next();
            for (; row != null && row.number() < stored.getKey(); row = queue.next()) {
                read.add(row);
            }
            if (row == null
                    || row.number() != stored.getKey()
                    || !digest(row).equals(stored.getValue().digest())) {
                changed = stored.getKey();
                break;
            }
            Failure failure = stored.getValue().failure();
            read.add(failure == null ? row : row.failing(failure));
        }
        queue.giveBack(read.stream().onClose(read::close));
        return changed;
    }

    RowProgram around(RowProgram program) {
        return new ProgramWrapper(program) {
            @Override
            public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
                boolean stored = isDone(batch.get(0));
                List<Input> alike =
                        batch.stream().takeWhile(row -> isDone(row) == stored).toList();
                if (!stored) {
                    step.run(alike, limits, outcomes);
                    return;
                }
                for (Input row : alike) {
                    Outcome outcome = requireNonNull(rows.get(row.number()));
                    outcome.output().forEach(outcomes::output);
                    outcomes.done(outcome.gaveResult(), 0);
                }
            }
        };
    }

    private boolean isDone(Input row) {
        return row.fault() == null && rows.containsKey(row.number());
    }

    @Override
    public void close() {
        rows.values().forEach(outcome -> outcome.output().close());
    }
}
