package io.github.callpipe.internal.plan;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes how the value of a parameter, or of a part of a parameter, is computed. */
public sealed interface Argument {

    record OfField(int field) implements Argument {}

    record Constant(@Nullable Object value) implements Argument {}

    /** A composite, with one argument for each of its attributes, in order. */
    record Attributes(List<Argument> attributes) implements Argument {}

    /** An array with an element for each row of the group. */
    record EachRow(Argument element) implements Argument {}

    /** The row as a JSON object, or the rows of a group as an array of JSON objects. */
    record WholeRow() implements Argument {}

    /** Returns the arguments in this tree that contain no other argument. */
    default Stream<Argument> leaves() {
        return this instanceof Attributes composite
                ? composite.attributes().stream().flatMap(Argument::leaves)
                : this instanceof EachRow array ? array.element().leaves() : Stream.of(this);
    }

    /**
     * Returns the indexes of the input fields that this argument uses.
     *
     * @param width the number of fields in the input
     */
    default List<Integer> fields(int width) {
        return leaves().flatMap(leaf -> leaf instanceof OfField one
                        ? Stream.of(one.field())
                        : leaf instanceof WholeRow ? IntStream.range(0, width).boxed() : Stream.empty())
                .toList();
    }
}
