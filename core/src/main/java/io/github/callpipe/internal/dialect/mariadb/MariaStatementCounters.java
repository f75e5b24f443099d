package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.message.Words;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tracks the session's statement counters, which show what a routine has done where its source does not. */
final class MariaStatementCounters {
    static final int INCOMPLETE_ROLLBACK = 1196;

    private final TrackedConnection link;

    /**
     * These are the values that the counters would have if only Callpipe had run statements since the baseline was
     * taken. The field is null until the counters are first read.
     */
    private @Nullable Map<String, Long> expected;

    private boolean hasTemporaryTables;

    private MariaStatementCounters(TrackedConnection link) {
        this.link = link;
    }

    static MariaStatementCounters of(TrackedConnection link) throws SQLException {
        return link.cachedServerFact(MariaStatementCounters.class, () -> new MariaStatementCounters(link));
    }

    /**
     * Takes a baseline of the counters.
     *
     * @param anew false to keep an earlier baseline, because reading the counters takes far longer than a call
     */
    void takeBaseline(boolean anew) throws SQLException {
        expected = anew || expected == null ? readCounters() : expected;
    }

    /**
     * Sets the baseline from counters that were read elsewhere.
     *
     * @param counters comma-separated pairs of the form NAME=count
     */
    void setBaseline(String counters) {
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
    void recordOwnStatement(String counter) {
        if (expected != null) {
            expected.merge(counter, 1L, Long::sum);
        }
    }

    /** Returns the counters that have grown since the baseline, and makes the current values the new baseline. */
    Map<String, Long> takeIncrements() throws SQLException {
        Map<String, Long> before = requireNonNull(expected);
        expected = readCounters();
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
    boolean shouldBlameTemporaryTable(RoutineHints routineHints) throws SQLException {
        if (routineHints.has(RoutineHint.WRITES_WITHOUT_ROLLBACK)) {
            return false;
        }
        hasTemporaryTables = hasTemporaryTables
                || routineHints.has(RoutineHint.USES_NON_TRANSACTIONAL_TEMP_TABLE)
                || readCounters().containsKey("Com_create_temporary_table");
        return hasTemporaryTables;
    }

    /** Returns whether the warnings of a rollback say that changes to a permanent table remain. */
    boolean isRollbackIncomplete(@Nullable SQLWarning first, RoutineHints routineHints) throws SQLException {
        return Stream.iterate(first, Objects::nonNull, SQLWarning::getNextWarning)
                        .anyMatch(warning -> warning.getErrorCode() == INCOMPLETE_ROLLBACK)
                && !shouldBlameTemporaryTable(routineHints);
    }

    private Map<String, Long> readCounters() throws SQLException {
        Map<String, Long> counters = new HashMap<>();
        link.query(
                "SHOW SESSION STATUS WHERE Variable_name LIKE 'Com!_%' ESCAPE '!' AND Value > 0",
                row -> counters.put(row.getString(1), row.getLong(2)));
        return counters;
    }
}
