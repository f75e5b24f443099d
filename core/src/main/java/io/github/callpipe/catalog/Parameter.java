package io.github.callpipe.catalog;

import org.jspecify.annotations.Nullable;

/**
 * @param position in the signature, from 1
 * @param name empty if it has none
 * @param fallback the SQL of its default, if it has one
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

    /** What a message calls it. */
    public String label() {
        return name.isEmpty() ? Integer.toString(position) : name;
    }

    /** The output field for its value. */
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
