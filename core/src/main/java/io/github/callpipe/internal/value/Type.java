package io.github.callpipe.internal.value;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * The type of a field or parameter.
 *
 * @param name as the database shows it
 * @param sql as it is written in a cast or a declaration
 * @param size bits of an integer, digits of a decimal, characters of text or bytes of binary; or {@link #OPEN}
 * @param scale digits after the point, of a number or of seconds; or {@link #OPEN}
 * @param parts a composite's attributes, or an array's one element
 * @param detail what else the dialect must know to write or check a value, in the dialect's own form
 */
public record Type(
        Kind kind, String name, String sql, int size, int scale, boolean unsigned, List<Field> parts, String detail) {
    /** No limit. Not -1, because a scale may be negative. */
    public static final int OPEN = Integer.MIN_VALUE;

    public static final Type TEXT = of(Kind.TEXT, "text");
    public static final Type ANY = of(Kind.ANY, "any");
    public static final Type BOOLEAN = of(Kind.BOOLEAN, "boolean");
    public static final Type BIGINT = of(Kind.INTEGER, "bigint").sized(64, OPEN);

    public static Type of(Kind kind, String name) {
        return new Type(kind, name, name, OPEN, OPEN, false, List.of(), "");
    }

    public static Type array(String name, Type element) {
        return new Type(Kind.ARRAY, name, name, OPEN, OPEN, false, List.of(new Field("element", element)), "");
    }

    public static Type composite(String name, List<Field> attributes) {
        return new Type(Kind.COMPOSITE, name, name, OPEN, OPEN, false, List.copyOf(attributes), "");
    }

    /** The rows of a routine that lists its own columns. */
    public static Type table(List<Field> columns) {
        return composite(
                        columns.stream()
                                .map(column ->
                                        column.name() + " " + column.type().name())
                                .collect(joining(", ", "(", ")")),
                        columns)
                .withSql("");
    }

    public Type withSql(String newSql) {
        return named(name, newSql);
    }

    public Type sized(int newSize, int newScale) {
        return new Type(kind, name, sql, newSize, newScale, unsigned, parts, detail);
    }

    public Type named(String newName, String newSql) {
        return new Type(kind, newName, newSql, size, scale, unsigned, parts, detail);
    }

    public Type withoutSign() {
        return new Type(kind, name, sql, size, scale, true, parts, detail);
    }

    public Type detailed(String newDetail) {
        return new Type(kind, name, sql, size, scale, unsigned, parts, newDetail);
    }

    /** The attributes of a composite, or of an array's composite elements; else none. */
    public List<Field> attributes() {
        return kind == Kind.ARRAY ? element().attributes() : parts;
    }

    public Type element() {
        return parts.get(0).type();
    }

    /** Whether it is a cursor or an array of them, and so gives result sets and no value. */
    public boolean isCursors() {
        return kind == Kind.CURSOR || (kind == Kind.ARRAY && element().isCursors());
    }

    /** Whether a cursor stands anywhere in it. */
    public boolean holdsCursors() {
        return kind == Kind.CURSOR
                || parts.stream().anyMatch(part -> part.type().holdsCursors());
    }
}
