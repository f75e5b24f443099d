package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Caches what the database has reported about a job. A prepared job keeps the cache, so that its runs need not query
 * the catalog again. This class is thread-safe.
 */
public final class Answers {
    private final Map<Object, Object> known = new ConcurrentHashMap<>();
    private final Map<Object, Answers> moments = new ConcurrentHashMap<>();

    /** The key is the routine's name. The map is null unless runs must check that the routines have not changed. */
    private final @Nullable Map<String, CatalogReader.Stamp> stamps;

    public Answers() {
        this(false);
    }

    public Answers(boolean stamped) {
        this.stamps = stamped ? new ConcurrentHashMap<>() : null;
    }

    /**
     * Must be called before the routines of that name are first read, so that a change between the two reads cannot go
     * unnoticed.
     */
    void stamp(String name, CatalogReader database) throws SQLException {
        if (stamps != null && !stamps.containsKey(name)) {
            stamps.put(name, database.stamp(name));
        }
    }

    public Map<String, CatalogReader.Stamp> stamps() {
        return stamps == null ? Map.of() : stamps;
    }

    /**
     * Returns a separate cache for another phase of a run, in which a hook may not yet have changed the database's
     * answers.
     */
    public Answers at(Object moment) {
        return moments.computeIfAbsent(moment, key -> new Answers());
    }

    public boolean has(Object question) {
        return known.containsKey(question);
    }

    @SuppressWarnings("unchecked") // A key always maps to the same type of value.
    public <T> T to(Object question, Link.Exchange<T> asking) throws SQLException {
        Object answer = known.get(question);
        if (answer == null) {
            answer = asking.run();
            known.put(question, answer);
        }
        return (T) answer;
    }
}
