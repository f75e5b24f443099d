package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A catalog reader that caches its lookups for all runs of a job. */
public record RememberedCatalog(CatalogReader database, Link link) implements CatalogReader {
    @Override
    public List<Routine> routines(@Nullable String name) throws SQLException {
        if (name != null) {
            link.stamp(name, database);
        }
        return link.remember(Arrays.asList("routines", name), () -> List.copyOf(database.routines(name)));
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return link.remember("search path", database::searchPath);
    }

    @Override
    public @Nullable String currentSchema() throws SQLException {
        return database.currentSchema();
    }

    @Override
    public Predicate<Routine> own() throws SQLException {
        return link.remember("own routines", database::own);
    }

    @Override
    public String fold(String name) {
        return database.fold(name);
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return link.remember(List.of("type", name), () -> Optional.ofNullable(database.type(name)))
                .orElse(null);
    }

    @Override
    public List<String> labels(Type type) throws SQLException {
        return database.labels(type);
    }

    @Override
    public Hints hints(Routine routine) throws SQLException {
        return link.remember(routine, () -> database.hints(routine));
    }

    @Override
    public boolean hasRoutines() throws SQLException {
        return database.hasRoutines();
    }

    @Override
    public boolean isComplete() {
        return database.isComplete();
    }
}
