package io.github.callpipe.internal.server;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.step.Finder;
import io.github.callpipe.internal.value.Type;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A catalog in which only the exposed routines exist, so that no message can tell of another. It serves one request. */
final class ExposedCatalog implements Catalog {
    private final Catalog whole;
    private final List<String> patterns;
    private final Map<Optional<String>, List<Routine>> read = new HashMap<>();
    private @Nullable Predicate<Routine> exposed;

    ExposedCatalog(Catalog whole, List<String> patterns) {
        this.whole = whole;
        this.patterns = patterns.isEmpty() ? List.of("*") : patterns;
    }

    /** A pattern without a dot is about the connection's own schemas. The system's must be named outright. */
    private static Predicate<Routine> matching(String pattern, Predicate<Routine> own) {
        Predicate<String> fits = Finder.glob(pattern);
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
    public Signs signs(Routine routine) throws SQLException {
        return whole.signs(routine);
    }
}
