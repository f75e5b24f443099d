package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers hints from a routine's source and from the source of all that it names, each read once. */
public abstract class SourceWalk {
    /**
     * @param label what a message calls it
     * @param schema where names without one are looked for
     * @param sql null if it cannot be read
     */
    public record Source(
            String label, String schema, @Nullable String sql, boolean isProcedure) {}

    private final Map<Hint, String> evidence = new EnumMap<>(Hint.class);

    /** Notes the hints in one source, and returns the sources that it names. */
    protected abstract List<Source> scan(Source source) throws SQLException;

    protected final Hints walk(List<Source> start) throws SQLException {
        Set<Source> seen = new HashSet<>(start);
        Deque<Source> waiting = new ArrayDeque<>(start);
        while (!waiting.isEmpty()) {
            scan(waiting.remove()).stream().filter(seen::add).forEach(waiting::add);
        }
        return new Hints(evidence);
    }

    protected final void found(Hint hint, Source source, String what) {
        evidence.putIfAbsent(hint, source.label() + " " + what);
    }
}
