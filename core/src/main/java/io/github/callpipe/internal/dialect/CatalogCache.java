package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Caches what the database has reported about a job. A prepared job keeps the cache, so that its runs need not query
 * the catalog again. This class is thread-safe.
 */
public final class CatalogCache {
    private final Map<Object, Object> values = new ConcurrentHashMap<>();
    private final Map<Object, CatalogCache> cachesByPhase = new ConcurrentHashMap<>();

    /** The key is the routine's name. The map is null unless runs must check that the routines have not changed. */
    private final @Nullable Map<String, CatalogReader.RoutineVersion> routineVersions;

    public CatalogCache() {
        this(false);
    }

    public CatalogCache(boolean stamped) {
        this.routineVersions = stamped ? new ConcurrentHashMap<>() : null;
    }

    /**
     * Must be called before the routines of that name are first read, so that a change between the two reads cannot go
     * unnoticed.
     */
    void recordRoutineVersion(String name, CatalogReader database) throws SQLException {
        if (routineVersions != null && !routineVersions.containsKey(name)) {
            routineVersions.put(name, database.routineVersion(name));
        }
    }

    public Map<String, CatalogReader.RoutineVersion> routineVersions() {
        return routineVersions == null ? Map.of() : routineVersions;
    }

    /**
     * Returns a separate cache for another phase of a run, in which a hook may not yet have changed the database's
     * answers.
     */
    public CatalogCache forPhase(Object moment) {
        return cachesByPhase.computeIfAbsent(moment, key -> new CatalogCache());
    }

    public boolean contains(Object question) {
        return values.containsKey(question);
    }

    @SuppressWarnings("unchecked") // A key always maps to the same type of value.
    public <T> T getOrLoad(Object question, TrackedConnection.SqlSupplier<T> asking) throws SQLException {
        Object answer = values.get(question);
        if (answer == null) {
            answer = asking.run();
            values.put(question, answer);
        }
        return (T) answer;
    }
}
