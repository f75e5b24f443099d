package io.github.callpipe.internal.dialect.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the reports of one batch. A report is a sequence of items, each beginning with a tag: {@code =} is followed by
 * an update count and the call's values; {@code !} by an error, and is preceded by {@code #} if the rollback was
 * incomplete; {@code ?} by a warning; and {@code +} by a row from per-row SQL other than a call. {@code ~} follows a
 * call that is not committed. Each value is encoded as QUOTE writes it.
 */
final class MariaOutcomeReader {
    private static final String REPORT_COLUMN_LABEL = "callpipe:report";

    private final MariaCallSql call;
    private final List<Type> outputTypes = new ArrayList<>();
    private final MariaLoop.@Nullable MariaPerRowSql perRowSql;
    private final boolean blameTemporaryTable;
    private final CallResultHandler callResultHandler;
    private int reportedCalls;
    private boolean clean = true;
    private boolean leftOpen;

    /**
     * Creates a reader for one batch.
     *
     * @param perRowSql the loop's per-row SQL, or null if the loop calls the routine
     * @param blameTemporaryTable whether an incomplete rollback is attributed to a temporary table
     */
    MariaOutcomeReader(
            MariaCallSql call,
            MariaLoop.@Nullable MariaPerRowSql perRowSql,
            boolean blameTemporaryTable,
            CallResultHandler callResultHandler) {
        this.call = call;
        this.perRowSql = perRowSql;
        this.blameTemporaryTable = blameTemporaryTable;
        this.callResultHandler = callResultHandler;
        Stream.ofNullable(call.flattenedRoutine.returns()).forEach(outputTypes::add);
        call.flattenedRoutine.outValues().forEach(out -> outputTypes.add(out.type()));
    }

    /** Returns how many calls have an outcome so far. */
    int reportedCalls() {
        return reportedCalls;
    }

    /** Returns whether there was no error and no warning. */
    boolean isClean() {
        return clean;
    }

    boolean isLeftOpen() {
        return leftOpen;
    }

    static boolean isReport(ResultSet rows) throws SQLException {
        return rows.getMetaData().getColumnLabel(1).equals(REPORT_COLUMN_LABEL);
    }

    /** Fetches only the report's single row, so that the driver reads no further until the report has been handled. */
    static String fetchReportText(TrackedConnection link, ResultSet report) throws SQLException {
        link.next(report);
        byte[] bytes = report.getBytes(1);
        if (bytes == null) {
            throw BadValueException.of("a result is larger than the server's max_allowed_packet");
        }
        return new String(bytes, UTF_8);
    }

    void read(String report) {
        for (MariaReportScanner parts = new MariaReportScanner(report); parts.hasNext(); ) {
            readItem(parts);
        }
    }

    private void readItem(MariaReportScanner parts) {
        char sort = parts.nextTag();
        boolean incomplete = sort == '#';
        sort = incomplete ? parts.nextTag() : sort;
        clean &= sort == '=';
        switch (sort) {
            case '+' ->
                callResultHandler.row(requireNonNull(perRowSql).rowReader().apply(parts));
            case '?' -> callResultHandler.notice(reportedCalls, "WARNING: " + parts.nextValueOrEmpty());
            case '~' -> leftOpen = true;
            case '!' -> {
                reportedCalls++;
                Failure failure = new Failure(
                        parts.nextValueOrEmpty(), Integer.parseInt(parts.nextValueOrEmpty()), parts.nextValueOrEmpty());
                callResultHandler.failed(incomplete && !blameTemporaryTable ? failure.asNotRolledBack() : failure);
            }
            default -> readSuccess(parts);
        }
    }

    private void readSuccess(MariaReportScanner parts) {
        reportedCalls++;
        long count = Long.parseLong(parts.nextValueOrEmpty());
        @Nullable Object[] values = new Object[outputTypes.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = MariaValues.read(parts.nextValue(), outputTypes.get(i));
        }
        if (call.flattenedRoutine.returns() == null) {
            callResultHandler.done(null, call.unflattenOutValues(values), count);
        } else {
            callResultHandler.done(values[0], call.unflattenOutValues(Arrays.copyOfRange(values, 1, values.length)), 0);
        }
    }
}
