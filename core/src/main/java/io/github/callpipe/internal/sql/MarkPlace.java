package io.github.callpipe.internal.sql;

import java.util.List;

/** What the words around a {@code :field} say of the value that stands there. */
public sealed interface MarkPlace {
    /** A table that a statement names. */
    record Table(String written, List<String> names) {}

    /**
     * The value is stored in a column, or compared with one.
     *
     * @param tables those that may have the column
     */
    record Column(List<Table> tables, Token name, boolean isStored) implements MarkPlace {}

    /** The value is one of a row that is inserted without a list of columns. The index is from 0. */
    record ColumnAt(Table table, int index, int count) implements MarkPlace {}

    /** The index is from 0. The routine may as well be a built-in function. */
    record Argument(String routine, int index) implements MarkPlace {}

    /** The value is cast to the type of this name. */
    record Cast(String type) implements MarkPlace {}

    /**
     * The value goes through something that leaves its type open, such as NULLIF, or is added to something. So it is probably, but not
     * surely, read as the place further out wants it.
     */
    record Indirect(MarkPlace outer) implements MarkPlace {}

    enum Plain implements MarkPlace {
        TEXT,
        NUMBER,
        DATE,
        /** The value is handed on without a type, as a column of a subquery is. A database calls it text, and may cast it later. */
        UNTYPED,
        UNKNOWN
    }
}
