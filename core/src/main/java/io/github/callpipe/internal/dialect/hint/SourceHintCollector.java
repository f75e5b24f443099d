package io.github.callpipe.internal.dialect.hint;

import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Collects hints from a routine's source and from the source of everything that it references. Each source is scanned
 * once.
 */
public abstract class SourceHintCollector {
    /**
     * @param label the name that messages use for this source
     * @param schema the schema in which unqualified names are resolved
     * @param sql the source text, or null if it cannot be read
     */
    public record ScannedSource(
            String label, String schema, @Nullable String sql, boolean isProcedure) {}

    private final Map<RoutineHint, String> evidence = new EnumMap<>(RoutineHint.class);

    /** Records the hints in one source, and returns the sources that it references. */
    protected abstract List<ScannedSource> scan(ScannedSource scannedSource) throws SQLException;

    protected final RoutineHints collectHints(List<ScannedSource> start) throws SQLException {
        Set<ScannedSource> seen = new HashSet<>(start);
        Deque<ScannedSource> waiting = new ArrayDeque<>(start);
        while (!waiting.isEmpty()) {
            scan(waiting.remove()).stream().filter(seen::add).forEach(waiting::add);
        }
        return new RoutineHints(evidence);
    }

    protected final void addHint(RoutineHint routineHint, ScannedSource scannedSource, String what) {
        evidence.putIfAbsent(routineHint, scannedSource.label() + " " + what);
    }
}
