package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What the database has said about a job. A prepared job keeps it, so that its runs need not ask again. Any thread may use it. */
public final class Answers {
    private final Map<Object, Optional<Object>> known = new ConcurrentHashMap<>();
    private final Map<Object, Answers> moments = new ConcurrentHashMap<>();

    /** For questions at another moment of a run, when a hook may not yet have changed the answers. */
    public Answers at(Object moment) {
        return moments.computeIfAbsent(moment, key -> new Answers());
    }

    public boolean has(Object question) {
        return known.containsKey(question);
    }

    @SuppressWarnings({"unchecked", "NullAway"
    }) // A question always has one type of answer, which says whether it may be null.
    public <T extends @Nullable Object> T to(Object question, Link.Exchange<T> asking) throws SQLException {
        Optional<Object> answer = known.get(question);
        if (answer == null) {
            answer = Optional.ofNullable(asking.run());
            known.put(question, answer);
        }
        return (T) answer.orElse(null);
    }
}
