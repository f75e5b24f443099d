package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the report of a loop. The report is a list of items, each ended by a semicolon. An item is a record; or empty,
 * for a null record; or a dot after the last row of a set, followed by any update count; or {@code !} and the record of
 * a call's error; or {@code ^} and the record of a check that failed at the row's end. A final item {@code ~} means
 * that the last row has written, and is not committed.
 */
final class PgReport {
    private final PgCall call;
    private final PgLoop.@Nullable Work work;
    private final Results results;
    private int rows;
    private boolean atStart = true;
    private boolean failed;
    private boolean leftOpen;

    /**
     * Creates a reader for one batch.
     *
     * @param work the loop's per-row SQL, or null if the loop calls the routine
     */
    PgReport(PgCall call, PgLoop.@Nullable Work work, Results results) {
        this.call = call;
        this.work = work;
        this.results = results;
    }

    /** Returns how many rows have an outcome so far. */
    int rows() {
        return rows;
    }

    boolean hasFailures() {
        return failed;
    }

    boolean isLeftOpen() {
        return leftOpen;
    }

    /** Reads one chunk of the report. A chunk may end within a row, but not within an item. */
    void read(String piece) {
        for (PgScanner items = new PgScanner(piece); !items.atEnd(); items.skip(';')) {
            if (items.skip('~')) {
                leftOpen = true;
            } else if (items.skip('^')) {
                failAsWhole(error(items));
            } else if (items.skip('!')) {
                results.failed(error(items));
                endRow();
            } else {
                readResult(items);
            }
        }
    }

    private Failure error(PgScanner items) {
        failed = true;
        List<@Nullable String> error = items.record();
        return PgErrors.failure(requireNonNull(error.get(0)), error.get(1), error.get(2), error.get(3));
    }

    void failAsWhole(Failure failure) {
        results.failedAsWhole(failure);
        endRow();
    }

    private void readResult(PgScanner items) {
        if (!call.givesRows) {
            call.done(call.values(items, !items.sees('(')), results);
            endRow();
            return;
        } else if (atStart) {
            call.beginRows(results);
        }
        if (items.skip('.')) {
            call.endRows(atStart, items.number(), results);
            endRow();
            return;
        } else if (work != null) {
            results.row(work.rows().apply(items));
        } else {
            call.row(call.values(items, !items.sees('(')), atStart, results);
        }
        atStart = false;
    }

    private void endRow() {
        rows++;
        atStart = true;
    }
}
