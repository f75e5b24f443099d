package io.github.callpipe.catalog;

import org.jspecify.annotations.Nullable;

/**
 * A parameter of a routine.
 *
 * @param position the 1-based position in the signature
 * @param name the name, or an empty string if the parameter has none
 * @param fallback the SQL of the parameter's default, or null if it has none
 */
public record Parameter(
        int position,
        String name,
        Direction direction,
        Type type,
        @Nullable String fallback,
        boolean variadic) {

    public Parameter(int position, String name, Direction direction, Type type) {
        this(position, name, direction, type, null, false);
    }

    /** Returns how messages refer to the parameter: by name, or by position if it has no name. */
    public String label() {
        return name.isEmpty() ? Integer.toString(position) : name;
    }

    /** Returns the output field that holds the parameter's value. */
    public Field field() {
        return new Field(name.isEmpty() ? "column" + position : name, type);
    }

    public String signature() {
        return (variadic ? "VARIADIC " : direction == Direction.IN ? "" : direction + " ")
                + (name.isEmpty() ? "" : name + " ")
                + type.name()
                + (fallback == null ? "" : " DEFAULT " + fallback);
    }

    public Parameter at(int newPosition) {
        return new Parameter(newPosition, name, direction, type, fallback, variadic);
    }

    public enum Direction {
        IN,
        OUT,
        INOUT;

        public boolean takes() {
            return this != OUT;
        }

        public boolean gives() {
            return this != IN;
        }
    }
}
