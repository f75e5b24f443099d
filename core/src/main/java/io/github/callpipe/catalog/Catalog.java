package io.github.callpipe.catalog;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The routines that a connection can see. Each method asks the database anew. */
public interface Catalog {
    /** All of them, the database's own too. */
    List<Routine> routines();

    /**
     * Those whose name holds the pattern, in any letter case. With {@code *} or {@code ?} it must match the whole name,
     * with or without the schema. The empty pattern leaves out the database's own.
     */
    List<Routine> matching(String pattern);

    /**
     * What a name means, resolved as a call would resolve it. An unknown name is refused.
     *
     * @param kind null for either
     * @return one or more overloads
     */
    List<Routine> find(String name, Routine.@Nullable Kind kind);

    /** As {@link #find}, but it refuses a name that means several overloads. */
    Routine findOne(String name, Routine.@Nullable Kind kind);

    /** Whether another routine of the same kind has the same full name. */
    boolean isOverloaded(Routine routine);

    /** The values of an enum, in their order; none for another type. */
    List<String> labels(Type type);

    /**
     * Why a parameter of the type would refuse the value, which is as {@link io.github.callpipe.io.Source#of(Iterable)} takes it; or null.
     * The database is asked too, where only it knows the type's rules.
     */
    @Nullable
    String refusalOf(Object value, Type type);

    /** Runs nothing. */
    Description describe(Routine routine);

    /** Learns the result sets by a call with nulls, which is rolled back. A routine that commits by itself can still change data. */
    Description probe(Routine routine);

    /** As {@link #probe(Routine)}, with arguments by {@link Parameter#label}. Any other parameter takes its default, or else null. */
    Description probe(Routine routine, Map<String, ?> arguments);
}
