package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the database has said about a job. A prepared job keeps it, so that its runs need not ask again. Any thread may use it. */
public final class Answers {
    private final Map<Object, Object> known = new ConcurrentHashMap<>();
    private final Map<Object, Answers> moments = new ConcurrentHashMap<>();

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
