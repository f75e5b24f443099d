package io.github.callpipe.internal.dialect.postgresql.effects;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Effects;
import io.github.callpipe.internal.dialect.EffectCounter;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.sql.SqlResources;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts a dry run's changes with the server's statistics for the current transaction. Those count every attempt, even
 * if its subtransaction is rolled back, so the attempts of such subtransactions are measured and subtracted.
 */
public final class PgEffectCounter implements EffectCounter {
    /**
     * A loop reads the counters of all tables before each row, until it has read this many. From then on it reads only
     * those of the tables that have been written so far.
     */
    private static final long MAX_READINGS_OF_ALL_TABLES = 2_000_000;

    /** The changes of a partition are attributed to its partitioned table. */
    static final String REPORTED_NAME = "coalesce(pg_catalog.pg_partition_root(oid), oid::regclass)::text";

    static final String USER_TABLES = "pg_catalog.pg_class WHERE oid >= 16384 AND relkind IN ('r', 'm')"
            + " AND relpersistence <> 't' AND NOT pg_catalog.starts_with(relname, 'callpipe_')";
    private static final String COUNTERS = "pg_catalog.pg_stat_get_xact_tuples_inserted(oid),"
            + " pg_catalog.pg_stat_get_xact_tuples_updated(oid), pg_catalog.pg_stat_get_xact_tuples_deleted(oid)";
    private static final String IS_WRITTEN = "ARRAY[" + COUNTERS + "] <> '{0,0,0}'";

    private record Counts(long inserted, long updated, long deleted) {
        static final Counts NONE = new Counts(0, 0, 0);

        long growth() {
            return inserted - deleted;
        }

        /** The reset of the counters by a TRUNCATE can make a difference of two readings negative. */
        Effects.Table of(String table) {
            return new Effects.Table(table, Math.max(0, inserted), Math.max(0, updated), Math.max(0, deleted));
        }

        Counts plus(Counts other) {
            return new Counts(inserted + other.inserted, updated + other.updated, deleted + other.deleted);
        }

        Counts negated() {
            return new Counts(-inserted, -updated, -deleted);
        }
    }

    /**
     * @param attempted the server's counters, by table oid
     * @param undone what loops have rolled back since the last reading
     */
    private record Reading(Map<Long, Counts> attempted, Map<Long, Counts> undone, boolean hasMissedTable) {}

    /** Finds the hints of some SQL, and of everything that it calls. */
    public interface HintScanner {
        RoutineHints scan(String sql) throws SQLException;
    }

    private final TrackedConnection link;
    private final HintScanner scanner;

    /** Holds the part of the counters that is not the run's lasting work. It is null until the first savepoint. */
    private @Nullable Map<Long, Counts> discounted;

    private long tableCount;
    private long readings;
    private boolean hasMissedTable;

    public PgEffectCounter(TrackedConnection link, HintScanner scanner) {
        this.link = link;
        this.scanner = scanner;
    }

    @Override
    public TrackedConnection.SqlRunnable beforeSavepoint() throws SQLException {
        Map<Long, Counts> kept = readKept();
        return () -> discounted = minus(read().attempted(), kept);
    }

    private Map<Long, Counts> readKept() throws SQLException {
        Reading reading = read();
        Map<Long, Counts> known = discounted != null ? discounted : new HashMap<>(reading.attempted());
        reading.undone().forEach((table, counts) -> known.merge(table, counts, Counts::plus));
        discounted = known;
        hasMissedTable |= reading.hasMissedTable();
        if (!reading.undone().isEmpty()) {
            link.execute("SELECT pg_catalog.set_config('callpipe.undone', '', true)");
        }
        return minus(reading.attempted(), known);
    }

    private static Map<Long, Counts> minus(Map<Long, Counts> whole, Map<Long, Counts> part) {
        Map<Long, Counts> rest = new HashMap<>(whole);
        part.forEach((table, counts) -> rest.merge(table, counts.negated(), Counts::plus));
        return rest;
    }

    private Reading read() throws SQLException {
        return link.query(
                        "SELECT pg_catalog.string_agg(pg_catalog.concat_ws(' ', oid, " + COUNTERS
                                + "), ' ') FILTER (WHERE "
                                + IS_WRITTEN + "), pg_catalog.current_setting('callpipe.undone', true),"
                                + " pg_catalog.current_setting('callpipe.missed', true), pg_catalog.count(*) FROM "
                                + USER_TABLES,
                        row -> {
                            tableCount = row.getLong(4);
                            return new Reading(
                                    parse(row.getString(1)), parse(row.getString(2)), "on".equals(row.getString(3)));
                        })
                .get(0);
    }

