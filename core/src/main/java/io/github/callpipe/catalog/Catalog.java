package io.github.callpipe.catalog;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The routines that a connection can see. Nothing is cached: each method queries the database. */
public interface Catalog {
    /** Returns all routines, including the database's built-in routines. */
    List<Routine> routines();

    /**
     * Returns the routines whose name contains the pattern, ignoring case. A pattern with {@code *} or {@code ?} must
     * match the whole name, with or without the schema. An empty pattern returns all routines except the built-in ones.
     */
    List<Routine> matching(String pattern);

    /**
     * Resolves a name as a call would. An unknown name is refused.
     *
     * @param kind the kind of routine, or null for either kind
     * @return one or more overloads
     */
    List<Routine> find(String name, Routine.@Nullable Kind kind);

    /** Works like {@link #find}, but refuses a name that matches several overloads. */
    Routine findOne(String name, Routine.@Nullable Kind kind);

    /** Returns whether another routine of the same kind has the same qualified name. */
    boolean isOverloaded(Routine routine);

    /** Returns the values of an enum type in order, or an empty list for any other type. */
    List<String> labels(Type type);

    /**
     * Returns the reason why a parameter of this type would refuse the value, or null if the value is acceptable. The
     * value is interpreted as in {@link io.github.callpipe.io.Source#of(Iterable)}. The database is queried too when
     * only the database knows the type's rules.
     */
    @Nullable
    String refusalOf(Object value, Type type);

    /** Describes a routine without calling it. */
    Description describe(Routine routine);

    /**
     * Discovers the routine's result sets by calling it with nulls and rolling back. A routine that commits by itself
     * can still change data.
     */
    Description probe(Routine routine);

    /**
     * Works like {@link #probe(Routine)}, with arguments keyed by {@link Parameter#label}. Every other parameter takes
     * its default, or null if it has no default.
     */
    Description probe(Routine routine, Map<String, ?> arguments);
}
