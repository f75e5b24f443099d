package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What the database has said about a job. A prepared job keeps it, so that its runs need not ask again. Any thread may use it. */
public final class Answers {
    private final Map<Object, Object> known = new ConcurrentHashMap<>();
    private final Map<Object, Answers> moments = new ConcurrentHashMap<>();

    /** By the name of the routines; null unless runs are to check that those have not changed. */
    private final @Nullable Map<String, CatalogReader.Stamp> stamps;

    public Answers() {
        this(false);
    }

    public Answers(boolean stamped) {
        this.stamps = stamped ? new ConcurrentHashMap<>() : null;
    }

    /** Comes before the routines of that name are first read, so that no change can fall between the two unseen. */
    void stamp(String name, CatalogReader database) throws SQLException {
        if (stamps != null && !stamps.containsKey(name)) {
            stamps.put(name, database.stamp(name));
        }
    }

    public Map<String, CatalogReader.Stamp> stamps() {
        return stamps == null ? Map.of() : stamps;
    }

    /** For questions at another moment of a run, when a hook may not yet have changed the answers. */
    public Answers at(Object moment) {
        return moments.computeIfAbsent(moment, key -> new Answers());
    }

    public boolean has(Object question) {
        return known.containsKey(question);
    }

    @SuppressWarnings("unchecked") // A question always has one type of answer.
    public <T> T to(Object question, Link.Exchange<T> asking) throws SQLException {
        Object answer = known.get(question);
        if (answer == null) {
            answer = asking.run();
            known.put(question, answer);
        }
        return (T) answer;
    }
}
