package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.shared.Words;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A view of a catalog in which only the exposed routines exist, so that no message can reveal another routine. Each
 * name is read only once.
 */
public final class ExposedCatalog implements CatalogReader {
    private final CatalogReader whole;
    private final List<String> patterns;
    private final Map<Optional<String>, List<Routine>> read = new HashMap<>();
    private @Nullable Predicate<Routine> exposed;

    public ExposedCatalog(CatalogReader whole, List<String> patterns) {
        this.whole = whole;
        this.patterns = patterns.isEmpty() ? List.of("*") : patterns;
    }

    /** A pattern without a dot applies to the connection's own schemas. A system schema must be named explicitly. */
    private static Predicate<Routine> matching(String pattern, Predicate<Routine> own) {
        Predicate<String> fits = RoutineFinder.glob(pattern);
        if (!pattern.contains(".")) {
            return own.and(routine -> fits.test(routine.name()));
        }
        return routine -> fits.test(String.join(".", routine.path()))
                && (!routine.system() || Words.lower(pattern).startsWith(Words.lower(routine.schema()) + "."));
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        if (exposed == null) {
            Predicate<Routine> own = whole.own();
            exposed = patterns.stream()
                    .map(pattern -> matching(pattern, own))
                    .reduce(Predicate::or)
                    .orElseThrow();
        }
        List<Routine> found = read.get(Optional.ofNullable(name));
        if (found == null) {
            found = whole.routines(name).stream().filter(exposed).toList();
            read.put(Optional.ofNullable(name), found);
        }
        return found;
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return whole.searchPath();
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return whole.currentSchema();
    }

    @Override
    public String fold(String name) {
        return whole.fold(name);
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return whole.type(name);
    }

    @Override
    public List<String> labels(Type type) throws SQLException {
        return whole.labels(type);
    }

    @Override
    public Hints hints(Routine routine) throws SQLException {
        return whole.hints(routine);
    }
}
