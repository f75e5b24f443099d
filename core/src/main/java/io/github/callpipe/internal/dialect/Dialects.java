package io.github.callpipe.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;

/** The dialects on the class path. */
public final class Dialects {
    private static final List<Dialect> ALL = ServiceLoader.load(Dialect.class, Dialect.class.getClassLoader()).stream()
            .map(ServiceLoader.Provider::get)
            .sorted(Comparator.comparing(dialect -> dialect.handles("")))
            .toList();

    private Dialects() {}

    /** Returns all dialects. The generic dialect, which handles any product, comes last. */
    public static List<Dialect> all() {
        return ALL;
    }

    public static Dialect of(Connection connection) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        return ALL.stream()
                .filter(dialect -> dialect.handles(product))
                .findFirst()
                .orElseThrow();
    }
}
