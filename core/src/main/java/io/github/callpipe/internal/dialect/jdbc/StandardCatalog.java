package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.value.TypeNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A base class with what most catalogs have in common: names are stored in upper case, and a procedure is assumed to be
 * able to do anything.
 */
public abstract class StandardCatalog implements CatalogReader {
    protected final Link link;

    protected StandardCatalog(Link link) {
        this.link = link;
    }

    /** Runs a query whose only parameter is a LIKE pattern for the upper-case name, and groups its rows by key. */
    protected final <K, V> Map<K, List<V>> grouped(
            String resource, @Nullable String name, Link.RowReader<K> key, Link.RowReader<V> value)
            throws SQLException {
        Map<K, List<V>> groups = new LinkedHashMap<>();
        link.query(
                Resources.text(getClass(), resource),
                row -> groups.computeIfAbsent(key.read(row), absent -> new ArrayList<>())
                        .add(value.read(row)),
                name == null ? "%" : name.toUpperCase(Locale.ROOT).replaceAll("[!%_\\[]", "!$0"));
        return groups;
    }

    /** Returns the values of these columns without trailing spaces, and skips null values. */
    public static List<String> path(ResultSet row, String... columns) throws SQLException {
        List<String> path = new ArrayList<>();
        for (String column : columns) {
            Optional.ofNullable(row.getString(column))
                    .map(String::stripTrailing)
                    .ifPresent(path::add);
        }
        return path;
    }

    /** Returns a column's text without trailing spaces, or an empty string if it is null. */
    public static String text(ResultSet row, String column) throws SQLException {
        return requireNonNullElse(row.getString(column), "").stripTrailing();
    }

    /** Returns a column's integer value, or {@link Type#OPEN} if it is null. */
    public static int size(ResultSet row, String column) throws SQLException {
        return row.getObject(column) == null ? Type.OPEN : row.getInt(column);
    }

    @Override
    public List<String> searchPath() throws SQLException {
        return Stream.ofNullable(link.ask(() -> link.connection().getSchema()))
                .map(String::stripTrailing)
                .toList();
    }

    @Override
    public String fold(String name) {
        return name.toUpperCase(Locale.ROOT);
    }

    @Override
    public @Nullable Type type(String name) throws SQLException {
        return TypeNames.parse(name);
    }

    @Override
    public Hints hints(Routine routine) throws SQLException {
        Hints hints = ofSource(routine);
        return routine.kind() == Routine.Kind.PROCEDURE
                ? hints.with(Hint.SENDS_ROWS, routine.qualifiedName() + " is a procedure")
                : hints;
    }

    /** A dialect that can read a routine's source overrides this method. */
    protected Hints ofSource(Routine routine) throws SQLException {
        return Hints.NONE.with(Hint.OPAQUE, "Callpipe does not read the source of " + routine.qualifiedName());
    }
}