    /** Parses numbers that are separated by spaces, four for each table: its oid and its three counts. */
    private static Map<Long, Counts> parse(@Nullable String text) {
        long[] numbers = Stream.of(requireNonNullElse(text, "").split(" ", -1))
                .filter(word -> !word.isEmpty())
                .mapToLong(Long::parseLong)
                .toArray();
        Map<Long, Counts> tables = new HashMap<>();
        for (int i = 0; i < numbers.length; i += 4) {
            tables.merge(numbers[i], new Counts(numbers[i + 1], numbers[i + 2], numbers[i + 3]), Counts::plus);
        }
        return tables;
    }

    /**
     * PL/pgSQL with which a loop that rolls back failing rows by itself reports what those rows had attempted. The loop
     * must set its variable {@code failed} after each such row.
     */
    public record LoopSql(String declarations, String beforeCall, String afterRows) {}

    public LoopSql loopSqlFor(int calls) {
        boolean watchesAll = readings < MAX_READINGS_OF_ALL_TABLES;
        readings += tableCount * calls;
        String counters =
                "ARRAY(SELECT pg_catalog.unnest(ARRAY[" + COUNTERS + "]) FROM pg_catalog.unnest(watched) oid)";
        Map<String, String> slots = Map.of("counters", counters, "tables", USER_TABLES, "written", IS_WRITTEN);
        UnaryOperator<String> load =
                name -> SqlResources.fillPlaceholders(SqlResources.load(PgEffectCounter.class, name), slots);
        return new LoopSql(
                "watched oid[] := ARRAY(SELECT oid FROM " + USER_TABLES + (watchesAll ? "" : " AND " + IS_WRITTEN)
                        + "); counted bigint[]; undone bigint[]; ",
                load.apply("undone.sql") + "counted := " + counters + "; ",
                load.apply("undone.sql") + load.apply("report-undone.sql"));
    }

    @Override
    public TrackedConnection.SqlSupplier<Optional<Effects>> beforeRollback(RoutineHints hints) throws SQLException {
        if (!"on".equals(link.queryString("SHOW track_counts"))) {
            return Optional::empty;
        }
        Map<Long, Counts> kept = readKept();
        Map<String, Counts> byName = new TreeMap<>();
        List<Long> existing = link.query(
                "SELECT oid, " + REPORTED_NAME + " FROM pg_catalog.pg_class WHERE oid = ANY (?::text::oid[])",
                row -> {
                    byName.merge(row.getString(2), requireNonNull(kept.get(row.getLong(1))), Counts::plus);
                    return row.getLong(1);
                },
                kept.keySet().stream().map(String::valueOf).collect(joining(",", "{", "}")));
        kept.keySet().retainAll(Set.copyOf(existing));
        // Another server counts the changes of a foreign table. Only a lock shows that there may be any.
        Set<String> uncounted = new TreeSet<>(link.query(
                "SELECT " + REPORTED_NAME
                        + " FROM pg_catalog.pg_class WHERE relkind = 'f' AND oid IN (SELECT relation FROM "
                        + PgReplacedTables.ownLocks("RowExclusiveLock") + " UNION SELECT relation FROM "
                        + PgReplacedTables.ownLocks("AccessExclusiveLock") + ")",
                row -> row.getString(1)));
        PgReplacedTables replaced = new PgReplacedTables(link);
        boolean mayHaveCaughtErrors = hints.has(RoutineHint.CATCHES_ERRORS) || routinesOfTablesMayCatchErrors();
        return () -> {
            boolean areUpperBounds = hasMissedTable || mayHaveCaughtErrors;
            for (PgReplacedTables.Replaced table : replaced.find()) {
                Long before = table.rowsBefore();
                Long after = table.rowsAfter();
                // After a TRUNCATE, the counters hold only the later work. A rewrite keeps the rows and the counters.
                long growth = kept.getOrDefault(table.oid(), Counts.NONE).growth();
                if (before == null || after == null) {
                    uncounted.add(table.name());
                } else if (after != before + growth) {
                    byName.merge(table.name(), new Counts(0, 0, before), Counts::plus);
                    areUpperBounds |= after != growth;
                }
            }
            List<Effects.Table> tables = byName.entrySet().stream()
                    .filter(table -> !uncounted.contains(table.getKey()))
                    .map(table -> table.getValue().of(table.getKey()))
                    .filter(table -> table.inserted() + table.updated() + table.deleted() > 0)
                    .toList();
            return Optional.of(new Effects(tables, areUpperBounds && !tables.isEmpty(), List.copyOf(uncounted)));
        };
    }

    /** A cascade, a partition, a view or a default can run a routine that no step's source leads to. */
    private boolean routinesOfTablesMayCatchErrors() throws SQLException {
        String calls = link.queryString(SqlResources.load(PgEffectCounter.class, "table-routines.sql"));
        return calls != null && scanner.scan("SELECT " + calls).has(RoutineHint.CATCHES_ERRORS);
    }
}
