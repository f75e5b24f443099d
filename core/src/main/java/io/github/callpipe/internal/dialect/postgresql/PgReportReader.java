package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the report of a loop. The report is a list of items, each ended by a semicolon. An item is a record; or the
 * bare integer of a routine that returns nothing else; or empty,
 * for a null record; or a dot after the last row of a set, followed by any update count; or {@code !} and the record of
 * a call's error; or {@code ^} and the record of a check that failed at the row's end. A final item {@code ~} means
 * that the last row has written, and is not committed.
 */
final class PgReportReader {
    private final PgCallSql call;
    private final PgLoop.@Nullable PgPerRowSql perRowSql;
    private final CallResultHandler callResultHandler;
    private int reportedRows;
    private boolean atRowStart = true;
    private boolean failed;
    private boolean leftOpen;

    /**
     * Creates a reader for one batch.
     *
     * @param perRowSql the loop's per-row SQL, or null if the loop calls the routine
     */
    PgReportReader(PgCallSql call, PgLoop.@Nullable PgPerRowSql perRowSql, CallResultHandler callResultHandler) {
        this.call = call;
        this.perRowSql = perRowSql;
        this.callResultHandler = callResultHandler;
    }

    /** Returns how many rows have an outcome so far. */
    int reportedRows() {
        return reportedRows;
    }

    boolean hasFailures() {
        return failed;
    }

    boolean isLeftOpen() {
        return leftOpen;
    }

    /** Reads one chunk of the report. A chunk may end within a row, but not within an item. */
    void read(String piece) {
        for (PgLiteralScanner items = new PgLiteralScanner(piece); !items.atEnd(); items.skip(';')) {
            if (items.skip('~')) {
                leftOpen = true;
            } else if (items.skip('^')) {
                failAsWhole(readFailure(items));
            } else if (items.skip('!')) {
                callResultHandler.failed(readFailure(items));
                endRow();
            } else {
                readResult(items);
            }
        }
    }

    private Failure readFailure(PgLiteralScanner items) {
        failed = true;
        List<@Nullable String> error = items.readRecord();
        return PgErrors.toFailure(requireNonNull(error.get(0)), error.get(1), error.get(2), error.get(3));
    }

    void failAsWhole(Failure failure) {
        callResultHandler.failedOutsideStatement(failure);
        endRow();
    }

    private void readResult(PgLiteralScanner items) {
        if (!call.returnsRows) {
            call.reportValues(call.readRecord(items), callResultHandler);
            endRow();
            return;
        } else if (atRowStart) {
            call.beginRows(callResultHandler);
        }
        if (items.skip('.')) {
            call.endRows(atRowStart, items.readNumber(), callResultHandler);
            endRow();
            return;
        } else if (perRowSql != null) {
            callResultHandler.row(perRowSql.rowReader().apply(items));
        } else {
            call.reportRow(call.readRecord(items), atRowStart, callResultHandler);
        }
        atRowStart = false;
    }

    private void endRow() {
        reportedRows++;
        atRowStart = true;
    }
}
