package io.github.callpipe.internal.plan;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the value for a parameter, or for a part of one, is made. */
public sealed interface Argument {

    record OfField(int field) implements Argument {}

    record Constant(@Nullable Object value) implements Argument {}

    /** A composite, with an argument for each of its attributes in turn. */
    record Attributes(List<Argument> attributes) implements Argument {}

    /** An array with an element for each row of the group. */
    record EachRow(Argument element) implements Argument {}

    /** The row as a JSON object, or the rows of a group as an array of such. */
    record WholeRow() implements Argument {}

    /** It and all its parts, but for those that only hold others. */
    default Stream<Argument> leaves() {
        return this instanceof Attributes composite
                ? composite.attributes().stream().flatMap(Argument::leaves)
                : this instanceof EachRow array ? array.element().leaves() : Stream.of(this);
    }

    /** The fields that it is made of, among so many. */
    default List<Integer> fields(int width) {
        return leaves().flatMap(leaf -> leaf instanceof OfField one
                        ? Stream.of(one.field())
                        : leaf instanceof WholeRow ? IntStream.range(0, width).boxed() : Stream.empty())
                .toList();
    }
}
