package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Words;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tracks the session's statement counters, which show what a routine has done where its source does not. */
final class MariaStatus {
    static final int INCOMPLETE_ROLLBACK = 1196;

    private final Link link;

    /**
     * These are the values that the counters would have if only Callpipe had run statements since the baseline was
     * taken. The field is null until the counters are first read.
     */
    private @Nullable Map<String, Long> expected;

    private boolean hasScratchTables;

    private MariaStatus(Link link) {
        this.link = link;
    }

    static MariaStatus of(Link link) throws SQLException {
        return link.learn(MariaStatus.class, () -> new MariaStatus(link));
    }

    /**
     * Takes a baseline of the counters.
     *
     * @param anew false to keep an earlier baseline, because reading the counters takes far longer than a call
     */
    void mark(boolean anew) throws SQLException {
        expected = anew || expected == null ? counters() : expected;
    }

    /**
     * Sets the baseline from counters that were read elsewhere.
     *
     * @param counters comma-separated pairs of the form NAME=count
     */
    void markAt(String counters) {
        Map<String, Long> read = new HashMap<>();
        for (String counter : counters.split(",", -1)) {
            String[] parts = counter.split("=", 2);
            if (parts[0].startsWith("COM_")) {
                read.put("C" + Words.lower(parts[0].substring(1)), Long.valueOf(parts[1]));
            }
        }
        expected = read;
    }

    /** Records that Callpipe itself has run a statement that increments this counter. */
    void own(String counter) {
        if (expected != null) {
            expected.merge(counter, 1L, Long::sum);
        }
    }

    /** Returns the counters that have grown since the baseline, and makes the current values the new baseline. */
    Map<String, Long> ran() throws SQLException {
        Map<String, Long> before = requireNonNull(expected);
        expected = counters();
        Map<String, Long> ran = new HashMap<>(expected);
        ran.replaceAll((name, count) -> count - before.getOrDefault(name, 0L));
        ran.values().removeIf(count -> count == 0);
        return ran;
    }

    long rowsWritten() throws SQLException {
        return link
                .query(
                        "SHOW SESSION STATUS WHERE Variable_name IN ('Handler_write', 'Handler_update', 'Handler_delete')",
                        row -> row.getLong(2))
                .stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    /**
     * Returns whether the warning of an incomplete rollback should be attributed to a temporary table. The server gives
     * the same warning for a temporary table that cannot roll back as for a permanent table.
     */
    boolean blamesScratchTable(Hints hints) throws SQLException {
        if (hints.has(Hint.WRITES_FOR_GOOD)) {
            return false;
        }
        hasScratchTables = hasScratchTables
                || hints.has(Hint.USES_SCRATCH_TABLE)
                || counters().containsKey("Com_create_temporary_table");
        return hasScratchTables;
    }

    /** Returns whether the warnings of a rollback say that changes to a permanent table remain. */
    boolean keptWork(@Nullable SQLWarning first, Hints hints) throws SQLException {
        return Stream.iterate(first, Objects::nonNull, SQLWarning::getNextWarning)
                        .anyMatch(warning -> warning.getErrorCode() == INCOMPLETE_ROLLBACK)
                && !blamesScratchTable(hints);
    }

    private Map<String, Long> counters() throws SQLException {
        Map<String, Long> counters = new HashMap<>();
        link.query(
                "SHOW SESSION STATUS WHERE Variable_name LIKE 'Com!_%' ESCAPE '!' AND Value > 0",
                row -> counters.put(row.getString(1), row.getLong(2)));
        return counters;
    }
}
