package io.github.callpipe.internal.dialect.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.shared.BadValue;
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
final class MariaOutcomes {
    private static final String REPORT = "callpipe:report";

    private final MariaCall call;
    private final List<Type> given = new ArrayList<>();
    private final MariaLoop.@Nullable Work work;
    private final boolean scratch;
    private final Results results;
    private int reported;
    private boolean smooth = true;
    private boolean leftOpen;

    /**
     * Creates a reader for one batch.
     *
     * @param work the loop's per-row SQL, or null if the loop calls the routine
     * @param scratch whether an incomplete rollback is attributed to a temporary table
     */
    MariaOutcomes(MariaCall call, MariaLoop.@Nullable Work work, boolean scratch, Results results) {
        this.call = call;
        this.work = work;
        this.scratch = scratch;
        this.results = results;
        Stream.ofNullable(call.flat.returns()).forEach(given::add);
        call.flat.outValues().forEach(out -> given.add(out.type()));
    }

    /** Returns how many calls have an outcome so far. */
    int reported() {
        return reported;
    }

    /** Returns whether there was no error and no warning. */
    boolean isSmooth() {
        return smooth;
    }

    boolean isLeftOpen() {
        return leftOpen;
    }

    static boolean isReport(ResultSet rows) throws SQLException {
        return rows.getMetaData().getColumnLabel(1).equals(REPORT);
    }

    /** Fetches only the report's single row, so that the driver reads no further until the report has been handled. */
    static String text(Link link, ResultSet report) throws SQLException {
        link.next(report);
        byte[] bytes = report.getBytes(1);
        if (bytes == null) {
            throw BadValue.of("a result is larger than the server's max_allowed_packet");
        }
        return new String(bytes, UTF_8);
    }

    void read(String report) {
        for (MariaReport parts = new MariaReport(report); parts.remain(); ) {
            item(parts);
        }
    }

    private void item(MariaReport parts) {
        char sort = parts.sort();
        boolean incomplete = sort == '#';
        sort = incomplete ? parts.sort() : sort;
        smooth &= sort == '=';
        switch (sort) {
            case '+' -> results.row(requireNonNull(work).rows().apply(parts));
            case '?' -> results.notice(reported, "WARNING: " + parts.text());
            case '~' -> leftOpen = true;
            case '!' -> {
                reported++;
                Failure failure = new Failure(parts.text(), Integer.parseInt(parts.text()), parts.text());
                results.failed(incomplete && !scratch ? failure.notUndone() : failure);
            }
            default -> done(parts);
        }
    }

    private void done(MariaReport parts) {
        reported++;
        long count = Long.parseLong(parts.text());
        @Nullable Object[] values = new Object[given.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = MariaValues.read(parts.next(), given.get(i));
        }
        if (call.flat.returns() == null) {
            results.done(null, call.gather(values), count);
        } else {
            results.done(values[0], call.gather(Arrays.copyOfRange(values, 1, values.length)), 0);
        }
    }
}
