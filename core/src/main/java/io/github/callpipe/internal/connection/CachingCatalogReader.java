package io.github.callpipe.internal.connection;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A catalog reader that caches its lookups for all runs of a job. */
public record CachingCatalogReader(CatalogReader delegate, TrackedConnection link) implements CatalogReader {
    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        if (name != null) {
            link.recordRoutineVersion(name, delegate);
        }
        return link.cachedForJob(Arrays.asList("routines", name), () -> List.copyOf(delegate.routines(name)));
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return link.cachedForJob("search path", delegate::searchPath);
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return delegate.currentSchema();
    }

    @Override
    public Predicate<Routine> ownSchemaFilter() throws SQLException {
        return link.cachedForJob("own routines", delegate::ownSchemaFilter);
    }

    @Override
    public String foldIdentifier(String name) {
        return delegate.foldIdentifier(name);
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return link.cachedForJob(List.of("type", name), () -> Optional.ofNullable(delegate.type(name)))
                .orElse(null);
    }

    @Override
    public List<String> enumLabels(Type type) throws SQLException {
        return delegate.enumLabels(type);
    }

    @Override
    public RoutineHints hints(Routine routine) throws SQLException {
        return link.cachedForJob(routine, () -> delegate.hints(routine));
    }

    @Override
    public boolean supportsRoutines() throws SQLException {
        return delegate.supportsRoutines();
    }

    @Override
    public boolean listsAllRoutines() {
        return delegate.listsAllRoutines();
    }
}
