package io.github.callpipe.internal.plan.match;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes how the value of a parameter, or of a part of a parameter, is computed. */
public sealed interface ArgumentExpression {

    record FieldArgument(int field) implements ArgumentExpression {}

    record ConstantArgument(@Nullable Object value) implements ArgumentExpression {}

    /** A composite, with one argument for each of its attributes, in order. */
    record CompositeArgument(List<ArgumentExpression> attributes) implements ArgumentExpression {}

    /** An array with an element for each row of the group. */
    record ArrayOfRowsArgument(ArgumentExpression element) implements ArgumentExpression {}

    /** The row as a JSON object, or the rows of a group as an array of JSON objects. */
    record WholeRowArgument() implements ArgumentExpression {}

    /** Returns the arguments in this tree that contain no other argument. */
    default Stream<ArgumentExpression> leaves() {
        return this instanceof CompositeArgument composite
                ? composite.attributes().stream().flatMap(ArgumentExpression::leaves)
                : this instanceof ArrayOfRowsArgument array ? array.element().leaves() : Stream.of(this);
    }

    /**
     * Returns the indexes of the input fields that this argument uses.
     *
     * @param width the number of fields in the input
     */
    default List<Integer> usedFieldIndexes(int width) {
        return leaves().flatMap(leaf -> leaf instanceof FieldArgument one
                        ? Stream.of(one.field())
                        : leaf instanceof WholeRowArgument
                                ? IntStream.range(0, width).boxed()
                                : Stream.empty())
                .toList();
    }
}
