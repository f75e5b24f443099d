package io.github.callpipe.internal.sql;

import java.util.List;

/** What the SQL around a {@code :field} placeholder implies about the value in that position. */
public sealed interface PlaceholderContext {
    /** A table that a statement names. */
    record ReferencedTable(String written, List<String> names) {}

    /**
     * The value is stored in a column, or compared with a column.
     *
     * @param tables the tables that may have the column
     */
    record ColumnContext(List<ReferencedTable> tables, SqlToken name, boolean isStored) implements PlaceholderContext {}

    /** The value is part of a row that is inserted without a column list. The index starts at 0. */
    record ColumnPositionContext(ReferencedTable table, int index, int count) implements PlaceholderContext {}

    /** The value is an argument of a routine, which may be a built-in function. The index starts at 0. */
    record ArgumentContext(String routine, int index) implements PlaceholderContext {}

    /** The value is cast to the type of this name. */
    record CastContext(String type) implements PlaceholderContext {}

    /**
     * The value passes through an expression that leaves its type open, such as NULLIF or an addition. It is therefore
     * probably, but not certainly, read as the type that the outer context requires.
     */
    record IndirectContext(PlaceholderContext outer) implements PlaceholderContext {}

    enum SimpleContext implements PlaceholderContext {
        TEXT,
        NUMBER,
        DATE,
        /**
         * The value is passed on without a type, as a column of a subquery is. A database treats it as text, and may
         * cast it later.
         */
        UNTYPED,
        UNKNOWN
    }
}
