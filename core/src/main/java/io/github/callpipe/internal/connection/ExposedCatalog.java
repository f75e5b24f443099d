package io.github.callpipe.internal.connection;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.Words;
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
    private final CatalogReader delegate;
    private final List<String> patterns;
    private final Map<Optional<String>, List<Routine>> routinesByName = new HashMap<>();
    private @Nullable Predicate<Routine> exposedFilter;

    public ExposedCatalog(CatalogReader delegate, List<String> patterns) {
        this.delegate = delegate;
        this.patterns = patterns.isEmpty() ? List.of("*") : patterns;
    }

    /** A pattern without a dot applies to the connection's own schemas. A system schema must be named explicitly. */
    private static Predicate<Routine> matching(String pattern, Predicate<Routine> own) {
        Predicate<String> fits = NameMatch.glob(pattern);
        if (!pattern.contains(".")) {
            return own.and(routine -> fits.test(routine.name()));
        }
        return routine -> fits.test(String.join(".", routine.path()))
                && (!routine.system() || Words.lower(pattern).startsWith(Words.lower(routine.schema()) + "."));
    }

    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        if (exposedFilter == null) {
            Predicate<Routine> own = delegate.ownSchemaFilter();
            exposedFilter = patterns.stream()
                    .map(pattern -> matching(pattern, own))
                    .reduce(Predicate::or)
                    .orElseThrow();
        }
        List<Routine> found = routinesByName.get(Optional.ofNullable(name));
        if (found == null) {
            found = delegate.routines(name).stream().filter(exposedFilter).toList();
            routinesByName.put(Optional.ofNullable(name), found);
        }
        return found;
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return delegate.searchPath();
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return delegate.currentSchema();
    }

    @Override
    public String foldIdentifier(String name) {
        return delegate.foldIdentifier(name);
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return delegate.type(name);
    }

    @Override
    public List<String> enumLabels(Type type) throws SQLException {
        return delegate.enumLabels(type);
    }

    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        return delegate.hints(routine);
    }
}
